package exhaustive

import (
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/internal/search"
)

// observed is the same reduction as reduced, for an executor that learns what a step touches only by running it.
//
// There, an attempt to lock or to receive is a step even if the thread then has to wait. So no step disables
// another thread, and a thread that waits is enabled only by the step that wakes it. Any two steps that
// conflict can then be swapped, unless other steps order them.
type observed struct {
	progress
	path  []decision
	depth position
	// open is the step in progress.
	open position
	// asleep has the threads whose next steps have been explored from an equivalent state.
	asleep []sleeper
}

// A decision is a step of the current run, or a choice within one.
type decision struct {
	choice, choices int // choices is 0 for a step

	thread             search.ThreadID
	enabled, backtrack threadSet
	asleep             []sleeper
	// did is what the step did in this run. tried adds what it touched under other choices.
	did   search.Footprint
	tried footprint
	clock clock
}

// A footprint is what a step touches. Objects are numbered by first use, so
// beyond those that were known before the step, a number means nothing in another run.
type footprint struct {
	reads, writes []search.ObjectID
	known         search.ObjectID
}

type sleeper struct {
	thread search.ThreadID
	footprint
}

func (f *footprint) conflicts(did *search.Footprint) bool {
	meet := func(own, others []search.ObjectID) bool {
		return slices.ContainsFunc(own, func(one search.ObjectID) bool {
			return slices.ContainsFunc(others, func(other search.ObjectID) bool {
				return one == other || min(one, other) > f.known
			})
		})
	}
	return meet(f.writes, did.Writes) || meet(f.writes, did.Reads) || meet(f.reads, did.Writes)
}

func (o *observed) at(p position) *decision { return &o.path[p-1] }

func (o *observed) begin() { o.depth, o.open, o.asleep = 0, 0, nil }

func (o *observed) Pick(state *search.State) search.ThreadID {
	o.settle(state.Footprint)
	if len(state.Threads) > mostThreads {
		o.obstacle = fmt.Sprintf("more than %d threads need a bound on preemptions", mostThreads)
		return search.Stop
	}
	var enabled threadSet
	for _, thread := range state.Enabled {
		enabled |= only(thread)
	}
	// The program's exit would only cut the others short, so it comes last.
	if state.Footprint.Exiting && enabled != only(0) {
		enabled &^= only(0)
	}
	if int(o.depth) == len(o.path) {
		awake := enabled &^ threadsOf(o.asleep)
		if awake == 0 {
			return search.Stop
		}
		thread := awake.first()
		if awake.has(state.Last.Thread) {
			thread = state.Last.Thread
		}
		o.path = append(o.path, decision{
			thread: thread, enabled: enabled, backtrack: only(thread), asleep: o.asleep,
			tried: footprint{known: state.Footprint.Known},
		})
	}
	o.depth++
	step := o.at(o.depth)
	if step.choices != 0 || step.enabled != enabled {
		o.obstacle = unrepeatable
		return search.Stop
	}
	o.open = o.depth
	return step.thread
}

func threadsOf(sleepers []sleeper) (threads threadSet) {
	for _, each := range sleepers {
		threads |= only(each.thread)
	}
	return threads
}

func (o *observed) Choose(_ *search.State, n int) int {
	if int(o.depth) == len(o.path) {
		o.path = append(o.path, decision{choices: n})
	}
	o.depth++
	if o.at(o.depth).choices != n {
		o.obstacle = unrepeatable
		return -1
	}
	return o.at(o.depth).choice
}

// settle takes in what the open step has done.
func (o *observed) settle(did *search.Footprint) {
	if o.open == 0 {
		return
	}
	step := o.at(o.open)
	o.open = 0
	step.did = search.Footprint{
		Reads: append(step.did.Reads[:0], did.Reads...), Writes: append(step.did.Writes[:0], did.Writes...),
		Woken: append(step.did.Woken[:0], did.Woken...), Rested: did.Rested,
	}
	step.tried.reads, step.tried.writes = union(step.tried.reads, did.Reads), union(step.tried.writes, did.Writes)
	o.asleep = nil
	for _, each := range step.asleep {
		if !each.conflicts(did) {
			o.asleep = append(o.asleep, each)
		}
	}
}

func union(set, more []search.ObjectID) []search.ObjectID {
	for _, object := range more {
		if !slices.Contains(set, object) {
			set = append(set, object)
		}
	}
	return set
}

func (o *observed) advance(final *search.State) bool {
	if int(o.depth) < len(o.path) {
		o.obstacle = unrepeatable
		return false
	}
	o.settle(final.Footprint)
	o.findRaces(len(final.Threads))
	for ; len(o.path) > 0; o.path = o.path[:len(o.path)-1] {
		if o.path[len(o.path)-1].turn() {
			return true
		}
	}
	return false
}

// turn moves d on to its next answer, and reports whether it has one.
func (d *decision) turn() bool {
	if d.choices != 0 {
		d.choice++
		return d.choice < d.choices
	}
	d.asleep = append(slices.Clip(d.asleep), sleeper{d.thread, d.tried})
	left := d.backtrack &^ threadsOf(d.asleep)
	d.thread, d.tried = left.first(), footprint{known: d.tried.known}
	return left != 0
}

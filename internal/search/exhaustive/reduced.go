package exhaustive

import (
	"fmt"
	"slices"
	"time"

	"github.com/lockstep/lockstep/internal/opcode"
	"github.com/lockstep/lockstep/internal/search"
)

// reduced is dynamic partial-order reduction with source sets and sleep sets
// (Abdulla, Aronis, Jonsson and Sagonas, POPL 2014). It completes one run in
// each class of schedules that differ only in the order of independent steps.
// It has no wakeup trees, so it also starts runs that it abandons as redundant.
//
// It assumes that threads affect each other only through the objects that they announce:
// that there is no data race, and that no oracle's verdict turns on the order
// of independent steps.
type reduced struct {
	progress
	path []node
	// fresh is the first position that no earlier run has looked at for races.
	fresh position

	// What the search has had to learn of the program. Learning more restarts it.
	endless       map[uintptr]bool // the sites of yields in loops that never end by themselves
	orderedGroups bool             // the order of a wait group's adds can matter
	restart       bool

	current
	covering clock // scratch space
}

// current is the state of one run.
type current struct {
	depth position
	// open is the event in progress, and floor the last before every thread
	// came to rest. Nothing is reordered across that.
	open, floor position
	now         time.Duration
	sleep       sleepSet
	threads     []thread
	objects     []object
}

// A node is one decision of the current run: a step, or a choice within one.
type node struct {
	choice, choices int // choices is 0 for a step

	enabled threadSet
	// backtrack holds the threads to try here, and sleep those that need no trying.
	backtrack threadSet
	sleep     sleepSet

	event
	clock clock
	// links has an entry for each of the event's objects, in their order.
	links     []link
	unmatched int64 // what no Done has yet taken of a wait group's add
}

// A link chains the events on one object.
type link struct{ previous, previousExclusive position }

func (n *node) linkOn(object search.ObjectID) link { return n.links[1+slices.Index(n.others, object)] }

// A sleepSet holds threads whose next events have been explored from an
// equivalent state, and which of those events were shared.
type sleepSet struct{ threads, shared threadSet }

// UsesSites asks the explorer for call sites, which tell spin loops apart.
func (*reduced) UsesSites() {}

func (r *reduced) at(p position) *node { return &r.path[p-1] }

func (r *reduced) begin() { r.current = current{threads: r.threads[:0], objects: r.objects[:0]} }

func (r *reduced) Pick(state *search.State) search.ThreadID {
	r.catchUp(state)
	enabled := r.enabled(state)
	if r.restart || r.obstacle != "" {
		return search.Stop
	}
	if int(r.depth) == len(r.path) {
		awake := enabled &^ r.sleep.threads
		if awake == 0 {
			return search.Stop
		}
		thread := preferred(state, awake)
		r.push(node{enabled: enabled, backtrack: only(thread), sleep: r.sleep, event: event{thread: thread}})
	}
	r.depth++
	n := r.at(r.depth)
	if n.choices != 0 || n.enabled != enabled {
		r.obstacle = unrepeatable
		return search.Stop
	}
	e := announced(state, n.thread, state.Now, r.orderedGroups)
	if r.depth < r.fresh && (e.kind != n.kind || e.object != n.object) {
		r.obstacle = unrepeatable
		return search.Stop
	}
	n.event, r.open = e, r.depth
	return n.thread
}

// preferred takes local events first, since no other order of them needs trying,
// and otherwise avoids a preemption.
func preferred(state *search.State, awake threadSet) search.ThreadID {
	for thread := range awake.all() {
		if objectOf(state.Threads[thread].Next) == 0 {
			return thread
		}
	}
	if awake.has(state.Last.Thread) {
		return state.Last.Thread
	}
	return awake.first()
}

func (r *reduced) Choose(_ *search.State, n int) int {
	if int(r.depth) == len(r.path) {
		r.push(node{choices: n})
	}
	r.depth++
	if r.at(r.depth).choices != n {
		r.obstacle = unrepeatable
		return -1
	}
	return r.at(r.depth).choice
}

// push appends to the path, reusing the lists of the node that was last there.
func (r *reduced) push(n node) {
	r.path = slices.Grow(r.path, 1)[:len(r.path)+1]
	last := &r.path[len(r.path)-1]
	n.clock, n.links = last.clock, last.links
	*last = n
}

// catchUp takes in what has happened since the last step was picked.
func (r *reduced) catchUp(state *search.State) {
	if len(state.Threads) > mostThreads {
		r.obstacle = fmt.Sprintf("more than %d threads need a bound on preemptions", mostThreads)
		return
	}
	if r.open != 0 {
		n := r.at(r.open)
		n.shared = n.shared || n.kind == opcode.CompareAndSwap && state.Last.ReadOnly
		r.record(r.open)
		r.noteSpinning(state, n)
		r.sleep = n.sleepAfter(state)
	}
	for id := len(r.threads); id < len(state.Threads); id++ {
		r.adopt(state.Threads[id].Parent)
	}
	for id := range state.Threads {
		if thread := &state.Threads[id]; !thread.Done && !supported(thread.Next) {
			r.obstacle = "channels need a bound on preemptions"
		}
	}
	r.open = 0
	if state.Now != r.now {
		r.rest(state)
	}
}

// sleepAfter returns the threads that stay asleep once n's event has happened.
func (n *node) sleepAfter(state *search.State) sleepSet {
	sleep := n.sleep
	for thread := range n.sleep.threads.all() {
		next := state.Threads[thread].Next
		var others []search.ObjectID
		if next.Several {
			others = state.OtherObjects(thread)
		}
		if n.overlaps(objectOf(next), others) && (!n.shared || !sleep.shared.has(thread)) {
			sleep.threads &^= only(thread)
			sleep.shared &^= only(thread)
		}
	}
	return sleep
}

// rest notes that no thread could do anything new, which is when time moves.
func (r *reduced) rest(state *search.State) {
	r.raceBlocked(state)
	r.floor, r.now, r.sleep = r.depth, state.Now, sleepSet{}
	for id := range r.threads {
		r.threads[id].spin.reset()
	}
}

func (r *reduced) advance(final *search.State) bool {
	if !r.restart {
		if int(r.depth) < len(r.path) {
			r.obstacle = unrepeatable
			return false
		}
		r.catchUp(final)
		if r.obstacle != "" {
			return false
		}
		r.raceBlocked(final)
	}
	if r.restart {
		r.path, r.fresh, r.covered, r.restart = r.path[:0], 0, 0, false
		return true
	}
	for ; len(r.path) > 0; r.path = r.path[:len(r.path)-1] {
		r.fresh = position(len(r.path))
		if r.at(r.fresh).turn() {
			return true
		}
	}
	return false
}

// turn moves n on to its next answer, and reports whether it has one.
func (n *node) turn() bool {
	if n.choices != 0 {
		n.choice++
		return n.choice < n.choices
	}
	n.sleep.threads |= only(n.thread)
	if n.shared {
		n.sleep.shared |= only(n.thread)
	}
	left := n.backtrack &^ n.sleep.threads
	n.thread = left.first()
	return left != 0
}

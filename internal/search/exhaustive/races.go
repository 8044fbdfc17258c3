package exhaustive

import (
	"github.com/lockstep/lockstep/internal/opcode"
	"github.com/lockstep/lockstep/internal/search"
)

// findRaces plans a run for each event up to end that e, which comes next, could
// have preceded. A blocking operation looks past the events that it had to wait
// for: a Lock races with the previous Lock, not with its Unlock.
func (r *reduced) findRaces(e *event, end position) {
	for object := range e.objects() {
		r.findRacesOn(object, e, end)
	}
}

func (r *reduced) findRacesOn(object search.ObjectID, e *event, end position) {
	r.covering = append(r.covering[:0], r.threads[e.thread].clock...)
	p := r.object(object).last
	if e.shared {
		p = r.object(object).lastExclusive
	}
	for p > r.floor {
		earlier := r.at(p)
		switch {
		case r.covering.includes(earlier.thread, p):
			if !earlier.shared {
				return
			}
		case e.kind == opcode.GroupWait && earlier.shared && earlier.delta > 0:
			r.orderGroups()
			return
		default:
			answer := e.couldPrecede(&earlier.event)
			if answer != no {
				r.reverse(p, e, end)
			}
			if answer == yes {
				// The run just planned will find what races with e further back.
				r.covering = r.covering.join(earlier.clock)
			}
		}
		p = earlier.linkOn(object).previous
		if e.shared {
			p = earlier.linkOn(object).previousExclusive
		}
	}
}

// raceBlocked finds the races of operations that are announced and cannot run.
func (r *reduced) raceBlocked(state *search.State) {
	for id := range search.ThreadID(len(r.threads)) {
		if state.Threads[id].Done || r.sleep.threads.has(id) {
			continue
		}
		if e := announced(state, id, r.now, r.orderedGroups); e.object != 0 {
			r.findRaces(&e, r.depth)
		}
	}
}

// reverse makes sure that some run puts e before the event at p. Such a run goes
// on from just before p with the events up to end that do not follow from it,
// and then e. It is enough to try any one thread that could begin that sequence.
func (r *reduced) reverse(p position, e *event, end position) {
	target := r.at(p)
	var present, initials threadSet
	var first [mostThreads]position
	follows := func(c clock) bool {
		for thread := range present.all() {
			if c.includes(thread, first[thread]) {
				return true
			}
		}
		return false
	}
	conflicts := false
	for later := p + 1; later <= end; later++ {
		n := r.at(later)
		if n.choices != 0 || n.clock.includes(target.thread, p) {
			continue
		}
		conflicts = conflicts || n.overlaps(e.object, e.others) && !e.shared
		if !present.has(n.thread) {
			if !follows(n.clock) {
				initials |= only(n.thread)
			}
			present, first[n.thread] = present|only(n.thread), later
		}
	}
	if !conflicts && !follows(r.threads[e.thread].clock) {
		initials |= only(e.thread)
	}
	initials &= target.enabled
	switch {
	case initials == 0, initials&(target.backtrack|target.sleep.threads) != 0:
	case initials.has(e.thread):
		target.backtrack |= only(e.thread)
	default:
		target.backtrack |= only(initials.first())
	}
}

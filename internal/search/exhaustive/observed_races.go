package exhaustive

import (
	"slices"

	"github.com/lockstep/lockstep/internal/search"
)

// accesses are the last write of an object, and the reads since.
type accesses struct {
	write position
	reads []position
}

// findRaces gives each step of the run its clock, and plans to reverse each pair that only a conflict orders.
func (o *observed) findRaces(threads int) {
	clocks := make([]clock, threads)
	objects := map[search.ObjectID]accesses{}
	var rested clock // all that came before time last moved
	for index := range o.path {
		at, step := position(index+1), &o.path[index]
		if step.choices != 0 {
			continue
		}
		step.clock = step.clock[:0].join(clocks[step.thread]).join(rested)
		// The latest goes first, since it may order the earlier ones.
		for _, earlier := range slices.Backward(conflictsOf(&step.did, at, objects)) {
			if other := o.at(earlier); !step.clock.includes(other.thread, earlier) {
				step.clock = step.clock.join(other.clock)
				defer o.reverse(earlier, at) // once the clock is whole
			}
		}
		step.clock = step.clock.with(step.thread, at)
		clocks[step.thread] = slices.Clone(step.clock)
		for _, woken := range step.did.Woken {
			clocks[woken] = clocks[woken].join(step.clock)
		}
		if step.did.Rested {
			for _, each := range clocks {
				rested = rested.join(each)
			}
		}
	}
}

// conflictsOf lists in order the steps that one at a position directly conflicts with, and notes its accesses.
func conflictsOf(did *search.Footprint, at position, objects map[search.ObjectID]accesses) []position {
	var earlier []position
	for _, object := range did.Reads {
		past := objects[object]
		earlier = append(earlier, past.write)
		objects[object] = accesses{past.write, append(past.reads, at)}
	}
	for _, object := range did.Writes {
		past := objects[object]
		earlier = append(append(earlier, past.write), past.reads...)
		objects[object] = accesses{write: at}
	}
	earlier = slices.DeleteFunc(earlier, func(each position) bool { return each == 0 || each == at })
	slices.Sort(earlier)
	return earlier
}

// reverse makes sure that some run has the later step, and what it needs, before the earlier.
func (o *observed) reverse(earlier, later position) {
	first := o.at(earlier)
	// Of the steps that do not follow from the earlier, the initials are those that follow from none of the others.
	var initials, seen threadSet
	var starts []position
	for at := earlier + 1; at <= later; at++ {
		step := o.at(at)
		if step.choices != 0 || seen.has(step.thread) || at < later && step.clock.includes(first.thread, earlier) {
			continue
		}
		follows := func(start position) bool { return step.clock.includes(o.at(start).thread, start) }
		if !slices.ContainsFunc(starts, follows) {
			initials |= only(step.thread)
		}
		seen, starts = seen|only(step.thread), append(starts, at)
	}
	switch initials &= first.enabled; {
	case initials == 0: // the later step needs something that no footprint shows
		first.backtrack = first.enabled
	case initials&(first.backtrack|threadsOf(first.asleep)) == 0:
		first.backtrack |= only(initials.first())
	}
}

package explorer

import "slices"

const (
	// crowdedAfter is how many looks at threads an ordinary program may cost before
	// the explorer stops showing the strategy all of them at every step.
	crowdedAfter = 5_000_000
	// longestSlice is the most steps that a thread in a crowd takes in one turn.
	longestSlice = 2048
)

// A crowd schedules the rest of a run that has thousands of threads, or millions
// of steps, in constant time for each step. Like Go's own scheduler it gives
// time slices in turn. As in a fair phase, its seed is fixed and nothing is recorded.
type crowd struct {
	looks   int
	crowded bool
	turns   []ThreadID // threads that could run when they were last listed
	slice   int
}

// joinCrowd reports, just after the threads were listed, whether the run is crowded.
func (r *run) joinCrowd() bool {
	if r.looks += len(r.live); !r.config.Ordinary || r.looks < crowdedAfter {
		return false
	}
	r.crowded, r.result.FairPhase = true, true
	r.turns, r.slice = r.state.Enabled, 0
	return true
}

// nextInCrowd returns nil when it is time to list the threads again.
func (r *run) nextInCrowd() *thread {
	if r.slice--; r.slice > 0 && !r.state.Spinning && !r.current.done && r.canRun(r.current) {
		return r.current
	}
	r.slice = r.fairChoice(longestSlice)
	for len(r.turns) > 0 {
		t := r.threads[r.turns[0]]
		if r.turns = r.turns[1:]; !t.done && r.canRun(t) {
			return t
		}
	}
	r.forgetExited()
	return nil
}

// forgetExited catches up with the exits in a crowd, which leave the list of live threads alone.
func (r *run) forgetExited() {
	r.live = slices.DeleteFunc(r.live, func(t *thread) bool { return t.done })
}

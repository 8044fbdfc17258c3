package seamrun

import (
	"slices"

	"github.com/lockstep/lockstep/internal/search"
)

const (
	// slicingAfter is how many looks at threads an unmodified program may cost before
	// the explorer stops showing the strategy all of them at every step.
	slicingAfter = 5_000_000
	// longestSlice is the most steps that a thread takes in one turn.
	longestSlice = 2048
)

// timeSlices schedules the rest of a run that has thousands of threads, or millions
// of steps, in constant time for each step. Like Go's own scheduler it gives
// time slices in turn. As in a fair phase, its seed is fixed and nothing is recorded.
type timeSlices struct {
	looks   int
	slicing bool
	turns   []search.ThreadID // threads that could run when they were last listed
	slice   int
}

// beginSlicing reports, just after the threads were listed, whether the run goes on in time slices.
func (r *run) beginSlicing() bool {
	r.looks += len(r.live)
	if !r.config.Unmodified || r.looks < slicingAfter {
		return false
	}
	r.slicing, r.result.FairPhase = true, true
	r.turns, r.slice = r.state.Enabled, 0
	return true
}

// nextSlice returns nil when it is time to list the threads again.
func (r *run) nextSlice() *thread {
	r.slice--
	if r.slice > 0 && !r.state.Spinning && !r.current.done && r.canRun(r.current) {
		return r.current
	}
	r.slice = r.fairChoice(longestSlice)
	for len(r.turns) > 0 {
		t := r.threads[r.turns[0]]
		r.turns = r.turns[1:]
		if !t.done && r.canRun(t) {
			return t
		}
	}
	r.forgetExited()
	return nil
}

// forgetExited catches up with the exits during time slices, which leave the list of live threads alone.
func (r *run) forgetExited() {
	r.live = slices.DeleteFunc(r.live, func(t *thread) bool { return t.done })
}

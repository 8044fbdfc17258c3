package judge

import (
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/runtime/engine"
)

// quiet checks that nothing goes on after a run, and that one which succeeds
// leaves the heap empty. The explorer itself finds threads that are left.
type quiet struct {
	*facts
	outlived bool // the run gave up on a kernel, so its cleaning up comes later
	ended    bool
}

func (q *quiet) check(event *Event) *search.Violation {
	switch {
	case event.Kind == Returned:
		// The kernel may have ended just as the run gave up on it.
		q.outlived = event.Err != nil && q.mayHaveGivenUp()
		if q.kernels > 0 && !q.outlived {
			return violated("quiet", "kernel left running", "Run returns while %d kernels are running", q.kernels)
		}
	case event.Kind == Ended:
		q.ended = true
		return q.checkRest(event.Outcome.Stats)
	case q.ended, q.returned && !q.outlived:
		return violated("quiet", "activity after the run", "after Run has returned, a thread %s", q.describe(event))
	}
	return nil
}

func (q *quiet) checkRest(stats engine.Stats) *search.Violation {
	if q.kernels > 0 {
		return violated("quiet", "kernel left running", "Wait returns while %d kernels are running", q.kernels)
	}
	if q.result != nil {
		return nil
	}
	for i := range q.tasks {
		if task := &q.tasks[i]; !task.released && !q.Unobserved {
			return violated("quiet", "heap not empty", "%s is never released", q.name(task))
		}
	}
	if stats.LiveBytes != 0 || stats.LiveTasks != 0 {
		return violated("quiet", "heap not empty", "%d tasks and %d bytes are live after the run", stats.LiveTasks, stats.LiveBytes)
	}
	return nil
}

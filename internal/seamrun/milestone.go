package seamrun

import (
	"cmp"
	"context"
	"runtime"

	"github.com/lockstep/lockstep/internal/search"
)

// A Milestone says how far a long run has come, in words for its user.
type Milestone struct {
	// Activity is what the run is doing, such as "running tasks".
	Activity    string
	Done, Total int
}

// Pass says that the run has got to a milestone. It takes no step, but counts as
// a sign of life, so that long work outside the seam is not taken for a hang.
func (e *Env) Pass(milestone Milestone) {
	e.Observe(func() {})
	e.StopIfDone()
	if e.onMilestone != nil {
		e.onMilestone(milestone)
	}
}

// ExtendPatience multiplies how long a run on real goroutines may go without
// progress. A controlled run has Config.StuckAfter for that.
func (e *Env) ExtendPatience(factor int) {
	if e.real != nil {
		e.real.extraTicks.Store(int64(factor-1) * watchdogTicks)
	}
}

// Context ends when the run should stop. It is for waits that take no step, such as for another process.
func (e *Env) Context() context.Context { return cmp.Or(e.ctx, context.Background()) }

// StopIfDone ends the run as Stopped, and does not return, if Context has ended.
func (e *Env) StopIfDone() {
	if e.Context().Err() == nil {
		return
	}
	if e.real != nil {
		e.real.end(search.Result{Verdict: search.Stopped})
		runtime.Goexit()
	}
	e.stop(func() { e.run.end(search.Stopped) })
}

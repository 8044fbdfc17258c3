package explorer

import "runtime"

// A Milestone says how far a long run has come, in words for its user.
type Milestone struct {
	// Activity is what the run is doing, such as "running tasks".
	Activity    string
	Done, Total int
}

// OnMilestone has listener called at each Pass, on the thread that passes. Call
// it before the program starts any thread.
func (e *Env) OnMilestone(listener func(Milestone)) { e.onMilestone = listener }

// Pass says that the run has got to a milestone. It takes no step, but counts as
// a sign of life, so that long work outside the seam is not taken for a hang.
func (e *Env) Pass(milestone Milestone) {
	e.Observe(func() {})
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

// Abandon ends the run as Stopped. It does not return.
func (e *Env) Abandon() {
	if e.real != nil {
		e.real.end(Result{Verdict: Stopped})
		runtime.Goexit()
	}
	e.stop(func() { e.run.end(Stopped) })
}

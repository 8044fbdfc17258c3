package seamrun

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"unsafe"

	"github.com/lockstep/lockstep/internal/hook"
	"github.com/lockstep/lockstep/internal/picture"
	"github.com/lockstep/lockstep/internal/search"
)

// Env is a program's link to its run, whether that is controlled or on real
// goroutines. Any thread of the program may use it, also from inside Observe.
type Env struct {
	run  *run
	real *realRun

	ctx         context.Context // nil outside an Executor
	onMilestone func(Milestone)
}

const strayUse = "a goroutine that was started outside the seam used the run"

// Controlled is false on real goroutines, where time is real too.
func (e *Env) Controlled() bool { return e.run != nil }

// Tracing reports whether Notef and Show are being recorded.
//
//go:norace
func (e *Env) Tracing() bool { return e.run != nil && e.run.config.Trace }

// Undecided reports whether a controlled run is still the same under every
// schedule: it has one thread, and has made no choice.
//
//go:norace
func (e *Env) Undecided() bool { return len(e.run.threads) == 1 && e.run.state.Step == 0 }

// Fail ends the run with a violation. It does not return.
func (e *Env) Fail(violation search.Violation) {
	if e.real != nil {
		e.real.end(search.Result{Verdict: search.Violated, Violation: violation})
		runtime.Goexit()
	}
	e.stop(func() {
		e.run.tracer.failedAt(e.run.current)
		e.run.fail(violation)
	})
}

// Failf is Fail with a formatted message. cause is a short constant that tells
// this bug from others of the same invariant.
func (e *Env) Failf(invariant, cause, format string, arguments ...any) {
	e.Fail(search.Violation{Invariant: invariant, Cause: cause, Message: fmt.Sprintf(format, arguments...)})
}

// GiveUp ends the run as inconclusive. It does not return.
func (e *Env) GiveUp(reason string) {
	if e.real != nil {
		e.real.end(search.Result{Verdict: search.Inconclusive, Reason: reason})
		runtime.Goexit()
	}
	e.stop(func() { e.run.giveUp(reason) })
}

//go:norace
func (e *Env) stop(end func()) {
	if thread := hook.Current(); thread != nil {
		thread.Do(end)
	} else if e.run.inOracle {
		end()
		panic(verdictReached{})
	}
	e.run.escape("a goroutine that was started outside the seam ended the run")
	runtime.Goexit()
}

// own runs f where it may touch the explorer's state.
//
//go:norace
func (e *Env) own(f func()) {
	if thread := hook.Current(); thread != nil {
		thread.Do(f)
	} else if e.run.inOracle {
		f()
	} else {
		e.run.escape(strayUse)
	}
}

// Observe runs oracle code atomically, without a scheduling step, and counts as
// progress. f must not block or call Observe. It may touch only the oracles'
// state, and captured values that no one writes later: under the race detector
// it runs on another goroutine, so that oracles add no ordering between threads.
func (e *Env) Observe(f func()) {
	if hook.RaceEnabled && e.real == nil {
		e.own(f)
		e.Progress()
		return
	}
	switch {
	case e.real != nil:
		e.real.observe(f)
	case hook.Current() != nil:
		e.run.observeInPlace(f)
	case e.run.inOracle:
		f()
	default:
		e.run.escape(strayUse)
	}
}

// Progress says that the program is getting somewhere, and so is not livelocked.
//
//go:norace
func (e *Env) Progress() {
	switch {
	case e.real != nil:
		e.real.observe(func() {})
	case e.run.config.Channels:
		e.own(e.run.progress)
	default:
		e.run.progress()
	}
}

// AllowLongWaits says that the program means to let hours of virtual time pass,
// so that no length of wait shows it to be blocked for good.
func (e *Env) AllowLongWaits() {
	if e.run != nil {
		e.own(func() { e.run.longWaits = true })
	}
}

// ExpectPanic says that a panic with this message, if nothing recovers it, is how the run should end. It then holds.
func (e *Env) ExpectPanic(message string) {
	e.own(func() { e.run.expectedPanic = message })
}

// Settle lets the caller read and write the oracles' state outside Observe. Call
// it once the threads that observe have been joined.
func (e *Env) Settle() {
	if e.real != nil {
		e.real.observe(func() {})
	} else if hook.RaceEnabled {
		e.own(func() { hook.Release(unsafe.Pointer(e)) })
		hook.Acquire(unsafe.Pointer(e))
	}
}

// Reach records that the run got to a situation that its suite exists to reach.
//
//go:norace
func (e *Env) Reach(goal string) {
	switch {
	case e.real != nil:
		e.real.reach(goal)
	case e.run.config.Channels:
		e.own(func() { e.run.result.Goals = withGoal(e.run.result.Goals, goal) })
	default:
		e.run.result.Goals = withGoal(e.run.result.Goals, goal)
	}
}

func withGoal(goals []string, goal string) []string {
	if slices.Contains(goals, goal) {
		return goals
	}
	return append(goals, goal)
}

// Choose returns a number in [0, n) that the strategy picks and the schedule
// records. On real goroutines it is pseudo-random. It is 0 inside Observe.
func (e *Env) Choose(n int) int {
	if e.real != nil {
		return e.real.choose(n)
	}
	if thread := hook.Current(); thread != nil {
		return thread.Choose(n)
	}
	return 0
}

// Notef adds a line to the explanation, saying what the calling thread just did.
func (e *Env) Notef(format string, arguments ...any) {
	if !e.Tracing() {
		return
	}
	// The copy keeps the caller's slice off the heap when nothing is traced.
	kept := slices.Clone(arguments)
	e.own(func() { e.run.tracer.note(e.run, fmt.Sprintf(format, kept...), nil) })
}

// Show records the state of the heap or the cores at this step, for the report.
// The view's slices must not change afterwards.
func (e *Env) Show(view picture.View) {
	if e.Tracing() {
		kept := view
		e.own(func() { e.run.tracer.note(e.run, "", &kept) })
	}
}

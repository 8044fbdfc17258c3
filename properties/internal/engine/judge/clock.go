package judge

import (
	"math"
	"time"

	"github.com/lockstep/lockstep/model/tasks"
	"github.com/lockstep/lockstep/runtime/engine"
)

// never is later than any event.
const never = math.MaxInt64

// A clock bounds the moment at which the engine declares a stall, by the documented rule:
// no block has completed for the limit, and the engine may notice a quarter of that late.
// It takes in each event before the checkers do.
type clock struct {
	// The two differ only without an Observer, since a dummy then completes unseen.
	sureProgress, possibleProgress int64
	// The stall is declared no sooner than earliestStall, and no later than latestStall.
	earliestStall, latestStall int64

	now, lastFinish, bodyReturned int64
	faulted                       bool
}

func newClock() clock { return clock{earliestStall: never, latestStall: never} }

func (f *facts) advanceClock(event *Event) {
	f.now = event.Time
	// Only a kernel may hold a run up. Any other stall would hide a lost wake-up.
	if f.VirtualTime && f.Stall > 0 && f.kernels > 0 {
		f.boundStall()
	}
	if f.isProgress(event) {
		f.sureProgress, f.possibleProgress = f.now, f.now
	}
	switch event.Kind {
	case Answered:
		if f.Unobserved {
			f.possibleProgress = f.now
		}
	case Faulted:
		f.faulted = true
	case Unblocked:
		if !f.faulted { // so only a stall can have cancelled the kernel's context
			f.latestStall = min(f.latestStall, f.now)
		}
	case engine.Finished:
		f.lastFinish = f.now
	case BodyReturned:
		f.bodyReturned = f.now
	default:
	}
}

func (f *facts) boundStall() {
	if earliest := f.sureProgress + int64(f.Stall); f.now >= earliest {
		f.earliestStall = min(f.earliestStall, earliest)
	}
	if latest := f.possibleProgress + int64(f.Stall+f.Stall/4); f.now > latest {
		f.latestStall = min(f.latestStall, latest)
	}
}

// isProgress reports whether the wait for a stall starts again at this event.
func (f *facts) isProgress(event *Event) bool {
	switch event.Kind {
	case KernelEnded:
		return true
	case KernelStarted:
		return f.kernels == 0 // until now the run was empty, and a body that takes its time is no stall
	case engine.Finished:
		return event.unit.Graph == nil && event.unit.Shape == tasks.Dummy
	default:
		return false
	}
}

// mayHaveStalled reports whether a stall report would be justified by now. On real goroutines any thread can be that late.
func (f *facts) mayHaveStalled() bool {
	return f.Stall > 0 && (!f.VirtualTime || f.earliestStall != never)
}

// mayHaveGivenUp reports whether Run may by now return without its kernels.
func (f *facts) mayHaveGivenUp() bool {
	return f.mayHaveStalled() && (!f.VirtualTime || time.Duration(f.now-f.earliestStall) >= f.Stall)
}

// overdue returns how long ago the run must have stalled, or 0 if it need not have.
func (f *facts) overdue() time.Duration {
	if f.latestStall == never {
		return 0
	}
	return time.Duration(f.now - f.latestStall)
}

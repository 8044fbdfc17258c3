package campaign

import (
	"time"

	"github.com/lockstep/lockstep/internal/hook"
	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/worker"
)

// limit says which limit could have caused the failure.
func (f Failure) limit() worker.Limit {
	switch {
	case f.Cause == worker.SilenceCause || seamrun.IsRealHang(f.Message):
		return worker.TimeLimit
	case f.Invariant != worker.CrashInvariant:
		return worker.NoLimit
	case worker.LimitIn(f.Cause) != worker.NoLimit:
		return worker.LimitIn(f.Cause)
	}
	return worker.LimitIn(f.Message)
}

// mayBeTheMachine is true of the failures that the first release saved without asking whether the machine was at fault.
func (f Failure) mayBeTheMachine() bool { return !f.Confirmed && f.limit() != worker.NoLimit }

// healthyUsage is several times what any healthy case of a variant has been measured to take.
// A case that passes it is at fault, whatever the machine.
func healthyUsage(each worker.Variant) worker.Usage {
	most := worker.Usage{CPU: 5 * time.Second, Blocked: 3 * time.Second, Memory: 96 << 20}
	if each.Large {
		most.CPU = time.Minute
		most.Memory = 768 << 20
	}
	if each.Real { // Real goroutines sleep, and spin while they wait for each other.
		most.CPU = max(most.CPU, 10*time.Second)
		most.Blocked = min(most.CPU, 30*time.Second)
	}
	if hook.RaceEnabled {
		most.CPU *= 10
	}
	return most
}

// A case that gave no verdict has this invariant in place of a broken one, and one of these causes.
// Each cause has its own case file, so that clearing one kind of doubt cannot clear another.
const (
	unknownInvariant = "unknown"
	noVerdictCause   = "no verdict"
	machineCause     = "limit of the machine"
	oneOffCause      = "did not recur"
)

// unsettled takes the place of a violation in a case that gave no verdict.
func unsettled(cause, reason string) search.Violation {
	return search.Violation{Invariant: unknownInvariant, Cause: cause, Message: reason}
}

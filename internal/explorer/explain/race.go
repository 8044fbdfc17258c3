package explain

import (
	"github.com/lockstep/lockstep/internal/explorer"
	"github.com/lockstep/lockstep/internal/explorer/casefile"
)

// traceRace traces a data race, which the detector will not report a second
// time. The race came after the schedule's last step, so the trace ends there.
func traceRace(runner *explorer.Runner, failed *casefile.Case) *explorer.Trace {
	replay := &explorer.Replay{Schedule: failed.Schedule, Then: explorer.Halt{}}
	result := runner.TraceInput(failed.Input, replay)
	if replay.Divergence() != "" {
		return nil
	}
	return result.Trace
}

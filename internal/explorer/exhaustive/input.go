package exhaustive

import (
	"context"

	"github.com/lockstep/lockstep/internal/explorer"
	"github.com/lockstep/lockstep/internal/explorer/search"
)

// samples is how many schedules test the assumptions of reduction on one input.
const samples = 32

// SearchInput is Search under the input's own rules. Before reducing it samples
// a few schedules, which it does not count: those also run threads between a
// write and the plain accesses after it, and so catch most programs that break
// the assumptions.
func SearchInput(ctx context.Context, runner *explorer.Runner, input explorer.Input, options Options) Outcome {
	if options.Preemptions < 0 && ctx.Err() == nil {
		if failure := search.Sample(ctx, runner, input, search.Options{Schedules: samples}).Failure; failure != nil {
			return Outcome{Verdict: explorer.Violated, Violation: failure.Violation, Schedule: failure.Schedule}
		}
	}
	return Search(ctx, runner, explorer.ConfigFor(input), input.Run, options)
}

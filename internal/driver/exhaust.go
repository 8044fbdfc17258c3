package driver

import (
	"context"

	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/exhaustive"
)

// Exhaust runs every schedule of an input, and returns the search's counts beside the outcome.
//
// Before reducing it samples a few schedules, which it does not count. Those also run threads between a
// write and the plain accesses after it, and so catch most programs that break the assumptions of reduction.
func (d *Driver) Exhaust(
	ctx context.Context, input search.Input, options exhaustive.Options,
) (Outcome, exhaustive.Outcome) {
	const samples = 32
	exhausted := d.CaseOf(input, 0)
	if options.Preemptions < 0 && ctx.Err() == nil {
		if sampled := d.Sample(ctx, exhausted, Limits{Schedules: samples}); sampled.Verdict != search.Held {
			sampled.Schedules = 0
			return sampled, exhaustive.Outcome{}
		}
	}
	counts := exhaustive.Search(ctx, d, input, options)
	outcome := Outcome{Verdict: counts.Verdict, Reason: counts.Reason, Schedules: counts.Executions}
	if counts.Verdict == search.Violated {
		outcome.fail(exhausted, &search.Result{Schedule: counts.Schedule, Violation: counts.Violation})
	}
	return outcome, counts
}

package driver

import (
	"context"
	"time"

	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/casefile"
	"github.com/lockstep/lockstep/internal/search/exhaustive"
	"github.com/lockstep/lockstep/internal/search/explain"
)

// samples is how many schedules come before an exhaustive search.
const samples = 32

// Exhaust runs every schedule of an input, and returns the search's counts beside the outcome.
//
// Before reducing it samples a few schedules, which it does not count. Those also run threads between a
// write and the plain accesses after it, and so catch most programs that break the assumptions of reduction.
func (d *Driver) Exhaust(
	ctx context.Context, input search.Input, options exhaustive.Options,
) (Outcome, exhaustive.Outcome) {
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

// An observer is a target that learns what a step touches only by running it; see search.Footprint.
type observer interface {
	// ForExhausting returns the input with the steps that a search needs, with or without a bound on preemptions.
	ForExhausting(input search.Input, bounded bool) search.Input
}

// ExhaustCase is Exhaust for an observer. It begins no schedule after until.
func (d *Driver) ExhaustCase(ctx context.Context, of *casefile.Case, preemptions int, until time.Time) Outcome {
	target, able := d.Target.(observer)
	if !able {
		return Outcome{Verdict: search.Inconclusive, Reason: "this kind of case cannot be exhausted"}
	}
	// These also show what is outside control, and what varies from run to run.
	sampled := d.Sample(ctx, of, Limits{Schedules: samples, Until: until})
	if sampled.Verdict != search.Held || sampled.Skipped {
		return sampled
	}
	exhausted := d.CaseOf(target.ForExhausting(of.Input, preemptions >= 0), of.Seed)
	outcome := Outcome{Note: sampled.Note}
	counts := exhaustive.Search(ctx, d, exhausted.Input, exhaustive.Options{
		Preemptions: preemptions, Footprints: true, Until: until,
		Visit: func(result *search.Result) bool {
			outcome.reach(result.Goals)
			outcome.Part = result.Part
			return false
		},
	})
	outcome.Verdict, outcome.Reason, outcome.Schedules = counts.Verdict, counts.Reason, counts.Covered
	outcome.Exhausted, outcome.Spun = counts.Verdict == search.Held, counts.Spun
	switch {
	case counts.Verdict == search.Violated:
		outcome.Schedules += sampled.Schedules + 1
		failed := search.Result{Schedule: counts.Schedule, Violation: counts.Violation, Part: outcome.Part}
		outcome.fail(exhausted, &failed)
	case counts.OutOfBudget:
		outcome.Reason += " after " + explain.Count(counts.Covered, "schedule") + ", none of which fails"
	}
	return outcome
}

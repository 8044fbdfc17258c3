package driver

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/casefile"
	"github.com/lockstep/lockstep/internal/search/explain"
	"github.com/lockstep/lockstep/internal/search/shrink"
	"github.com/lockstep/lockstep/internal/search/strategy"
)

// realReplays is how often a case that failed on real goroutines is tried on them again.
const realReplays = 200

// Replay runs a saved case again, step for step if it has a schedule. until bounds only the tries of a
// case that failed on real goroutines.
func (d *Driver) Replay(ctx context.Context, saved *casefile.Case, until time.Time) Outcome {
	switch saved.Mode {
	case casefile.Sampled:
		return d.JudgeSampled(ctx, saved, d.Sample(ctx, saved, Usual()), "the case's seed leads to %s, and none fails")
	case casefile.Real:
		return d.replayReal(ctx, saved, until)
	case casefile.Exact:
	}
	const misfit = "the case no longer fits the code; it "
	replay := &search.Replay{Schedule: saved.Schedule}
	result := d.Trace(ctx, saved.Input, replay)
	outcome := Outcome{Verdict: search.Held, Schedules: 1, Skipped: result.Skipped, Trace: result.Trace}
	switch {
	case result.Verdict == search.Violated && result.ClockRanAhead && !result.Violation.SameBug(saved.Violation):
		outcome.giveUp(misfit + "fails in another way, perhaps only because the clock sped up")
	case result.Verdict == search.Violated:
		outcome.fail(saved, &result)
	case result.Verdict == search.Inconclusive:
		outcome.giveUp("the case cannot be replayed: " + result.Reason)
	case replay.Divergence() != "" && ctx.Err() == nil:
		outcome.giveUp(misfit + replay.Divergence() + lastPlace(result.Trace))
	default:
		outcome.Reason = "the case still fits the code, and no longer fails"
		if len(saved.Schedule) > 0 {
			outcome.Reason += " under its schedule of " + explain.Count(len(saved.Schedule), "step")
		}
	}
	return d.judge(ctx, saved, outcome)
}

func (d *Driver) replayReal(ctx context.Context, saved *casefile.Case, until time.Time) Outcome {
	runs := 0
	for runs == 0 || runs < realReplays && !expired(until) && ctx.Err() == nil {
		if outcome := d.SampleReal(ctx, saved); outcome.Verdict != search.Held {
			return outcome
		}
		runs++
	}
	return Outcome{Verdict: search.Inconclusive, Unproven: true, Reason: fmt.Sprintf(
		"the case failed on real goroutines and has no schedule; it did not fail in %s",
		explain.Count(runs, "more run"))}
}

// Search follows a saved case's schedule as far as it fits, and then tries schedules near
// it, and fresh ones, on its input. That is how a case outlives changes to the code.
func (d *Driver) Search(ctx context.Context, saved *casefile.Case, until time.Time) Outcome {
	const nearby = 200
	limits := thorough(until)
	limits.First = append(
		[]search.Strategy{&search.Replay{Schedule: saved.Schedule, Then: strategy.NewRandom(saved.Seed)}},
		shrink.Nearby(saved.Schedule, saved.Seed, nearby)...)
	return d.JudgeSampled(ctx, saved, d.Sample(ctx, saved, limits), "the case's input holds under %s")
}

// JudgeSampled makes a replay's verdict of a sampling's. held is the format of the reason, given the
// count of schedules.
func (d *Driver) JudgeSampled(ctx context.Context, saved *casefile.Case, outcome Outcome, held string) Outcome {
	if outcome.Verdict == search.Held {
		outcome.Reason = fmt.Sprintf(held, explain.Count(outcome.Schedules, "schedule"))
	}
	return d.judge(ctx, saved, outcome)
}

// SkippedNow is the reason of a replay whose test did not run.
const SkippedNow = "the case's test is skipped now, or no longer exists, or makes other values of the case's draws"

// judge lets a case pass only if its failure had the chance to show.
func (d *Driver) judge(ctx context.Context, saved *casefile.Case, outcome Outcome) Outcome {
	switch unseen := d.Unseen(saved.Violation); {
	case outcome.Verdict != search.Held:
	case ctx.Err() != nil:
		outcome.giveUp("interrupted")
	case outcome.Skipped:
		outcome.giveUp(SkippedNow)
	case unseen != "":
		outcome.giveUp(unseen)
		outcome.Unproven = true
	}
	return outcome
}

// traceFailure replays a failure with tracing on. It returns nil if the case has no
// schedule or does not fail the same way again.
func (d *Driver) traceFailure(ctx context.Context, failed *casefile.Case) *search.Trace {
	if failed.Mode != casefile.Exact {
		return nil
	}
	replay := &search.Replay{Schedule: failed.Schedule}
	if failed.Violation.IsRace() {
		// The detector may not report it a second time. It came after the schedule's last step, so the trace
		// ends there.
		replay.Then = search.Halt{}
	}
	result := d.Trace(ctx, failed.Input, replay)
	if failed.Violation.IsRace() && replay.Divergence() == "" || result.Violation.SameBug(failed.Violation) {
		return result.Trace
	}
	return nil
}

// Traced returns a failure with its trace. An interrupt ends a search, but what that has found is still to be shown.
func Traced(ctx context.Context, handler Handler, failed *casefile.Case) Outcome {
	traced, _ := handler.Do(context.WithoutCancel(ctx), Request{Action: Show, Case: failed})
	traced.Verdict, traced.Failed = search.Violated, cmp.Or(traced.Failed, failed) // it stands without its steps
	return traced
}

// Explain puts a violated outcome, with its trace, on one screen.
func (o Outcome) Explain(options explain.Options) string {
	text := explain.Text(o.Failed, o.Trace, options) + o.Output
	if o.Trace == nil && o.Failed.Mode == casefile.Exact {
		text += "The same input and schedule did not fail again, so the program keeps state between runs, " +
			"or depends on something that lockstep does not control.\n"
	}
	return text
}

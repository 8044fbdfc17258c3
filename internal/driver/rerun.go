package driver

import (
	"cmp"
	"context"
	"slices"

	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/casefile"
)

// A search means little if the program does not do the same on the same schedule, and its failures would not replay.
// So some schedules are run twice.

const (
	// Of the schedules that pass, the 1st, 2nd, 4th and so on are run again, and then one in rerunEvery.
	rerunEvery = 256
	// longRun is how many steps make a rerun too slow for a search that is short of time or steps.
	longRun = 100_000
	// placeAttempts is how often to try to catch the program in the act of differing.
	placeAttempts = 20
)

// Differs begins the reason of a search in which a schedule, run again, went another way.
const Differs = "it behaves differently on the same schedule"

func (d *Driver) needsRerun(result *search.Result, limits Limits) bool {
	d.schedules++
	switch {
	case result.Unrecorded > 0:
		return false
	case result.Verdict == search.Violated:
		return d.MustRecur(result.Violation)
	case result.Verdict != search.Held, result.Steps > longRun && (limits.Steps > 0 || expired(limits.Until)):
		return false
	}
	return d.schedules&(d.schedules-1) == 0 || d.schedules%rerunEvery == 0
}

// rerun runs first's schedule again, and corrects the outcome if that goes another way.
func (d *Driver) rerun(ctx context.Context, sampled *casefile.Case, first *search.Result, outcome *Outcome) {
	replay := &search.Replay{Schedule: first.Schedule}
	second := d.Run(ctx, sampled.Input, replay)
	violation := cmp.Or(second.Violation, first.Violation)
	switch {
	case isSame(first, &second, replay), second.Verdict == search.Stopped && ctx.Err() != nil:
	case second.Verdict == search.Inconclusive:
		outcome.giveUp(second.Reason)
	case second.Verdict == search.Violated && !d.MustRecur(second.Violation):
		outcome.fail(sampled, &second)
	case violation.Invariant != "" && second.Verdict != search.Stopped:
		outcome.giveUp(Differs + ", and fails only sometimes: " + violation.Headline())
	default:
		outcome.giveUp(Differs + d.whereItDiffers(ctx, sampled.Input, first))
	}
}

func isSame(first, second *search.Result, replay *search.Replay) bool {
	return replay.Divergence() == "" && second.Steps == first.Steps &&
		second.Verdict == first.Verdict && second.Violation.SameBug(first.Violation)
}

func (d *Driver) whereItDiffers(ctx context.Context, input search.Input, first *search.Result) string {
	for range placeAttempts {
		replay := &search.Replay{Schedule: first.Schedule}
		if traced := d.Trace(ctx, input, replay); !isSame(first, &traced, replay) {
			return lastPlace(traced.Trace)
		}
	}
	return ""
}

// lastPlace says where the thread that took a trace's last step had got to.
func lastPlace(trace *search.Trace) string {
	if trace == nil {
		return ""
	}
	for i, step := range slices.Backward(trace.Steps) {
		if frames := trace.Threads[step.Thread].Frames; i == len(trace.Steps)-1 && len(frames) > 0 {
			return ", at " + frames[0].String()
		}
		if len(step.Frames) > 0 {
			return ", after " + step.Frames[0].String()
		}
	}
	return ""
}

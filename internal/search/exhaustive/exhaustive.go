// Package exhaustive runs every schedule of a small program: either one from
// each class of equivalent schedules, or all within a bound on preemptions.
//
// Both searches are stateless. They keep the decisions of the current run, and
// reach the next by running the program again with one of them changed.
package exhaustive

import (
	"context"
	"slices"
	"time"

	"github.com/lockstep/lockstep/internal/search"
)

// Unbounded is the bound on preemptions that asks for every class of schedules.
const Unbounded = -1

// Options says what to exhaust.
type Options struct {
	// Preemptions is the most that a schedule may have, or Unbounded.
	Preemptions int
	// Footprints says that the executor gives search.State.Footprint. Some classes may then be run more than once.
	Footprints bool
	// Executions, if positive, is the most runs that the search may make.
	Executions int
	// Until, if set, is when to begin no more runs.
	Until time.Time
	// Visit, if not nil, sees each run that reached its end. If it returns true
	// after a deadlock, the search goes on as if that run had held.
	Visit func(*search.Result) (tolerate bool)
}

// allow reports whether another run may follow so many.
func (o Options) allow(executions int) bool {
	isLate := executions > 0 && !o.Until.IsZero() && time.Now().After(o.Until)
	return !isLate && (o.Executions <= 0 || executions < o.Executions)
}

// An Outcome is what a search found. Its verdict is Held only if nothing was left out.
type Outcome struct {
	Verdict   search.Verdict
	Violation search.Violation // if Violated
	Schedule  search.Schedule  // if Violated
	Reason    string           // if Inconclusive
	// OutOfBudget says that the search is Inconclusive for that reason alone.
	OutOfBudget bool
	// Covered counts classes, or under a bound, schedules.
	Covered int
	// Executions also counts the runs that were abandoned as redundant.
	Executions int
	// Spun says that the program has spin loops, and that they were cut short.
	Spun bool
}

// A walker enumerates runs.
type walker interface {
	search.Strategy
	// begin prepares for a run.
	begin()
	// advance takes in a run's final state, and reports whether another run is needed.
	advance(final *search.State) bool
	status() *progress
}

// progress is what a walker has to report.
type progress struct {
	covered int
	spun    bool
	// obstacle says why the search cannot be completed.
	obstacle string
}

func (p *progress) status() *progress { return p }

const (
	unrepeatable = "the program behaved differently on the same schedule"
	unending     = "a run went on for so long without progress that the explorer took over; " +
		"a loop that waits must call seam.Yield, and without a bound on preemptions it may only read"
)

// Search runs input until a run fails, no schedule is left, or ctx or options.Executions ends the
// search. Without a bound on preemptions, a run must last until none of its threads can go on.
func Search(ctx context.Context, executor search.Executor, input search.Input, options Options) Outcome {
	var walker walker = &bounded{bound: options.Preemptions}
	switch {
	case options.Preemptions >= 0:
	case options.Footprints:
		walker = &observed{}
	default:
		walker = &reduced{}
	}
	outcome := Outcome{Verdict: search.Held}
	more := true
	for more && ctx.Err() == nil && options.allow(outcome.Executions) {
		walker.begin()
		result := executor.Run(ctx, input, walker)
		if result.Verdict == search.Stopped && ctx.Err() != nil {
			break // it may have been cut short, and not abandoned as redundant
		}
		outcome.Executions++
		more = outcome.takeIn(&result, walker, options.Visit)
	}
	if more {
		outcome.Verdict, outcome.Reason, outcome.OutOfBudget = search.Inconclusive, "the budget ran out", true
	}
	outcome.Covered, outcome.Spun = walker.status().covered, walker.status().spun
	return outcome
}

// takeIn judges one run, and reports whether the search goes on.
func (o *Outcome) takeIn(result *search.Result, walker walker, visit func(*search.Result) bool) (more bool) {
	ended := result.Verdict == search.Held || result.Verdict == search.Violated
	tolerated := ended && visit != nil && visit(result)
	switch {
	case result.Verdict == search.Violated && !tolerated:
		o.Verdict, o.Violation, o.Schedule = search.Violated, result.Violation, slices.Clone(result.Schedule)
		return false
	case result.Verdict == search.Inconclusive:
		o.Reason = result.Reason
	case result.FairPhase:
		o.Reason = unending
	default:
		if ended {
			walker.status().covered++
		}
		more = walker.status().obstacle == "" && walker.advance(result.Final)
		o.Reason = walker.status().obstacle
	}
	if o.Reason != "" {
		o.Verdict = search.Inconclusive
		return false
	}
	return more
}

// Package search samples the schedules of one input.
package search

import (
	"context"
	"slices"

	"github.com/lockstep/lockstep/internal/explorer"
	"github.com/lockstep/lockstep/internal/explorer/strategy"
)

// A Failure is an input, and a schedule under which it breaks an invariant.
type Failure struct {
	Input     explorer.Input
	Schedule  explorer.Schedule
	Violation explorer.Violation
}

// FailureOf keeps a violated run beyond its Runner's next use.
func FailureOf(input explorer.Input, result *explorer.Result) *Failure {
	return &Failure{Input: input, Schedule: slices.Clone(result.Schedule), Violation: result.Violation}
}

// Options bounds a search. At least one schedule is always begun.
type Options struct {
	Seed uint64
	// Schedules is the most to run; 0 leaves the bound to the context.
	Schedules int
	// Steps, if not 0, ends the search once two schedules or more have taken that many in all.
	Steps int
	// First, if not nil, makes the first run in place of the portfolio.
	First explorer.Strategy
	// Visit, if not nil, sees each run.
	Visit func(*explorer.Result)
}

// An Outcome says what a search covered and found.
type Outcome struct {
	Schedules int
	Steps     int
	Goals     []string
	// Sequential says that the input has only one schedule.
	Sequential bool
	// Failure is the first violation, or nil.
	Failure *Failure
	// Truncated says that Failure has only the start of its schedule; see explorer.Config.MaxRecorded.
	Truncated bool
	// Inconclusive is why a run could not be judged, which ends the search.
	Inconclusive string
}

// Verdict sums the outcome up.
func (o *Outcome) Verdict() explorer.Verdict {
	switch {
	case o.Failure != nil:
		return explorer.Violated
	case o.Inconclusive != "":
		return explorer.Inconclusive
	}
	return explorer.Held
}

// Sample runs input under schedules from the portfolio until one fails, a bound
// is reached or ctx ends. Apart from ctx, the outcome depends only on its arguments.
func Sample(ctx context.Context, runner *explorer.Runner, input explorer.Input, options Options) Outcome {
	var outcome Outcome
	if options.First != nil {
		if result := runner.RunInput(input, options.First); outcome.add(ctx, input, &result, options) {
			return outcome
		}
	}
	portfolio := strategy.NewPortfolio(options.Seed)
	runner.Repeat(input, portfolio.Next(), func(result *explorer.Result) explorer.Strategy {
		if outcome.add(ctx, input, result, options) {
			return nil
		}
		portfolio.Learn(result)
		return portfolio.Next()
	})
	return outcome
}

// add counts a run and reports whether the search is over.
func (o *Outcome) add(ctx context.Context, input explorer.Input, result *explorer.Result, options Options) bool {
	if result.Verdict == explorer.Stopped && ctx.Err() != nil {
		return true // it did not run to its end, so it does not count
	}
	o.Schedules++
	o.Steps += result.Steps
	if options.Visit != nil {
		options.Visit(result)
	}
	for _, goal := range result.Goals {
		if !slices.Contains(o.Goals, goal) {
			o.Goals = append(o.Goals, goal)
		}
	}
	if result.Verdict == explorer.Violated {
		o.Failure = FailureOf(input, result)
		o.Truncated = result.Unrecorded > 0
	}
	o.Inconclusive = result.Reason
	o.Sequential = len(result.Schedule) == 0 && !result.FairPhase && result.Verdict == explorer.Held
	return o.Verdict() != explorer.Held || o.Sequential || o.Schedules == options.Schedules ||
		options.Steps > 0 && o.Schedules >= 2 && o.Steps >= options.Steps || ctx.Err() != nil
}

// Package check drives suites: it generates cases, runs them under sampled
// schedules and on real goroutines, and shrinks, saves and replays failures.
package check

import (
	"context"
	"flag"
	"fmt"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/lockstep/lockstep/internal/explorer"
	"github.com/lockstep/lockstep/internal/explorer/casefile"
	"github.com/lockstep/lockstep/internal/explorer/search"
	"github.com/lockstep/lockstep/internal/explorer/splitmix"
	"github.com/lockstep/lockstep/internal/suite"
)

// A small case gets schedulesPerCase schedules. A long one gets fewer, down to
// two, since a new input then finds more than another schedule of the old.
const (
	schedulesPerCase = 24
	stepsPerCase     = 12_000
)

// CaseSeed returns the seed of a suite's index-th case. For one seed and suite,
// no two indices share a case seed.
func CaseSeed(seed uint64, suiteName string, index uint64) uint64 {
	return splitmix.Mix(splitmix.Mix(seed^hashOf([]byte(suiteName))) + index)
}

// prepareRapid lets rapid's state machines run outside a test: they ask
// testing.Short, which panics until the testing flags exist and have been parsed.
var prepareRapid = sync.OnceFunc(func() {
	if !flag.Parsed() {
		testing.Init()
		_ = flag.CommandLine.Parse(nil) // there is nothing to refuse
	}
})

func generator(of suite.Suite, params suite.Params) *rapid.Generator[explorer.Input] {
	prepareRapid()
	return rapid.Custom(func(t *rapid.T) explorer.Input {
		rapid.Bool().Draw(t, "") // rapid refuses a generator that happens to draw nothing
		return of.Generate(t, params)
	})
}

// NewCase generates the case of a seed without running it. As it stands, it
// can be saved, and replayed from that seed.
func NewCase(of suite.Suite, params suite.Params, seed uint64) (*casefile.Case, error) {
	return caseOf(of, generator(of, params).Example(int(seed)), seed)
}

func caseOf(of suite.Suite, input explorer.Input, seed uint64) (*casefile.Case, error) {
	if err := input.Validate(); err != nil {
		return nil, fmt.Errorf("suite %s cannot run the case of seed %d: %w", of.Name, seed, err)
	}
	return &casefile.Case{Suite: of.Name, Mode: casefile.Sampled, Seed: seed, Failure: search.Failure{Input: input}}, nil
}

// A CaseResult is what running one case covered and found.
type CaseResult struct {
	Schedules int
	RealRuns  int
	// Goals leaves out those reached on real goroutines, which would make counts vary.
	Goals []string
	// Failed is the case with its violation, not yet shrunk, or nil.
	Failed *casefile.Case
	// Inconclusive is why the case could not be judged.
	Inconclusive string
}

// Explore runs a case under the schedules that its seed gives. One that ctx cuts short does not count.
func Explore(ctx context.Context, runner *explorer.Runner, generated *casefile.Case) CaseResult {
	return new(watcher).explore(ctx, runner, generated, usual(generated.Seed))
}

func (w *watcher) explore(
	ctx context.Context, runner *explorer.Runner, generated *casefile.Case, options search.Options,
) CaseResult {
	input := watched{Input: generated.Input, ctx: ctx, watcher: w}
	if options.First == nil { // otherwise no seed could stand in for the schedule
		input.maxRecorded = maxRecorded
	}
	outcome := search.Sample(ctx, runner, input, options)
	result := CaseResult{Schedules: outcome.Schedules, Goals: outcome.Goals, Inconclusive: outcome.Inconclusive}
	if outcome.Failure != nil {
		failed := *generated
		failed.Failure, failed.Mode = *outcome.Failure, casefile.Exact
		failed.Input = generated.Input // without its watcher
		if outcome.Truncated {
			failed.Mode, failed.Schedule, failed.Seed = casefile.Sampled, nil, options.Seed
		}
		result.Failed = &failed
	}
	return result
}

// RunReal runs a case once on real goroutines. If that fails, it looks for a
// controlled schedule that fails too, since only that can be replayed exactly.
// A run that ctx cuts short does not count.
func RunReal(ctx context.Context, runner *explorer.Runner, generated *casefile.Case) CaseResult {
	return new(watcher).runReal(ctx, runner, generated)
}

func (w *watcher) runReal(ctx context.Context, runner *explorer.Runner, generated *casefile.Case) CaseResult {
	run := explorer.RunReal(ctx, generated.Seed, watched{Input: generated.Input, ctx: ctx, watcher: w}.Run)
	if run.Verdict == explorer.Stopped {
		return CaseResult{}
	}
	result := CaseResult{RealRuns: 1, Inconclusive: run.Reason}
	if run.Verdict != explorer.Violated {
		return result
	}
	result.Failed = w.explore(ctx, runner, generated, thorough(generated.Seed+1)).Failed
	if result.Failed == nil {
		failed := *generated
		failed.Mode, failed.Schedule, failed.Violation = casefile.Real, nil, run.Violation
		result.Failed = &failed
	}
	return result
}

// usual bounds the search of a generated input.
func usual(seed uint64) search.Options {
	return search.Options{Seed: seed, Schedules: schedulesPerCase, Steps: stepsPerCase}
}

// thorough bounds the search of an input that is known to matter.
func thorough(seed uint64) search.Options {
	return search.Options{Seed: seed, Schedules: 2000, Steps: 1_000_000}
}

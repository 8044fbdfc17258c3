package check

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/explorer"
	"github.com/lockstep/lockstep/internal/explorer/casefile"
	"github.com/lockstep/lockstep/internal/explorer/explain"
	"github.com/lockstep/lockstep/internal/explorer/search"
	"github.com/lockstep/lockstep/internal/explorer/strategy"
	"github.com/lockstep/lockstep/internal/suite"
)

// Find returns the suite of that name.
func Find(suites []suite.Suite, name string) (suite.Suite, error) {
	if index := slices.IndexFunc(suites, func(each suite.Suite) bool { return each.Name == name }); index >= 0 {
		return suites[index], nil
	}
	var names []string
	for _, each := range suites {
		names = append(names, each.Name)
	}
	return suite.Suite{}, fmt.Errorf("unknown suite %q: the suites are %s", name, strings.Join(names, ", "))
}

// Inputs lets case files of these suites be decoded.
func Inputs(suites []suite.Suite) casefile.NewInput {
	return func(name string) (explorer.Input, error) {
		found, err := Find(suites, name)
		if err != nil {
			return nil, err
		}
		return found.New(), nil
	}
}

// A Replayed is the outcome of running a saved case again.
type Replayed struct {
	Verdict explorer.Verdict
	// Failed is the case as it fails now, if it does. That may be another violation.
	Failed *casefile.Case
	// Detail says what held, or why there is no verdict.
	Detail string
}

// realReplays is how often a case that failed on real goroutines is tried on them again.
const realReplays = 200

// Replay runs a saved case again, step for step if it has a schedule.
func Replay(ctx context.Context, runner *explorer.Runner, saved *casefile.Case) Replayed {
	switch saved.Mode {
	case casefile.Sampled:
		return sampled(ctx, saved.Violation, Explore(ctx, runner, saved), "the case's seed leads to %s, and none fails")
	case casefile.Real:
		return replayReal(ctx, runner, saved)
	case casefile.Exact:
	}
	replay := &explorer.Replay{Schedule: saved.Schedule}
	result := runner.RunInput(saved.Input, replay)
	switch divergence := replay.Divergence(); {
	case result.Verdict == explorer.Violated:
		failed := *saved
		failed.Failure = *search.FailureOf(saved.Input, &result)
		return Replayed{Verdict: explorer.Violated, Failed: &failed}
	case result.Verdict == explorer.Inconclusive:
		return Replayed{Verdict: explorer.Inconclusive, Detail: result.Reason}
	case divergence != "":
		return Replayed{Verdict: explorer.Inconclusive, Detail: "the case no longer fits the code; it " + divergence}
	case saved.Violation.Unseen() != "":
		return Replayed{Verdict: explorer.Inconclusive, Detail: saved.Violation.Unseen()}
	}
	detail := "the case still fits the code, and no longer fails"
	if len(saved.Schedule) > 0 {
		detail += " under its schedule of " + explain.Count(len(saved.Schedule), "step")
	}
	return Replayed{Verdict: explorer.Held, Detail: detail}
}

func replayReal(ctx context.Context, runner *explorer.Runner, saved *casefile.Case) Replayed {
	runs := 0
	for ; runs < realReplays && ctx.Err() == nil; runs++ {
		if result := RunReal(ctx, runner, saved); result.Failed != nil {
			return Replayed{Verdict: explorer.Violated, Failed: result.Failed}
		}
	}
	return Replayed{Verdict: explorer.Inconclusive, Detail: fmt.Sprintf(
		"the case failed on real goroutines and has no schedule; it did not fail in %s", explain.Count(runs, "more run"))}
}

// Search follows a saved case's schedule as far as it fits, and then tries fresh
// schedules on its input. That is how a case outlives changes to the code.
func Search(ctx context.Context, runner *explorer.Runner, saved *casefile.Case) Replayed {
	options := thorough(saved.Seed)
	options.First = &explorer.Replay{Schedule: saved.Schedule, Then: strategy.NewRandom(saved.Seed)}
	result := new(watcher).explore(ctx, runner, saved, options)
	return sampled(ctx, saved.Violation, result, "the case's input holds under %s")
}

func sampled(ctx context.Context, sought explorer.Violation, result CaseResult, held string) Replayed {
	switch {
	case result.Failed != nil:
		return Replayed{Verdict: explorer.Violated, Failed: result.Failed}
	case result.Inconclusive != "":
		return Replayed{Verdict: explorer.Inconclusive, Detail: result.Inconclusive}
	case ctx.Err() != nil:
		return Replayed{Verdict: explorer.Inconclusive, Detail: "interrupted"}
	case sought.Unseen() != "":
		return Replayed{Verdict: explorer.Inconclusive, Detail: sought.Unseen()}
	}
	return Replayed{Verdict: explorer.Held, Detail: fmt.Sprintf(held, explain.Count(result.Schedules, "schedule"))}
}

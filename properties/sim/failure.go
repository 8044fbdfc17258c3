package sim

import (
	"context"
	"strings"
	"time"

	"github.com/lockstep/lockstep/internal/explorer"
	"github.com/lockstep/lockstep/internal/explorer/casefile"
	"github.com/lockstep/lockstep/internal/explorer/explain"
	"github.com/lockstep/lockstep/internal/explorer/races"
	"github.com/lockstep/lockstep/internal/explorer/search"
	"github.com/lockstep/lockstep/internal/explorer/shrink"
)

// shrinkTimeLimit backs up the shrinker's budget of work, for bodies whose steps are slow.
const shrinkTimeLimit = 8 * time.Second

func (e *exploration) exactInput(string) (explorer.Input, error) { return &input{body: e.body}, nil }

func (e *exploration) looseInput(string) (explorer.Input, error) {
	return &input{body: e.body, loose: true}, nil
}

func (e *exploration) shrink(failed *casefile.Case) {
	smaller := *failed
	smaller.Input = &input{Draws: failed.Input.(*input).Draws, body: e.body, loose: true}
	switch {
	case !failed.Violation.IsRace():
		ctx, cancel := context.WithTimeout(e.ctx, shrinkTimeLimit)
		defer cancel()
		smaller.Replace(shrink.Shrink(ctx, &e.runner, smaller.Failure, shrink.DefaultWork))
	case e.name != "":
		races.Shrink(e.ctx, &smaller, e.looseInput, "-test.run="+runPattern(e.name))
	}
	// The case must hold the numbers that the body got, not those the shrinker wrote.
	loose := smaller.Input.(*input).drawer()
	if exact, start := e.generate(func(name string, low, high int) int {
		value, _ := loose.draw(name, low, high) // it refuses nothing
		return value
	}); start.Verdict != explorer.Inconclusive {
		smaller.Input = exact
		*failed = smaller
	}
}

func (e *exploration) explain(failed *casefile.Case) string {
	trace := explain.Trace(&e.runner, failed)
	// The explanation speaks of suites and operations; a test has draws.
	summary := explain.Printable(explain.Summary(failed))
	ours := strings.TrimPrefix(summary, "suite "+explain.Printable(failed.Suite)+", ")
	if before, _, shrunk := strings.Cut(ours, " (shrunk from "); shrunk {
		ours = before + " (shrunk)"
	}
	text := strings.Replace(explain.Text(failed, trace, explain.Options{}), summary, ours, 1)
	if trace == nil {
		text += "The same draws and schedule did not fail again, so the body keeps state between runs or depends on something outside the seam.\n"
	}
	return text
}

// replay runs a saved case step for step.
func (e *exploration) replay(saved *casefile.Case) Result {
	replay := &explorer.Replay{Schedule: saved.Schedule}
	switch result := e.runner.RunInput(saved.Input, replay); {
	case result.Verdict == explorer.Violated:
		saved.Failure = *search.FailureOf(saved.Input, &result)
		return Result{Violated, e.explain(saved)}
	case result.Verdict == explorer.Inconclusive:
		return inconclusive("the case cannot be replayed: %s", result.Reason)
	case replay.Divergence() != "":
		return inconclusive("the case no longer fits the code; it %s", replay.Divergence())
	case saved.Violation.Unseen() != "":
		return inconclusive("%s", saved.Violation.Unseen())
	}
	return Result{Held, "HELD: the case still fits the code, and no longer fails; no other schedule was tried"}
}

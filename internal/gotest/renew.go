package gotest

import (
	"context"
	"time"

	"github.com/lockstep/lockstep/internal/driver"
	"github.com/lockstep/lockstep/internal/gotest/testjob"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/casefile"
)

// renewalTime is how long to look for an old case's violation: the default budget, in which it was found.
const renewalTime = 10 * time.Second

// NeedsRenewal reports whether a case's steps are those of a lockstep that imitated Go's packages. They fit no run.
func NeedsRenewal(saved *casefile.Case) bool {
	input, isGoTest := saved.Input.(*testjob.Input)
	return isGoTest && input.Engine != testjob.OnRuntime
}

// Renew searches such a case's test for the same violation. If it finds only others, it returns the first of those.
func Renew(ctx context.Context, handler driver.Handler, saved *casefile.Case) (driver.Outcome, error) {
	input := *saved.Input.(*testjob.Input)
	input.Engine = testjob.OnRuntime
	isWanted := func(found search.Violation) bool {
		return saved.Violation.Invariant == "" || found.SameBug(saved.Violation)
	}
	var first driver.Outcome
	until := time.Now().Add(renewalTime)
	for seed := saved.Seed; ; seed++ {
		fresh := &casefile.Case{Suite: saved.Suite, Seed: seed, Failure: search.Failure{Input: &input}}
		request := driver.Request{Action: driver.Sample, Case: fresh, Budget: max(time.Until(until), 1)}
		found, err := handler.Do(ctx, request)
		if err != nil || found.Failed != nil && isWanted(found.Failed.Violation) {
			return found, err
		}
		if first.Verdict == "" {
			first = found
		}
		if found.Failed == nil || time.Now().After(until) {
			return first, nil
		}
	}
}

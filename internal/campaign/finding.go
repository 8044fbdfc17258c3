package campaign

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/casefile"
	"github.com/lockstep/lockstep/internal/worker"
)

// A finding is a case that failed or gave no verdict.
type finding struct {
	*casefile.Case
	variant worker.Variant
	// confirmed is the Failure's Confirmed, and unfinished says that shrinking ran out of time.
	confirmed, unfinished bool
}

// failure gives the finding as the summary lists it.
func (f *finding) failure() Failure {
	const longestMessage = 4000
	violation := f.Violation
	failure := Failure{
		Suite: f.Suite, Invariant: violation.Invariant, Cause: violation.Cause, Status: Open, Confirmed: f.confirmed,
		Message:    violation.Message[:min(len(violation.Message), longestMessage)],
		Operations: f.Input.Operations(), Shrunk: f.ShrunkFrom != nil && !f.unfinished,
	}
	if test, found := testOf(f.Input); found {
		failure.Suite, failure.Origin = test.name, test.Origin
	}
	if violation.Invariant == unknownInvariant {
		failure.Status = Unsettled
	}
	failure.File = failure.caseFile()
	return failure
}

// leavesWorkerSound reports whether the case has an exact schedule that fails, and ends, inside its worker.
func (f *finding) leavesWorkerSound() bool {
	failure := f.failure()
	return f.Mode == casefile.Exact && failure.Status == Open && !failure.endsWorker()
}

// generate returns the fresh case of a seed, without running it.
func (s *supervisor) generate(variant worker.Variant, seed uint64) (*casefile.Case, error) {
	return s.caseOf(worker.Request{Variant: variant, Seeds: []uint64{seed}})
}

// caseOf returns the case that a worker makes of a request's first seed.
func (s *supervisor) caseOf(one worker.Request) (*casefile.Case, error) {
	of, err := driverFor(s.Suites, one.Variant)
	if err != nil {
		return nil, err
	}
	generated, err := one.CaseOfSeed(0, of)
	if err == nil && one.Variant.Real {
		generated.Mode = casefile.Real
	}
	return generated, err
}

// blame returns the case of a request for one, with a violation that its worker could not put in it.
func (s *supervisor) blame(one worker.Request, violation search.Violation) (found *finding, err error) {
	blamed := one.Case
	if blamed == nil {
		blamed, err = s.caseOf(one)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot write out a case (%s): %w", violation, err)
	}
	found = &finding{Case: new(*blamed), variant: one.Variant}
	found.Violation = violation
	return found, nil
}

// findingIn returns what a reply to a request for one case shows, or nil.
func (s *supervisor) findingIn(one worker.Request, reply worker.Reply) (*finding, error) {
	switch {
	case reply.Failed != nil:
		return &finding{Case: reply.Failed, variant: one.Variant}, nil
	case reply.Verdict == search.Inconclusive && !reply.Unproven:
		return s.blame(one, unsettled(noVerdictCause, reply.Reason))
	}
	return nil, nil
}

// mayBeLarge says how much time and memory a saved case should be allowed, since its file does not name its variant.
func (s *supervisor) mayBeLarge(saved *casefile.Case) bool {
	const shortSchedule = 2000
	if saved.Mode == casefile.Exact && saved.ShrunkFrom != nil && len(saved.Schedule) <= shortSchedule {
		return false
	}
	ordinary, err := s.generate(worker.Variant{Suite: saved.Suite}, saved.Seed)
	if err != nil {
		return true
	}
	savedInput, savedErr := json.Marshal(saved.Input)
	ordinaryInput, ordinaryErr := json.Marshal(ordinary.Input)
	return savedErr != nil || ordinaryErr != nil || !bytes.Equal(savedInput, ordinaryInput)
}

package campaign

import (
	"context"
	"errors"
	"time"

	"github.com/lockstep/lockstep/internal/check"
	"github.com/lockstep/lockstep/internal/explorer"
	"github.com/lockstep/lockstep/internal/explorer/casefile"
	"github.com/lockstep/lockstep/internal/explorer/shrink"
)

// shrinkingTime leaves at least half of what remains of the budget to the search.
func (s *supervisor) shrinkingTime(longest time.Duration) time.Duration {
	return min(longest, (s.Budget-time.Since(s.started))/2)
}

// shrinkInWorker shrinks a case that has an exact schedule. It returns nil if that goes wrong.
func (d *driver) shrinkInWorker(ctx context.Context, found finding) *finding {
	message := request{Action: reduce, Case: found.Case, Patience: d.shrinkingTime(time.Minute)}
	result, _ := d.ask(ctx, message, d.longWait()+message.Patience)
	return result.Finding
}

// endsWorker reports whether the process that met the failure could not go on.
func (f Failure) endsWorker() bool {
	return f.Invariant == crashInvariant || f.bug().IsRace() || f.stalls()
}

// stalls counts a case with no verdict, since that is mostly a thread stuck outside the seam.
func (f Failure) stalls() bool { return f.Cause == silenceCause || f.Cause == noVerdictCause }

// shrinkAcrossWorkers shrinks a crash or a hang, spending a worker on each smaller
// input that still fails. It returns nil unless the last of them, judged as any
// saved case is, fails as found did.
func (d *driver) shrinkAcrossWorkers(ctx context.Context, found finding) *finding {
	saved, err := casefile.Decode(found.Case, check.Inputs(d.Suites))
	if err != nil {
		return nil
	}
	if saved.ShrunkFrom == nil {
		saved.ShrunkFrom = new(saved.Size())
	}
	if saved.Mode == casefile.Exact { // The schedule will fit no other input.
		saved.Mode, saved.Schedule = casefile.Sampled, nil
	}
	searching, cancel := context.WithTimeout(ctx, d.shrinkingTime(5*time.Minute))
	defer cancel()
	saved.Input = shrink.Input(searching, saved.Input, func(input explorer.Input) bool {
		candidate := *saved
		candidate.Input = input
		return d.seemsToFail(searching, &candidate, found.Failure)
	})
	finished := searching.Err() == nil
	content, err := saved.Encode()
	if err != nil {
		return nil
	}
	smaller, _ := d.rerun(ctx, content, found.Lane)
	if smaller == nil || smaller.Failure.caseFile() != found.Failure.caseFile() {
		return nil
	}
	smaller.Failure.Shrunk = finished
	return smaller
}

// seemsToFail tries once whether a case shows its violation. For one that stalls,
// a short silence will do: a whole timeout for each step would take hours.
func (d *driver) seemsToFail(ctx context.Context, candidate *casefile.Case, sought Failure) bool {
	wait := d.CaseTimeout
	if sought.stalls() {
		wait = max(d.CaseTimeout/120, 500*time.Millisecond)
	}
	// This long, a case on real goroutines is run again and again.
	const repeating = 50 * time.Millisecond
	content, err := candidate.Encode()
	if err != nil {
		return false
	}
	result, err := d.ask(ctx, request{Action: replay, Case: content, Patience: repeating}, wait)
	if died, ok := errors.AsType[*death](err); ok {
		switch died.limit() {
		case noLimit:
			return died.violation().SameBug(candidate.Violation)
		case timeLimit:
			return sought.stalls()
		default:
			return sought.limit() == memoryLimit
		}
	}
	if result.Finding == nil {
		return false
	}
	d.retire() // The case may have left goroutines behind.
	return candidate.Violation.SameBug(result.Finding.Failure.bug())
}

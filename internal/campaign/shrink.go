package campaign

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/lockstep/lockstep/internal/driver"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/casefile"
	"github.com/lockstep/lockstep/internal/search/shrink"
	"github.com/lockstep/lockstep/internal/worker"
)

// A keeper is driver.Keep's store and shrinker for one finding.
type keeper struct {
	*slot
	found *finding
	count int64
	// smaller is nil if shrinking fails. The case then stands as it is, and the next run tries again.
	smaller *finding
}

func (k *keeper) SaveFound(*casefile.Case) (wantsShrinking bool, err error) {
	return k.keep(k.found, k.count)
}

func (k *keeper) SaveShrunk(*casefile.Case) (err error) {
	if k.smaller != nil {
		_, err = k.keep(k.smaller, 0)
	}
	return err
}

// Do shrinks the finding, in one worker if that survives it.
func (k *keeper) Do(ctx context.Context, request driver.Request) (driver.Outcome, error) {
	if k.found.leavesWorkerSound() {
		k.smaller = k.shrinkInWorker(ctx, request)
	} else {
		k.smaller = k.shrinkAcrossWorkers(ctx)
	}
	return driver.Outcome{Verdict: search.Violated, Failed: cmp.Or(k.smaller, k.found).Case}, nil
}

// shrinkingTime leaves at least half of what remains of the budget to the search.
func (s *supervisor) shrinkingTime(longest time.Duration) time.Duration {
	return max(1, min(longest, (s.Budget-time.Since(s.started))/2))
}

func (k *keeper) shrinkInWorker(ctx context.Context, request driver.Request) *finding {
	began := time.Now()
	request.Budget = k.shrinkingTime(time.Minute)
	reply, _ := k.ask(ctx, worker.Request{Request: request}, k.longWait()+request.Budget)
	if reply.Failed == nil {
		return nil
	}
	return &finding{Case: reply.Failed, unfinished: time.Since(began) >= request.Budget}
}

// endsWorker reports whether the process that met the failure could not go on.
func (f Failure) endsWorker() bool {
	return f.Invariant == worker.CrashInvariant || f.bug().IsRace() || f.stalls()
}

// stalls counts a case with no verdict, since that is mostly a thread that takes no step.
func (f Failure) stalls() bool { return f.Cause == worker.SilenceCause || f.Cause == noVerdictCause }

// shrinkAcrossWorkers shrinks a crash or a hang, spending a worker on each smaller input that still
// fails. It returns nil unless the last of them, judged as any saved case is, fails as the first did.
func (k *keeper) shrinkAcrossWorkers(ctx context.Context) *finding {
	saved := *k.found.Case
	saved.ShrunkFrom = cmp.Or(saved.ShrunkFrom, new(saved.Size()))
	if saved.Mode == casefile.Exact { // The schedule will fit no other input.
		saved.Mode, saved.Schedule = casefile.Sampled, nil
	}
	searching, cancel := context.WithTimeout(ctx, k.shrinkingTime(5*time.Minute))
	defer cancel()
	saved.Input = shrink.Input(searching, saved.Input, func(input search.Input) bool {
		candidate := saved
		candidate.Input = input
		return k.seemsToFail(searching, &candidate)
	})
	unfinished := searching.Err() != nil
	smaller, _ := k.rerun(ctx, &saved, k.found.variant.Large)
	if smaller == nil || smaller.failure().File != k.found.failure().File {
		return nil
	}
	smaller.unfinished = unfinished
	return smaller
}

// seemsToFail tries once whether a case shows its violation. For one that stalls,
// a short silence will do: a whole timeout for each step would take hours.
func (k *keeper) seemsToFail(ctx context.Context, candidate *casefile.Case) bool {
	sought, wait := k.found.failure(), k.CaseTimeout
	if sought.stalls() {
		wait = max(k.CaseTimeout/120, 500*time.Millisecond)
	}
	// This long, a case on real goroutines is run again and again.
	const repeating = 50 * time.Millisecond
	request := replayRequest(candidate, false, repeating)
	reply, err := k.ask(ctx, request, wait)
	if died, ok := errors.AsType[*worker.Death](err); ok {
		switch died.Limit() {
		case worker.NoLimit:
			return died.Violation().SameBug(candidate.Violation)
		case worker.TimeLimit:
			return sought.stalls()
		default:
			return sought.limit() == worker.MemoryLimit
		}
	}
	found, _ := k.findingIn(request, reply) // A request with a case has nothing to generate.
	if found == nil {
		return false
	}
	k.client.Stop() // The case may have left goroutines behind.
	return candidate.Violation.SameBug(found.Violation)
}

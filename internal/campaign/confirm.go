package campaign

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/worker"
)

// A pause lets one worker have the machine to itself. The others hold it for reading while they run cases.
type pause struct {
	sync.RWMutex
	smallWaiting atomic.Int32
}

// begin waits until the other workers are idle. Small cases go first, since they are judged much sooner.
func (p *pause) begin(large bool) {
	if !large {
		p.smallWaiting.Add(1)
		defer p.smallWaiting.Add(-1)
	}
	p.Lock()
	for large && p.smallWaiting.Load() > 0 {
		p.Unlock()
		time.Sleep(time.Millisecond)
		p.Lock()
	}
}

// shareMachine waits for the end of any pause. It gives up its worker meanwhile, to free that one's memory.
func (s *slot) shareMachine() (release func()) {
	if !s.pause.TryRLock() {
		s.client.Stop()
		s.pause.RLock()
	}
	return s.pause.RUnlock
}

// suspicion is a limit that the cases of a suite run into.
type suspicion struct {
	suite string
	limit worker.Limit
}

// judge takes the reply to a request for one case, or the error in its place, and decides what it shows.
// If a limit of the machine could be the cause, the case is run again alone.
func (s *slot) judge(ctx context.Context, one worker.Request, reply worker.Reply, err error) (*finding, error) {
	died, isDeath := errors.AsType[*worker.Death](err)
	switch {
	case isDeath && died.Limit() == worker.NoLimit:
		return s.blame(one, died.Violation())
	case isDeath && died.Limit() == worker.TimeLimit && one.Variant.Real &&
		died.Used.Blocked >= healthyUsage(one.Variant).Blocked:
		// A hang on real goroutines may never recur, and this one is evidence enough.
		return confirmed(s.blame(one, died.Violation()))
	case isDeath:
		return s.confirm(ctx, one, died.Limit())
	case err != nil:
		return nil, err
	}
	found, err := s.findingIn(one, reply)
	switch {
	case found == nil || found.failure().limit() == worker.NoLimit:
		return found, err
	case reply.Used.Outlasts(healthyUsage(worker.Variant{Large: true, Real: true})):
		return confirmed(found, nil)
	}
	return s.confirm(ctx, one, worker.TimeLimit)
}

func confirmed(found *finding, err error) (*finding, error) {
	if found != nil {
		found.confirmed = true
	}
	return found, err
}

// confirm runs a case that met a limit once more, in a fresh worker, with the other workers paused.
func (s *slot) confirm(ctx context.Context, one worker.Request, met worker.Limit) (*finding, error) {
	s.client.Stop()
	s.pause.begin(one.Variant.Large)
	defer s.pause.Unlock()
	isNew := one.Case == nil
	if isNew && s.provenBugs[suspicion{one.Variant.Suite, met}] {
		return nil, nil // The suite is violated in this very way, and one more example is not worth a pause.
	}
	found, err := s.runAlone(ctx, one)
	if died, isDeath := errors.AsType[*worker.Death](err); isDeath {
		found, err = s.blame(one, violationAlone(died, one.Variant))
	}
	switch {
	case isNew && (lacksWorker(err) || err != nil && errors.Is(err, ctx.Err())):
		reason := fmt.Sprintf("the case %s, and the run ended before it could be tried alone", met)
		found, blameErr := s.blame(one, unsettled(machineCause, reason))
		return found, cmp.Or(blameErr, err)
	case err != nil:
		return nil, err
	case found == nil:
		return s.heldAlone(one, met)
	case found.failure().Status == Open && found.failure().limit() != worker.NoLimit:
		s.provenBugs[suspicion{one.Variant.Suite, met}] = true
		return confirmed(found, nil)
	}
	return found, nil
}

// heldAlone handles a case that met a limit and then held.
func (s *slot) heldAlone(one worker.Request, met worker.Limit) (*finding, error) {
	s.locked(func() { s.record.LostWorkers++ })
	// A saved case has had its second look now, and a signal says nothing about a case.
	if one.Case != nil || met == worker.Killed {
		return nil, nil
	}
	reason := fmt.Sprintf("the case %s, but held when it was run alone; run again to clear this", met)
	return s.blame(one, unsettled(oneOffCause, reason))
}

// runAlone runs a case until it ends, or has taken more than both --case-timeout and a healthy case would.
func (s *slot) runAlone(ctx context.Context, one worker.Request) (*finding, error) {
	defer s.client.Stop()
	one.Alone = true
	if err := s.send(ctx, one); err != nil {
		return nil, err
	}
	allowed := healthyUsage(one.Variant)
	allowed.CPU = max(allowed.CPU, s.CaseTimeout) + one.Budget
	allowed.Blocked = max(allowed.Blocked, s.CaseTimeout) + one.Budget
	reply, err := s.client.Receive(ctx, s.longWait(), &allowed)
	if err != nil {
		return nil, err
	}
	// A watchdog of the explorer may end the case first. It saw no step at all, so less evidence will do.
	const enough = 5 * time.Second
	taken := reply.Used.CPU + reply.Used.Blocked
	switch {
	case reply.Failed != nil && seamrun.IsRealHang(reply.Failed.Violation.Message) && taken < enough:
		return nil, &worker.Death{Timeout: s.CaseTimeout, Used: reply.Used}
	case strings.Contains(reply.Reason, seamrun.Stuck) && taken >= max(enough, s.CaseTimeout):
		return nil, &worker.Death{Hung: true, Used: reply.Used, Stderr: reply.Reason}
	}
	return s.findingIn(one, reply)
}

// violationAlone judges the death of a fresh worker that had the machine to itself.
func violationAlone(died *worker.Death, variant worker.Variant) search.Violation {
	wanted, healthy := died.MemoryWanted(), healthyUsage(variant).Memory
	switch met := died.Limit(); {
	case met == worker.NoLimit || died.Hung:
		return died.Violation()
	case met == worker.TimeLimit:
		return unsettled(machineCause, "the case ran out of time even alone, but got too little processor time "+
			"to tell a hang from a busy machine")
	case wanted > healthy:
		return search.Violation{Invariant: worker.CrashInvariant, Cause: worker.MemoryCause, Message: fmt.Sprintf(
			"the case ran out of memory: it wanted at least %d MiB, and a healthy one needs less than %d\n%s",
			wanted>>20, healthy>>20, died.Stderr)}
	default:
		return unsettled(machineCause, fmt.Sprintf("even alone, the case %s; it had wanted %d MiB, "+
			"as a healthy one may: run again with higher limits\n%s", met, wanted>>20, died.Stderr))
	}
}

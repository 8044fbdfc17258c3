package campaign

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lockstep/lockstep/internal/explorer"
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
func (d *driver) shareMachine() (release func()) {
	if !d.pause.TryRLock() {
		d.retire()
		d.pause.RLock()
	}
	return d.pause.RUnlock
}

// suspicion is a limit that the cases of a suite run into.
type suspicion struct {
	suite string
	limit limit
}

// judge takes the reply to a request for one case, or the error in its place, and decides what it shows.
// If a limit of the machine could be the cause, the case is run again alone.
func (d *driver) judge(ctx context.Context, one request, result reply, err error) (reply, error) {
	died, isDeath := errors.AsType[*death](err)
	switch {
	case isDeath && died.limit() == noLimit:
		return d.describe(ctx, one, died.violation())
	case isDeath && died.limit() == timeLimit && one.Lane.Real && died.used.Blocked >= healthyUsage(one.Lane).Blocked:
		// A hang on real goroutines may never recur, and this one is evidence enough.
		return confirmed(d.describe(ctx, one, died.violation()))
	case isDeath:
		return d.confirm(ctx, one, died.limit())
	case err != nil || result.Finding == nil || result.Finding.Failure.limit() == noLimit:
		return result, err
	case result.used.outlasts(healthyUsage(lane{Large: true, Real: true})):
		return confirmed(result, nil)
	}
	return d.confirm(ctx, one, timeLimit)
}

func confirmed(result reply, err error) (reply, error) {
	if result.Finding != nil {
		result.Finding.Failure.Confirmed = true
	}
	return result, err
}

// confirm runs a case that met a limit once more, in a fresh worker, with the other workers paused.
func (d *driver) confirm(ctx context.Context, one request, met limit) (reply, error) {
	d.retire()
	d.pause.begin(one.Lane.Large)
	defer d.pause.Unlock()
	isNew := one.Action == runCases
	if isNew && d.provenBugs[suspicion{one.Lane.Suite, met}] {
		return reply{}, nil // The suite is violated in this very way, and one more example is not worth a pause.
	}
	result, err := d.runAlone(ctx, one)
	if died, isDeath := errors.AsType[*death](err); isDeath {
		result, err = d.describe(ctx, one, died.violationAlone(one.Lane))
	}
	_, noWorker := errors.AsType[workerError](err)
	switch {
	case isNew && (noWorker || err != nil && errors.Is(err, ctx.Err())):
		reason := fmt.Sprintf("the case %s, and the run ended before it could be tried alone", met)
		saved, describeErr := d.describe(ctx, one, unsettled(machineCause, reason))
		if describeErr != nil {
			return reply{}, describeErr
		}
		return saved, err
	case err != nil:
		return reply{}, err
	case result.Finding == nil:
		return d.heldAlone(ctx, one, met, result)
	case result.Finding.Failure.Status == Open && result.Finding.Failure.limit() != noLimit:
		d.provenBugs[suspicion{one.Lane.Suite, met}] = true
		return confirmed(result, nil)
	}
	return result, nil
}

// heldAlone handles a case that met a limit and then held.
func (d *driver) heldAlone(ctx context.Context, one request, met limit, held reply) (reply, error) {
	d.locked(func() { d.record.LostWorkers++ })
	// A saved case has had its second look now, and a signal says nothing about a case.
	if one.Action != runCases || met == killed {
		return held, nil
	}
	reason := fmt.Sprintf("the case %s, but held when it was run alone; run again to clear this", met)
	doubt, err := d.describe(ctx, one, unsettled(oneOffCause, reason))
	held.Finding = doubt.Finding
	return held, err
}

// runAlone runs a case until it ends, or has taken more than both --case-timeout and a healthy case would.
func (d *driver) runAlone(ctx context.Context, one request) (reply, error) {
	defer d.retire()
	one.Alone = true
	if err := d.send(ctx, one); err != nil {
		return reply{}, err
	}
	allowed := healthyUsage(one.Lane)
	allowed.CPU = max(allowed.CPU, d.CaseTimeout) + one.Patience
	allowed.Blocked = max(allowed.Blocked, d.CaseTimeout) + one.Patience
	result, err := d.receive(ctx, patience{silence: d.longWait(), usage: &allowed})
	if err != nil || result.Finding == nil {
		return result, err
	}
	// A watchdog of the explorer may end the case first. It saw no step at all, so less evidence will do.
	failure := result.Finding.Failure
	taken := result.used.CPU + result.used.Blocked
	const enough = 5 * time.Second
	if failure.limit() == timeLimit && taken < enough {
		return reply{}, &death{timeout: d.CaseTimeout, used: result.used}
	}
	if stepWatchdogMessage.MatchString(failure.Message) && taken >= max(enough, d.CaseTimeout) {
		return reply{}, &death{timeout: d.CaseTimeout, used: result.used, hung: true, stderr: failure.Message}
	}
	return result, nil
}

// violationAlone judges the death of a fresh worker that had the machine to itself.
func (d *death) violationAlone(each lane) explorer.Violation {
	wanted, healthy := d.memoryWanted(), healthyUsage(each).Memory
	switch met := d.limit(); {
	case met == noLimit || d.hung:
		return d.violation()
	case met == timeLimit:
		return unsettled(machineCause, "the case ran out of time even alone, but got too little processor time "+
			"to tell a hang from a busy machine")
	case wanted > healthy:
		return explorer.Violation{Invariant: crashInvariant, Cause: memoryCause, Message: fmt.Sprintf(
			"the case ran out of memory: it wanted at least %d MiB, and a healthy one needs less than %d\n%s",
			wanted>>20, healthy>>20, d.stderr)}
	default:
		return unsettled(machineCause, fmt.Sprintf("even alone, the case %s; it had wanted %d MiB, "+
			"as a healthy one may: run again with higher limits\n%s", met, wanted>>20, d.stderr))
	}
}

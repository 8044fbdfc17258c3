package campaign

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/lockstep/lockstep/internal/explorer"
)

// driver keeps one worker busy, and replaces it when it dies.
type driver struct {
	*supervisor
	child *child // nil until needed
}

// A worker that has grown past this is replaced between batches.
const workerLimitMiB = 1024

func (d *driver) run(ctx context.Context) error {
	defer d.retire()
	for path := d.nextOldCase(); path != ""; path = d.nextOldCase() {
		if err := d.replayOld(ctx, path); err != nil {
			return err
		}
	}
	d.retire() // An old case may have left goroutines behind.
	for next := d.nextBatch(); next != nil; next = d.nextBatch() {
		start := time.Now()
		done, found, err := d.runBatch(ctx, next.lane, next.seeds)
		d.settle(next, done, time.Since(start))
		if found != nil {
			err = cmp.Or(d.report(ctx, *found, 1), err) // The end of the budget must not excuse a failed save.
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (d *driver) retire() {
	if d.child != nil {
		d.child.kill()
		d.child = nil
	}
}

// workerError says that no worker could be had. That is the machine's doing or the harness's, never a case's.
type workerError string

func (e workerError) Error() string { return string(e) }

// longWait is how long a worker may take over something that is quick on any but a starved machine.
func (s *supervisor) longWait() time.Duration { return max(s.CaseTimeout, time.Minute) }

// send starts a worker if there is none.
func (d *driver) send(ctx context.Context, message request) (err error) {
	const attempts = 3
	for attempt := 1; d.child == nil; attempt++ {
		d.child, err = startChild(ctx, d.Worker, d.longWait())
		if err != nil && ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil && attempt == attempts {
			return workerError("cannot start a worker: " + briefly(err))
		}
	}
	d.child.send(message)
	return nil
}

// briefly leaves out the stacks of a worker that died.
func briefly(err error) string {
	if died, ok := errors.AsType[*death](err); ok && died.timeout == 0 {
		return strings.TrimSuffix(firstLine(err.Error())+": "+firstLine(died.stderr), ": ")
	}
	return firstLine(err.Error())
}

func (d *driver) receive(ctx context.Context, wait patience) (reply, error) {
	result, err := d.child.receive(ctx, wait)
	if err != nil {
		d.child = nil
	} else if result.Error != "" {
		err = refusal(result.Error)
	}
	return result, err
}

// refusal is a worker's answer to a request that it cannot carry out.
type refusal string

func (r refusal) Error() string { return string(r) }

// ask sends a request that has one reply, and waits for that at most so long.
func (d *driver) ask(ctx context.Context, message request, wait time.Duration) (reply, error) {
	defer d.shareMachine()()
	if err := d.send(ctx, message); err != nil {
		return reply{}, err
	}
	return d.receive(ctx, patience{silence: wait})
}

// runBatch runs seeds up to the first that has a finding or ends its worker, and says how many ran.
func (d *driver) runBatch(ctx context.Context, each lane, seeds []uint64) (done int, found *finding, err error) {
	release := sync.OnceFunc(d.shareMachine())
	defer release()
	if err := d.send(ctx, request{Action: runCases, Lane: each, Seeds: seeds}); err != nil {
		return 0, nil, err
	}
	var memory uint64
	for index, seed := range seeds {
		start := time.Now()
		result, err := d.receive(ctx, patience{silence: d.CaseTimeout})
		if err == nil && result.Finding == nil {
			d.count(each, result)
			memory = max(memory, result.MemoryMiB)
			continue
		}
		release()
		one := request{Action: runCases, Lane: each, Seeds: []uint64{seed}}
		if errors.Is(err, context.DeadlineExceeded) {
			found, describeErr := d.cutShort(ctx, one, time.Since(start))
			return index, found, cmp.Or(describeErr, err)
		}
		result, err = d.conclude(ctx, one, result, err)
		if err != nil {
			return index, result.Finding, err
		}
		d.count(each, result)
		return index + 1, result.Finding, nil
	}
	if memory > workerLimitMiB {
		d.retire()
	}
	return len(seeds), nil, nil
}

// conclude judges how a request for one case ended, and leaves no worker that the case may have spoilt.
func (d *driver) conclude(ctx context.Context, one request, result reply, err error) (reply, error) {
	result, err = d.judge(ctx, one, result, err)
	if result.Finding == nil {
		return result, err
	}
	result.Finding.Lane.Large = one.Lane.Large
	if !result.Finding.Shrinkable {
		d.retire() // The case may have left goroutines behind.
	}
	return result, err
}

// cutShort keeps the end of the budget from hiding a hang that the timeout had yet to catch.
func (d *driver) cutShort(ctx context.Context, one request, took time.Duration) (*finding, error) {
	const usualAtMost = 10 * time.Second
	if took <= max(usualAtMost, min(d.CaseTimeout, d.Budget)/2) {
		return nil, nil
	}
	message := fmt.Sprintf("the case was still running after %v, when the budget ended", took.Round(time.Second))
	result, err := d.describe(ctx, one, unsettled(noVerdictCause, message))
	return result.Finding, err
}

// describe has a worker write out a case that it cannot be trusted to run. It goes on past the budget,
// so as not to lose the case.
func (d *driver) describe(ctx context.Context, subject request, violation explorer.Violation) (reply, error) {
	subject.Violation = &violation
	result, err := d.askToDescribe(context.WithoutCancel(ctx), subject)
	if err != nil {
		return reply{}, fmt.Errorf("cannot write out the case of suite %s with seed %v (%s): %w",
			subject.Lane.Suite, subject.Seeds, violation, err)
	}
	return result, nil
}

// askToDescribe runs no case, so it need not wait for a pause, and a death is not the case's fault.
func (d *driver) askToDescribe(ctx context.Context, subject request) (reply, error) {
	subject.Action = describe
	subject.Patience = 0
	const attempts = 3
	for attempt := 1; ; attempt++ {
		if err := d.send(ctx, subject); err != nil {
			return reply{}, err
		}
		result, err := d.receive(ctx, patience{silence: d.longWait()})
		if _, died := errors.AsType[*death](err); !died {
			return result, err
		}
		if attempt == attempts {
			return reply{}, workerError("cannot keep a worker alive: " + briefly(err))
		}
	}
}

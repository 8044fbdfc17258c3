package campaign

import (
	"cmp"
	"context"
	"errors"
	"fmt"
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
		d.locked(func() { next.share.settle(len(next.seeds), done, time.Since(start)) })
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

// send starts a worker if there is none. One that cannot start is the harness's error, not a case's.
func (d *driver) send(ctx context.Context, message request) (err error) {
	const attempts = 3
	for attempt := 1; d.child == nil; attempt++ {
		d.child, err = startChild(ctx, d.Worker, max(d.CaseTimeout, time.Minute))
		if err != nil && ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil && attempt == attempts {
			return errors.New("cannot start a worker: " + err.Error())
		}
	}
	d.child.send(message)
	return nil
}

func (d *driver) receive(ctx context.Context, patience time.Duration) (reply, error) {
	result, err := d.child.receive(ctx, patience)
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

// ask sends a request that has one reply. A death that could be the machine's
// fault is believed only if a second worker meets it too.
func (d *driver) ask(ctx context.Context, message request, deaths int) (reply, error) {
	for ; ; deaths++ {
		if err := d.send(ctx, message); err != nil {
			return reply{}, err
		}
		result, err := d.receive(ctx, d.CaseTimeout+message.Patience)
		if died, ok := errors.AsType[*death](err); !ok || !died.needsConfirming() || deaths > 0 {
			if err == nil && deaths > 0 {
				d.locked(func() { d.record.LostWorkers++ })
			}
			return result, err
		}
	}
}

// runBatch runs seeds up to the first that has a finding, and says how many ran.
func (d *driver) runBatch(ctx context.Context, each lane, seeds []uint64) (done int, found *finding, err error) {
	if err := d.send(ctx, request{Action: runCases, Lane: each, Seeds: seeds}); err != nil {
		return 0, nil, err
	}
	var memory uint64
	for index, seed := range seeds {
		start := time.Now()
		result, err := d.receive(ctx, d.CaseTimeout)
		cutShort := err != nil
		if cutShort {
			result, err = d.explain(ctx, request{Action: runCases, Lane: each, Seeds: []uint64{seed}}, start, err)
		}
		if err != nil {
			return index, result.Finding, err
		}
		d.count(each, result)
		if result.Finding != nil && !result.Finding.Shrinkable {
			d.retire() // The case may have left goroutines behind.
		}
		if cutShort || result.Finding != nil {
			return index + 1, result.Finding, nil
		}
		memory = max(memory, result.MemoryMiB)
	}
	if memory > workerLimitMiB {
		d.retire()
	}
	return len(seeds), nil, nil
}

// explain turns the error that ended one case, begun at start, into a finding where it is one.
func (d *driver) explain(ctx context.Context, one request, start time.Time, err error) (reply, error) {
	if died, ok := errors.AsType[*death](err); ok && died.needsConfirming() {
		var result reply
		if result, err = d.ask(ctx, one, 1); err == nil {
			return result, nil
		}
	}
	if died, ok := errors.AsType[*death](err); ok {
		found, err := d.describe(ctx, one, died.violation())
		return reply{Finding: found}, err
	}
	// The end of the budget must not hide a hang that the timeout had yet to catch.
	const usualAtMost = 10 * time.Second
	if took := time.Since(start); errors.Is(err, context.DeadlineExceeded) && took > max(usualAtMost, min(d.CaseTimeout, d.Budget)/2) {
		message := fmt.Sprintf("the case was still running after %v, when the budget ended", took.Round(time.Second))
		found, describeErr := d.describe(ctx, one, unsettled(message))
		if describeErr != nil {
			return reply{}, describeErr
		}
		return reply{Finding: found}, err
	}
	return reply{}, err
}

// describe has a worker write out a case that it cannot be trusted to run. It goes on past the budget, so as not to lose it.
func (d *driver) describe(ctx context.Context, subject request, violation explorer.Violation) (*finding, error) {
	subject.Action, subject.Violation, subject.Patience = describe, &violation, 0
	result, err := d.ask(context.WithoutCancel(ctx), subject, 0)
	if err != nil {
		return nil, fmt.Errorf("cannot write out the case of suite %s with seed %v (%s): %w", subject.Lane.Suite, subject.Seeds, violation, err)
	}
	return result.Finding, nil
}

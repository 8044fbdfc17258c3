package campaign

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/lockstep/lockstep/internal/check"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/worker"
)

// A slot keeps one worker busy, and replaces it when it dies.
type slot struct {
	*supervisor
	client worker.Client
}

func (s *supervisor) newSlot() *slot {
	return &slot{s, worker.Client{
		Arguments: s.Worker, Inputs: check.Inputs(s.Suites), Timeout: s.longWait(),
		// A race on real goroutines must end the case that has it, to be pinned on that case.
		RaceSettings: "halt_on_error=1",
	}}
}

// A worker that has grown past this is replaced between batches.
const workerLimitMiB = 1024

func (s *slot) run(ctx context.Context) error {
	defer s.client.Stop()
	for path := s.nextOldCase(); path != ""; path = s.nextOldCase() {
		if err := s.replayOld(ctx, path); err != nil {
			return err
		}
	}
	s.client.Stop() // An old case may have left goroutines behind.
	for next := s.nextBatch(); next != nil; next = s.nextBatch() {
		start := time.Now()
		done, found, err := s.runBatch(ctx, next)
		s.settle(next, done, time.Since(start))
		if found != nil {
			err = cmp.Or(s.report(ctx, found, 1), err) // The end of the budget must not excuse a failed save.
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// longWait is how long a worker may take over something that is quick on any but a starved machine.
func (s *supervisor) longWait() time.Duration { return max(s.CaseTimeout, time.Minute) }

// send starts a worker if there is none, and tries that a few times.
func (s *slot) send(ctx context.Context, request worker.Request) (err error) {
	const attempts = 3
	request.Metered = true
	for range attempts {
		err = s.client.Send(ctx, request)
		if !lacksWorker(err) {
			break
		}
	}
	return err
}

func lacksWorker(err error) bool {
	_, lacks := errors.AsType[worker.StartError](err)
	return lacks
}

// ask sends a request that has one reply, and waits for that at most so long.
func (s *slot) ask(ctx context.Context, request worker.Request, wait time.Duration) (worker.Reply, error) {
	defer s.shareMachine()()
	if err := s.send(ctx, request); err != nil {
		return worker.Reply{}, err
	}
	return s.client.Receive(ctx, wait, nil)
}

// runBatch runs cases up to the first that has a finding or ends its worker, and says how many ran.
func (s *slot) runBatch(ctx context.Context, next *batch) (done int, found *finding, err error) {
	request, err := s.request(next)
	if err != nil {
		return 0, nil, err
	}
	release := sync.OnceFunc(s.shareMachine())
	defer release()
	if err := s.send(ctx, request); err != nil {
		return 0, nil, err
	}
	var reply worker.Reply
	for index := range next.plans {
		start := time.Now()
		reply, err = s.client.Receive(ctx, s.CaseTimeout, nil)
		if err == nil && reply.Verdict == search.Held {
			s.count(next.variant, reply)
			s.learn(next, index, reply)
			continue
		}
		release()
		one := request.Only(index)
		if errors.Is(err, context.DeadlineExceeded) {
			found, blameErr := s.cutShort(one, time.Since(start))
			return index, found, cmp.Or(blameErr, err)
		}
		found, err = s.conclude(ctx, one, reply, err)
		if err != nil {
			return index, found, err
		}
		s.count(next.variant, reply)
		return index + 1, found, nil
	}
	if reply.MemoryMiB > workerLimitMiB {
		s.client.Stop()
	}
	return len(next.plans), nil, nil
}

// conclude judges how a request for one case ended, and leaves no worker that the case may have spoilt.
func (s *slot) conclude(ctx context.Context, one worker.Request, reply worker.Reply, err error) (*finding, error) {
	found, err := s.judge(ctx, one, reply, err)
	if found != nil && !found.leavesWorkerSound() {
		s.client.Stop()
	}
	return found, err
}

// cutShort keeps the end of the budget from hiding a hang that the timeout had yet to catch.
func (s *slot) cutShort(one worker.Request, took time.Duration) (*finding, error) {
	const usualAtMost = 10 * time.Second
	if took <= max(usualAtMost, min(s.CaseTimeout, s.Budget)/2) {
		return nil, nil
	}
	message := fmt.Sprintf("the case was still running after %v, when the budget ended", took.Round(time.Second))
	return s.blame(one, unsettled(noVerdictCause, message))
}

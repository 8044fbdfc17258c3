package gotest

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/lockstep/lockstep/internal/gotest/testjob"
)

// Tests share the first half of the budget equally. What remains goes to each by how often its last schedules
// still showed a new ordering, and to parallel tests side by side. A target that is being fuzzed has a
// single turn, since its corpus lasts only as long as its process. That turn is in the second half.

const (
	// leastWeight keeps some time for a test that shows nothing new, since its random values may still matter.
	leastWeight = 0.03
	// leastTurn is worth starting a process for.
	leastTurn = 50 * time.Millisecond
)

// A pool explores tasks on every processor.
type pool struct {
	*Search
	progress func(string)
	workers  int

	mutex sync.Mutex // guards the rest, and the calls of progress and Done
	funds *allowance
	err   error
}

func (p *pool) exploreAll(ctx context.Context, tasks []*task) error {
	p.funds = newAllowance(p.Budget, p.workers)
	first := p.Budget / 2
	if len(tasks) == 1 {
		first = p.Budget
	}
	began := time.Now()
	tests := slices.DeleteFunc(slices.Clone(tasks), (*task).isFuzzed)
	p.round(ctx, tests, first)
	again := sideBySide(tests)
	if p.Schedules == 0 {
		again = append(secondRound(tests), again...)
	}
	if ctx.Err() != nil || len(tasks) == 1 {
		again = nil
	}
	p.round(ctx, withFuzzed(again, tasks), p.Budget-min(first, time.Since(began)))
	for _, each := range tasks {
		if p.err == nil {
			p.settle(each, each.report())
		}
	}
	return p.err
}

// secondRound weighs the tasks that have more schedules, and lists the lightest first. Those
// are the ones to go without if there is too little time for all.
func secondRound(tasks []*task) []*task {
	again := slices.DeleteFunc(slices.Clone(tasks), func(each *task) bool {
		return each.reported || each.held.Sequential
	})
	for _, each := range again {
		each.weight = leastWeight + each.held.Novelty
	}
	slices.SortStableFunc(again, func(a, b *task) int { return cmp.Compare(a.weight, b.weight) })
	return again
}

// withFuzzed adds the targets that are being fuzzed. Each weighs more than the rest of the round.
func withFuzzed(round, tasks []*task) []*task {
	weight := 1.0
	for _, each := range round {
		weight += each.weight
	}
	for _, each := range slices.Backward(tasks) {
		if each.isFuzzed() {
			each.weight, round = weight, slices.Insert(round, 0, each)
		}
	}
	return round
}

func (p *pool) round(ctx context.Context, tasks []*task, length time.Duration) {
	p.funds.beginRound(length)
	weights := 0.0
	for _, each := range tasks {
		weights += each.weight
	}
	work := func() {
		p.mutex.Lock()
		defer p.mutex.Unlock()
		for len(tasks) > 0 && p.err == nil {
			next := tasks[0]
			share := p.funds.offer(min(1, next.weight/weights))
			tasks, weights = tasks[1:], max(weights-next.weight, leastWeight)
			if next.isWorth(share) {
				p.turn(ctx, next, share)
			}
		}
	}
	var group sync.WaitGroup
	for range p.workers {
		group.Go(work)
	}
	group.Wait()
}

// isWorth is true of any share for a first turn, since every task gets at least one schedule.
func (t *task) isWorth(share time.Duration) bool {
	return t.held.Schedules == 0 || !t.reported && share >= max(leastTurn, t.spent/time.Duration(t.held.Schedules))
}

// turn lets go of the mutex while the task runs.
func (p *pool) turn(ctx context.Context, t *task, share time.Duration) {
	t.process.scheduleLimit = p.funds.draw(share)
	if t.held.Schedules > 0 { // it has had a verdict, which a slow schedule should not cost it now
		t.process.scheduleLimit = max(t.process.scheduleLimit, leastReserve, 2*t.spent).Round(time.Second)
	}
	p.progress("exploring " + t.input.Test)
	p.mutex.Unlock()
	began := time.Now()
	reports, err := p.run(ctx, t, share)
	spent := time.Since(began)
	p.mutex.Lock()
	t.spent += spent
	p.err = errors.Join(p.err, err)
	shrank := false
	for about, report := range reports {
		shrank = shrank || report.Failed != nil
		if err == nil {
			p.settle(about, report)
		}
	}
	if !shrank || spent < share { // shrinking is extra
		p.funds.settle(share, spent)
	}
	// Nothing more can come of a test with one schedule that runs beside no other.
	if err == nil && t.held.Sequential && !slices.Contains(t.held.Goals, testjob.Parallel) {
		p.settle(t, t.report())
	}
}

func (p *pool) run(ctx context.Context, t *task, share time.Duration) (map[*task]Report, error) {
	if t.members != nil {
		return p.exploreTogether(ctx, t, share)
	}
	report, err := p.explore(ctx, t, share)
	if report == nil {
		return nil, err
	}
	return map[*task]Report{t: *report}, err
}

// settle reports a test, once.
func (p *pool) settle(t *task, report Report) {
	if !t.reported {
		t.reported = true
		p.Done(report)
	}
}

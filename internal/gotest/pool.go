package gotest

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/lockstep/lockstep/internal/gotest/testjob"
)

// Tests share the first half of the budget equally. What remains goes to each by how often its last schedules
// still showed a new ordering, and to parallel tests side by side.

const (
	// leastWeight keeps some time for a test that shows nothing new, since its random values may still matter.
	leastWeight = 0.03
	// leastTurn is worth starting a process for.
	leastTurn = 50 * time.Millisecond
)

// A pool explores tasks on several processors.
type pool struct {
	*Search
	progress func(string)
	workers  int

	mutex *sync.Mutex // guards the rest, and for all pools the calls of progress and Done
	funds *allowance
	err   error
}

// exploreTasks gives the targets that are being fuzzed a pool of their own, with up to half of the processors.
func (s *Search) exploreTasks(ctx context.Context, tasks []*task, progress func(string)) error {
	byIsFuzzed := map[bool][]*task{}
	for _, each := range tasks {
		byIsFuzzed[each.isFuzzed()] = append(byIsFuzzed[each.isFuzzed()], each)
	}
	var mutex sync.Mutex
	var group sync.WaitGroup
	var pools []*pool
	for _, own := range byIsFuzzed {
		workers := min(max(1, cmp.Or(s.Workers, runtime.GOMAXPROCS(0))/len(byIsFuzzed)), len(own))
		p := &pool{Search: s, progress: progress, workers: workers, mutex: &mutex}
		pools = append(pools, p)
		group.Go(func() { p.exploreAll(ctx, own) })
	}
	group.Wait()
	var err error
	for _, p := range pools {
		err = errors.Join(err, p.err)
	}
	return err
}

func (p *pool) exploreAll(ctx context.Context, tasks []*task) {
	p.funds = newAllowance(p.Budget, p.workers)
	// A fuzz target has a single turn, since its corpus lasts only as long as its process. So does
	// the place that an exhaustive search has got to.
	hasOneRound := len(tasks) == 1 || tasks[0].isFuzzed() || p.Exhaustive
	first := p.Budget / 2
	if hasOneRound {
		first = p.Budget
	}
	began := time.Now()
	p.round(ctx, tasks, first)
	again := sideBySide(tasks)
	if p.Schedules == 0 {
		again = append(secondRound(tasks), again...)
	}
	if ctx.Err() == nil && !hasOneRound {
		p.round(ctx, again, p.Budget-min(first, time.Since(began)))
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	for _, each := range tasks {
		if p.err == nil {
			p.settle(each, each.report())
		}
	}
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
		report.Spent, report.KeptHeld, report.Printed = t.spent, p.keptHeld[report.String()], t.printed
		p.Done(report)
	}
}

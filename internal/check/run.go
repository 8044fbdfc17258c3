package check

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lockstep/lockstep/internal/driver"
	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/casefile"
	"github.com/lockstep/lockstep/internal/search/guide"
	"github.com/lockstep/lockstep/internal/search/strategy"
	"github.com/lockstep/lockstep/internal/suite"
)

// Options says what to check, and for how long.
type Options struct {
	Suites []suite.Suite
	Params suite.Params
	Seed   uint64
	// Cases is how many each suite gets; the outcome then depends on Seed alone.
	// If it is 0, the suites share Budget by what they are still finding, and the first failure ends all.
	// The first case of a given graph runs to its end, however short the budget.
	Cases  int
	Budget time.Duration
	// Unguided makes every case a fresh one, and shares the budget evenly.
	Unguided bool
	// RealEvery also runs every so-many-th case of a concurrent suite on real
	// goroutines; 0 means none.
	RealEvery int
	// Progress, if not nil, is called now and then with the counts so far.
	Progress func(cases, schedules int)
	// Position, if not nil, is called often while a long case runs, and by several goroutines at once.
	Position func(Position)
}

// A Position is where a long case stands.
type Position struct {
	// Case counts from 1. So does Schedule, which is 0 on real goroutines.
	Case, Schedule int
	seamrun.Milestone
}

// Coverage is what a check covered and found in one suite.
type Coverage struct {
	Suite     suite.Suite
	Cases     int
	Schedules int
	RealRuns  int
	Reached   map[string]bool
	// Failed is the suite's first failing case, not yet shrunk, or nil.
	Failed *casefile.Case
	// Inconclusive is why the suite has no verdict.
	Inconclusive string
	// Exhaustion is set by Exhaust.
	Exhaustion *Exhaustion
}

// Verdict sums the suite up.
func (c *Coverage) Verdict() search.Verdict {
	switch {
	case c.Failed != nil:
		return search.Violated
	case c.Inconclusive != "":
		return search.Inconclusive
	}
	return search.Held
}

// GoalsMissed lists the suite's goals that no schedule reached. It is never nil.
func (c *Coverage) GoalsMissed() []string {
	return slices.DeleteFunc(append([]string{}, c.Suite.Goals...), func(goal string) bool { return c.Reached[goal] })
}

type checker struct {
	options      Options
	until        time.Time // the end of the budget, if there is one
	stopAll      context.CancelFunc
	mutex        sync.Mutex
	counted      sync.Cond // a case has finished
	queues       []*queue
	err          error
	lastProgress time.Time
}

// Run checks the suites on as many processors as memory allows. When ctx ends it returns
// what it has covered, as inconclusive. An error means that a generator is broken.
func Run(ctx context.Context, options Options) ([]Coverage, error) {
	defer MakeHeadroom()()
	if options.Params.Graph == nil {
		defer guardMemory()()
	}
	c := &checker{options: options}
	c.counted.L = &c.mutex
	for _, each := range options.Suites {
		c.queues = append(c.queues, newQueue(Coverage{Suite: each, Reached: map[string]bool{}}, &c.options))
	}
	// A run that has begun outlasts the budget, which would otherwise hide its hang. It must
	// not keep a failure from being saved, though.
	running, stopAll := context.WithCancel(ctx)
	defer stopAll()
	c.stopAll = stopAll
	if options.Cases == 0 {
		c.until = time.Now().Add(options.Budget)
	}
	var workers sync.WaitGroup
	for range options.workers() {
		workers.Go(func() { c.work(running) })
	}
	awaitWorkers(ctx, &workers)
	c.mutex.Lock()
	defer c.mutex.Unlock()
	var covered []Coverage
	anyFailed := slices.ContainsFunc(c.queues, func(each *queue) bool { return each.Failed != nil })
	for _, each := range c.queues {
		switch {
		case each.Verdict() != search.Held:
		case ctx.Err() != nil:
			each.Inconclusive = "interrupted"
		case each.Cases == 0 && anyFailed:
			each.Inconclusive = "no case ran before another suite failed"
		case each.Cases == 0:
			each.Inconclusive = "the budget ran out before its first case"
		}
		coverage := each.Coverage
		coverage.Reached = maps.Clone(each.Reached) // a late worker may still add to it
		covered = append(covered, coverage)
	}
	return covered, c.err
}

// interruptGrace is how long workers get to hand in what they have, after an interrupt.
const interruptGrace = time.Second

// awaitWorkers does not wait long after ctx ends. A huge case can be many seconds
// from its next milestone, so its worker is left to stop there by itself.
func awaitWorkers(ctx context.Context, workers *sync.WaitGroup) {
	done := make(chan struct{})
	go func() {
		workers.Wait()
		close(done)
	}()
	select {
	case <-done:
		return
	case <-ctx.Done():
	}
	select {
	case <-done:
	case <-time.After(interruptGrace):
	}
}

func (c *checker) work(ctx context.Context) {
	// The suites share one executor, so that its threads' stacks stay grown and in the cache.
	executor := &seamrun.Executor{MaxRecorded: maxRecorded}
	defer executor.Close()
	drivers := map[*queue]*driver.Driver{}
	for _, each := range c.queues {
		drivers[each] = newDriverOn(executor, each.Suite, c.options.Params)
	}
	var last *queue
	for next, job := c.take(ctx); next != nil; next, job = c.take(ctx) {
		began := time.Now()
		last, executor.Bind = next, next.Suite.Bind
		result, err := c.runCase(ctx, drivers[next], next, job)
		c.count(next, job.index, result, err, time.Since(began))
	}
	if escape := executor.LateEscape(); escape != "" {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		last.Failed, last.Inconclusive = nil, escape
	}
}

func (c *checker) runCase(ctx context.Context, d *driver.Driver, of *queue, next job) (finished, error) {
	generate := d.Generate
	if next.extreme >= 0 {
		generate = d.Target.(*target).extreme(next.extreme).Generate
	}
	input, err := next.Input(generate)
	if err != nil {
		return finished{}, err
	}
	generated, index := d.CaseOf(input, next.Seed), next.index
	limits, sampling := d.Usual(), ctx
	limits.Features = of.isGuided() && next.extreme < 0
	if len(next.Witness) > 0 {
		limits.First = strategy.Around(next.Witness, next.Seed, limits.Schedules*2/3)
	}
	if next.extreme >= 0 {
		limits.Schedules = 1
	}
	var schedule atomic.Int64
	if c.options.Position != nil {
		schedule.Store(1)
		limits.Visit = func(*search.Result) { schedule.Add(1) }
		d.Target.(*target).OnMilestone = func(milestone seamrun.Milestone) {
			c.options.Position(Position{Case: index + 1, Schedule: int(schedule.Load()), Milestone: milestone})
		}
	}
	if !c.outlastsBudget(index) {
		limits.Until = c.until
	}
	if c.options.Params.Graph != nil && !limits.Until.IsZero() { // one schedule of it may take minutes
		var cancel context.CancelFunc
		sampling, cancel = context.WithDeadline(ctx, c.until)
		defer cancel()
	}
	result := d.Sample(sampling, generated, limits)
	if c.options.Params.Graph != nil {
		result = d.Conclude(result)
		d.Close() // it would keep the last schedule's model alive beside the next
	}
	held := result.Schedules > 0 && result.Verdict == search.Held
	if held && of.Suite.Concurrent && c.options.RealEvery > 0 && index%c.options.RealEvery == 0 {
		schedule.Store(0)
		unscheduled := d.SampleReal(ctx, generated)
		result.RealRuns, result.Failed, result.Reason = unscheduled.RealRuns, unscheduled.Failed, unscheduled.Reason
	}
	return finished{result, input}, nil
}

// outlastsBudget is true of a given graph's first case, so that a graph of any size gets a verdict.
func (c *checker) outlastsBudget(index int) bool { return c.options.Params.Graph != nil && index == 0 }

// take returns the next case of the suite that is furthest behind its share of the time, or nil at the end.
func (c *checker) take(ctx context.Context) (*queue, job) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for ; ctx.Err() == nil; c.counted.Wait() {
		open := slices.DeleteFunc(slices.Clone(c.queues), func(each *queue) bool {
			return each.closed || !c.until.IsZero() && !time.Now().Before(c.until) && !c.outlastsBudget(each.started)
		})
		if len(open) == 0 {
			break
		}
		if next := furthestBehind(open); next != nil {
			next.spent++ // so that workers start on different suites
			return next, next.start()
		}
	}
	return nil, job{}
}

// furthestBehind returns nil if each queue waits for a case that is still running.
func furthestBehind(queues []*queue) (next *queue) {
	corpora := make([]*guide.Corpus, len(queues))
	for i, each := range queues {
		corpora[i] = &each.corpus
	}
	least := math.Inf(1)
	for i, share := range guide.Shares(corpora) {
		if used := float64(queues[i].spent) / share; len(queues[i].planned) > 0 && used < least {
			next, least = queues[i], used
		}
	}
	return next
}

func (c *checker) count(each *queue, index int, result finished, err error, took time.Duration) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	each.spent += took
	c.err = errors.Join(c.err, err)
	if err != nil || result.Failed != nil && c.options.Cases == 0 {
		for _, other := range c.queues {
			other.closed = true
		}
		c.stopAll()
	}
	each.finish(index, result)
	c.counted.Broadcast()
	c.showProgress()
}

func (c *Coverage) add(result driver.Outcome) {
	c.Cases++
	c.Schedules += result.Schedules
	c.RealRuns += result.RealRuns
	for _, goal := range result.Goals {
		c.Reached[goal] = true
	}
	c.Failed = result.Failed
	c.Inconclusive = cmp.Or(c.Inconclusive, result.Reason)
}

func (c *checker) showProgress() {
	if c.options.Progress == nil || time.Since(c.lastProgress) < 200*time.Millisecond {
		return
	}
	c.lastProgress = time.Now()
	cases, schedules := 0, 0
	for _, each := range c.queues {
		cases, schedules = cases+each.Cases, schedules+each.Schedules
	}
	c.options.Progress(cases, schedules)
}

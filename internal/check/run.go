package check

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/lockstep/lockstep/internal/explorer"
	"github.com/lockstep/lockstep/internal/explorer/casefile"
	"github.com/lockstep/lockstep/internal/suite"
)

// Options says what to check, and for how long.
type Options struct {
	Suites []suite.Suite
	Params suite.Params
	Seed   uint64
	// Cases is how many each suite gets; the outcome then depends on Seed alone.
	// If it is 0, the suites share Budget equally, and the first failure ends all.
	// The first case of a given graph runs to its end, however short the budget.
	Cases  int
	Budget time.Duration
	// RealEvery also runs every so-many-th case of a concurrent suite on real
	// goroutines; 0 means none.
	RealEvery int
	// Progress, if not nil, is called now and then with the counts so far.
	Progress func(cases, schedules int)
	// Position, if not nil, is called often while a long case runs, and by several goroutines at once.
	Position func(Position)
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
func (c *Coverage) Verdict() explorer.Verdict {
	switch {
	case c.Failed != nil:
		return explorer.Violated
	case c.Inconclusive != "":
		return explorer.Inconclusive
	}
	return explorer.Held
}

// GoalsMissed lists the suite's goals that no schedule reached. It is never nil.
func (c *Coverage) GoalsMissed() []string {
	return slices.DeleteFunc(append([]string{}, c.Suite.Goals...), func(goal string) bool { return c.Reached[goal] })
}

// Worst combines verdicts: a violation outranks a doubt, and that a pass.
func Worst(a, b explorer.Verdict) explorer.Verdict {
	if a == explorer.Violated || b == explorer.Held {
		return a
	}
	return b
}

// A lane hands out one suite's cases, and counts their results in order, so that
// the counts do not depend on which worker finishes first.
type lane struct {
	Coverage
	started int
	counted int // unlike Cases, it includes those that were stopped before a schedule ended
	early   map[int]CaseResult
	closed  bool
	spent   time.Duration
}

type checker struct {
	options      Options
	stopAll      context.CancelFunc
	mutex        sync.Mutex
	lanes        []*lane
	err          error
	lastProgress time.Time
}

// Run checks the suites on as many processors as memory allows. When ctx ends it returns
// what it has covered, as inconclusive. An error means that a generator is broken.
func Run(ctx context.Context, options Options) ([]Coverage, error) {
	defer MakeHeadroom()()
	c := &checker{options: options}
	for _, each := range options.Suites {
		c.lanes = append(c.lanes, &lane{Coverage: Coverage{Suite: each, Reached: map[string]bool{}}, early: map[int]CaseResult{}})
	}
	// A real run outlasts the budget, which would otherwise hide its hang. It must
	// not keep a failure from being saved, though.
	unbudgeted, stopAll := context.WithCancel(ctx)
	defer stopAll()
	c.stopAll = stopAll
	budgeted := unbudgeted
	if options.Cases == 0 {
		var cancel context.CancelFunc
		budgeted, cancel = context.WithTimeout(unbudgeted, options.Budget)
		defer cancel()
	}
	var workers sync.WaitGroup
	for range options.workers() {
		workers.Go(func() { c.work(budgeted, unbudgeted) })
	}
	awaitWorkers(ctx, &workers)
	c.mutex.Lock()
	defer c.mutex.Unlock()
	var covered []Coverage
	anyFailed := slices.ContainsFunc(c.lanes, func(l *lane) bool { return l.Failed != nil })
	for _, lane := range c.lanes {
		switch {
		case lane.Verdict() != explorer.Held:
		case ctx.Err() != nil:
			lane.Inconclusive = "interrupted"
		case lane.Cases == 0 && anyFailed:
			lane.Inconclusive = "no case ran before another suite failed"
		case lane.Cases == 0:
			lane.Inconclusive = "the budget ran out before its first case"
		}
		coverage := lane.Coverage
		coverage.Reached = maps.Clone(lane.Reached) // a late worker may still add to it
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

func (c *checker) work(ctx, unbudgeted context.Context) {
	var runner explorer.Runner
	defer runner.Close()
	for unbudgeted.Err() == nil {
		lane, index := c.take(ctx.Err() != nil)
		if lane == nil {
			return
		}
		began := time.Now()
		result, err := c.runCase(ctx, unbudgeted, &runner, lane.Suite, index)
		c.count(lane, index, result, err, time.Since(began))
	}
}

func (c *checker) runCase(ctx, unbudgeted context.Context, runner *explorer.Runner, of suite.Suite, index int) (CaseResult, error) {
	generated, err := NewCase(of, c.options.Params, CaseSeed(c.options.Seed, of.Name, uint64(index)))
	if err != nil {
		return CaseResult{}, err
	}
	if c.outlastsBudget(index) {
		ctx = unbudgeted
	}
	watcher := &watcher{caseNumber: index + 1, report: c.options.Position}
	result := watcher.explore(ctx, runner, generated, usual(generated.Seed))
	if c.options.Params.Graph != nil {
		runner.Close() // it would keep the last schedule's model alive beside the next
	}
	held := result.Schedules > 0 && result.Failed == nil && result.Inconclusive == ""
	if held && of.Concurrent && c.options.RealEvery > 0 && index%c.options.RealEvery == 0 {
		unscheduled := watcher.runReal(unbudgeted, runner, generated)
		result.RealRuns, result.Failed, result.Inconclusive = unscheduled.RealRuns, unscheduled.Failed, unscheduled.Inconclusive
	}
	return result, nil
}

// outlastsBudget is true of a given graph's first case, so that a graph of any size gets a verdict.
func (c *checker) outlastsBudget(index int) bool { return c.options.Params.Graph != nil && index == 0 }

// take returns the next case of the open suite that has had the least time.
func (c *checker) take(budgetSpent bool) (next *lane, index int) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, lane := range c.lanes {
		if budgetSpent && !c.outlastsBudget(lane.started) {
			continue
		}
		if !lane.closed && (next == nil || lane.spent < next.spent) {
			next = lane
		}
	}
	if next == nil {
		return nil, 0
	}
	next.started++
	next.spent++ // so that workers start on different suites
	next.closed = next.started == c.options.Cases
	return next, next.started - 1
}

func (c *checker) count(lane *lane, index int, result CaseResult, err error, took time.Duration) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	lane.spent += took
	if result.Failed != nil || result.Inconclusive != "" {
		lane.closed = true
	}
	if c.err = errors.Join(c.err, err); err != nil || result.Failed != nil && c.options.Cases == 0 {
		for _, each := range c.lanes {
			each.closed = true
		}
		c.stopAll()
	}
	lane.early[index] = result
	for lane.Failed == nil {
		next, ready := lane.early[lane.counted]
		if !ready || lane.Inconclusive != "" && c.options.Cases > 0 {
			break
		}
		delete(lane.early, lane.counted)
		lane.counted++
		if next.Schedules > 0 {
			lane.add(next)
		}
	}
	c.showProgress()
}

func (c *Coverage) add(result CaseResult) {
	c.Cases++
	c.Schedules += result.Schedules
	c.RealRuns += result.RealRuns
	for _, goal := range result.Goals {
		c.Reached[goal] = true
	}
	if c.Failed = result.Failed; c.Inconclusive == "" {
		c.Inconclusive = result.Inconclusive
	}
}

func (c *checker) showProgress() {
	if c.options.Progress == nil || time.Since(c.lastProgress) < 200*time.Millisecond {
		return
	}
	c.lastProgress = time.Now()
	cases, schedules := 0, 0
	for _, lane := range c.lanes {
		cases, schedules = cases+lane.Cases, schedules+lane.Schedules
	}
	c.options.Progress(cases, schedules)
}

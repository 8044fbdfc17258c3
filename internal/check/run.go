package check

import (
	"context"
	"errors"
	"runtime"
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
	Cases  int
	Budget time.Duration
	// RealEvery also runs every so-many-th case of a concurrent suite on real
	// goroutines; 0 means none.
	RealEvery int
	// Progress, if not nil, is called now and then with the counts so far.
	Progress func(cases, schedules int)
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
	early   map[int]CaseResult
	closed  bool
	spent   time.Duration
}

type checker struct {
	options      Options
	stopReal     context.CancelFunc
	mutex        sync.Mutex
	lanes        []*lane
	err          error
	lastProgress time.Time
}

// MakeHeadroom spaces out garbage collections until release is called. A search
// keeps almost nothing alive, so the collector would run every few milliseconds
// and take a third of the time. Pages that are never touched take no memory, and
// unlike a higher GOGC they do not multiply what a large graph needs.
func MakeHeadroom() (release func()) {
	ballast := make([]byte, 48<<20)
	return func() { runtime.KeepAlive(ballast) }
}

// Run checks the suites on all processors. When ctx ends it returns what it has
// covered, as inconclusive. An error means that a generator is broken.
func Run(ctx context.Context, options Options) ([]Coverage, error) {
	defer MakeHeadroom()()
	c := &checker{options: options}
	for _, each := range options.Suites {
		c.lanes = append(c.lanes, &lane{Coverage: Coverage{Suite: each, Reached: map[string]bool{}}, early: map[int]CaseResult{}})
	}
	// A real run outlasts the budget, which would otherwise hide its hang. It must
	// not keep a failure from being saved, though.
	unbudgeted, stopReal := context.WithCancel(ctx)
	defer stopReal()
	c.stopReal = stopReal
	budgeted := ctx
	if options.Cases == 0 {
		var cancel context.CancelFunc
		budgeted, cancel = context.WithTimeout(ctx, options.Budget)
		defer cancel()
	}
	var workers sync.WaitGroup
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() { c.work(budgeted, unbudgeted) })
	}
	workers.Wait()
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
		covered = append(covered, lane.Coverage)
	}
	return covered, c.err
}

func (c *checker) work(ctx, unbudgeted context.Context) {
	var runner explorer.Runner
	defer runner.Close()
	for ctx.Err() == nil {
		lane, index := c.take()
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
	result := Explore(ctx, runner, generated)
	if result.Failed == nil && result.Inconclusive == "" && of.Concurrent && c.options.RealEvery > 0 && index%c.options.RealEvery == 0 {
		unscheduled := RunReal(unbudgeted, runner, generated)
		result.RealRuns, result.Failed, result.Inconclusive = unscheduled.RealRuns, unscheduled.Failed, unscheduled.Inconclusive
	}
	return result, nil
}

// take returns the next case of the open suite that has had the least time.
func (c *checker) take() (next *lane, index int) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, lane := range c.lanes {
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
		c.stopReal()
	}
	lane.early[index] = result
	for next, ready := lane.early[lane.Cases]; ready && lane.Failed == nil; next, ready = lane.early[lane.Cases] {
		if lane.Inconclusive != "" && c.options.Cases > 0 {
			break
		}
		delete(lane.early, lane.Cases)
		lane.add(next)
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

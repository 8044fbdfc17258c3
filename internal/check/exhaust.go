package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/lockstep/lockstep/internal/driver"
	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/exhaustive"
	"github.com/lockstep/lockstep/internal/suite"
)

// Exhaustion is what an exhaustive check adds to a suite's report, where cases
// then counts the inputs exhausted, and schedules the executions.
type Exhaustion struct {
	// Scope says in words which inputs the suite lists, and Inputs how many.
	Scope  string `json:"scope"`
	Inputs int    `json:"inputs"`
	// Covered counts classes of schedules, or with Preemptions, schedules.
	Covered     int      `json:"covered"`
	Preemptions *int     `json:"preemptions,omitempty"`
	Assumptions []string `json:"assumptions"`
}

var (
	errOutOfBudget  = errors.New("the budget ran out")
	errOtherFailure = errors.New("another suite failed")
)

// Exhaust runs every schedule of each suite's small inputs, with at most so many
// preemptions. exhaustive.Unbounded leaves the bound to each suite. Of options it uses
// Suites, Progress, and Budget or Cases; a suite that these cut short is inconclusive.
func Exhaust(ctx context.Context, options Options, preemptions int) ([]Coverage, error) {
	var suites []*exhauster
	for _, each := range options.Suites {
		if each.Small == nil {
			return nil, fmt.Errorf("suite %s has no small inputs to exhaust", each.Name)
		}
		e := &exhauster{
			Coverage: Coverage{Suite: each, Reached: map[string]bool{}}, inputs: slices.Collect(each.Small()),
		}
		e.preemptions = preemptions
		if preemptions == exhaustive.Unbounded && each.SmallPreemptions > 0 {
			e.preemptions = each.SmallPreemptions
		}
		for _, input := range e.inputs {
			if err := input.Validate(); err != nil {
				return nil, fmt.Errorf("suite %s cannot run its small input (%s): %w", each.Name, input, err)
			}
		}
		e.outcomes = make([]exhausted, min(cmp.Or(options.Cases, len(e.inputs)), len(e.inputs)))
		suites = append(suites, e)
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	if options.Cases == 0 {
		defer time.AfterFunc(options.Budget, func() { stop(errOutOfBudget) }).Stop()
	}
	shared := &exhausting{stop: stop, progress: options.Progress}
	// Each suite has workers of its own, so that one too big to finish holds up no other.
	var workers sync.WaitGroup
	for _, e := range suites {
		for range runtime.GOMAXPROCS(0) {
			workers.Go(func() { shared.work(ctx, e) })
		}
	}
	workers.Wait()
	var covered []Coverage
	for _, e := range suites {
		covered = append(covered, e.conclude(context.Cause(ctx)))
	}
	return covered, nil
}

// An exhauster is one suite's part of an exhaustive check.
type exhauster struct {
	Coverage
	inputs      []seamrun.Input
	outcomes    []exhausted // by input
	started     int
	preemptions int
}

type exhausted struct {
	driver.Outcome
	counts exhaustive.Outcome
}

// exhausting is what all workers share.
type exhausting struct {
	stop     context.CancelCauseFunc
	progress func(cases, schedules int)

	mutex            sync.Mutex
	cases, schedules int
	lastProgress     time.Time
}

func (x *exhausting) work(ctx context.Context, e *exhauster) {
	d := NewDriver(e.Suite, suite.Params{})
	defer d.Close()
	options := exhaustive.Options{Preemptions: e.preemptions, Visit: func(result *search.Result) (tolerate bool) {
		x.count(e, result)
		return false
	}}
	var last *exhausted
	for index := x.take(e); index < len(e.outcomes) && ctx.Err() == nil; index = x.take(e) {
		last = &e.outcomes[index]
		*last = exhaustInput(ctx, d, e.inputs[index], options)
		if last.Verdict == search.Violated {
			x.stop(errOtherFailure)
		}
	}
	if last != nil {
		last.Outcome = d.Conclude(last.Outcome)
	}
}

// exhaustInput counts a violation that a busy machine could cause only if a second search meets it too.
func exhaustInput(ctx context.Context, d *driver.Driver, input search.Input, options exhaustive.Options) exhausted {
	outcome, counts := d.Exhaust(ctx, input, options)
	if counts.Verdict != search.Violated || !d.MustRecur(counts.Violation) {
		return exhausted{outcome, counts}
	}
	again, _ := d.Exhaust(ctx, input, options)
	if again.Failed == nil || !again.Failed.Violation.SameBug(counts.Violation) {
		outcome = driver.Outcome{
			Verdict: search.Inconclusive, Reason: "it fails only sometimes: " + counts.Violation.Headline(),
		}
	}
	return exhausted{outcome, counts}
}

func (x *exhausting) take(e *exhauster) int {
	x.mutex.Lock()
	defer x.mutex.Unlock()
	if e.started < len(e.outcomes) {
		x.cases++
	}
	e.started++
	return e.started - 1
}

func (x *exhausting) count(e *exhauster, result *search.Result) {
	x.mutex.Lock()
	defer x.mutex.Unlock()
	for _, goal := range result.Goals {
		e.Reached[goal] = true
	}
	x.schedules++
	if x.progress != nil && time.Since(x.lastProgress) > 200*time.Millisecond {
		x.lastProgress = time.Now()
		x.progress(x.cases, x.schedules)
	}
}

// conclude adds up the outcomes. stopped is why the check ended early, or nil.
func (e *exhauster) conclude(stopped error) Coverage {
	e.Exhaustion = &Exhaustion{Scope: e.Suite.SmallScope, Inputs: len(e.inputs)}
	if e.preemptions != exhaustive.Unbounded {
		e.Exhaustion.Preemptions = &e.preemptions
	}
	if errors.Is(stopped, context.Canceled) {
		stopped = errors.New("interrupted")
	}
	spun := false
	for index, input := range e.inputs {
		var outcome exhausted
		if index < len(e.outcomes) {
			outcome = e.outcomes[index]
		}
		e.Schedules += outcome.Schedules
		e.Exhaustion.Covered += outcome.counts.Covered
		spun = spun || outcome.counts.Spun
		switch {
		case outcome.Verdict == search.Held:
			e.Cases++
		case outcome.Verdict == search.Violated && e.Failed == nil:
			e.Failed = outcome.Failed
		case e.Inconclusive == "":
			if outcome.Reason == "" || outcome.counts.OutOfBudget {
				outcome.Reason = cmp.Or(stopped, errOutOfBudget).Error()
			}
			e.Inconclusive = fmt.Sprintf("%s, at input %d (%s)", outcome.Reason, index+1, input)
		}
	}
	if e.Failed != nil {
		e.Inconclusive = ""
	}
	e.Exhaustion.Assumptions = exhaustive.Assumptions(e.preemptions, spun)
	return e.Coverage
}

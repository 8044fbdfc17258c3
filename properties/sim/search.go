package sim

import (
	"cmp"
	"context"
	"fmt"
	"hash/maphash"
	"math"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/lockstep/lockstep/internal/draws"
	"github.com/lockstep/lockstep/internal/driver"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/casefile"
	"github.com/lockstep/lockstep/internal/search/exhaustive"
	"github.com/lockstep/lockstep/internal/search/explain"
)

const (
	defaultSchedules = 2000
	defaultBudget    = time.Minute
	// Most inputs get a few schedules. Every so often one gets many, for the
	// bugs that any input has and few schedules show.
	fewSchedules, manySchedules, manyEvery = 12, 200, 16
)

// An exploration is the work on one body.
type exploration struct {
	ctx     context.Context
	target  *target
	driver  *driver.Driver
	meeting meeting
}

// newExploration takes the name of the test's call, which is empty outside a test. Close its driver.
func newExploration(ctx context.Context, name string, config Config, body func(*T)) *exploration {
	target := newTarget(body)
	target.maxDelay = config.MaxDelay
	return &exploration{ctx: ctx, target: target, driver: &driver.Driver{Name: name, Target: target}}
}

func inconclusive(format string, arguments ...any) driver.Outcome {
	return driver.Outcome{Verdict: search.Inconclusive, Reason: fmt.Sprintf(format, arguments...)}
}

// result puts an outcome into words.
func (e *exploration) result(outcome driver.Outcome) Result {
	switch {
	case outcome.Verdict == search.Held:
		return Result{Held, "HELD: " + outcome.Reason}
	case outcome.Verdict == search.Inconclusive:
		return Result{Inconclusive, "INCONCLUSIVE: " + explain.Printable(outcome.Reason)}
	case outcome.Trace == nil:
		outcome = driver.Traced(e.ctx, e.driver, outcome.Failed)
	}
	return Result{Violated, outcome.Explain(explain.Options{})}
}

// search returns a failure as found. The reason of a pass says what it covered.
func (e *exploration) search(config Config) driver.Outcome {
	switch {
	case config.Schedules < 0 || config.Budget < 0 || config.Preemptions < 0 || config.MaxDelay < 0:
		return inconclusive("Config.Schedules, Budget, Preemptions and MaxDelay may not be negative: %+v", config)
	case config.Preemptions > 0 && !config.Exhaustive:
		return inconclusive("Config.Preemptions goes with Config.Exhaustive")
	case config.MaxDelay > 0 && config.Exhaustive:
		return inconclusive("Config.MaxDelay does not go with Config.Exhaustive, which tries no delays")
	case config.Schedules > 0 || config.Budget > 0:
	case config.Exhaustive:
		config.Budget = defaultBudget
	default:
		config.Schedules = defaultSchedules
	}
	method := e.sample
	if config.Exhaustive {
		method = e.exhaust
	}
	return e.meeting.qualify(e.ctx, e.driver.Conclude(method(config)))
}

// wentWrongEarly is the outcome of an input that failed, or gave up, while its draws were being recorded.
func (e *exploration) wentWrongEarly(input search.Input) driver.Outcome {
	early := e.target.early
	outcome := driver.Outcome{Verdict: early.Verdict, Reason: early.Reason}
	if early.Verdict == search.Violated {
		outcome.Failed = &casefile.Case{Suite: e.driver.Name, Failure: search.FailureOf(input, early)}
	}
	return outcome
}

func (e *exploration) sample(config Config) driver.Outcome {
	seed := cmp.Or(config.Seed, 1+rand.Uint64N(1e9)) // short enough to type
	random := rand.New(rand.NewPCG(seed, 0))
	limits := driver.Limits{Visit: e.meeting.see}
	if config.Budget > 0 {
		limits.Until = time.Now().Add(config.Budget)
	}
	inputs, hashing, schedules := map[uint64]bool{}, maphash.MakeSeed(), 0
	for turn, more := 1, true; more; turn++ {
		generated, _ := e.driver.NewCase(random.Uint64()) // what goes wrong is in target.early
		if e.target.early != nil {
			return e.wentWrongEarly(generated.Input)
		}
		drawn := generated.Input.(*draws.Input).Draws
		limits.Schedules = share(turn, len(drawn) > 0, config.Schedules-schedules)
		outcome := e.driver.Sample(e.ctx, generated, limits)
		switch {
		case outcome.Verdict == search.Violated:
			return outcome
		case outcome.Verdict == search.Inconclusive || e.ctx.Err() != nil:
			return inconclusive("%s; with %s and seed %d",
				cmp.Or(outcome.Reason, "the test has ended"), generated.Input, seed)
		}
		schedules += outcome.Schedules
		inputs[maphash.String(hashing, fmt.Sprint(drawn))] = true
		more = len(drawn) > 0 && schedules != config.Schedules &&
			(config.Budget == 0 || time.Now().Before(limits.Until))
	}
	return driver.Outcome{Verdict: search.Held, Reason: fmt.Sprintf("%s sampled over %s, with seed %d",
		explain.Count(schedules, "schedule"), explain.Count(len(inputs), "input"), seed)}
}

// share returns how many schedules an input gets, or 0 for no limit. left is not
// positive if the search has no limit either.
func share(turn int, drew bool, left int) int {
	schedules := fewSchedules
	switch {
	case !drew:
		return max(left, 0)
	case turn%manyEvery == 0:
		schedules = manySchedules
	}
	if left > 0 {
		return min(schedules, left)
	}
	return schedules
}

func (e *exploration) exhaust(config Config) driver.Outcome {
	ctx, cancel := context.WithTimeout(e.ctx, cmp.Or(config.Budget, math.MaxInt64))
	defer cancel()
	options := exhaustive.Options{Preemptions: cmp.Or(config.Preemptions, exhaustive.Unbounded)}
	options.Visit = func(result *search.Result) (tolerate bool) {
		e.meeting.see(result)
		return false
	}
	inputs, covered, executions, spun := 0, 0, 0, false
	for prefix, more := []draws.Draw(nil), true; more; inputs++ {
		input := e.target.record(func(_ string, value, _ int) int {
			if len(prefix) > 0 {
				value, prefix = prefix[0].Value, prefix[1:]
			}
			return value
		})
		if e.target.early != nil {
			return e.wentWrongEarly(input)
		}
		outcome, counts := inconclusive("the budget ran out"), exhaustive.Outcome{}
		options.Executions = config.Schedules - executions
		if config.Schedules == 0 || options.Executions > 0 {
			outcome, counts = e.driver.Exhaust(ctx, input, options)
		}
		covered, executions, spun = covered+counts.Covered, executions+counts.Executions, spun || counts.Spun
		if outcome.Verdict == search.Inconclusive {
			outcome.Reason += fmt.Sprintf("; with %s, after %s and %s",
				input, explain.Count(inputs, "input"), exhaustive.Describe(covered, options.Preemptions))
		}
		if outcome.Verdict != search.Held {
			return outcome
		}
		prefix, more = input.Following()
	}
	return driver.Outcome{Verdict: search.Held, Reason: fmt.Sprintf("all %s over all %s, in %s\nassumes %s",
		exhaustive.Describe(covered, options.Preemptions), explain.Count(inputs, "input"),
		explain.Count(executions, "execution"),
		strings.Join(exhaustive.Assumptions(options.Preemptions, spun), "\nassumes "))}
}

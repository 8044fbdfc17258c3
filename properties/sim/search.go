package sim

import (
	"cmp"
	"context"
	"fmt"
	"hash/maphash"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/lockstep/lockstep/internal/explorer"
	"github.com/lockstep/lockstep/internal/explorer/casefile"
	"github.com/lockstep/lockstep/internal/explorer/exhaustive"
	"github.com/lockstep/lockstep/internal/explorer/explain"
	"github.com/lockstep/lockstep/internal/explorer/search"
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
	ctx    context.Context
	runner explorer.Runner
	body   func(*T)
	// name is the test's, and empty outside one.
	name string

	meeting meeting
}

func inconclusive(format string, arguments ...any) Result {
	return Result{Inconclusive, "INCONCLUSIVE: " + explain.Printable(fmt.Sprintf(format, arguments...))}
}

func (e *exploration) violated(failure search.Failure, seed uint64) (Result, *casefile.Case) {
	return Result{Verdict: Violated}, &casefile.Case{Suite: e.name, Failure: failure, Seed: seed}
}

// search returns a failure as found, and then leaves the report to its caller.
func (e *exploration) search(config Config) (Result, *casefile.Case) {
	switch {
	case config.Schedules < 0 || config.Budget < 0 || config.Preemptions < 0:
		return inconclusive("Config.Schedules, Budget and Preemptions may not be negative: %+v", config), nil
	case config.Preemptions > 0 && !config.Exhaustive:
		return inconclusive("Config.Preemptions goes with Config.Exhaustive"), nil
	case config.Schedules > 0 || config.Budget > 0:
	case config.Exhaustive:
		config.Budget = defaultBudget
	default:
		config.Schedules = defaultSchedules
	}
	ctx, cancel := e.ctx, func() {}
	if config.Budget > 0 {
		ctx, cancel = context.WithTimeout(ctx, config.Budget)
	}
	defer cancel()
	method := e.sample
	if config.Exhaustive {
		method = e.exhaust
	}
	result, failed := method(ctx, config)
	if reason := e.runner.LateEscape(); reason != "" {
		return inconclusive("%s", reason), nil
	}
	if result.Verdict == Held {
		result = e.meeting.qualify(e.ctx, result)
	}
	return result, failed
}

// generate runs the body as far as its draws go, with source answering them.
// That run may already have failed.
func (e *exploration) generate(source func(name string, low, high int) int) (*input, explorer.Result) {
	record := &recorder{source: source}
	result := e.runner.Run(explorer.Config{}, explorer.Halt{}, func(env *explorer.Env) { e.body(&T{env: env, draws: record}) })
	return &input{Draws: record.draws, body: e.body}, result
}

func wentWrong(result *explorer.Result) bool {
	return result.Verdict == explorer.Violated || result.Verdict == explorer.Inconclusive
}

// failedEarly ends a search at a run of generate that went wrong.
func (e *exploration) failedEarly(in *input, result *explorer.Result, seed uint64) (Result, *casefile.Case) {
	if result.Verdict == explorer.Inconclusive {
		return inconclusive("%s", result.Reason), nil
	}
	return e.violated(*search.FailureOf(in, result), seed)
}

func (e *exploration) sample(ctx context.Context, config Config) (Result, *casefile.Case) {
	seed := cmp.Or(config.Seed, 1+rand.Uint64N(1e9)) // short enough to type
	random := rand.New(rand.NewPCG(seed, 0))
	inputs, hashing, schedules := map[uint64]bool{}, maphash.MakeSeed(), 0
	for turn, more := 1, true; more; turn++ {
		in, start := e.generate(func(_ string, low, high int) int { return drawBetween(random, low, high) })
		if wentWrong(&start) {
			return e.failedEarly(in, &start, seed)
		}
		options := search.Options{Seed: random.Uint64(), Schedules: share(turn, len(in.Draws) > 0, config.Schedules-schedules)}
		options.Visit = e.meeting.see
		switch outcome := search.Sample(ctx, &e.runner, in, options); {
		case outcome.Failure != nil:
			return e.violated(*outcome.Failure, seed)
		case outcome.Inconclusive != "":
			return inconclusive("%s; with %s and seed %d", outcome.Inconclusive, in, seed), nil
		default:
			schedules += outcome.Schedules
		}
		inputs[maphash.String(hashing, fmt.Sprint(in.Draws))] = true
		more = len(in.Draws) > 0 && schedules != config.Schedules && ctx.Err() == nil
	}
	return Result{Held, fmt.Sprintf("HELD: %s sampled over %s, with seed %d",
		explain.Count(schedules, "schedule"), explain.Count(len(inputs), "input"), seed)}, nil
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

// drawBetween favours the ends of the range and small numbers, where bugs gather.
func drawBetween(random *rand.Rand, low, high int) int {
	switch random.IntN(8) {
	case 0:
		return low
	case 1:
		return high
	case 2, 3:
		size := int(random.Int32() >> random.IntN(32))
		if random.IntN(2) == 0 && low < 0 {
			size = -size
		}
		if size >= low && size <= high {
			return size
		}
	}
	span := uint64(high) - uint64(low) + 1
	if span == 0 {
		return int(random.Uint64())
	}
	return low + int(random.Uint64N(span))
}

func (e *exploration) exhaust(ctx context.Context, config Config) (Result, *casefile.Case) {
	options := exhaustive.Options{Preemptions: cmp.Or(config.Preemptions, exhaustive.Unbounded)}
	options.Visit = func(result *explorer.Result) (tolerate bool) {
		e.meeting.see(result)
		return false
	}
	inputs, covered, executions, spun := 0, 0, 0, false
	for prefix, more := []drawn(nil), true; more; inputs++ {
		in, start := e.generate(func(_ string, low, _ int) (value int) {
			if value = low; len(prefix) > 0 {
				value, prefix = prefix[0].Value, prefix[1:]
			}
			return value
		})
		if wentWrong(&start) {
			return e.failedEarly(in, &start, 0)
		}
		outcome := exhaustive.Outcome{Reason: "the budget ran out"}
		if options.Executions = config.Schedules - executions; config.Schedules == 0 || options.Executions > 0 {
			outcome = exhaustive.SearchInput(ctx, &e.runner, in, options)
		}
		covered, executions, spun = covered+outcome.Covered, executions+outcome.Executions, spun || outcome.Spun
		if outcome.Verdict == explorer.Violated {
			return e.violated(search.Failure{Input: in, Schedule: outcome.Schedule, Violation: outcome.Violation}, 0)
		}
		if outcome.Verdict != explorer.Held {
			return inconclusive("%s; with %s, after %s and %s", outcome.Reason, in,
				explain.Count(inputs, "input"), exhaustive.Describe(covered, options.Preemptions)), nil
		}
		prefix, more = following(in.Draws)
	}
	return Result{Held, fmt.Sprintf("HELD: all %s over all %s, in %s\nassumes %s",
		exhaustive.Describe(covered, options.Preemptions), explain.Count(inputs, "input"), explain.Count(executions, "execution"),
		strings.Join(exhaustive.Assumptions(options.Preemptions, spun), "\nassumes "))}, nil
}

// following returns how the next input begins, counting as an odometer does.
func following(draws []drawn) (prefix []drawn, more bool) {
	for last, each := range slices.Backward(draws) {
		if each.Value < each.high {
			each.Value++
			return append(slices.Clone(draws[:last]), each), true
		}
	}
	return nil, false
}

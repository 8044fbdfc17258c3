package native

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"syscall"

	"github.com/lockstep/lockstep/internal/driver"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/strategy"
)

// forkSteps is about what a run costs besides its steps.
const forkSteps = 5000

// A target runs one input. Of those that it is given it heeds only Paced: there is nothing to generate or to shrink.
type target struct {
	input   Input
	process *process // nil between processes
	symbols symbols
	// forkEarly is set once runs that begin at the first thread are known to disturb each other.
	forkEarly bool
	// confirmed has the bugs that have also shown in a process of their own.
	confirmed []search.Violation
	// unbuilt says that the program has no runtime.
	unbuilt error
	ignored *regexp.Regexp
	pace    pace
	// unpicked is the latest run's. shownFrom, if not 0, is the step from which the next one's trace has such steps.
	unpicked  int
	shownFrom uint64

	schedule search.Schedule // whose room is reused
}

func newDriver(input Input) *driver.Driver {
	running := &target{input: input}
	if input.Ignore != "" {
		running.ignored = regexp.MustCompile(input.Ignore) // it has been validated
	}
	return &driver.Driver{Name: Suite, Target: running}
}

func (t *target) Generate(uint64) (search.Input, error) { return &t.input, nil }
func (t *target) NewInput() search.Input                { return new(Input) }
func (t *target) LateEscape() string                    { return "" }
func (t *target) Unseen(search.Violation) string        { return "" }
func (t *target) MustRecur(search.Violation) bool       { return true }

// DetectsRacesItself says that a data race is as cheap to run again as any other failure.
func (t *target) DetectsRacesItself() {}

func (t *target) Close() {
	if t.process != nil {
		t.process.stop()
		t.process, t.symbols.modules = nil, nil
	}
}

func (t *target) Run(ctx context.Context, input search.Input, by search.Strategy) search.Result {
	t.input.Paced = input.(*Input).Paced
	return t.runConfirmed(ctx, by, false)
}

func (t *target) Trace(ctx context.Context, input search.Input, by search.Strategy) search.Result {
	t.input.Paced = input.(*Input).Paced
	result := t.runConfirmed(ctx, by, true)
	if result.Verdict != search.Violated || t.unpicked == 0 {
		return result
	}
	// The program took the last steps by itself. Now that their numbers are known, it can show a few.
	const mostShown = 64
	result.Schedule = slices.Clone(result.Schedule)
	t.shownFrom = uint64(result.Steps - min(t.unpicked, mostShown) + 1)
	again := t.runOnce(ctx, &search.Replay{Schedule: result.Schedule}, true)
	t.shownFrom = 0
	if again.Violation.SameBug(result.Violation) {
		result.Trace = again.Trace
	}
	return result
}

// Repeat goes over to the paced clock for good at the first failure that depends on the clock's pace.
func (t *target) Repeat(
	ctx context.Context, input search.Input, by search.Strategy, next func(*search.Result) search.Strategy,
) {
	for by != nil {
		t.pace.plan()
		result := t.Run(ctx, input, by)
		switch {
		case result.Verdict == search.Held || result.Verdict == search.Stopped:
			t.pace.learn(&result)
		case result.ClockRanAhead:
			input.(*Input).Paced = true
			again := &search.Replay{Schedule: slices.Clone(result.Schedule), Then: strategy.NewRandom(0)}
			first := result.Violation
			result = t.Run(ctx, input, again)
			if result.Verdict == search.Inconclusive && first.Invariant != "" {
				result.Reason += ". On a clock that skips ahead, which may be the cause: " + first.Headline()
			}
		case t.pace.patience > 0:
			input.(*Input).Paced = true // which gives the same run, and is what a case can say
		}
		by = next(&result)
	}
}

// runConfirmed does not trust a failure that earlier runs may have caused, as by removing a file that was
// made before the fork. If it does not recur in a new process, every run from then on begins before main.
func (t *target) runConfirmed(ctx context.Context, by search.Strategy, traced bool) search.Result {
	result := t.runOnce(ctx, by, traced)
	if result.Verdict != search.Violated || t.process == nil || t.process.runs == 1 || t.forkEarly ||
		slices.ContainsFunc(t.confirmed, result.Violation.SameBug) {
		return result
	}
	result.Schedule = slices.Clone(result.Schedule)
	t.Close()
	again := t.runOnce(ctx, &search.Replay{Schedule: result.Schedule, Then: &search.Replay{}}, traced)
	if again.Violation.SameBug(result.Violation) {
		t.confirmed = append(t.confirmed, result.Violation)
		return result
	}
	t.forkBeforeMain()
	return again
}

// forkBeforeMain gives up the process, so that no later run shares what the program makes before its first thread.
func (t *target) forkBeforeMain() {
	t.forkEarly = true
	t.Close()
}

func (t *target) runOnce(ctx context.Context, by search.Strategy, traced bool) search.Result {
	if t.process == nil {
		var err error
		t.process, err = startProcess(&t.input, t.forkEarly)
		if err != nil {
			return search.Result{Verdict: search.Inconclusive, Reason: "it cannot be started: " + err.Error()}
		}
	}
	r := &run{process: t.process, symbols: &t.symbols, strategy: by, ignored: t.ignored, schedule: t.schedule[:0]}
	if traced {
		r.tracer = newTracer(r)
	}
	r.runs++
	r.nextPatience, r.nextShownFrom = t.pace.patienceFor(&t.input), cmp.Or(t.shownFrom, math.MaxUint64)
	err := r.follow(ctx)
	if errors.Is(err, errSharesState) {
		t.forkBeforeMain()
		return t.runOnce(ctx, by, traced)
	}
	t.schedule, t.unpicked = r.schedule, r.unpicked
	result := t.resultOf(ctx, r, err)
	if traced {
		result.Trace = r.tracer.finish(&result)
	}
	if err != nil || !r.serving {
		t.Close()
	}
	return result
}

func (t *target) resultOf(ctx context.Context, r *run, err error) search.Result {
	result := search.Result{
		Verdict: search.Inconclusive, Schedule: r.schedule, Steps: r.steps, Overhead: forkSteps,
		Sequential: len(r.state.Threads) == 1, Final: &r.state, ClockRanAhead: r.ranAhead,
	}
	switch {
	case err == nil:
		r.judge(&result)
	case ctx.Err() != nil:
		result.Verdict = search.Stopped
	case r.foreign.Load() != 0:
		result.Reason = "it has a thread that was not started by pthread_create"
	case !r.greeted || errors.Is(err, errOtherVersion):
		t.unbuilt = r.whyUnbuilt(t.input.Program, err)
		result.Reason = t.unbuilt.Error()
	case errors.Is(err, errEnded) && !r.serving:
		r.status = statusOf(r.process.state.Sys().(syscall.WaitStatus))
		r.announced = r.progress != unannounced
		r.judge(&result)
	default:
		result.Reason = err.Error()
	}
	if t.input.Test != "" {
		r.judgeByReport(&result)
	}
	return result
}

func statusOf(status syscall.WaitStatus) int {
	if status.Signaled() {
		return int(status.Signal())
	}
	return status.ExitStatus() << 8
}

func (r *run) whyUnbuilt(program string, err error) error {
	switch {
	case r.greeted:
		return fmt.Errorf("%s: %w", program, err)
	case errors.Is(err, errEnded) && r.startErr != nil:
		return r.startErr
	}
	return fmt.Errorf("%s did not come under lockstep's control; build it with lockstep c++ or lockstep cc%s",
		program, r.lastWords())
}

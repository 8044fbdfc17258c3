package testmain

import (
	"context"
	"slices"

	"github.com/lockstep/lockstep/internal/gotest/testjob"
	"github.com/lockstep/lockstep/internal/opcode"
	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/strategy"
)

// A target is the job's test, as a driver sees it.
type target struct {
	seamrun.Executor
	*process
	// reruns counts the calls of Run, and lastSteps is the length of the last run.
	reruns, lastSteps int
}

func newTarget() (*target, error) {
	process, err := newProcess(job.Input)
	t := &target{process: process}
	t.Bind = func(input search.Input) seamrun.Input { return program{input.(*testjob.Input), process} }
	return t, err
}

func (*target) Generate(uint64) (search.Input, error) { return new(job.Input), nil }

func (*target) NewInput() search.Input { return &testjob.Input{} }

// MustRecur is true, since earlier schedules may have left state behind. The
// race detector forgets old accesses, though, so it may miss a race the second time.
func (*target) MustRecur(violation search.Violation) bool { return !violation.IsRace() }

// Run counts goroutines in its 1st, 2nd, 4th and so on call, since that is slow.
func (t *target) Run(ctx context.Context, input search.Input, by search.Strategy) search.Result {
	t.reruns++
	if t.reruns&(t.reruns-1) == 0 && t.lastSteps > 0 && t.lastSteps <= countedSteps {
		return t.qualify(t.runWatched(ctx, input, by))
	}
	return t.qualify(t.Executor.Run(ctx, input, by))
}

// Repeat does not trust a failure under a clock that outran a real one, since it may
// be the test's own timeout. From then on, the input's clock keeps pace.
func (t *target) Repeat(
	ctx context.Context, input search.Input, by search.Strategy, next func(*search.Result) search.Strategy,
) {
	for by != nil {
		result := t.Executor.Run(ctx, input, by)
		if result.Verdict == search.Violated && result.ClockRanAhead {
			input.(*testjob.Input).Clock = testjob.Paced
			result = t.Executor.Run(ctx, input,
				&search.Replay{Schedule: slices.Clone(result.Schedule), Then: strategy.NewRandom(0)})
		}
		if result.Verdict == search.Held && result.Steps > countedSteps && strayOrigin() != "" {
			result.Verdict, result.Reason = search.Inconclusive, t.strayReason()
		}
		by = next(new(t.qualify(result)))
	}
}

// qualify adds what only the testing package knows of a run.
func (t *target) qualify(result search.Result) search.Result {
	t.lastSteps = max(result.Steps, 1)
	chooses := func(step search.Step) bool { return step.Kind == opcode.Choose }
	if result.Verdict == search.Held {
		result.Sequential = t.last.Sequential(len(result.Final.Threads)-1) && !result.FairPhase &&
			!slices.ContainsFunc(result.Schedule, chooses)
		result.Skipped = t.last.Skipped || !t.last.Ran
	}
	return result
}

// hangSteps is how much of a hang beside a ticker is searched for its cause.
const hangSteps = 60_000

// Trace cuts a hang's steps after the last of any thread that is blocked
// for good. Only timers run after that, and would fill the screen.
func (t *target) Trace(ctx context.Context, input search.Input, by search.Strategy) search.Result {
	result := t.qualify(t.Executor.Trace(ctx, input, by))
	trace := result.Trace
	if result.Violation.Cause != "blocked for good" || trace == nil {
		return result
	}
	if trace.Dropped > 0 {
		result.Schedule = slices.Clone(result.Schedule)
		test := t.Bind(input)
		config := seamrun.ConfigFor(test)
		config.Trace, config.MaxSteps = true, hangSteps
		beginning := t.Runner.Run(config, &search.Replay{Schedule: result.Schedule}, test.Run).Trace
		if beginning != nil {
			trace.Steps, trace.Dropped = beginning.Steps, 0
		}
	}
	last := map[search.ThreadID]int{}
	for i, step := range trace.Steps {
		last[step.Thread] = i
	}
	end := 0
	for thread, index := range last {
		if trace.Threads[thread].Blocked && index < len(trace.Steps)/2 {
			end = max(end, index+1)
		}
	}
	trace.Steps = trace.Steps[:end]
	return result
}

package execute

import (
	"context"
	"slices"

	"github.com/lockstep/lockstep/internal/gotest/handover"
	"github.com/lockstep/lockstep/internal/gotest/testjob"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/strategy"
)

// A Target is one test, as a driver sees it.
type Target struct {
	Input   testjob.Input
	Machine Machine

	run run
}

func (t *Target) execute(ctx context.Context, input search.Input, by search.Strategy, tracer *tracer) search.Result {
	test, r := input.(*testjob.Input), &t.run
	*r = run{
		ctx: ctx, machine: t.Machine, strategy: by, tracer: tracer, threads: r.threads[:0],
		setup:  handover.Setup{Test: test.Test, Omitted: test.OmittedSubtests(), Tracing: tracer != nil},
		state:  search.State{Threads: r.state.Threads[:0], Enabled: r.state.Enabled[:0]},
		result: search.Result{Schedule: r.result.Schedule[:0], Goals: r.result.Goals[:0]},
		clock:  clock{paced: test.Clock == testjob.Paced},
	}
	return r.execute()
}

// Run implements search.Executor.
func (t *Target) Run(ctx context.Context, input search.Input, by search.Strategy) search.Result {
	return t.execute(ctx, input, by, nil)
}

// Trace implements search.Executor.
func (t *Target) Trace(ctx context.Context, input search.Input, by search.Strategy) search.Result {
	return t.execute(ctx, input, by, newTracer())
}

// Repeat does not trust a failure under a clock that outran a real one, since it may
// be the test's own timeout. From then on, the input's clock keeps pace.
func (t *Target) Repeat(
	ctx context.Context, input search.Input, by search.Strategy, next func(*search.Result) search.Strategy,
) {
	for by != nil {
		result := t.Run(ctx, input, by)
		if result.Verdict == search.Violated && result.ClockRanAhead {
			input.(*testjob.Input).Clock = testjob.Paced
			result = t.Run(ctx, input, &search.Replay{Schedule: slices.Clone(result.Schedule), Then: strategy.NewRandom(0)})
		}
		by = next(&result)
	}
}

// Abandon says why the run in hand has no verdict, for a watchdog that is about to end the process.
func (t *Target) Abandon(what string) search.Result {
	t.run.ended = false
	t.run.giveUp(what, "")
	return t.run.result
}

// Generate implements driver.Target.
func (t *Target) Generate(uint64) (search.Input, error) { return new(t.Input), nil }

// NewInput implements driver.Target.
func (*Target) NewInput() search.Input { return &testjob.Input{} }

// LateEscape implements driver.Target. Nothing of a run outlives it.
func (*Target) LateEscape() string { return "" }

// Unseen implements driver.Target. A case of a race is always built with the detector.
func (*Target) Unseen(search.Violation) string { return "" }

// MustRecur is true, since earlier schedules may have left files behind. The
// race detector forgets old accesses, though, so it may miss a race the second time.
func (*Target) MustRecur(violation search.Violation) bool { return !violation.IsRace() }

// Close implements driver.Target.
func (*Target) Close() {}

package execute

import (
	"context"
	"io"
	"slices"
	"sort"

	"github.com/lockstep/lockstep/internal/gotest/handover"
	"github.com/lockstep/lockstep/internal/gotest/testjob"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/strategy"
)

// A Target is one test, as a driver sees it.
type Target struct {
	Input   testjob.Input
	Machine Machine
	// Reopened is a testjob.Job's.
	Reopened bool
	// Covered gets each block of statements that has run, at least once.
	Covered func(blocks []int)
	// Echo, if not nil, gets what a traced run prints and logs, as that happens.
	Echo io.Writer

	run run
	// sampled counts the runs of Repeat, and checked is their ending.checked.
	sampled int
	checked map[uint64]int
	noted   bool
	fuzzing *fuzzSearch
}

// prepare returns the next run, to be adjusted and executed.
func (t *Target) prepare(ctx context.Context, test *testjob.Input, by search.Strategy) *run {
	r := &t.run
	*r = run{
		ctx: ctx, machine: t.Machine, strategy: by, threads: r.threads[:0], covered: t.Covered,
		setup: handover.Setup{
			Omitted: test.OmittedSubtests(), SplitReads: test.SplitReads != "",
			Fuzz: test.Fuzz != "", Arguments: test.Fuzzed.String(), Footprints: test.Steps == testjob.Coarse,
		},
		state:  search.State{Threads: r.state.Threads[:0], Enabled: r.state.Enabled[:0]},
		result: search.Result{Schedule: r.result.Schedule[:0], Goals: r.result.Goals[:0]},

		decisions: decisions{window: firstWindow, orderings: r.orderings[:0]},
		clock:     clock{paced: test.Clock == testjob.Paced, delayLeft: test.Delay()},
		testState: testState{awaitsSubtest: t.Reopened && test.Subtests != ""},
		ending:    ending{failsLeaks: test.Leaks != ""},
		generated: generated{input: test, arguments: test.Fuzzed},
	}
	if r.setup.Footprints {
		r.state.Footprint = new(search.Footprint)
	}
	return r
}

// ForExhausting returns the input with the steps that an exhaustive search needs.
func (*Target) ForExhausting(input search.Input, bounded bool) search.Input {
	exhausted := *input.(*testjob.Input)
	exhausted.Steps = testjob.Coarse
	if bounded {
		exhausted.Steps = testjob.Fine
	}
	return &exhausted
}

// Run implements search.Executor.
func (t *Target) Run(ctx context.Context, input search.Input, by search.Strategy) search.Result {
	test := input.(*testjob.Input)
	return t.prepare(ctx, test, by).execute(test)
}

func (t *Target) trace(ctx context.Context, test *testjob.Input, by search.Strategy, probeAt int) search.Result {
	r := t.prepare(ctx, test, by)
	r.tracer, r.setup.Tracing, r.probeAt = newTracer(t.Echo), true, probeAt
	return r.execute(test)
}

// Trace implements search.Executor. For a leak, it also finds the step after which nobody could wake the goroutine.
func (t *Target) Trace(ctx context.Context, input search.Input, by search.Strategy) search.Result {
	test := input.(*testjob.Input)
	result := t.trace(ctx, test, by, 0)
	if !result.Violation.IsLeak() {
		return result
	}
	result.Schedule, result.Goals, result.Final = slices.Clone(result.Schedule), nil, &search.State{}
	leaked := t.run.leaked[0]
	blockedAt, last := t.run.tracer.lastStep[search.ThreadID(leaked)], t.run.tracer.steps
	stranded := blockedAt + sort.Search(last-blockedAt, func(later int) bool {
		t.trace(ctx, test, &search.Replay{Schedule: result.Schedule}, blockedAt+later)
		return slices.Contains(t.run.leaked, leaked)
	})
	markStranded(result.Trace, search.ThreadID(leaked), stranded)
	return result
}

// sample is Run for a search, which looks for leaks only as often as that is worth its cost.
func (t *Target) sample(ctx context.Context, test *testjob.Input, by search.Strategy) search.Result {
	const always, thenEvery = 128, 32
	if t.checked == nil || len(t.checked) > 1<<16 {
		t.checked = map[uint64]int{}
	}
	t.sampled++
	r := t.prepare(ctx, test, by)
	r.checked, r.notesLeaks = t.checked, !t.noted && (t.sampled <= always || t.sampled%thenEvery == 0)
	if test.Variation.Number > 0 {
		r.fuzzing = t.fuzzing
	}
	result := r.execute(test)
	t.noted = t.noted || result.Note != ""
	return result
}

// Repeat does not trust a failure under a clock that outran a real one, since it may
// be the test's own timeout. From then on, the input's clock keeps pace.
func (t *Target) Repeat(
	ctx context.Context, input search.Input, by search.Strategy, next func(*search.Result) search.Strategy,
) {
	for by != nil {
		result := t.sample(ctx, input.(*testjob.Input), by)
		if result.Verdict == search.Violated && result.ClockRanAhead {
			input.(*testjob.Input).Clock = testjob.Paced
			again := &search.Replay{Schedule: slices.Clone(result.Schedule), Then: strategy.NewRandom(0)}
			result = t.Run(ctx, input, again)
		}
		by = next(&result)
	}
}

// Vary returns the input that has the given number in a search, from 1. One whose values are written out stays.
func (t *Target) Vary(base search.Input, number int, seed uint64) search.Input {
	varied := *base.(*testjob.Input)
	if varied.Draws != nil || varied.Fuzzed != nil {
		return base
	}
	varied.Variation = testjob.Variation{Number: number, Seed: seed}
	switch {
	case varied.Fuzz == "":
	case t.fuzzing == nil || t.fuzzing.corpus == nil:
		t.fuzzing = newFuzzSearch()
	default:
		varied.Fuzzed = t.fuzzing.corpus.Next(seed)
	}
	return &varied
}

// Abandon says why the run in hand has no verdict, for a watchdog that is about to end the process.
func (t *Target) Abandon(what string) search.Result {
	t.run.ended = false
	t.run.giveUp(what, "")
	t.run.result.Reason += t.run.showValues()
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

// MustRecur is true, since earlier schedules may have left files behind. The race detector forgets old
// accesses, though, and a search does not always look for leaks, so either may show in only one of two runs.
func (*Target) MustRecur(violation search.Violation) bool {
	return !violation.IsRace() && !violation.IsLeak()
}

// Close implements driver.Target.
func (*Target) Close() {}

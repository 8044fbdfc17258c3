package check

import (
	"context"
	"runtime"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/casefile"
	"github.com/lockstep/lockstep/internal/suite"
	"github.com/lockstep/lockstep/runtime/seam"
	"github.com/lockstep/lockstep/runtime/seam/atomic"
)

// long passes Milestones milestones, Stores stores apart, and then fails if told to.
type long struct {
	Milestones, Stores int
	Fails              bool
}

func (*long) Operations() int { return 1 }
func (*long) String() string  { return "long" }
func (*long) Validate() error { return nil }

func (l *long) Run(env *seamrun.Env) {
	seam.Go("second", func() {}) // with one thread, no step is a decision
	var word atomic.Bool
	for done := range l.Milestones {
		env.Pass(seamrun.Milestone{Activity: "storing", Done: done, Total: l.Milestones})
		for range l.Stores {
			word.Store(true)
		}
	}
	if l.Fails {
		env.Failf("order", "late", "")
	}
}

func onAGraph(input long) Options {
	generate := func(*rapid.T, suite.Params) seamrun.Input { return &input }
	return Options{
		Suites:    []suite.Suite{{Name: "long", Concurrent: true, Generate: generate}},
		Params:    suite.Params{Graph: &suite.Graph{}},
		RealEvery: 1,
	}
}

func coverageOf(ctx context.Context, t *testing.T, options Options) Coverage {
	t.Helper()
	covered, err := Run(ctx, options)
	if err != nil {
		t.Fatal(err)
	}
	return covered[0]
}

func TestAGraphsFirstCaseOutlastsTheBudgetAndSaysWhereItIs(t *testing.T) {
	options := onAGraph(long{Milestones: 2, Stores: 100_000})
	var seen [][3]int
	options.Position = func(at Position) { seen = append(seen, [3]int{at.Case, at.Schedule, at.Done}) }
	got := coverageOf(t.Context(), t, options)
	if got.Verdict() != search.Held || got.Cases != 1 || got.Schedules != 2 || got.RealRuns != 1 {
		t.Errorf("got %+v, want one whole case", got)
	}
	if want := [][3]int{{1, 1, 0}, {1, 1, 1}, {1, 2, 0}, {1, 2, 1}, {1, 0, 0}, {1, 0, 1}}; !slices.Equal(seen, want) {
		t.Errorf("got the positions %v, want %v", seen, want)
	}
}

func TestAnInterruptStopsAScheduleWhichThenDoesNotCount(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	options := onAGraph(long{Milestones: 100, Fails: true})
	options.Cases = 1
	options.Position = func(Position) { interrupt() }
	got := coverageOf(ctx, t, options)
	if got.Failed != nil || got.Inconclusive != "interrupted" || got.Cases != 0 || got.Schedules != 0 {
		t.Errorf("got %+v, want nothing but the interruption", got)
	}
}

func TestAnInterruptDoesNotWaitForACaseThatCannotStop(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	returned := make(chan struct{})
	defer close(returned)
	options := onAGraph(long{})
	options.Suites[0].Generate = func(*rapid.T, suite.Params) seamrun.Input {
		interrupt()
		<-returned
		return &long{}
	}
	if got := coverageOf(ctx, t, options); got.Inconclusive != "interrupted" {
		t.Errorf("got %+v", got)
	}
}

func TestAFailureTooLateToRecordReplaysFromItsSeed(t *testing.T) {
	const stores = 1000
	options := onAGraph(long{Milestones: maxRecorded/stores/2 + 10, Stores: stores, Fails: true}) // a store is two steps
	failed := coverageOf(t.Context(), t, options).Failed
	if failed == nil || failed.Mode != casefile.Sampled || len(failed.Schedule) > 0 {
		t.Fatal("want a sampled case without a schedule")
	}
	of := NewDriver(options.Suites[0], options.Params)
	defer of.Close()
	if again := of.Replay(t.Context(), failed, time.Time{}); again.Failed == nil || again.Failed.Violation.Cause != "late" {
		t.Errorf("the replay gives %s: %s", again.Verdict, again.Reason)
	}
}

func TestOnlyAsManyCasesRunAtOnceAsFit(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(64))
	for bytes, want := range map[int]int{0: 64, liveBytes / 4: 3, liveBytes / 2: 1, liveBytes - 1: 1} {
		options := Options{Suites: []suite.Suite{{}, {CaseBytes: func(suite.Params) int { return bytes }}}}
		if got := options.workers(); got != want {
			t.Errorf("cases of %d bytes get %d workers, want %d", bytes, got, want)
		}
	}
}

package exhaustive_test

import (
	"context"
	"fmt"
	"strings"
	standard "sync/atomic"
	"testing"
	"time"
	"unsafe"

	"github.com/lockstep/lockstep/internal/hook"
	"github.com/lockstep/lockstep/internal/opcode"
	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/exhaustive"
	"github.com/lockstep/lockstep/runtime/seam"
	"github.com/lockstep/lockstep/runtime/seam/atomic"
	"github.com/lockstep/lockstep/runtime/seam/sync"
)

var (
	everyClass = exhaustive.Options{Preemptions: exhaustive.Unbounded}
	bothModes  = []exhaustive.Options{everyClass, {Preemptions: 2}}
)

// onSeam is a function as an input.
type onSeam func(*seamrun.Env)

func (onSeam) Validate() error                  { return nil }
func (onSeam) Operations() int                  { return 0 }
func (onSeam) String() string                   { return "a program" }
func (onSeam) Configure(config *seamrun.Config) { *config = seamrun.Config{} }
func (f onSeam) Run(env *seamrun.Env)           { f(env) }

func exhaust(t *testing.T, program func(*seamrun.Env), options exhaustive.Options) exhaustive.Outcome {
	t.Helper()
	var executor seamrun.Executor
	defer executor.Close()
	outcome := exhaustive.Search(t.Context(), &executor, onSeam(program), options)
	if outcome.Verdict == search.Violated {
		replay := &search.Replay{Schedule: outcome.Schedule}
		if result := executor.Run(t.Context(), onSeam(program), replay); !result.Violation.SameBug(outcome.Violation) || replay.Divergence() != "" {
			t.Errorf("%v replays as %s %v %s", outcome.Violation, result.Verdict, result.Violation, replay.Divergence())
		}
	}
	return outcome
}

// peek reads without a step.
func peek(x *atomic.Int32) int32 { return standard.LoadInt32((*int32)(unsafe.Pointer(x))) }

func together(bodies ...func()) {
	var group sync.WaitGroup
	for _, body := range bodies {
		group.Go(body)
	}
	group.Wait()
}

func expect(t *testing.T, outcome exhaustive.Outcome, verdict search.Verdict, text string) {
	t.Helper()
	if outcome.Verdict != verdict || !strings.Contains(outcome.Reason+outcome.Violation.Cause, text) {
		t.Errorf("got %s %v %q, want %s %q", outcome.Verdict, outcome.Violation, outcome.Reason, verdict, text)
	}
}

func increments(*seamrun.Env) {
	var x atomic.Int32
	add := func() { x.Add(1) }
	together(add, add, add)
}

func TestOutOfBudgetIsNeverExhausted(t *testing.T) {
	for _, options := range []exhaustive.Options{everyClass, {Preemptions: 1}} {
		options.Executions = exhaust(t, increments, options).Executions
		expect(t, exhaust(t, increments, options), search.Held, "")
		options.Executions--
		expect(t, exhaust(t, increments, options), search.Inconclusive, "budget")
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	expect(t, exhaustive.Search(ctx, new(seamrun.Executor), onSeam(increments), everyClass), search.Inconclusive, "budget")

	// A run that is cut short must not pass for one that was abandoned as redundant.
	ctx, cancel = context.WithCancel(t.Context())
	cutShort := func(env *seamrun.Env) {
		cancel()
		env.StopIfDone()
	}
	expect(t, exhaustive.Search(ctx, new(seamrun.Executor), onSeam(cutShort), everyClass), search.Inconclusive, "budget")
}

func TestBoundGivesExactlyTheSchedulesWithinIt(t *testing.T) {
	program := func(*seamrun.Env) {
		var x atomic.Int32
		var lock sync.Mutex
		seam.Go("", func() { lock.Lock(); x.Load(); lock.Unlock() })
		lock.Lock()
		seam.Choose(2)
		lock.Unlock()
		x.Load()
	}
	const all = 100
	var byPreemptions [all]int
	distinct := map[string]bool{}
	total := exhaust(t, program, exhaustive.Options{Preemptions: all, Visit: func(result *search.Result) bool {
		byPreemptions[result.Schedule.Preemptions()]++
		distinct[fmt.Sprintf("%#v", result.Schedule)] = true
		return false
	}}).Covered
	if len(distinct) != total || byPreemptions[0] != 2 || byPreemptions[3] == 0 {
		t.Fatalf("%d schedules, %d distinct, by preemptions %v", total, len(distinct), byPreemptions[:8])
	}
	want := 0
	for bound := range 4 {
		want += byPreemptions[bound]
		if got := exhaust(t, program, exhaustive.Options{Preemptions: bound}).Covered; got != want {
			t.Errorf("at most %d preemptions: %d schedules, want %d", bound, got, want)
		}
	}
}

func TestLostUpdateNeedsOnePreemption(t *testing.T) {
	program := func(env *seamrun.Env) {
		var x atomic.Int32
		add := func() { x.Store(x.Load() + 1) }
		if together(add, add); x.Load() != 2 {
			env.Failf("model", "lost update", "x is 1")
		}
	}
	expect(t, exhaust(t, program, exhaustive.Options{Preemptions: 0}), search.Held, "")
	expect(t, exhaust(t, program, exhaustive.Options{Preemptions: 1}), search.Violated, "lost update")
	expect(t, exhaust(t, program, everyClass), search.Violated, "lost update")
}

func TestSpinLoopsAreExhausted(t *testing.T) {
	program := func(env *seamrun.Env) {
		var lock, inside, late atomic.Int32
		enter := func() {
			for !lock.CompareAndSwap(0, 1) {
				seam.Spin()
			}
			if inside.Swap(1) != 0 {
				env.Failf("model", "two inside", "the lock let two in")
			}
			inside.Store(0)
			lock.Store(0)
		}
		together(enter, enter)
		seam.Go("", func() { seam.Sleep(time.Microsecond); late.Store(1) })
		for late.Load() == 0 {
			seam.Yield()
		}
	}
	for _, options := range []exhaustive.Options{everyClass, {Preemptions: 0}} {
		outcome := exhaust(t, program, options)
		if expect(t, outcome, search.Held, ""); !outcome.Spun {
			t.Error("the outcome does not mention the spin loops")
		}
	}
}

func TestLostWakeUpBehindABoundedSpin(t *testing.T) {
	expect(t, exhaust(t, func(*seamrun.Env) {
		var ready, asleep atomic.Bool
		parker := seam.NewParker("waiter")
		together(func() {
			if ready.Store(true); asleep.Load() {
				parker.Unpark()
			}
		}, func() {
			for range 30 {
				if seam.Spin(); ready.Load() {
					return
				}
			}
			asleep.Store(true)
			parker.Park()
		})
	}, everyClass), search.Violated, "deadlock")
}

func TestDoneThatCanOvertakeItsAdd(t *testing.T) {
	outcome := exhaust(t, func(*seamrun.Env) {
		var group sync.WaitGroup
		seam.Go("", group.Done)
		group.Add(1)
	}, everyClass)
	if !strings.Contains(outcome.Violation.Message, "negative WaitGroup") {
		t.Errorf("got %+v, want the panic of a negative count", outcome)
	}
}

func TestPollingUnderALockNeedsABound(t *testing.T) {
	program := func(*seamrun.Env) {
		var lock sync.Mutex
		ready := false
		seam.Go("", func() { lock.Lock(); ready = true; lock.Unlock() })
		for seen := false; !seen; seam.Yield() {
			lock.Lock()
			seen = ready
			lock.Unlock()
		}
	}
	expect(t, exhaust(t, program, everyClass), search.Inconclusive, "took over")
	expect(t, exhaust(t, program, exhaustive.Options{Preemptions: 2}), search.Held, "")
}

func TestUnrepeatableProgramIsInconclusive(t *testing.T) {
	for _, options := range bothModes {
		var runs standard.Int32
		expect(t, exhaust(t, func(env *seamrun.Env) {
			if runs.Add(1) > 1 {
				seam.Choose(5)
			}
			increments(env)
		}, options), search.Inconclusive, "differently")
	}
}

func TestReductionRefusesWhatItCannotModel(t *testing.T) {
	expect(t, exhaust(t, func(*seamrun.Env) {
		for range 64 {
			seam.Go("", func() {})
		}
	}, everyClass), search.Inconclusive, "64 threads")
	expect(t, exhaust(t, func(*seamrun.Env) {
		seam.Go("", func() { hook.Current().Await(hook.Wait{Kind: opcode.Select, Timeout: opcode.Forever}) })
	}, everyClass), search.Inconclusive, "channels")
}

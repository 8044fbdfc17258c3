package exhaustive_test

import (
	"context"
	"fmt"
	"strings"
	standard "sync/atomic"
	"testing"
	"time"
	"unsafe"

	"github.com/lockstep/lockstep/internal/explorer"
	"github.com/lockstep/lockstep/internal/explorer/exhaustive"
	"github.com/lockstep/lockstep/internal/explorer/hook"
	"github.com/lockstep/lockstep/runtime/seam"
	"github.com/lockstep/lockstep/runtime/seam/atomic"
	"github.com/lockstep/lockstep/runtime/seam/sync"
)

var (
	everyClass = exhaustive.Options{Preemptions: exhaustive.Unbounded}
	bothModes  = []exhaustive.Options{everyClass, {Preemptions: 2}}
)

func search(t *testing.T, program func(*explorer.Env), options exhaustive.Options) exhaustive.Outcome {
	t.Helper()
	var runner explorer.Runner
	defer runner.Close()
	outcome := exhaustive.Search(t.Context(), &runner, explorer.Config{}, program, options)
	if outcome.Verdict == explorer.Violated {
		replay := &explorer.Replay{Schedule: outcome.Schedule}
		if result := runner.Run(explorer.Config{}, replay, program); !result.Violation.SameBug(outcome.Violation) || replay.Divergence() != "" {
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

func expect(t *testing.T, outcome exhaustive.Outcome, verdict explorer.Verdict, text string) {
	t.Helper()
	if outcome.Verdict != verdict || !strings.Contains(outcome.Reason+outcome.Violation.Cause, text) {
		t.Errorf("got %s %v %q, want %s %q", outcome.Verdict, outcome.Violation, outcome.Reason, verdict, text)
	}
}

func increments(*explorer.Env) {
	var x atomic.Int32
	add := func() { x.Add(1) }
	together(add, add, add)
}

func TestOutOfBudgetIsNeverExhausted(t *testing.T) {
	for _, options := range []exhaustive.Options{everyClass, {Preemptions: 1}} {
		options.Executions = search(t, increments, options).Executions
		expect(t, search(t, increments, options), explorer.Held, "")
		options.Executions--
		expect(t, search(t, increments, options), explorer.Inconclusive, "budget")
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	expect(t, exhaustive.Search(ctx, new(explorer.Runner), explorer.Config{}, increments, everyClass), explorer.Inconclusive, "budget")
}

func TestBoundGivesExactlyTheSchedulesWithinIt(t *testing.T) {
	program := func(*explorer.Env) {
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
	total := search(t, program, exhaustive.Options{Preemptions: all, Visit: func(result *explorer.Result) bool {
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
		if got := search(t, program, exhaustive.Options{Preemptions: bound}).Covered; got != want {
			t.Errorf("at most %d preemptions: %d schedules, want %d", bound, got, want)
		}
	}
}

func TestLostUpdateNeedsOnePreemption(t *testing.T) {
	program := func(env *explorer.Env) {
		var x atomic.Int32
		add := func() { x.Store(x.Load() + 1) }
		if together(add, add); x.Load() != 2 {
			env.Failf("model", "lost update", "x is 1")
		}
	}
	expect(t, search(t, program, exhaustive.Options{Preemptions: 0}), explorer.Held, "")
	expect(t, search(t, program, exhaustive.Options{Preemptions: 1}), explorer.Violated, "lost update")
	expect(t, search(t, program, everyClass), explorer.Violated, "lost update")
}

func TestSpinLoopsAreExhausted(t *testing.T) {
	program := func(env *explorer.Env) {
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
		outcome := search(t, program, options)
		if expect(t, outcome, explorer.Held, ""); !outcome.Spun {
			t.Error("the outcome does not mention the spin loops")
		}
	}
}

func TestLostWakeUpBehindABoundedSpin(t *testing.T) {
	expect(t, search(t, func(*explorer.Env) {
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
	}, everyClass), explorer.Violated, "deadlock")
}

func TestDoneThatCanOvertakeItsAdd(t *testing.T) {
	outcome := search(t, func(*explorer.Env) {
		var group sync.WaitGroup
		seam.Go("", group.Done)
		group.Add(1)
	}, everyClass)
	if !strings.Contains(outcome.Violation.Message, "negative WaitGroup") {
		t.Errorf("got %+v, want the panic of a negative count", outcome)
	}
}

func TestPollingUnderALockNeedsABound(t *testing.T) {
	program := func(*explorer.Env) {
		var lock sync.Mutex
		ready := false
		seam.Go("", func() { lock.Lock(); ready = true; lock.Unlock() })
		for seen := false; !seen; seam.Yield() {
			lock.Lock()
			seen = ready
			lock.Unlock()
		}
	}
	expect(t, search(t, program, everyClass), explorer.Inconclusive, "took over")
	expect(t, search(t, program, exhaustive.Options{Preemptions: 2}), explorer.Held, "")
}

func TestUnrepeatableProgramIsInconclusive(t *testing.T) {
	for _, options := range bothModes {
		var runs standard.Int32
		expect(t, search(t, func(env *explorer.Env) {
			if runs.Add(1) > 1 {
				seam.Choose(5)
			}
			increments(env)
		}, options), explorer.Inconclusive, "differently")
	}
}

func TestReductionRefusesWhatItCannotModel(t *testing.T) {
	expect(t, search(t, func(*explorer.Env) {
		for range 64 {
			seam.Go("", func() {})
		}
	}, everyClass), explorer.Inconclusive, "64 threads")
	expect(t, search(t, func(*explorer.Env) {
		seam.Go("", func() { hook.Current().Await(hook.Wait{Kind: hook.Select, Timeout: hook.Forever}) })
	}, everyClass), explorer.Inconclusive, "channels")
	daemons := exhaustive.Search(t.Context(), new(explorer.Runner), explorer.Config{Daemons: true}, increments, everyClass)
	expect(t, daemons, explorer.Inconclusive, "outlive")
}

package seamrun_test

import (
	"context"
	"runtime"
	"runtime/pprof"
	"strings"
	"testing"
	"time"

	"github.com/lockstep/lockstep/internal/hook"
	"github.com/lockstep/lockstep/internal/opcode"
	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/runtime/seam"
	"github.com/lockstep/lockstep/runtime/seam/atomic"
	"github.com/lockstep/lockstep/runtime/seam/sync"
)

func TestARunThatWasNotSeenThroughDoesNotHold(t *testing.T) {
	eachBackEnd(t, func(t *testing.T, runner *seamrun.Runner, config seamrun.Config) {
		for reason, program := range map[string]func(*seamrun.Env){
			"profiler labels": func(*seamrun.Env) { pprof.Do(t.Context(), pprof.Labels("a", "b"), func(context.Context) {}) },
			"runtime.Goexit":  func(*seamrun.Env) { runtime.Goexit() },
		} {
			if result := runner.Run(config, starver{}, program); result.Verdict != search.Inconclusive || !strings.Contains(result.Reason, reason) {
				t.Errorf("%s: got %s %q", reason, outcome(result), result.Reason)
			}
		}
	})
}

func TestTheConditionOfAWaitTakesNoSteps(t *testing.T) {
	eachBackEnd(t, func(t *testing.T, runner *seamrun.Runner, config seamrun.Config) {
		controlled := false
		result := runner.Run(config, starver{}, func(*seamrun.Env) {
			var ready atomic.Bool
			seam.Go("setter", func() { seam.Sleep(time.Second); ready.Store(true); seam.Sleep(time.Second) })
			hook.Current().Await(hook.Wait{
				Kind: opcode.Receive, Timeout: opcode.Forever,
				Ready: func() bool {
					controlled = controlled || hook.Current() != nil
					return ready.Load()
				},
			})
		})
		if result.Verdict != search.Held || controlled {
			t.Errorf("got %s; the condition ran as a thread: %t", outcome(result), controlled)
		}
	})
}

func TestAViolationOutlivesAThreadThatCannotUnwind(t *testing.T) {
	eachBackEnd(t, func(t *testing.T, runner *seamrun.Runner, config seamrun.Config) {
		release := make(chan struct{})
		defer close(release)
		config.StuckAfter = 300 * time.Millisecond
		result := runner.Run(config, starver{}, func(env *seamrun.Env) {
			defer func() { <-release }()
			seam.Go("other", func() {})
			env.Failf("fifo", "order", "")
		})
		if outcome(result) != "fifo: order" || len(result.Schedule) == 0 {
			t.Errorf("got %s %q after %d steps", outcome(result), result.Reason, len(result.Schedule))
		}
	})
}

func TestARealRunEndsWithItsContext(t *testing.T) {
	release := make(chan struct{})
	defer close(release)
	ctx, cancel := context.WithCancel(t.Context())
	if result := seamrun.RunReal(ctx, 1, func(*seamrun.Env) { cancel(); <-release }); result.Verdict != search.Stopped {
		t.Errorf("got %s", outcome(result))
	}
}

func TestAPlainGoroutineIsNoticedAfterItsRun(t *testing.T) {
	eachBackEnd(t, func(t *testing.T, runner *seamrun.Runner, config seamrun.Config) {
		begin, ended := make(chan struct{}), make(chan struct{})
		runner.Run(config, starver{}, func(*seamrun.Env) {
			var group sync.WaitGroup
			group.Add(1)
			go func() { <-begin; group.Done(); close(ended) }()
			group.Wait()
		})
		close(begin)
		<-ended
		if reason := runner.LateEscape(); !strings.Contains(reason, "started outside the seam") {
			t.Errorf("got %q", reason)
		}
	})
}

type brokenStrategy struct{ search.Halt }

func (brokenStrategy) Pick(*search.State) search.ThreadID { panic("no pick") }

func TestAPanicOfTheStrategyIsNotTheProgramsFault(t *testing.T) {
	if hook.RaceEnabled {
		t.Skip("with channels it ends the process")
	}
	var runner seamrun.Runner
	defer runner.Close()
	result := runner.Run(seamrun.Config{}, brokenStrategy{}, func(*seamrun.Env) { seam.Go("", func() {}) })
	if result.Verdict != search.Inconclusive || !strings.Contains(result.Reason, "no pick") {
		t.Errorf("got %s %q", outcome(result), result.Reason)
	}
}

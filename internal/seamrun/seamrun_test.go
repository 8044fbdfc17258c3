package seamrun_test

import (
	"context"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/lockstep/lockstep/internal/hook"
	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/strategy"
	"github.com/lockstep/lockstep/runtime/seam"
	"github.com/lockstep/lockstep/runtime/seam/atomic"
	"github.com/lockstep/lockstep/runtime/seam/sync"
)

// Every test also shows that its runs, however they end, leave no goroutine.
func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func eachBackEnd(t *testing.T, test func(t *testing.T, runner *seamrun.Runner, config seamrun.Config)) {
	for name, channels := range map[string]bool{"coroutines": false, "channels": true} {
		t.Run(name, func(t *testing.T) {
			var runner seamrun.Runner
			defer runner.Close()
			test(t, &runner, seamrun.Config{Channels: channels, UnfairSteps: 500, FairSteps: 30_000, MaxSteps: 70_000})
		})
	}
}

func outcome(result search.Result) string {
	if result.Verdict == search.Violated {
		return result.Violation.String()
	}
	return string(result.Verdict)
}

func lockInversion(*seamrun.Env) {
	var a, b sync.Mutex
	var group sync.WaitGroup
	both := func(first, second *sync.Mutex) {
		first.Lock()
		defer first.Unlock()
		second.Lock()
		defer second.Unlock()
	}
	group.Go(func() { both(&a, &b) })
	group.Go(func() { both(&b, &a) })
	group.Wait()
}

// waitForFlag spins with pause until a thread that first sleeps sets a flag.
func waitForFlag(pause func()) func(*seamrun.Env) {
	return func(*seamrun.Env) {
		var flag atomic.Bool
		seam.Go("setter", func() { seam.Sleep(10 * time.Microsecond); flag.Store(true) })
		for !flag.Load() {
			pause()
		}
	}
}

var programs = []struct {
	name    string
	program func(*seamrun.Env)
	adjust  func(*seamrun.Config)
	// outcomes is the exact set that the sampled schedules give.
	outcomes []string
}{
	{name: "lock inversion", program: lockInversion, outcomes: []string{"held", "live: deadlock"}},
	{name: "lost update", outcomes: []string{"held", "model: count"}, program: func(env *seamrun.Env) {
		var count atomic.Int32
		var group sync.WaitGroup
		for range 2 {
			group.Go(func() { count.Store(count.Load() + 1) })
		}
		if group.Wait(); count.Load() != 2 {
			env.Failf("model", "count", "an update was lost")
		}
	}},
	{name: "observed after a store", outcomes: []string{"held", "order: early"}, program: func(env *seamrun.Env) {
		var published atomic.Bool
		written := false
		seam.Go("writer", func() { published.Store(true); env.Observe(func() { written = true }) })
		if published.Load() {
			env.Observe(func() {
				if !written {
					env.Failf("order", "early", "published before it was written")
				}
			})
		}
	}},
	{name: "panic", outcomes: []string{"panic: in seamrun_test.explode"}, program: func(*seamrun.Env) { seam.Go("bomb", explode) }},
	{name: "panic in an observer", outcomes: []string{"panic: in seamrun_test.explode"}, program: func(env *seamrun.Env) { env.Observe(explode) }},
	{name: "an expected panic", outcomes: []string{"held"}, program: func(env *seamrun.Env) {
		env.ExpectPanic("planned")
		seam.Go("bomb", func() { panic("planned") })
		seam.NewParker("nothing").Park()
	}},
	{name: "another panic than the expected", outcomes: []string{"panic: in seamrun_test.explode"}, program: func(env *seamrun.Env) {
		env.ExpectPanic("planned")
		explode()
	}},
	{
		name: "a spin where threads must park", outcomes: []string{"live: busy wait"}, program: waitForFlag(seam.Yield),
		adjust: func(config *seamrun.Config) { config.Parks = true },
	},
	{name: "Goexit spares the threads that switched to it", outcomes: []string{"held"}, program: func(env *seamrun.Env) {
		var group sync.WaitGroup
		var ended atomic.Int32
		for index := range 6 {
			group.Go(func() {
				seam.Yield()
				if index%2 == 0 {
					defer ended.Add(1)
					runtime.Goexit()
				}
				ended.Add(10)
			})
		}
		if group.Wait(); ended.Load() != 33 {
			env.Failf("model", "count", "a thread was ended with another")
		}
	}},
	{name: "Goexit ends one thread", outcomes: []string{"held"}, program: func(*seamrun.Env) {
		var group sync.WaitGroup
		group.Go(runtime.Goexit)
		group.Wait()
	}},
	{name: "an abort cannot be recovered", outcomes: []string{"bounds: stop"}, program: func(env *seamrun.Env) {
		seam.Go("stubborn", func() {
			for {
				func() {
					defer func() { _ = recover() }()
					seam.NewParker("nothing").Park()
				}()
			}
		})
		env.Failf("bounds", "stop", "")
	}},
	{name: "thread left", outcomes: []string{"quiet: thread left"}, program: leaveThread},

	{name: "yielding lets time pass", outcomes: []string{"held"}, program: waitForFlag(seam.Yield)},
	{name: "rereading lets time pass", outcomes: []string{"held"}, program: waitForFlag(func() {})},
	{name: "a bounded spin sets off no long timeout", outcomes: []string{"held"}, program: func(env *seamrun.Env) {
		done := seam.NewParker("done")
		seam.Go("spinner", func() {
			for range 1000 {
				seam.Spin()
			}
			done.Unpark()
		})
		if !done.ParkFor(time.Second, nil) {
			env.Failf("live", "timeout", "")
		}
	}},
	{name: "spinning for ever", outcomes: []string{"live: livelock"}, program: func(*seamrun.Env) {
		for flag := new(atomic.Bool); !flag.Load(); {
			seam.Yield()
		}
	}},
	{name: "busy without progress", outcomes: []string{"live: livelock"}, program: countForEver, adjust: func(c *seamrun.Config) { c.Finite = true }},
	{name: "long is not livelocked", outcomes: []string{"inconclusive"}, program: countForEver},
	{name: "progress renews the budget", outcomes: []string{"held"}, adjust: func(c *seamrun.Config) { c.Finite = true }, program: func(env *seamrun.Env) {
		for count := new(atomic.Int32); count.Add(1) < 20_000; {
			env.Progress()
		}
	}},
	{name: "a ticker hides no hang", outcomes: []string{"live: blocked for good"}, program: func(*seamrun.Env) {
		seam.Go("ticker", func() {
			for {
				seam.Sleep(time.Second)
			}
		})
		seam.NewParker("never").Park()
	}},
	{name: "a goroutine outside the seam", outcomes: []string{"inconclusive"}, program: func(*seamrun.Env) {
		done := make(chan struct{})
		go func() { new(atomic.Int32).Add(1); close(done) }()
		<-done
	}},
	{name: "a real deadline", outcomes: []string{"inconclusive"}, program: func(*seamrun.Env) {
		ctx, cancel := context.WithTimeout(context.Background(), time.Hour)
		defer cancel()
		_ = seam.Err(ctx)
	}},
}

func explode()                 { panic("boom") }
func leaveThread(*seamrun.Env) { seam.Go("sleeper", seam.NewParker("never").Park) }

func countForEver(*seamrun.Env) {
	for count := new(atomic.Int32); ; {
		count.Add(1)
	}
}

func TestVerdicts(t *testing.T) {
	eachBackEnd(t, func(t *testing.T, runner *seamrun.Runner, base seamrun.Config) {
		for _, test := range programs {
			config := base
			if test.adjust != nil {
				test.adjust(&config)
			}
			var seen []string
			for seed, steps := uint64(0), 0; seed < 60 && steps < 10_000; seed++ {
				result := runner.Run(config, strategy.NewRandom(seed), test.program)
				seen, steps = append(seen, outcome(result)), steps+result.Steps
			}
			if slices.Sort(seen); !slices.Equal(slices.Compact(seen), test.outcomes) {
				t.Errorf("%s: got %q, want %q", test.name, slices.Compact(seen), test.outcomes)
			}
		}
	})
}

// starver is as unfair as a strategy can be.
type starver struct{}

func (starver) Pick(state *search.State) search.ThreadID { return state.Enabled[0] }
func (starver) Choose(*search.State, int) int            { return 0 }

func TestAnUnfairScheduleFailsNoCorrectProgram(t *testing.T) {
	eachBackEnd(t, func(t *testing.T, runner *seamrun.Runner, config seamrun.Config) {
		config.Finite = true
		if result := runner.Run(config, starver{}, waitForFlag(seam.Yield)); result.Verdict != search.Held || !result.FairPhase {
			t.Errorf("got %s, with fair phase %v", outcome(result), result.FairPhase)
		}
	})
}

func TestVirtualTimeWakesSleepersInOrder(t *testing.T) {
	eachBackEnd(t, func(t *testing.T, runner *seamrun.Runner, config seamrun.Config) {
		var woke []time.Duration
		runner.Run(config, strategy.NewRandom(1), func(env *seamrun.Env) {
			start := seam.Now()
			for _, pause := range []time.Duration{time.Hour, time.Nanosecond, time.Minute} {
				seam.Go("sleeper", func() {
					seam.Sleep(pause)
					slept := seam.Now().Sub(start)
					env.Observe(func() { woke = append(woke, slept) })
				})
			}
		})
		if want := []time.Duration{time.Nanosecond, time.Minute, time.Hour}; !slices.Equal(woke, want) {
			t.Errorf("woke at %v, want %v", woke, want)
		}
	})
}

func TestATimeoutHidesNoLostWakeUp(t *testing.T) {
	if hook.RaceEnabled {
		t.Skip("conditions are not evaluated under the race detector")
	}
	eachBackEnd(t, func(t *testing.T, runner *seamrun.Runner, config seamrun.Config) {
		for wakes, want := range map[bool]string{true: "held", false: "live: lost wake-up"} {
			result := runner.Run(config, starver{}, func(*seamrun.Env) {
				var flag atomic.Bool
				parker := seam.NewParker("flag")
				seam.Go("setter", func() {
					if flag.Store(true); wakes {
						parker.Unpark()
					}
				})
				parker.ParkFor(time.Second, flag.Load)
			})
			if outcome(result) != want {
				t.Errorf("got %s, want %s", outcome(result), want)
			}
		}
	})
}

func findDeadlock(t *testing.T, runner *seamrun.Runner) search.Schedule {
	for seed := range uint64(100) {
		if result := runner.Run(seamrun.Config{}, strategy.NewRandom(seed), lockInversion); result.Verdict == search.Violated {
			return slices.Clone(result.Schedule)
		}
	}
	t.Fatal("no deadlock found")
	return nil
}

func TestReplayIsExactAndSaysWhoWaits(t *testing.T) {
	eachBackEnd(t, func(t *testing.T, runner *seamrun.Runner, config seamrun.Config) {
		schedule := findDeadlock(t, runner)
		config.Trace = true
		for range 20 {
			result := runner.Run(config, &search.Replay{Schedule: schedule}, lockInversion)
			if outcome(result) != "live: deadlock" || !slices.Equal(result.Schedule, schedule) {
				t.Fatalf("got %s under %v, want a deadlock under %v", outcome(result), result.Schedule, schedule)
			}
			waiter := result.Trace.Threads[1]
			if !strings.Contains(waiter.Waits, "held by thread 2") || !strings.HasPrefix(waiter.Frames[0].String(), "seamrun_test.go:") {
				t.Fatalf("thread 1 is described as %+v", waiter)
			}
		}
	})
}

func TestReplayNamesTheStepThatNoLongerFits(t *testing.T) {
	var runner seamrun.Runner
	defer runner.Close()
	schedule := findDeadlock(t, &runner)
	for want, program := range map[string]func(*seamrun.Env){
		"the run had ended": func(*seamrun.Env) {},
		"chooses among 2":   func(env *seamrun.Env) { env.Choose(2) },
		"is at":             func(env *seamrun.Env) { seam.Go("", func() {}); new(atomic.Int32).Load(); lockInversion(env) },
	} {
		replay := &search.Replay{Schedule: schedule}
		runner.Run(seamrun.Config{}, replay, program)
		if got := replay.Divergence(); !strings.HasPrefix(got, "diverged at step ") || !strings.Contains(got, want) {
			t.Errorf("got %q, want a step and %q", got, want)
		}
	}
}

func TestTheWatchdogNamesAThreadStuckOutsideTheSeam(t *testing.T) {
	eachBackEnd(t, func(t *testing.T, runner *seamrun.Runner, config seamrun.Config) {
		release := make(chan struct{})
		defer close(release)
		config.StuckAfter = 300 * time.Millisecond
		result := runner.Run(config, starver{}, func(*seamrun.Env) { seam.Go("reader", func() { <-release }) })
		if result.Verdict != search.Inconclusive || !strings.Contains(result.Reason, "reader is stuck") || !strings.Contains(result.Reason, "seamrun_test.go:") {
			t.Errorf("got %s: %s", result.Verdict, result.Reason)
		}
	})
}

func TestRealGoroutinesAreJudgedToo(t *testing.T) {
	release := make(chan struct{})
	defer close(release)
	for want, program := range map[string]func(*seamrun.Env){
		"held":                           waitForFlag(seam.Yield),
		"panic: in seamrun_test.explode": func(*seamrun.Env) { seam.Go("bomb", explode) },
		"fifo: order":                    func(env *seamrun.Env) { env.Observe(func() { env.Failf("fifo", "order", "") }) },
	} {
		if got := outcome(seamrun.RunReal(t.Context(), 1, program)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	for want, program := range map[string]func(*seamrun.Env){
		"live: hang":         func(*seamrun.Env) { <-release },
		"quiet: thread left": func(*seamrun.Env) { seam.Go("left", func() { <-release }) },
	} {
		if got := outcome(seamrun.RunRealWithin(t.Context(), 1, 200*time.Millisecond, program)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

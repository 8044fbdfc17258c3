package sim_test

import (
	"fmt"
	"math"
	"regexp"
	"testing"
	"time"

	"github.com/lockstep/lockstep/internal/hook"
	"github.com/lockstep/lockstep/properties/sim"
	"github.com/lockstep/lockstep/runtime/seam"
	"github.com/lockstep/lockstep/runtime/seam/atomic"
	"github.com/lockstep/lockstep/runtime/seam/sync"
)

func expect(t *testing.T, result sim.Result, verdict sim.Verdict, pattern string) {
	t.Helper()
	if result.Verdict != verdict || !regexp.MustCompile(pattern).MatchString(result.Report) {
		t.Errorf("got %s, want %s and a match for %s in:\n%s", result.Verdict, verdict, pattern, result.Report)
	}
}

// adders has N! classes of schedules for N threads.
func adders(t *sim.T) {
	var sum atomic.Int32
	var group sync.WaitGroup
	for range t.Draw("threads", 1, 3) {
		group.Go(func() { sum.Add(1) })
	}
	group.Wait()
}

func TestAPassSaysWhatItCovered(t *testing.T) {
	expect(t, sim.Run(sim.Config{Schedules: 250, Seed: 5}, adders), sim.Held, `^HELD: 250 schedules sampled over 3 inputs, with seed 5$`)
	expect(t, sim.Run(sim.Config{Budget: time.Millisecond}, adders), sim.Held, `schedules? sampled`)
	expect(t, sim.Run(sim.Config{}, func(*sim.T) {}), sim.Held, `1 schedule sampled over 1 input`)
	expect(t, sim.Run(sim.Config{Exhaustive: true}, adders), sim.Held, `all 9 classes of schedules over all 3 inputs, in 9 executions\nassumes no data races`)
	expect(t, sim.Run(sim.Config{Exhaustive: true, Preemptions: 1}, func(*sim.T) { seam.Choose(3) }), sim.Held, `all 3 schedules with at most 1 preemption`)
}

func TestExhaustiveSearchOutOfBudgetIsInconclusive(t *testing.T) {
	for schedules := 1; schedules < 9; schedules++ {
		expect(t, sim.Run(sim.Config{Exhaustive: true, Schedules: schedules}, adders), sim.Inconclusive, "the budget ran out")
	}
	expect(t, sim.Run(sim.Config{Exhaustive: true, Schedules: 9}, adders), sim.Held, "all 9")
	endless := func(t *sim.T) { t.Draw("any", math.MinInt, math.MaxInt) }
	expect(t, sim.Run(sim.Config{Exhaustive: true, Budget: time.Millisecond}, endless), sim.Inconclusive, "the budget ran out")
}

func TestExhaustiveSearchTriesEveryList(t *testing.T) {
	lists := map[string]bool{}
	result := sim.Run(sim.Config{Exhaustive: true}, func(t *sim.T) {
		var list []int
		for range t.Draw("length", 0, 3) {
			list = append(list, t.Draw("item", -1, 0))
		}
		lists[fmt.Sprint(list)] = true
	})
	if expect(t, result, sim.Held, "all 15 inputs"); len(lists) != 15 {
		t.Errorf("tried %v", lists)
	}
}

func TestExhaustiveSearchNoticesAPlainWriteAfterPublishing(t *testing.T) {
	if hook.RaceEnabled {
		t.Skip("the detector would fail the test")
	}
	expect(t, sim.Run(sim.Config{Exhaustive: true}, func(t *sim.T) {
		var published atomic.Bool
		slot := 0
		seam.Go("", func() { published.Store(true); slot = 1 })
		if published.Load() && slot == 0 {
			t.Fatalf("published empty")
		}
	}), sim.Violated, "published empty")
}

func TestListsShrinkToTheItemThatMatters(t *testing.T) {
	for seed := range uint64(5) {
		expect(t, sim.Run(sim.Config{Seed: seed + 1}, func(t *sim.T) {
			for range t.Draw("length", 0, 20) {
				if t.Draw("key", 3, 9); t.Draw("value", math.MinInt, math.MaxInt) >= 1000 {
					t.Fatalf("too big")
				}
			}
		}), sim.Violated, `\n  length 1, key 3, value (1000|\d{13,})\b`)
	}
}

func TestAHangSaysWhoWaits(t *testing.T) {
	expect(t, sim.Run(sim.Config{Exhaustive: true}, func(t *sim.T) {
		t.Logf("about to park")
		seam.NewParker("the bell").Park()
	}), sim.Violated, `(?s)live: deadlock.*about to park.*main +sim_test.go:\d+ +waits on the bell`)
}

func TestMisuseIsInconclusive(t *testing.T) {
	runs := 0
	for want, body := range map[string]func(*sim.T){
		`Draw\("n", 2, 1\) has no number to give \(sim_test.go:`: func(t *sim.T) { t.Draw("n", 2, 1) },
		`Draw\("late"\) comes after seam.Go`:                     func(t *sim.T) { seam.Go("", func() {}); t.Draw("late", 0, 1) },
		`Draw\("chosen"\) comes after`:                           func(t *sim.T) { seam.Choose(2); t.Draw("chosen", 0, 1) },
		`draws "2" from 0 to 1, where it drew "1"`:               func(t *sim.T) { runs++; t.Draw(fmt.Sprint(runs), 0, 1) },
		`more than 100,000 numbers`: func(t *sim.T) {
			for {
				t.Draw("again", 0, 1)
			}
		},
	} {
		expect(t, sim.Run(sim.Config{}, body), sim.Inconclusive, want)
	}
	expect(t, sim.Run(sim.Config{Schedules: -1}, adders), sim.Inconclusive, "may not be negative")
	expect(t, sim.Run(sim.Config{Preemptions: 1}, adders), sim.Inconclusive, "goes with Config.Exhaustive")
}

func TestAFailureThatDoesNotRepeatIsStillAFailure(t *testing.T) {
	runs := 0
	expect(t, sim.Run(sim.Config{}, func(t *sim.T) {
		if runs++; runs == 1 {
			t.Fatalf("only once")
		}
	}), sim.Violated, "(?s)only once.*keeps state between runs")
}

func TestAPassSaysWhenThreadsNeverMet(t *testing.T) {
	apart := func(*sim.T) {
		var own [2]atomic.Int32
		done := seam.NewParker("done")
		seam.Go("", func() {
			own[0].Add(1)
			done.Unpark()
		})
		own[1].Add(1)
		done.Park()
	}
	for _, config := range []sim.Config{{Schedules: 20}, {Exhaustive: true}} {
		expect(t, sim.Run(config, apart), sim.Held, "note: no two threads met.*`lockstep test`")
	}
}

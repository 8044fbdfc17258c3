package strategy_test

import (
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/lockstep/lockstep/internal/hook"
	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/strategy"
	"github.com/lockstep/lockstep/runtime/seam"
	"github.com/lockstep/lockstep/runtime/seam/atomic"
)

const seeds = 20

var long = os.Getenv("LOCKSTEP_LONG") == "1" && !hook.RaceEnabled

var methods = []strategy.Method{strategy.Walk, strategy.PCT, strategy.POS, strategy.Stall, strategy.ReadsFrom}

// sample runs program until visit returns false, or limit times, and returns how often it ran.
func sample(portfolio *strategy.Portfolio, limit int, program func(*seamrun.Env), visit func(*search.Result) bool) int {
	var runner seamrun.Runner
	defer runner.Close()
	for runs := 1; runs <= limit; runs++ {
		result := runner.Run(seamrun.Config{}, portfolio.Next(), program)
		portfolio.Learn(&result)
		if !visit(&result) {
			return runs
		}
	}
	return limit
}

// meanToFailure returns the mean number of schedules over the seeds that found the bug.
func meanToFailure(newPortfolio func(uint64) *strategy.Portfolio, limit int, program func(*seamrun.Env)) (mean float64, found int) {
	total := 0
	for seed := range uint64(seeds) {
		failed := false
		runs := sample(newPortfolio(seed), limit, program, func(result *search.Result) bool {
			failed = result.Verdict == search.Violated
			return !failed
		})
		if failed {
			total, found = total+runs, found+1
		}
	}
	return float64(total) / float64(max(found, 1)), found
}

func only(method strategy.Method) func(uint64) *strategy.Portfolio {
	return func(seed uint64) *strategy.Portfolio { return strategy.NewPortfolioOf(seed, method) }
}

func (b benchmark) broken(env *seamrun.Env) { b.program(env, false) }
func (b benchmark) twin(env *seamrun.Env)   { b.program(env, true) }

func TestPortfolioFindsSCTBench(t *testing.T) {
	for _, b := range benchmarks {
		if hook.RaceEnabled && b.name == "twostage_100" {
			continue // a hundred threads under the race detector take minutes
		}
		mean, found := meanToFailure(strategy.NewPortfolio, 10_000, b.broken)
		t.Logf("%-13s mean %.1f", b.name, mean)
		if found != seeds || mean > float64(b.mean) {
			t.Errorf("%s: found with %d of %d seeds in a mean of %.0f schedules, want all within %d", b.name, found, seeds, mean, b.mean)
		}
	}
}

func TestTwinsHold(t *testing.T) {
	runs := 40
	if long {
		runs = 2000
	}
	for _, b := range benchmarks {
		sample(strategy.NewPortfolio(1), runs, b.twin, func(result *search.Result) bool {
			if result.Verdict != search.Held {
				t.Fatalf("%s: the twin is %s: %v %s", b.name, result.Verdict, result.Violation, result.Reason)
			}
			return true
		})
	}
}

// TestEachMethodAlone logs the table in docs/search.md.
func TestEachMethodAlone(t *testing.T) {
	if !long {
		t.Skip("set LOCKSTEP_LONG=1, without -race")
	}
	for _, b := range benchmarks {
		for _, method := range methods {
			mean, found := meanToFailure(only(method), 500, b.broken)
			t.Logf("%-13s %-10v mean %.0f, %d of %d seeds", b.name, method, mean, found, seeds)
			crowded := b.name == "twostage_100" || b.name == "reorder_10"
			if found < seeds*3/4 && (!crowded || method >= strategy.Stall) {
				t.Errorf("%v seldom finds %s", method, b.name)
			}
		}
	}
}

func TestGuidesFindWhatOneThreadAmongManyMustSee(t *testing.T) {
	for _, method := range []strategy.Method{strategy.Stall, strategy.ReadsFrom} {
		if _, found := meanToFailure(only(method), 500, func(env *seamrun.Env) { reorder(9)(env, false) }); found != seeds {
			t.Errorf("%v found the bug with %d of %d seeds", method, found, seeds)
		}
	}
}

func TestSeedDecidesSchedules(t *testing.T) {
	schedules := func(seed uint64) (all []string) {
		sample(strategy.NewPortfolio(seed), 40, benchmarks[2].twin, func(result *search.Result) bool {
			all = append(all, fmt.Sprintf("%#v", result.Schedule))
			return true
		})
		return all
	}
	first := schedules(7)
	if !slices.Equal(first, schedules(7)) {
		t.Error("one seed gave two sequences of schedules")
	}
	both := slices.Concat(first, schedules(8))
	slices.Sort(both)
	if distinct := len(slices.Compact(both)); distinct < 78 {
		t.Errorf("two seeds gave only %d distinct schedules of 80", distinct)
	}
}

func TestSpinnersLetOthersRun(t *testing.T) {
	program := func(*seamrun.Env) {
		var turn atomic.Int32
		play := func(parity int32) func() {
			return func() {
				for round := range int32(5) {
					for turn.Load() != 2*round+parity {
						seam.Yield()
					}
					turn.Add(1)
				}
				seam.Sleep(time.Microsecond)
			}
		}
		together(1, play(0), play(1))
	}
	for _, method := range methods {
		sample(only(method)(1), 50, program, func(result *search.Result) bool {
			if result.Verdict != search.Held || result.Steps > 3000 {
				t.Fatalf("%v: %s after %d steps", method, result.Verdict, result.Steps)
			}
			return true
		})
	}
}

func TestSpinnerCanOutlastARunnableThread(t *testing.T) {
	program := func(env *seamrun.Env) {
		var ready atomic.Bool
		together(1, func() { ready.Store(true) }, func() {
			for spins := 0; !ready.Load(); spins++ {
				require(env, spins < 24)
				seam.Spin()
			}
		})
	}
	if _, found := meanToFailure(strategy.NewPortfolio, 500, program); found != seeds {
		t.Errorf("the end of a bounded spin was reached with %d of %d seeds", found, seeds)
	}
}

func BenchmarkMethods(b *testing.B) {
	for _, method := range methods {
		b.Run(method.String(), func(b *testing.B) {
			var counter atomic.Int64
			work := func(env *seamrun.Env) func() {
				return func() {
					for range 2000 {
						counter.Add(counter.Load() & 1)
						env.Progress()
					}
				}
			}
			steps := 0
			sample(only(method)(1), b.N, func(env *seamrun.Env) { together(3, work(env), work(env)) }, func(result *search.Result) bool {
				steps += result.Steps
				return true
			})
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(steps), "ns/step")
		})
	}
}

// The second thread sees the first one's write only in some schedules, and then goes another way.
func sometimesSeen(seen *bool) func(*seamrun.Env) {
	return func(env *seamrun.Env) {
		var flag, other atomic.Bool
		seam.Go("writer", func() { flag.Store(true) })
		if flag.Load() {
			other.Store(true)
			env.Observe(func() { *seen = true })
		}
	}
}

func TestAWitnessLeadsBackToItsFeature(t *testing.T) {
	var runner seamrun.Runner
	defer runner.Close()
	var seen bool
	portfolio := strategy.NewPortfolioOf(1, strategy.Stall)
	portfolio.KeepFeatures()
	run := func(by search.Strategy) search.Result {
		seen = false
		return runner.Run(seamrun.Config{}, by, sometimesSeen(&seen))
	}
	var rare []search.Feature
	for rare == nil {
		before := len(portfolio.Features())
		result := run(portfolio.Next())
		portfolio.Learn(&result)
		if seen {
			rare = portfolio.Features()[before:]
		}
	}
	witness := rare[len(rare)-1].Witness
	if run(&search.Replay{Schedule: witness}); !seen {
		t.Errorf("the witness %v does not lead to its feature", witness)
	}
	outcomes := map[bool]int{}
	for _, around := range strategy.Around(witness, 1, 60) {
		run(around)
		outcomes[seen]++
	}
	if outcomes[true] == 0 || outcomes[false] == 0 {
		t.Errorf("the schedules around it give %v", outcomes)
	}
}

package shrink_test

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"testing"

	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/shrink"
	"github.com/lockstep/lockstep/internal/search/strategy"
	"github.com/lockstep/lockstep/runtime/seam/atomic"
	"github.com/lockstep/lockstep/runtime/seam/sync"
)

// counters loses an update if two workers overlap and Width is 22 or more. With
// a Width of 1 it has another bug, which the shrinker must not slide into.
type counters struct {
	Width   int
	Noisy   bool
	Extra   *int
	Kept    int `shrink:"-"`
	Workers []worker
}

type worker struct{ Amounts []int }

func (c *counters) String() string { return fmt.Sprint(*c) }

func (c *counters) Validate() error {
	if c.Width < 1 {
		return errors.New("no width")
	}
	return nil
}

func (c *counters) Operations() (count int) {
	for _, worker := range c.Workers {
		count += len(worker.Amounts)
	}
	return count
}

func (c *counters) Run(env *seamrun.Env) {
	if c.Width == 1 {
		env.Failf("model", "another bug", "")
	}
	var sum atomic.Int64
	var group sync.WaitGroup
	want := 0
	for _, worker := range c.Workers {
		for _, amount := range worker.Amounts {
			want += amount
		}
		group.Go(func() {
			for _, amount := range worker.Amounts {
				if c.Width < 22 {
					sum.Add(int64(amount))
				} else {
					sum.Store(sum.Load() + int64(amount))
				}
			}
		})
	}
	if group.Wait(); sum.Load() != int64(want) {
		env.Failf("model", "lost update", "")
	}
}

// find samples schedules of a large input until one fails.
func find(t *testing.T, executor search.Executor, seed uint64) search.Failure {
	large := &counters{Width: 1000, Noisy: true, Extra: new(7), Kept: 5, Workers: slices.Repeat([]worker{{[]int{9, -40, 7, 300}}}, 5)}
	portfolio := strategy.NewPortfolio(seed)
	for range 500 {
		if result := executor.Run(t.Context(), large, portfolio.Next()); result.Verdict == search.Violated {
			return search.FailureOf(large, &result)
		}
	}
	t.Fatal("the bug was not found")
	return search.Failure{}
}

func TestInputAndScheduleShrinkTogether(t *testing.T) {
	var executor seamrun.Executor
	defer executor.Close()
	for seed := range uint64(2) {
		found := find(t, &executor, seed)
		before := found.Input.String()
		shrunk := shrink.Shrink(t.Context(), &executor, found, 600_000)
		input := shrunk.Input.(*counters)
		if input.Width != 22 || input.Noisy || input.Extra != nil || input.Kept != 5 || len(input.Workers) != 2 ||
			input.Operations() != 2 || shrunk.Schedule.Preemptions() != 1 || !shrunk.Violation.SameBug(found.Violation) {
			t.Errorf("shrunk to %v with %d preemptions: %v", input, shrunk.Schedule.Preemptions(), shrunk.Violation)
		}
		replay := &search.Replay{Schedule: shrunk.Schedule}
		if result := executor.Run(t.Context(), input, replay); result.Violation != shrunk.Violation || replay.Divergence() != "" {
			t.Errorf("the shrunk case replays as %v %s", result.Violation, replay.Divergence())
		}
		if found.Input.String() != before {
			t.Errorf("the original became %v", found.Input)
		}
	}
}

func TestAnInputShrinksByAJudgeOutsideTheExplorer(t *testing.T) {
	large := &counters{Width: 1000, Noisy: true, Workers: []worker{{[]int{9, 300}}, {[]int{7}}}}
	shrunk := shrink.Input(t.Context(), large, func(input search.Input) bool { return input.Operations() > 0 })
	if want := (&counters{Width: 1, Workers: []worker{{[]int{0}}}}); !reflect.DeepEqual(shrunk, want) {
		t.Errorf("shrunk to %v, want %v", shrunk, want)
	}
}

func TestAnEndedBudgetKeepsTheCase(t *testing.T) {
	var executor seamrun.Executor
	defer executor.Close()
	found := find(t, &executor, 0)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if !reflect.DeepEqual(shrink.Shrink(ended, &executor, found, shrink.DefaultWork), found) ||
		!reflect.DeepEqual(shrink.Shrink(t.Context(), &executor, found, 0), found) {
		t.Error("the case changed without a run to confirm it")
	}
}

// lateNoise fails at its end, whatever the order of its two threads.
type lateNoise struct{ counters }

func (*lateNoise) Run(env *seamrun.Env) {
	var word atomic.Int64
	var group sync.WaitGroup
	for range 2 {
		group.Go(func() {
			for range 1000 {
				word.Add(1)
			}
		})
	}
	group.Wait()
	env.Failf("model", "always", "")
}

func TestThousandsOfNeedlessPreemptionsGoInOneRun(t *testing.T) {
	var executor seamrun.Executor
	defer executor.Close()
	result := executor.Run(t.Context(), &lateNoise{}, strategy.NewRandom(1))
	found := search.FailureOf(&lateNoise{}, &result)
	const oneRun = 2 // the work that lets a run begin, and no second one
	if shrunk := shrink.Shrink(t.Context(), &executor, found, oneRun); found.Schedule.Preemptions() < 100 || shrunk.Schedule.Preemptions() > 1 {
		t.Errorf("%d preemptions became %d", found.Schedule.Preemptions(), shrunk.Schedule.Preemptions())
	}
}

// earlyLoss loses an update at its start, and if it does not, works for a long time.
type earlyLoss struct{ Rounds []int }

func (*earlyLoss) Validate() error   { return nil }
func (e *earlyLoss) Operations() int { return len(e.Rounds) }
func (e *earlyLoss) String() string  { return fmt.Sprint(e.Rounds) }

func (e *earlyLoss) Run(env *seamrun.Env) {
	(&counters{Width: 22, Workers: []worker{{[]int{1}}, {[]int{1}}}}).Run(env)
	var work atomic.Int32
	for _, rounds := range e.Rounds {
		for range rounds {
			work.Add(1)
			env.Progress()
		}
	}
}

func TestCandidatesThatRunOnDoNotUseUpTheWork(t *testing.T) {
	var executor seamrun.Executor
	defer executor.Close()
	for seed := uint64(0); ; seed++ {
		result := executor.Run(t.Context(), &earlyLoss{}, strategy.NewRandom(seed))
		if result.Verdict != search.Violated {
			continue
		}
		found := search.FailureOf(&earlyLoss{Rounds: []int{100_000, 100_000}}, &result)
		if shrunk := shrink.Shrink(t.Context(), &executor, found, 300_000); shrunk.Input.Operations() > 0 {
			t.Errorf("it is left at %v", shrunk.Input)
		}
		return
	}
}

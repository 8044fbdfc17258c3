package shrink_test

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"testing"

	"github.com/lockstep/lockstep/internal/explorer"
	"github.com/lockstep/lockstep/internal/explorer/search"
	"github.com/lockstep/lockstep/internal/explorer/shrink"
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

func (c *counters) Run(env *explorer.Env) {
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

func find(t *testing.T, runner *explorer.Runner, seed uint64) search.Failure {
	large := &counters{Width: 1000, Noisy: true, Extra: new(7), Kept: 5, Workers: slices.Repeat([]worker{{[]int{9, -40, 7, 300}}}, 5)}
	outcome := search.Sample(t.Context(), runner, large, search.Options{Seed: seed, Schedules: 500})
	if outcome.Failure == nil {
		t.Fatal("the bug was not found")
	}
	return *outcome.Failure
}

func TestInputAndScheduleShrinkTogether(t *testing.T) {
	var runner explorer.Runner
	defer runner.Close()
	for seed := range uint64(2) {
		found := find(t, &runner, seed)
		before := found.Input.String()
		shrunk := shrink.Shrink(t.Context(), &runner, found, 600_000)
		input := shrunk.Input.(*counters)
		if input.Width != 22 || input.Noisy || input.Extra != nil || input.Kept != 5 || len(input.Workers) != 2 ||
			input.Operations() != 2 || shrunk.Schedule.Preemptions() != 1 || !shrunk.Violation.SameBug(found.Violation) {
			t.Errorf("shrunk to %v with %d preemptions: %v", input, shrunk.Schedule.Preemptions(), shrunk.Violation)
		}
		replay := &explorer.Replay{Schedule: shrunk.Schedule}
		if result := runner.RunInput(input, replay); result.Violation != shrunk.Violation || replay.Divergence() != "" {
			t.Errorf("the shrunk case replays as %v %s", result.Violation, replay.Divergence())
		}
		if found.Input.String() != before {
			t.Errorf("the original became %v", found.Input)
		}
	}
}

func TestAnInputShrinksByAJudgeOutsideTheExplorer(t *testing.T) {
	large := &counters{Width: 1000, Noisy: true, Workers: []worker{{[]int{9, 300}}, {[]int{7}}}}
	shrunk := shrink.Input(t.Context(), large, func(input explorer.Input) bool { return input.Operations() > 0 })
	if want := (&counters{Width: 1, Workers: []worker{{[]int{0}}}}); !reflect.DeepEqual(shrunk, want) {
		t.Errorf("shrunk to %v, want %v", shrunk, want)
	}
}

func TestAnEndedBudgetKeepsTheCase(t *testing.T) {
	var runner explorer.Runner
	defer runner.Close()
	found := find(t, &runner, 0)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if !reflect.DeepEqual(shrink.Shrink(ended, &runner, found, shrink.DefaultWork), found) ||
		!reflect.DeepEqual(shrink.Shrink(t.Context(), &runner, found, 0), found) {
		t.Error("the case changed without a run to confirm it")
	}
}

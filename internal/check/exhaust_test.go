package check_test

import (
	"context"
	"iter"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lockstep/lockstep/internal/check"
	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/exhaustive"
	"github.com/lockstep/lockstep/internal/suite"
	"github.com/lockstep/lockstep/runtime/seam"
)

// dieRoll chooses among its sides, and fails on the fourth.
type dieRoll struct{ Sides int }

func (*dieRoll) Validate() error   { return nil }
func (d *dieRoll) Operations() int { return d.Sides }
func (*dieRoll) String() string    { return "a die" }

func (d *dieRoll) Run(env *seamrun.Env) {
	if seam.Choose(d.Sides) == 3 {
		env.Failf("model", "fourth side", "rolled the fourth side")
	}
}

func exhaustDice(ctx context.Context, t *testing.T, sides ...int) check.Coverage {
	t.Helper()
	var inputs []seamrun.Input
	for _, each := range sides {
		inputs = append(inputs, &dieRoll{each})
	}
	dice := suite.Suite{Name: "dice", Small: func() iter.Seq[seamrun.Input] { return slices.Values(inputs) }}
	covered, err := check.Exhaust(ctx, check.Options{Suites: []suite.Suite{dice}, Budget: time.Hour}, exhaustive.Unbounded)
	if err != nil {
		t.Fatal(err)
	}
	return covered[0]
}

func TestExhaustCountsEveryInput(t *testing.T) {
	if got := exhaustDice(t.Context(), t, 1, 2, 3); got.Verdict() != search.Held || got.Cases != 3 || got.Exhaustion.Covered != 6 {
		t.Errorf("got %+v, with %+v", got, got.Exhaustion)
	}
}

func TestExhaustReportsTheBoundThatApplied(t *testing.T) {
	dice := suite.Suite{Name: "dice", SmallPreemptions: 2, Small: func() iter.Seq[seamrun.Input] {
		return slices.Values([]seamrun.Input{&dieRoll{2}})
	}}
	for asked, want := range map[int]int{exhaustive.Unbounded: 2, 0: 0, 3: 3} {
		covered, err := check.Exhaust(t.Context(), check.Options{Suites: []suite.Suite{dice}, Budget: time.Hour}, asked)
		if err != nil {
			t.Fatal(err)
		}
		if got := covered[0].Exhaustion.Preemptions; got == nil || *got != want {
			t.Errorf("asked for %d: got %+v, want a bound of %d", asked, covered[0].Exhaustion, want)
		}
	}
}

func TestExhaustGivesACaseThatReplays(t *testing.T) {
	of := check.NewDriver(suite.Suite{}, suite.Params{})
	defer of.Close()
	got := exhaustDice(t.Context(), t, 2, 6, 3)
	if got.Failed == nil || of.Replay(t.Context(), got.Failed, time.Time{}).Verdict != search.Violated {
		t.Errorf("got %+v", got)
	}
}

func TestExhaustDoesNotPassWhatItDidNotRun(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if got := exhaustDice(ctx, t, 2); !strings.HasPrefix(got.Inconclusive, "interrupted") {
		t.Errorf("got %+v", got)
	}
	if _, err := check.Exhaust(t.Context(), check.Options{Suites: []suite.Suite{{Name: "large"}}}, 0); err == nil {
		t.Error("a suite without small inputs was accepted")
	}
}

package report

import (
	"strings"
	"testing"
	"time"

	"github.com/lockstep/lockstep/internal/check"
	"github.com/lockstep/lockstep/internal/opcode"
	"github.com/lockstep/lockstep/internal/picture"
	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/casefile"
	"github.com/lockstep/lockstep/internal/search/explain"
	"github.com/lockstep/lockstep/internal/suite"
	"github.com/lockstep/lockstep/runtime/seam/atomic"
)

type toy struct{ Fails bool }

func (*toy) Validate() error          { return nil }
func (*toy) Operations() int          { return 1 }
func (*toy) String() string           { return "a toy" }
func (*toy) Drawing() picture.Drawing { return picture.Drawing{Tasks: []string{"only"}} }

func (in *toy) Run(env *seamrun.Env) {
	var counter atomic.Int32
	counter.Add(1)
	if in.Fails {
		env.Failf("once", "toy", "it fails")
	}
}

func TestOfCaseShowsWhatHappensNow(t *testing.T) {
	of := check.NewDriver(suite.Suite{}, suite.Params{})
	defer of.Close()
	for _, test := range []struct {
		input    toy
		schedule search.Schedule
		verdict  search.Verdict
		remark   string
	}{
		{toy{Fails: true}, nil, search.Violated, "saved for another violation, live: deadlock"},
		{toy{}, nil, search.Held, "no longer fails"},
		{toy{}, search.Schedule{{Thread: 3, Kind: opcode.Load}}, search.Inconclusive, "diverged at step 1"},
	} {
		saved := &casefile.Case{Suite: "toys"}
		saved.Input, saved.Schedule, saved.Violation = &test.input, test.schedule, search.Violation{Invariant: "live", Cause: "deadlock"}
		run, err := OfCase(saved, of.Replay(t.Context(), saved, time.Time{}), explain.Options{})
		must(t, err)
		if run.Verdict != test.verdict || !strings.Contains(run.Remark, test.remark) || len(run.Drawing.Tasks) != 1 {
			t.Errorf("got %s, %q and %v; want %s, %q and one task", run.Verdict, run.Remark, run.Drawing, test.verdict, test.remark)
		}
		if page := string(render(t, run)); !strings.Contains(page, "counter.Add(1)") || strings.Contains(page, "once: toy") != test.input.Fails {
			t.Errorf("the page of a run that is %s lacks its source line, or misstates the violation", test.verdict)
		}
	}
}

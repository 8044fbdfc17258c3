package report

import (
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/check"
	"github.com/lockstep/lockstep/internal/explorer"
	"github.com/lockstep/lockstep/internal/explorer/casefile"
	"github.com/lockstep/lockstep/internal/explorer/explain"
	"github.com/lockstep/lockstep/internal/explorer/hook"
	"github.com/lockstep/lockstep/runtime/seam/atomic"
)

type toy struct{ Fails bool }

func (*toy) Validate() error           { return nil }
func (*toy) Operations() int           { return 1 }
func (*toy) String() string            { return "a toy" }
func (*toy) Drawing() explorer.Drawing { return explorer.Drawing{Tasks: []string{"only"}} }

func (in *toy) Run(env *explorer.Env) {
	var counter atomic.Int32
	counter.Add(1)
	if in.Fails {
		env.Failf("once", "toy", "it fails")
	}
}

func TestOfCaseShowsWhatHappensNow(t *testing.T) {
	var runner explorer.Runner
	defer runner.Close()
	for _, test := range []struct {
		input    toy
		schedule explorer.Schedule
		verdict  explorer.Verdict
		remark   string
	}{
		{toy{Fails: true}, nil, explorer.Violated, "saved for another violation, live: deadlock"},
		{toy{}, nil, explorer.Held, "no longer fails"},
		{toy{}, explorer.Schedule{{Thread: 3, Kind: hook.Load}}, explorer.Inconclusive, "diverged at step 1"},
	} {
		saved := &casefile.Case{Suite: "toys"}
		saved.Input, saved.Schedule, saved.Violation = &test.input, test.schedule, explorer.Violation{Invariant: "live", Cause: "deadlock"}
		run, err := OfCase(&runner, saved, check.Replay(t.Context(), &runner, saved), explain.Options{})
		must(t, err)
		if run.Verdict != test.verdict || !strings.Contains(run.Remark, test.remark) || len(run.Drawing.Tasks) != 1 {
			t.Errorf("got %s, %q and %v; want %s, %q and one task", run.Verdict, run.Remark, run.Drawing, test.verdict, test.remark)
		}
		if page := string(render(t, run)); !strings.Contains(page, "counter.Add(1)") || strings.Contains(page, "once: toy") != test.input.Fails {
			t.Errorf("the page of a run that is %s lacks its source line, or misstates the violation", test.verdict)
		}
	}
}

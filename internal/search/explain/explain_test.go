package explain_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/casefile"
	"github.com/lockstep/lockstep/internal/search/explain"
	"github.com/lockstep/lockstep/internal/search/strategy"
	"github.com/lockstep/lockstep/runtime/seam"
	"github.com/lockstep/lockstep/runtime/seam/atomic"
	"github.com/lockstep/lockstep/runtime/seam/sync"
)

// earlySignal can signal between a waiter's check and its wait, after much else.
type earlySignal struct{}

func (*earlySignal) Validate() error { return nil }
func (*earlySignal) Operations() int { return 1 }
func (*earlySignal) String() string  { return "one \x1b[2J flag" }

func (*earlySignal) Run(env *seamrun.Env) {
	var raised atomic.Bool
	cond := sync.NewCond(new(sync.Mutex))
	for i := range 200 {
		env.Notef("warms up %d", i)
	}
	seam.Go("raiser", func() { raised.Store(true); cond.Signal() })
	cond.L.Lock()
	if !raised.Load() {
		cond.Wait()
	}
}

func TestAHangFitsOneScreenAndSaysWhoWaits(t *testing.T) {
	var executor seamrun.Executor
	defer executor.Close()
	var result search.Result
	portfolio := strategy.NewPortfolio(1)
	for tries := 0; result.Verdict != search.Violated; tries++ {
		if tries == 2000 {
			t.Fatal("the hang was not found")
		}
		result = executor.Trace(t.Context(), &earlySignal{}, portfolio.Next())
	}
	failed, trace := &casefile.Case{Suite: "demo", Failure: search.FailureOf(&earlySignal{}, &result)}, result.Trace
	text := explain.Text(failed, trace, explain.Options{})
	for _, want := range []string{
		`^VIOLATED live: deadlock\n  suite demo, one \\x1b\[2J flag, \d+ preemption`,
		`main +explain_test.go:\d+ .*loads atomic \d+:  if !raised.Load\(\)\n`,
		`raiser +explain_test.go:\d+ .*signals condition \d+: nobody is waiting`,
		`end +main +explain_test.go:\d+ +waits on condition \d+ \(last signalled by raiser at step \d+, which exited`,
	} {
		if !regexp.MustCompile(want).MatchString(text) {
			t.Errorf("no match for %s", want)
		}
	}
	if t.Failed() || strings.Count(text, "\n") > 30 {
		t.Errorf("the explanation is:\n%s", text)
	}
	if all := explain.Text(failed, trace, explain.Options{AllSteps: true}); strings.Count(all, "warms up") != 200 {
		t.Error("AllSteps leaves steps out")
	}
}

func TestALongDiffIsCut(t *testing.T) {
	failed := &casefile.Case{Failure: search.Failure{Input: &earlySignal{}, Violation: search.Violation{Diff: strings.Repeat("- 1\n+ 2\n", 50)}}}
	if text := explain.Text(failed, nil, explain.Options{}); !strings.Contains(text, "+ 2\n    and 86 more lines") {
		t.Error(text)
	}
}

func TestWording(t *testing.T) {
	for _, pair := range [][2]string{
		{explain.Count(1, "case"), "1 case"},
		{explain.Count(2, "launch"), "2 launches"},
		{explain.Count(1234567, "case"), "1,234,567 cases"},
		{explain.ShellWord("out/a-1.json"), "out/a-1.json"},
		{explain.ShellWord("it's $(here)"), `'it'\''s $(here)'`},
		{explain.ShellWord(""), "''"},
	} {
		if pair[0] != pair[1] {
			t.Errorf("got %s, want %s", pair[0], pair[1])
		}
	}
}

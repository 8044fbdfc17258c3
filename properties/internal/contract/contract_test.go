package contract

import (
	"errors"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/runtime/engine"
	"github.com/lockstep/lockstep/runtime/profiler"
)

// misreport writes a capture, and then judges the files as if it had been changed so.
func misreport(change func(*profiler.Capture)) func(*trial) {
	return func(t *trial) {
		t.inFolder(func(folder string) {
			made := t.soundCapture()
			t.write(made, folder)
			change(made)
			t.judgeFiles(made, folder)
		})
	}
}

// The clauses call the runtime itself, so the catalogue of faults shows them failing too.
func TestEachOracleFails(t *testing.T) {
	var runner seamrun.Runner
	defer runner.Close()
	for want, play := range map[string]func(*trial){
		"model: refused it":                       func(t *trial) { t.accepted("it", engine.ErrBusy) },
		"bounds: accepted it":                     func(t *trial) { t.refused("it", nil, nil) },
		"bounds: wrong error for it":              func(t *trial) { t.refused("it", engine.ErrBusy, engine.ErrConfig) },
		"model: wrong text for it":                func(t *trial) { t.refused("it", engine.ErrBusy, nil, "Window") },
		"model: the text of it":                   func(t *trial) { t.says("it", errors.New("this"), nil, "that") },
		"model: the tasks that were written":      misreport(func(c *profiler.Capture) { c.Tasks[1].SyncStart = true }),
		"model: the edges that were written":      misreport(func(c *profiler.Capture) { c.Edges[0].Explicit = true }),
		"model: the owners that were written":     misreport(func(c *profiler.Capture) { c.Schedulers = 1 }),
		"model: the kernels that were written":    misreport(func(c *profiler.Capture) { c.Records[0].End++ }),
		"model: the dispatches that were written": misreport(func(c *profiler.Capture) { c.Records[0].Finish++ }),
		"model: the files of a capture":           func(t *trial) { t.inFolder(func(path string) { t.holdsOnly(path, depsFile) }) },
		"model: the audit of a capture": func(t *trial) {
			t.inFolder(func(folder string) {
				made := t.soundCapture()
				made.Edges[0].From, made.Edges[0].To = made.Edges[0].To, made.Edges[0].From
				t.write(made, folder)
				t.judgeFiles(made, folder)
			})
		},
		"quiet: memory kept": func(t *trial) {
			loans := lender{}
			kept := loans.lend("a loan")
			t.judgeLoans(loans)
			runtime.KeepAlive(kept)
		},
	} {
		result := runner.Run(seamrun.Config{}, &search.Replay{}, func(env *seamrun.Env) {
			play(&trial{env: env, numbers: []uint16{1, 1, 0, 1}}) // two clusters, two schedulers and two tasks
		})
		if result.Violation.String() != want {
			t.Errorf("got %s %q %s, want %q", result.Verdict, result.Violation, result.Reason, want)
		}
	}
}

func TestWithoutATemporaryFolderTheGoalIsMissed(t *testing.T) {
	var runner seamrun.Runner
	defer runner.Close()
	missing := filepath.Join(t.TempDir(), "missing")
	t.Setenv("TMPDIR", missing)
	t.Setenv("TMP", missing)
	if result := runner.RunInput(
		&Input{Clause: "capture"},
		&search.Replay{},
	); result.Verdict != search.Held ||
		len(result.Goals) > 0 {
		t.Errorf("got %s %s, with the goals %q", result.Verdict, result.Reason, result.Goals)
	}
}

func TestAnUnknownClauseIsRefused(t *testing.T) {
	if err := (&Input{Clause: "limit"}).Validate(); err == nil || !strings.Contains(err.Error(), "default window") {
		t.Errorf("got %v", err)
	}
}

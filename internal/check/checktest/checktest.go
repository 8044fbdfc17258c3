// Package checktest reports a suite's failures to `go test` as the command
// reports them: shrunk, saved, explained, and with the command that replays them.
package checktest

import (
	"cmp"
	"os"
	"path/filepath"
	"testing"

	"github.com/lockstep/lockstep/internal/check"
	"github.com/lockstep/lockstep/internal/explorer"
	"github.com/lockstep/lockstep/internal/explorer/casefile"
	"github.com/lockstep/lockstep/internal/explorer/explain"
)

// Long reports whether the slow tests were asked for, with LOCKSTEP_LONG=1.
func Long() bool { return os.Getenv("LOCKSTEP_LONG") == "1" }

// Report shrinks failed, saves it under $LOCKSTEP_OUT or else lockstep-out, and
// returns the text to fail the test with.
func Report(tb testing.TB, failed *casefile.Case) string {
	tb.Helper()
	var runner explorer.Runner
	defer runner.Close()
	folder, err := filepath.Abs(cmp.Or(os.Getenv("LOCKSTEP_OUT"), "lockstep-out"))
	path := ""
	if err == nil {
		path, err = check.Keep(tb.Context(), &runner, failed, folder)
	}
	text := "\n" + explain.Text(failed, explain.Trace(&runner, failed), explain.Options{})
	if err != nil {
		return text + "the case could not be saved: " + err.Error()
	}
	run := "go run "
	if failed.Violation.IsRace() {
		run += "-race "
	}
	return text + "replay: " + run + "github.com/lockstep/lockstep/cmd/lockstep replay " + explain.ShellWord(path)
}

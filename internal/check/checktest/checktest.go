// Package checktest reports a suite's failures to `go test` as the command
// reports them: shrunk, saved, explained, and with the command that replays them.
package checktest

import (
	"os"
	"testing"

	"github.com/lockstep/lockstep/internal/driver"
	"github.com/lockstep/lockstep/internal/search/casefile"
	"github.com/lockstep/lockstep/internal/search/explain"
)

// Long reports whether the slow tests were asked for, with LOCKSTEP_LONG=1.
func Long() bool { return os.Getenv("LOCKSTEP_LONG") == "1" }

// Report shrinks a failure of a driver's suite, saves it under $LOCKSTEP_OUT or else lockstep-out,
// and returns the text to fail the test with.
func Report(tb testing.TB, of *driver.Driver, failed *casefile.Case) string {
	tb.Helper()
	folder := driver.TestFolder()
	failed, err := driver.Keep(tb.Context(), failed, of, folder)
	text := "\n" + driver.Traced(tb.Context(), of, failed).Explain(explain.Options{})
	if folder.File == "" {
		return text + "the case could not be saved: " + err.Error()
	}
	run := "go run "
	if failed.Violation.IsRace() {
		run += "-race "
	}
	return text + "replay: " + run + "github.com/lockstep/lockstep/cmd/lockstep replay " +
		explain.ShellWord(folder.File)
}

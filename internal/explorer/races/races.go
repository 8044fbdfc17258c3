// Package races shrinks data races. The race detector reports each race once
// per process unless it was started with other settings, so the shrinker, which
// must see a failure again and again, runs in a second process.
package races

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"github.com/lockstep/lockstep/internal/explorer"
	"github.com/lockstep/lockstep/internal/explorer/casefile"
	"github.com/lockstep/lockstep/internal/explorer/shrink"
)

const (
	requestVariable = "LOCKSTEP_SHRINK_RACE"
	// settings come after the user's own, and so override them.
	settings = " suppress_equal_stacks=0 suppress_equal_addresses=0 halt_on_error=0 log_path=stderr atexit_sleep_ms=0"

	// Steps are slow under the detector, and a report costs more than a run.
	work      = shrink.DefaultWork / 50
	timeLimit = 5 * time.Second
)

// Shrink makes failed smaller in place, by running this program again with
// arguments that lead it to Serve. If that fails in any way, the case stays as it is.
func Shrink(ctx context.Context, failed *casefile.Case, newInput casefile.NewInput, arguments ...string) {
	self, err := os.Executable()
	if err != nil || Requested() != "" {
		return
	}
	folder, err := os.MkdirTemp("", "lockstep-race-")
	if err != nil {
		return
	}
	defer func() { _ = os.RemoveAll(folder) }() // a stray temporary folder does no harm
	path := filepath.Join(folder, "case.json")
	if failed.Write(path) != nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, 2*timeLimit)
	defer cancel()
	child := exec.CommandContext(ctx, self, arguments...)
	child.Env = append(os.Environ(), requestVariable+"="+path, "GORACE="+os.Getenv("GORACE")+settings)
	_ = child.Run() // a process that has raced always reports failure
	if smaller, err := casefile.Load(path, newInput); err == nil && smaller.ShrunkFrom != nil {
		failed.Replace(smaller.Failure)
	}
}

// Requested returns the path of the case that Shrink started this process for, or "".
func Requested() string { return os.Getenv(requestVariable) }

// Serve shrinks the requested case, and writes it back.
func Serve(ctx context.Context, newInput casefile.NewInput) error {
	failed, err := casefile.Load(Requested(), newInput)
	if err != nil {
		return err
	}
	var runner explorer.Runner
	defer runner.Close()
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	failed.Replace(shrink.Shrink(ctx, &runner, failed.Failure, work))
	return failed.Write(Requested())
}

// Command lockstep runs an optimized task-graph runtime beside its reference
// model under generated graphs, cluster counts and interleavings, and shrinks
// each failure to a case that replays exactly.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	_ "github.com/lockstep/lockstep" // embeds what `test` carries into users' builds
	"github.com/lockstep/lockstep/internal/mutate"
	"github.com/lockstep/lockstep/internal/native"
	"github.com/lockstep/lockstep/internal/search"
)

// An exitStatus is an error that has been reported already, and only sets the status.
type exitStatus int

const (
	exitViolated     exitStatus = 1
	exitCouldNotRun  exitStatus = 2
	exitInconclusive exitStatus = 3
)

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// exitFor returns what a command's RunE returns for a verdict.
func exitFor(verdict search.Verdict) error {
	switch verdict {
	case search.Held:
		return nil
	case search.Violated:
		return exitViolated
	default:
		return exitInconclusive
	}
}

func main() { os.Exit(run()) }

// untilInterrupt lets the first Ctrl-C ask commands to save what they have, and the second
// kill. A build with a fault hears one Ctrl-C twice, from the terminal and
// from its parent, so killing it is left to the parent.
func untilInterrupt() (context.Context, context.CancelFunc) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	if mutate.Current().ID == "" {
		context.AfterFunc(ctx, stop)
	}
	return ctx, stop
}

func run() int {
	ctx, stop := untilInterrupt()
	defer stop()
	var status exitStatus
	if err := execute(ctx); err != nil && !errors.As(err, &status) {
		fmt.Fprintln(os.Stderr, "lockstep:", err)
		status = exitCouldNotRun
	}
	return int(status)
}

func execute(ctx context.Context) error {
	root, output := newRoot(), &checkedOutput{Writer: os.Stdout}
	root.SetOut(output)
	err := root.ExecuteContext(ctx)
	if _, reported := errors.AsType[exitStatus](err); output.err != nil && (err == nil || reported) {
		return fmt.Errorf("the result could not be printed: %w", output.err)
	}
	return err
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "lockstep",
		Short: "Check concurrent code against a model, under controlled schedules",
		Long: `lockstep runs a task-graph runtime beside its reference model under generated
graphs, cluster counts and interleavings, and shrinks each failure to a case
that replays exactly.

Exit status: 0 held, 1 violated, 2 could not run, 3 inconclusive.`,
		Example: `  lockstep check               # every suite, for ten seconds
  lockstep mutate lost-wakeup  # watch it catch a known bug
  lockstep test ./...          # explore your own Go tests
  lockstep run -- ./ring_test  # or a C++ program that lockstep c++ has built`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.AddCommand(newCheckCommand())
	root.AddCommand(newReplayCommand())
	root.AddCommand(newShrinkCommand())
	root.AddCommand(newReportCommand())
	root.AddCommand(newMutateCommand())
	root.AddCommand(newTestCommand())
	root.AddCommand(newCompileCommand(native.CXX, "C++"), newCompileCommand(native.C, "C"), newRunCommand())
	root.AddCommand(newAuditCommand())
	root.AddCommand(newTraceCommand())
	root.AddCommand(newStressCommand(), newWorkerCommand())
	root.AddCommand(newMergeCommand())
	return root
}

func version() string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return "unknown"
	}
	return fmt.Sprintf("%s, built with %s", info.Main.Version, info.GoVersion)
}

package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/check"
	"github.com/lockstep/lockstep/internal/explorer"
	"github.com/lockstep/lockstep/internal/explorer/casefile"
	"github.com/lockstep/lockstep/internal/explorer/explain"
	"github.com/lockstep/lockstep/internal/mutate"
	"github.com/lockstep/lockstep/internal/subject"
)

// addFaultFlag gives command a --fault flag. With it, the whole command line is
// run again by a binary that has the fault built in.
func addFaultFlag(command *cobra.Command) {
	id := command.Flags().String("fault", "", "run with this fault patched into the runtime: an `ID` from corpus/faults, or a patch file")
	_ = command.RegisterFlagCompletionFunc("fault", completeFaults) // the flag exists
	direct := command.RunE
	command.RunE = func(command *cobra.Command, arguments []string) error {
		if *id == "" || mutate.Current().ID == *id {
			return direct(command, arguments)
		}
		return runWithFault(command.Context(), *id)
	}
}

func runWithFault(ctx context.Context, id string) error {
	checkout, err := mutate.FindCheckout()
	if err != nil {
		return err
	}
	fault, err := checkout.Fault(id)
	if err != nil {
		return err
	}
	showProgress("building with fault " + id)
	binary, err := checkout.Build(ctx, fault)
	showProgress("")
	if err != nil {
		return err
	}
	defer binary.Remove()
	faulty := binary.Command(ctx, os.Args[1:]...)
	faulty.Stdout, faulty.Stderr = os.Stdout, os.Stderr
	faulty.Env = append(faulty.Env, invocationVariable+"="+invocation())
	if err := faulty.Run(); faulty.ProcessState == nil || !faulty.ProcessState.Exited() {
		return errors.Join(fmt.Errorf("the run with fault %s did not finish", id), err)
	}
	return exitStatus(faulty.ProcessState.ExitCode())
}

func completeFaults(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	checkout, err := mutate.FindCheckout()
	if err != nil {
		return nil, cobra.ShellCompDirectiveDefault
	}
	ids, _ := checkout.Catalogue() // completion offers what it can
	return ids, cobra.ShellCompDirectiveNoFileComp
}

// invocationVariable passes invocation on to a binary with a fault.
const invocationVariable = "LOCKSTEP_INVOCATION"

// invocation is how the user starts lockstep, for commands that it prints.
func invocation() string {
	if inherited := os.Getenv(invocationVariable); inherited != "" {
		return inherited
	}
	if strings.Contains(os.Args[0], "go-build") {
		if _, err := os.Stat(filepath.Join("cmd", "lockstep")); err == nil {
			return "go run ./cmd/lockstep"
		}
	} else if _, err := exec.LookPath(os.Args[0]); err == nil {
		return explain.ShellWord(os.Args[0])
	}
	return "lockstep"
}

func replayCommand(path, fault string) string {
	command := invocation() + " replay " + explain.ShellWord(path)
	if fault != "" {
		command += " --fault " + explain.ShellWord(fault)
	}
	return command
}

// keepFailure shrinks and saves a failure that a search has just found.
func keepFailure(ctx context.Context, failed *casefile.Case, folder string) (*check.FailureReport, error) {
	var runner explorer.Runner
	defer runner.Close()
	showProgress("shrinking " + failed.Violation.String())
	defer showProgress("")
	failed.Fault, failed.Subject = mutate.Current().ID, subject.CommandOf(failed.Input) != ""
	began := time.Now()
	path, err := check.Keep(ctx, &runner, failed, folder)
	size := failed.Size()
	return &check.FailureReport{
		Violation: failed.Violation, Operations: size.Operations, Preemptions: size.Preemptions,
		File: path, Replay: replayCommand(path, failed.Fault) + subjectArgument(failed), ShrinkSeconds: seconds(time.Since(began)),
	}, err
}

func seconds(duration time.Duration) float64 { return float64(duration.Milliseconds()) / 1000 }

// printFailure explains a failure, and says how to replay it if path is not empty.
func printFailure(out io.Writer, failed *casefile.Case, path string, allSteps bool) {
	var runner explorer.Runner
	defer runner.Close()
	applied := mutate.Current()
	text := explain.Text(failed, explain.Trace(&runner, failed), explain.Options{AllSteps: allSteps, Sources: applied.Replace})
	first, rest, _ := strings.Cut(text, "\n")
	fmt.Fprintf(out, "%s\n%s", paint(explorer.Violated, first), rest)
	if path != "" {
		fmt.Fprintf(out, "replay: %s\n", replayCommand(path, applied.ID)+subjectArgument(failed))
	}
}

// printUnfailed says why a replayed case shows no violation.
func printUnfailed(out io.Writer, saved *casefile.Case, replayed check.Replayed) {
	fmt.Fprintf(out, "%s: %s\n", headline(replayed.Verdict), explain.Printable(replayed.Detail))
	if saved.Fault != "" && saved.Fault != mutate.Current().ID {
		fmt.Fprintf(out, "It was found with a fault applied; to see that, add --fault %s\n", explain.Printable(explain.ShellWord(saved.Fault)))
	}
}

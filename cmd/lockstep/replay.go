package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/driver"
	"github.com/lockstep/lockstep/internal/gotest"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/explain"
)

func newReplayCommand() *cobra.Command {
	var fresh, allSteps, debug bool
	var subject subjectFlag
	command := &cobra.Command{
		Use:   "replay CASE",
		Short: "Run a saved case again, step for step",
		Long: `Run a saved case again, step for step. The case of one of your own tests
opens from inside its module.

It exits 1 if the case fails, 0 if it still fits the code and no longer fails,
and 3, naming the step, if the code has changed so that it no longer fits.`,
		Example: `  lockstep replay corpus/cases/lost-wakeup.json --fault lost-wakeup
  lockstep replay --search lockstep-out/handoff-live-3f2a91c0.json  # after a fix`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, arguments []string) error {
			if debug {
				saved, err := gotest.ReadCase(arguments[0])
				if err != nil {
					return err
				}
				return printDebugCommand(command.Context(), command.OutOrStdout(), gotest.Options{}, saved)
			}
			opened, err := subject.open(command.Context(), arguments[0])
			if err != nil {
				return err
			}
			defer opened.Close()
			action := driver.Replay
			if fresh {
				action = driver.Search
			}
			return runReplay(command, opened, action, allSteps)
		},
	}
	command.Flags().BoolVar(&fresh, "search",
		false, "follow the schedule as far as it fits, then try nearby and fresh schedules on the same input")
	command.Flags().BoolVar(&allSteps, "all-steps", false, "list every step, not only those that matter")
	command.Flags().BoolVar(&debug, "debug", false,
		"for a Go test, keep the binary and print a Delve command for the schedule")
	addFaultFlag(command)
	subject.register(command)
	return command
}

func runReplay(command *cobra.Command, opened *openCase, action driver.Action, allSteps bool) error {
	out := command.OutOrStdout()
	replayed, err := opened.replay(command.Context(), action)
	switch {
	case err != nil:
		return err
	case replayed.Failed != nil:
		printFailure(out, replayed, allSteps)
		if saved := opened.Violation; saved.Invariant != "" && !saved.SameBug(replayed.Failed.Violation) {
			fmt.Fprintf(out, "The case was saved for another violation, %s\n", explain.Printable(saved.String()))
		}
	default:
		opened.printUnfailed(out, replayed)
		if replayed.Verdict == search.Inconclusive && action == driver.Replay {
			fmt.Fprintln(out, "To try fresh schedules on the same input, use lockstep replay --search")
		}
	}
	return exitFor(replayed.Verdict)
}

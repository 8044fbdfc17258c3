package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/check"
	"github.com/lockstep/lockstep/internal/explorer"
	"github.com/lockstep/lockstep/internal/explorer/explain"
)

func newReplayCommand() *cobra.Command {
	var search, allSteps bool
	var subject subjectFlag
	command := &cobra.Command{
		Use:   "replay CASE",
		Short: "Run a saved case again, step for step",
		Long: `Run a saved case again, step for step.

It exits 1 if the case fails, 0 if it still fits the code and no longer fails,
and 3, naming the step, if the code has changed so that it no longer fits.`,
		Example: `  lockstep replay corpus/cases/lost-wakeup.json --fault lost-wakeup
  lockstep replay --search lockstep-out/handoff-live-3f2a91c0.json  # after a fix`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, arguments []string) error {
			saved, err := subject.loadCase(arguments[0])
			if err != nil {
				return err
			}
			var runner explorer.Runner
			defer runner.Close()
			replay := check.Replay
			if search {
				replay = check.Search
			}
			replayed, out := replay(command.Context(), &runner, saved), command.OutOrStdout()
			if replayed.Failed == nil {
				printUnfailed(out, saved, replayed)
				if replayed.Verdict == explorer.Inconclusive && !search {
					fmt.Fprintln(out, "To try fresh schedules on the same input, add --search")
				}
				return exitFor(replayed.Verdict)
			}
			printFailure(out, replayed.Failed, "", allSteps)
			if saved.Violation.Invariant != "" && !saved.Violation.SameBug(replayed.Failed.Violation) {
				fmt.Fprintf(out, "The case was saved for another violation, %s\n", explain.Printable(saved.Violation.String()))
			}
			return exitViolated
		},
	}
	command.Flags().BoolVar(&search, "search", false, "follow the schedule as far as it fits, then try fresh schedules on the same input")
	command.Flags().BoolVar(&allSteps, "all-steps", false, "list every step, not only those that matter")
	addFaultFlag(command)
	subject.register(command)
	return command
}

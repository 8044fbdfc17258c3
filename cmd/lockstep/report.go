package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/check"
	"github.com/lockstep/lockstep/internal/explorer"
	"github.com/lockstep/lockstep/internal/explorer/atomicfile"
	"github.com/lockstep/lockstep/internal/explorer/casefile"
	"github.com/lockstep/lockstep/internal/explorer/explain"
	"github.com/lockstep/lockstep/internal/mutate"
	"github.com/lockstep/lockstep/internal/report"
)

func newReportCommand() *cobra.Command {
	var output string
	var subject subjectFlag
	command := &cobra.Command{
		Use:   "report CASE -o FILE",
		Short: "Draw a saved case as an HTML page",
		Long: `Replay a saved case and draw it as one HTML page that works offline: the failure,
a timeline for each thread, the task graph, and the heap or the core masks at
the selected step.

The page holds the last 100,000 entries of the trace and the first 200,000 tasks,
and draws 300 tasks at a time, around the one selected. It says what it leaves out.

The page is written whatever the verdict. As with replay, the exit status is 1
if the case fails, 0 if it no longer does, and 3 if it no longer fits the code.`,
		Example: `  lockstep report corpus/cases/no-fence.json --fault no-fence -o no-fence.html`,
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, arguments []string) error {
			if err := checkPageName(output, arguments[0]); err != nil {
				return err
			}
			saved, err := subject.loadCase(arguments[0])
			if err != nil {
				return err
			}
			var runner explorer.Runner
			defer runner.Close()
			replayed, out := check.Replay(command.Context(), &runner, saved), command.OutOrStdout()
			page, err := drawCase(&runner, arguments[0], saved, replayed)
			if err != nil {
				return err
			}
			if err := atomicfile.Write(output, page); err != nil {
				return err
			}
			if replayed.Failed == nil {
				printUnfailed(out, saved, replayed)
			} else {
				fmt.Fprintln(out, headline(replayed.Verdict), explain.Printable(replayed.Failed.Violation.String()))
			}
			fmt.Fprintln(out, "report:", explain.Printable(output))
			return exitFor(replayed.Verdict)
		},
	}
	command.Flags().StringVarP(&output, "output", "o", "", "write the page to `FILE`")
	addFaultFlag(command)
	subject.register(command)
	return command
}

// checkPageName refuses to replace the case, or anything that is not a plain file.
func checkPageName(output, casePath string) error {
	if output == "" {
		return errors.New("report needs -o FILE, the page to write")
	}
	if err := atomicfile.CheckFolder(filepath.Dir(output)); err != nil {
		return fmt.Errorf("-o: %w", err)
	}
	existing, err := os.Stat(output)
	if err != nil {
		return nil //nolint:nilerr // there is nothing to lose, and writing will name any other trouble
	}
	if !existing.Mode().IsRegular() {
		return fmt.Errorf("-o %s is not a regular file", output)
	}
	if saved, err := os.Stat(casePath); err == nil && os.SameFile(existing, saved) {
		return fmt.Errorf("-o %s is the case itself", output)
	}
	return nil
}

func drawCase(runner *explorer.Runner, path string, saved *casefile.Case, replayed check.Replayed) ([]byte, error) {
	applied := mutate.Current()
	run, err := report.OfCase(runner, saved, replayed, explain.Options{Sources: applied.Replace})
	if err != nil {
		return nil, err
	}
	run.Command = replayCommand(path, applied.ID) + subjectArgument(saved)
	if replayed.Failed == nil && saved.Fault != "" && saved.Fault != applied.ID {
		run.Remark += "\nIt was found with a fault applied; to see that, add --fault " + explain.ShellWord(saved.Fault)
	}
	return report.Render(run)
}

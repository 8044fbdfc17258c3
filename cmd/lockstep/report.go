package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/atomicfile"
	"github.com/lockstep/lockstep/internal/driver"
	"github.com/lockstep/lockstep/internal/mutate"
	"github.com/lockstep/lockstep/internal/report"
	"github.com/lockstep/lockstep/internal/search/explain"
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
			if output == "" {
				return errors.New("report needs -o FILE, the page to write")
			}
			if err := checkOutputFile(output, "the case itself", arguments[0]); err != nil {
				return err
			}
			opened, err := subject.open(command.Context(), arguments[0])
			if err != nil {
				return err
			}
			defer opened.Close()
			replayed, err := opened.replay(command.Context(), driver.Replay)
			if err == nil {
				err = drawCase(opened, replayed, arguments[0], output)
			}
			if err != nil {
				return err
			}
			out := command.OutOrStdout()
			if replayed.Failed == nil {
				opened.printUnfailed(out, replayed)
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

func drawCase(opened *openCase, replayed driver.Outcome, path, output string) error {
	run, err := report.OfCase(opened.Case, replayed, explain.Options{Sources: mutate.Current().Replace})
	if err != nil {
		return err
	}
	run.Command = opened.replayCommand(path)
	if replayed.Failed == nil {
		run.Remark = strings.TrimSpace(run.Remark + "\n" + opened.faultHint())
	}
	page, err := report.Render(run)
	if err != nil {
		return err
	}
	return atomicfile.Write(output, page)
}

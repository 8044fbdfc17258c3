package main

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/audit"
	"github.com/lockstep/lockstep/internal/search/explain"
)

func newAuditCommand() *cobra.Command {
	var skew uint64
	var asJSON bool
	command := &cobra.Command{
		Use:   "audit DIR|FILE...",
		Short: "Check a capture from a real device",
		Long: `Check what a device did (its swimlane records) against its task graph (deps.json).
Give the two files, their folder, or a tree with a folder for each device.
The files may be gzipped.

Every device is reported. The exit status is 1 if any is violated, or else 2 if
any cannot be read, or else 3 if any capture is incomplete.`,
		Example: `  lockstep audit outputs/  # every rank and device below it
  lockstep audit deps.json chip_swimlane_records.json --clock-skew 50 --json`,
		RunE: func(command *cobra.Command, paths []string) error {
			if len(paths) == 0 {
				return errors.New("audit needs a capture: its folder, or its deps.json and swimlane records")
			}
			report := audit.Run(paths, skew)
			if err := printAudit(command.OutOrStdout(), report, asJSON); err != nil {
				return err
			}
			if report.Verdict == audit.Unreadable {
				return report.Err()
			}
			return exitFor(report.Verdict)
		},
	}
	command.Flags().Uint64Var(&skew, "clock-skew", 0, "allow the clocks of one device to differ by this many `CYCLES`")
	command.Flags().BoolVar(&asJSON, "json", false, "print the result as JSON")
	return command
}

func printAudit(out io.Writer, report audit.Report, asJSON bool) error {
	if report.Verdict == audit.Unreadable && len(report.Devices)+len(report.Skipped) == 1 {
		return nil // The command's error says all that there is to say.
	}
	if asJSON {
		return printJSON(out, report)
	}
	for line := range strings.Lines(report.String()) {
		if _, err := fmt.Fprintln(out, explain.Printable(strings.TrimSuffix(line, "\n"))); err != nil {
			return err
		}
	}
	return nil
}

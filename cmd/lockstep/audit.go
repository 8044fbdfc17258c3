package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/audit"
	"github.com/lockstep/lockstep/internal/explorer/explain"
)

func newAuditCommand() *cobra.Command {
	var skew uint64
	var asJSON bool
	command := &cobra.Command{
		Use:   "audit DIR|FILE...",
		Short: "Check a capture from a real device",
		Long: `Check what a device did (its swimlane records) against its task graph (deps.json).
Give the two files, their folder, or a tree with a folder for each device.

An incomplete capture is inconclusive, and exits 3.`,
		Example: `  lockstep audit outputs/  # every rank and device below it
  lockstep audit deps.json chip_swimlane_records.json --clock-skew 50 --json`,
		RunE: func(command *cobra.Command, paths []string) error {
			if len(paths) == 0 {
				return errors.New("audit needs a capture: its folder, or its deps.json and swimlane records")
			}
			report, err := audit.Run(paths, skew)
			if err != nil {
				return err
			}
			if asJSON {
				err = printJSON(command.OutOrStdout(), report)
			} else {
				for line := range strings.Lines(report.String()) {
					fmt.Fprintln(command.OutOrStdout(), explain.Printable(strings.TrimSuffix(line, "\n")))
				}
			}
			if err != nil {
				return err
			}
			return exitFor(report.Verdict)
		},
	}
	command.Flags().Uint64Var(&skew, "clock-skew", 0, "allow the clocks of one device to differ by this many `CYCLES`")
	command.Flags().BoolVar(&asJSON, "json", false, "print the result as JSON")
	return command
}

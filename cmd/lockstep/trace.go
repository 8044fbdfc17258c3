package main

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/atomicfile"
	"github.com/lockstep/lockstep/internal/formats/capture"
	"github.com/lockstep/lockstep/internal/perfetto"
	"github.com/lockstep/lockstep/internal/search/explain"
)

func newTraceCommand() *cobra.Command {
	var output string
	command := &cobra.Command{
		Use:   "trace CAPTURE... -o FILE.json",
		Short: "Write a capture as a Perfetto trace",
		Long: `Write a capture as Chrome trace-event JSON, which ui.perfetto.dev opens. Give it
as to audit: the two files, their folder, or a tree with a folder for each device.

Each device and each run is a process, with a track for each core. Slices are
named after their tasks, and edges are arrows. Nothing is judged: the exit status
is 0, or 2 if any capture cannot be read, and then no file is written.`,
		Example: `  lockstep trace outputs/ -o trace.json`,
		RunE: func(command *cobra.Command, paths []string) error {
			if len(paths) == 0 {
				return errors.New("trace needs a capture: its folder, or its deps.json and swimlane records")
			}
			if output == "" {
				return errors.New("trace needs -o FILE, the trace to write")
			}
			if err := writeTrace(command.Context(), capture.Find(paths), output); err != nil {
				return err
			}
			fmt.Fprintln(command.OutOrStdout(), "trace:", explain.Printable(output))
			return nil
		},
	}
	command.Flags().StringVarP(&output, "output", "o", "", "write the trace to `FILE`")
	return command
}

func writeTrace(ctx context.Context, found capture.Found, output string) error {
	var inputs []string
	for _, location := range found.Locations {
		if location.Err != nil {
			return location.Err
		}
		inputs = append(inputs, location.Files()...)
	}
	if err := checkOutputFile(output, "a file of the capture", inputs...); err != nil {
		return err
	}
	for _, skipped := range found.Skipped {
		showNotice("skipped " + skipped.Message)
	}
	return atomicfile.Stream(output, func(out io.Writer) error {
		trace := perfetto.NewWriter(out)
		for _, location := range found.Locations {
			if err := errors.Join(traceDevice(trace, location), ctx.Err()); err != nil {
				return err
			}
		}
		return trace.Close()
	})
}

func traceDevice(trace *perfetto.Writer, location capture.Location) error {
	read, err := location.Read()
	if err != nil {
		return err
	}
	for _, problem := range read.NameProblems {
		showNotice(problem)
	}
	if read.Records.Hertz == 0 {
		showNotice(location.Path + " has no clock_freq_hz that is a positive whole number, so 1 ns stands for 1 cycle")
	}
	return read.Trace(trace, location.Path)
}

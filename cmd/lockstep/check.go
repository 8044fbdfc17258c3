package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/check"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/explain"
	"github.com/lockstep/lockstep/properties"
)

func newCheckCommand() *cobra.Command {
	var flags checkFlags
	var names []string
	for _, each := range properties.Suites() {
		names = append(names, each.Name)
	}
	command := &cobra.Command{
		Use:   "check [SUITE...]",
		Short: "Run the runtime beside its model",
		Long: `Run the runtime beside its model, under generated cases and sampled schedules.
A failure is shrunk, explained and saved as a case that replays exactly.

Suites: ` + strings.Join(names, ", ") + `. The default is all of them.`,
		Example: `  lockstep check
  lockstep check handoff profiler --budget 1m
  lockstep check handoff --exhaustive
  lockstep check --graph qwen3-decode --clusters 36 --schedulers 1 --cases 3
  lockstep check tracker --subject ./tracker`,
		ValidArgs: names,
		RunE: func(command *cobra.Command, names []string) error {
			if err := flags.exhaustive.resolve(command, &flags.options); err != nil {
				return err
			}
			if err := flags.resolve(command, names); err != nil {
				return err
			}
			if flags.exhaustive.on {
				return flags.run(command.Context(), command.OutOrStdout())
			}
			if !command.Flags().Changed("seed") {
				flags.options.Seed = freshSeed(flags.json)
			}
			return withSeed(flags.run(command.Context(), command.OutOrStdout()), flags.options.Seed)
		},
	}
	flags.register(command)
	flags.exhaustive.register(command)
	addFaultFlag(command)
	flags.subject.register(command)
	return command
}

func (f *checkFlags) search(ctx context.Context) ([]check.Coverage, error) {
	if f.exhaustive.on {
		return check.Exhaust(ctx, f.options, f.exhaustive.preemptions)
	}
	return check.Run(ctx, f.options)
}

func (f *checkFlags) run(ctx context.Context, out io.Writer) error {
	if err := checkOut(f.out); err != nil {
		return err
	}
	progress := checkProgress{text: "starting"}
	f.options.Progress = progress.setCounts
	if f.options.Params.Graph != nil {
		f.options.Position = progress.setPosition
	}
	stopProgress := progress.show(f.options.Params.Graph != nil)
	began := time.Now()
	covered, err := f.search(ctx)
	stopProgress()
	if err != nil {
		return err
	}
	report := check.Report{
		Verdict: search.Held, Seed: f.options.Seed, Seconds: seconds(time.Since(began)),
		Graph: graphSize(f.options.Params.Graph),
	}
	var unsaved error
	var failures strings.Builder
	for _, coverage := range covered {
		suite := coverage.Report()
		if coverage.Failed != nil {
			suite.Failure, err = f.keep(ctx, &failures, coverage)
			unsaved = errors.Join(unsaved, err)
		}
		report.Verdict = search.Worst(report.Verdict, suite.Verdict)
		report.Suites = append(report.Suites, suite)
	}
	switch {
	case f.json:
		unsaved = errors.Join(unsaved, printJSON(out, report))
	case f.exhaustive.on:
		printExhaustive(out, report, failures.String())
	default:
		printCheck(out, report, covered, failures.String())
	}
	if unsaved != nil {
		return unsaved
	}
	return exitFor(report.Verdict)
}

// keep shrinks and saves a suite's failure, and explains it unless the output is JSON.
func (f *checkFlags) keep(ctx context.Context, out io.Writer, coverage check.Coverage) (*check.FailureReport, error) {
	failed := openSuite(coverage.Suite, coverage.Failed)
	defer failed.Close()
	began := time.Now()
	file, err := failed.keep(ctx, f.out)
	size := failed.Size()
	kept := &check.FailureReport{
		Violation: failed.Violation, Operations: size.Operations, Preemptions: size.Preemptions,
		File: file, Replay: failed.replayCommand(file), ShrinkSeconds: seconds(time.Since(began)),
	}
	if !f.json {
		fmt.Fprintln(out)
		failed.explain(ctx, out, file)
	}
	return kept, err
}

func seconds(duration time.Duration) float64 { return float64(duration.Milliseconds()) / 1000 }

func printCheck(out io.Writer, report check.Report, covered []check.Coverage, failures string) {
	if graph := report.Graph; graph != nil {
		fmt.Fprintf(out, "graph: %s, %s\n", explain.Count(graph.Tasks, "task"), explain.Count(graph.Edges, "edge"))
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	cases, schedules := 0, 0
	for index, suite := range report.Suites {
		cases, schedules = cases+suite.Cases, schedules+suite.Schedules
		goals := len(covered[index].Suite.Goals)
		fmt.Fprintf(table, "%s\t%s\t%s\t%s sampled\t%s\t%d of %s\n",
			suite.Name, paint(suite.Verdict, string(suite.Verdict)),
			explain.Count(suite.Cases, "case"), explain.Count(suite.Schedules, "schedule"),
			explain.Count(suite.RealRuns, "real-goroutine run"), goals-len(suite.GoalsMissed),
			explain.Count(goals, "goal"))
	}
	_ = table.Flush() // the exit status carries the verdict even if nobody reads this
	fmt.Fprint(out, failures)
	for _, suite := range report.Suites {
		switch {
		case report.Verdict == search.Violated:
			// A search that a failure cut short has nothing more to say.
		case suite.Reason != "":
			fmt.Fprintf(out, "%s is inconclusive: %s\n", suite.Name, explain.Printable(suite.Reason))
		case len(suite.GoalsMissed) > 0 && report.Graph == nil: // a given graph is not meant to reach them all
			fmt.Fprintf(out, "%s missed: %s\n", suite.Name, strings.Join(suite.GoalsMissed, "; "))
		}
	}
	fmt.Fprintf(out, "\n%s: %s and %s in %.1f s, with seed %d\n", headline(report.Verdict),
		explain.Count(cases, "case"), explain.Count(schedules, "schedule"), report.Seconds, report.Seed)
}

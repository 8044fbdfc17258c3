package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/check"
	"github.com/lockstep/lockstep/internal/explorer"
	"github.com/lockstep/lockstep/internal/explorer/casefile"
	"github.com/lockstep/lockstep/internal/explorer/explain"
	"github.com/lockstep/lockstep/internal/explorer/testjob"
	"github.com/lockstep/lockstep/internal/instrument"
)

type testCommand struct {
	options     instrument.Options
	search      instrument.Search
	replay, out string

	stdout    io.Writer
	verdicts  map[string]int
	schedules int
}

func newTestCommand() *cobra.Command {
	t := &testCommand{verdicts: map[string]int{}}
	command := &cobra.Command{
		Use:   "test [PACKAGE...]",
		Short: "Explore ordinary Go tests, unmodified",
		Long: `Run ordinary Go tests under many controlled schedules. Your files do not change.

A test that does I/O, calls C or behaves differently on the same schedule is
inconclusive. Data races on plain variables are found only with -race.`,
		Example: `  lockstep test ./...
  lockstep test -race -run TestPool --budget 1m ./pool
  lockstep test --replay lockstep-out/go-test-live-3f2a91c0.json`,
		// Go's -run and -race have one dash, which cobra would read as a cluster of letters.
		DisableFlagParsing: true,
		RunE:               t.run,
	}
	flags := command.Flags()
	flags.StringVar(&t.search.Run, "run", "", "explore only the tests that match `REGEX`, as go test -run does")
	flags.BoolVar(&t.options.Race, "race", false, "also fail on data races")
	flags.DurationVar(&t.search.Budget, "budget", 10*time.Second, "how long to search, for all tests together")
	flags.Uint64Var(&t.search.Seed, "seed", 0, "seed of the schedules (default: a fresh one)")
	flags.StringVar(&t.replay, "replay", "", "run the saved `CASE` again, step for step")
	flags.StringVar(&t.out, "out", defaultOut, "save failing cases in `DIR`")
	return command
}

// doubleDashes lets every flag be spelled with one dash, as Go's are.
func doubleDashes(command *cobra.Command, arguments []string) []string {
	arguments = slices.Clone(arguments)
	for i := 0; i < len(arguments) && arguments[i] != "--"; i++ {
		name, _, hasValue := strings.Cut(strings.TrimLeft(arguments[i], "-"), "=")
		if !strings.HasPrefix(arguments[i], "-") || len(name) < 2 {
			continue
		}
		arguments[i] = "--" + strings.TrimLeft(arguments[i], "-")
		if flag := command.Flags().Lookup(name); flag != nil && flag.NoOptDefVal == "" && !hasValue {
			i++ // its value
		}
	}
	return arguments
}

func (t *testCommand) run(command *cobra.Command, arguments []string) (err error) {
	flags := command.Flags()
	if err := flags.Parse(doubleDashes(command, arguments)); err != nil {
		return err
	}
	if flags.Changed("help") {
		return command.Help()
	}
	if t.options.Folder, err = os.Getwd(); err != nil {
		return err
	}
	t.stdout, t.options.Patterns = command.OutOrStdout(), flags.Args()
	defer showProgress("")
	if flags.Changed("replay") {
		return t.replayCase(command.Context())
	}
	if _, err := testjob.Patterns(t.search.Run); err != nil {
		return fmt.Errorf("-run: %w", err)
	}
	if t.search.Budget <= 0 {
		return fmt.Errorf("--budget must be positive, not %v", t.search.Budget)
	}
	if t.out == "" {
		return errors.New("--out needs a folder")
	}
	if !flags.Changed("seed") {
		t.search.Seed = freshSeed(false)
	}
	if len(t.options.Patterns) == 0 {
		t.options.Patterns = []string{"."}
	}
	return withSeed(t.explore(command.Context()), t.search.Seed)
}

func (t *testCommand) explore(ctx context.Context) error {
	if err := checkOut(t.out); err != nil {
		return err
	}
	showProgress("compiling")
	builder, err := instrument.NewBuilder(ctx, t.options)
	if err != nil {
		return unlessInterrupted(ctx, err)
	}
	defer builder.Close()
	t.search.Progress, t.search.Done = showProgress, t.print
	if err := t.search.Explore(ctx, builder); err != nil {
		return unlessInterrupted(ctx, err)
	}
	verdict := explorer.Held
	switch {
	case len(t.verdicts) == 0 && t.search.Run != "":
		return fmt.Errorf("no test matches -run %s", explain.ShellWord(t.search.Run))
	case len(t.verdicts) == 0:
		return fmt.Errorf("no tests in %s", strings.Join(t.options.Patterns, " "))
	case t.verdicts[string(explorer.Violated)] > 0:
		verdict = explorer.Violated
	case t.verdicts[string(explorer.Inconclusive)] > 0:
		verdict = explorer.Inconclusive
	}
	var counts []string
	if ctx.Err() != nil {
		verdict, counts = check.Worst(verdict, explorer.Inconclusive), []string{"interrupted"}
	}
	for _, word := range []string{string(explorer.Held), string(explorer.Violated), string(explorer.Inconclusive), skipped} {
		if t.verdicts[word] > 0 {
			counts = append(counts, explain.Count(t.verdicts[word], "test")+" "+word)
		}
	}
	fmt.Fprintf(t.stdout, "%s: %s; %s sampled, seed %d\n", headline(verdict), strings.Join(counts, ", "), explain.Count(t.schedules, "schedule"), t.search.Seed)
	return exitFor(verdict)
}

// unlessInterrupted keeps a go command that Ctrl-C killed from looking broken.
func unlessInterrupted(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return errors.New("interrupted")
	}
	return err
}

const skipped = "skipped"

func (t *testCommand) print(report instrument.Report) error {
	showProgress("")
	word, detail := string(report.Verdict), ": "+explain.Count(report.Schedules, "schedule")+" sampled"
	switch {
	case report.Verdict == explorer.Inconclusive:
		detail = ": " + printableLines(report.Detail)
	case report.Verdict == explorer.Violated:
		detail = ": found on schedule " + fmt.Sprint(report.Schedules)
	case report.Skipped:
		word, detail = skipped, ""
	case report.Sequential:
		detail = ": it has only one schedule"
	}
	t.verdicts[word]++
	t.schedules += report.Schedules
	fmt.Fprintf(t.stdout, "%s %s%s\n", paint(report.Verdict, fmt.Sprintf("%-12s", word)), report.String(), detail)
	if report.Case == nil {
		return nil
	}
	t.explain(report)
	path, err := report.Case.Save(t.out)
	if err != nil {
		return fmt.Errorf("saving the case: %w", err)
	}
	fmt.Fprintf(t.stdout, "replay: %s\n\n", replayTestCommand(path))
	return nil
}

func printableLines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = explain.Printable(line)
	}
	return strings.Join(lines, "\n  ")
}

func (t *testCommand) explain(report instrument.Report) {
	first, rest, _ := strings.Cut(report.Detail, "\n")
	fmt.Fprintf(t.stdout, "%s\n%s", paint(explorer.Violated, first), rest)
}

func (t *testCommand) replayCase(ctx context.Context) error {
	if t.replay == "" {
		return errors.New("--replay needs a case file")
	}
	showProgress("compiling")
	report, err := instrument.Replay(ctx, t.options, t.replay)
	showProgress("")
	switch {
	case err != nil:
		return err
	case report.Verdict == explorer.Violated:
		t.explain(report)
	case report.Verdict == explorer.Held:
		fmt.Fprintf(t.stdout, "%s: the case still fits the code, and no longer fails\n", headline(report.Verdict))
	default:
		fmt.Fprintf(t.stdout, "%s: %s\n", headline(report.Verdict), printableLines(report.Detail))
	}
	return exitFor(report.Verdict)
}

// unlessGoTest sends whoever opens the case of a Go test to the command that can run it.
func unlessGoTest(path string, newInput casefile.NewInput) casefile.NewInput {
	return func(suite string) (explorer.Input, error) {
		if suite == testjob.Suite {
			return nil, fmt.Errorf("the case is of a Go test; in its module, run %s", replayTestCommand(path))
		}
		return newInput(suite)
	}
}

func replayTestCommand(path string) string {
	return invocation() + " test --replay " + explain.ShellWord(path)
}

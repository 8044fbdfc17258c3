package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/check"
	"github.com/lockstep/lockstep/internal/driver"
	"github.com/lockstep/lockstep/internal/gotest"
	"github.com/lockstep/lockstep/internal/gotest/testjob"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/casefile"
	"github.com/lockstep/lockstep/internal/search/explain"
)

type testCommand struct {
	options gotest.Options
	search  gotest.Search
	replay  string
	fuzz    string

	stdout    io.Writer
	unsaved   error
	verdicts  map[string]int
	schedules int
}

func newTestCommand() *cobra.Command {
	t := &testCommand{verdicts: map[string]int{}}
	command := &cobra.Command{
		Use:   "test [PACKAGE...]",
		Short: "Explore ordinary Go tests, unmodified",
		Long: `Run ordinary Go tests under many controlled schedules. Your files do not change.

They run on Go's own runtime, with real files and a loopback network in memory.
A test that starts a process, sends a signal or dials another machine is
inconclusive. Data races on plain variables are found only with -race.`,
		Example: `  lockstep test ./...
  lockstep test -race -run TestPool --budget 1m ./pool
  lockstep test -run '^$' -fuzz FuzzMap ./shards
  lockstep test --replay lockstep-out/go-test-live-3f2a91c0.json`,
		// Go's -run and -race have one dash, which cobra would read as a cluster of letters.
		DisableFlagParsing: true,
		RunE:               t.run,
	}
	flags := command.Flags()
	flags.StringVar(&t.search.Run, "run", "", "explore only the tests that match `REGEX`, as go test -run does")
	flags.StringVar(&t.fuzz, "fuzz", "", "mutate the arguments of the fuzz targets that match `REGEX`")
	flags.BoolVar(&t.options.Race, "race", false, "also fail on data races")
	flags.DurationVar(&t.search.Budget, "budget", 10*time.Second, "how long to search, for all tests together")
	flags.BoolVar(&t.search.Leaks, "leaks", false, "also fail on a goroutine that is left blocked for good")
	flags.DurationVar(&t.search.MaxDelay, "max-delay", search.UsualDelay,
		"how long a schedule may hold goroutines up while time passes, in all")
	flags.BoolVar(&t.search.SplitReads, "split-reads", false,
		"let a read of a connection or pipe return fewer bytes than are waiting")
	flags.Uint64Var(&t.search.Seed, "seed", 0, "seed of the schedules (default: a fresh one)")
	flags.StringVar(&t.replay, "replay", "", "run the saved `CASE` again, step for step")
	flags.StringVar(&t.search.Out, "out", defaultOut, "save failing cases in `DIR`")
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
		return t.replayCase(command)
	}
	if _, err := testjob.ParsePattern(t.search.Run); err != nil {
		return fmt.Errorf("-run: %w", err)
	}
	if t.fuzz != "" {
		if t.search.Fuzz, err = regexp.Compile(t.fuzz); err != nil {
			return fmt.Errorf("-fuzz: %w", err)
		}
	}
	if t.search.Budget <= 0 {
		return fmt.Errorf("--budget must be positive, not %v", t.search.Budget)
	}
	if t.search.MaxDelay < 0 || t.search.MaxDelay > testjob.LongestDelay {
		return fmt.Errorf("--max-delay must be from 0 to %v, not %v", testjob.LongestDelay, t.search.MaxDelay)
	}
	if t.search.Out == "" {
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
	if err := checkOut(t.search.Out); err != nil {
		return err
	}
	showProgress("compiling")
	t.options.Progress, t.options.Notice = showProgress, showNotice
	builder, err := gotest.NewBuilder(ctx, t.options)
	if err != nil {
		return unlessInterrupted(ctx, err)
	}
	defer builder.Close()
	t.search.Done = t.print
	if err := t.search.Explore(ctx, builder); err != nil {
		return unlessInterrupted(ctx, err)
	}
	verdict := search.Held
	switch {
	case len(t.verdicts) == 0 && t.search.Run != "":
		return fmt.Errorf("no test matches -run %s", explain.ShellWord(t.search.Run))
	case len(t.verdicts) == 0:
		return fmt.Errorf("no tests in %s", strings.Join(t.options.Patterns, " "))
	case t.verdicts[string(search.Violated)] > 0:
		verdict = search.Violated
	case t.verdicts[string(search.Inconclusive)] > 0:
		verdict = search.Inconclusive
	}
	var counts []string
	if ctx.Err() != nil {
		verdict, counts = search.Worst(verdict, search.Inconclusive), []string{"interrupted"}
	}
	for _, word := range []string{string(search.Held), string(search.Violated), string(search.Inconclusive), skipped} {
		if t.verdicts[word] > 0 {
			counts = append(counts, explain.Count(t.verdicts[word], "test")+" "+word)
		}
	}
	fmt.Fprintf(t.stdout, "%s: %s; %s sampled, seed %d\n",
		headline(verdict), strings.Join(counts, ", "), explain.Count(t.schedules, "schedule"), t.search.Seed)
	return cmp.Or(t.unsaved, exitFor(verdict))
}

// unlessInterrupted keeps a go command that Ctrl-C killed from looking broken.
func unlessInterrupted(ctx context.Context, err error) error {
	if err != nil && ctx.Err() != nil {
		return errors.New("interrupted")
	}
	return err
}

const skipped = "skipped"

func (t *testCommand) print(report gotest.Report) {
	if report.Unmatched {
		return
	}
	showProgress("")
	word, detail := string(report.Verdict), ": "+explain.Count(report.Schedules, "schedule")+" sampled"
	switch {
	case report.Verdict == search.Inconclusive:
		detail = ": " + printableLines(report.Reason)
	case report.Verdict == search.Violated:
		detail = ": found on schedule " + fmt.Sprint(report.Schedules)
	case report.Skipped && slices.Contains(report.Goals, testjob.Unseeded):
		word, detail = skipped, ": "+testjob.Unseeded+", so it needs -fuzz"
	case report.Skipped:
		word, detail = skipped, ""
	case report.Sequential:
		detail = ": it has only one schedule"
	}
	if report.Inputs > 0 && report.Verdict == search.Violated {
		detail += fmt.Sprint(", with input ", report.Inputs)
	} else if report.Inputs > 0 && word == string(search.Held) {
		detail += ", of " + explain.Count(report.Inputs, "input")
	}
	if word == string(search.Held) && report.Beside > 0 {
		detail += "; " + explain.Count(report.Beside, "schedule") + " of the parallel tests side by side"
	}
	t.verdicts[word]++
	t.schedules += report.Schedules
	fmt.Fprintf(t.stdout, "%s %s%s\n", paint(report.Verdict, fmt.Sprintf("%-12s", word)), report.String(), detail)
	if report.Verdict == search.Held && report.Note != "" {
		fmt.Fprintf(t.stdout, "  note: %s; --leaks makes that a violation\n", explain.Printable(report.Note))
	}
	if report.Failed == nil {
		return
	}
	printFailure(t.stdout, report.Outcome, false)
	t.unsaved = errors.Join(t.unsaved, report.Unsaved)
	if report.File != "" {
		fmt.Fprintf(t.stdout, "replay: %s test --replay %s\n\n", invocation(), explain.ShellWord(report.File))
	}
}

func printableLines(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = explain.Printable(line)
	}
	return strings.Join(lines, "\n  ")
}

func (t *testCommand) replayCase(command *cobra.Command) error {
	if t.replay == "" {
		return errors.New("--replay needs a case file")
	}
	content, err := check.ReadCase(t.replay)
	if err != nil {
		return err
	}
	saved, err := casefile.Decode(content, gotest.Inputs)
	if err != nil {
		return fmt.Errorf("%s: %w", t.replay, err)
	}
	opened, err := openTest(command.Context(), t.options, saved)
	if err != nil {
		return err
	}
	defer opened.Close()
	opened.out = t.search.Out
	return runReplay(command, opened, driver.Replay, false)
}

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/atomicfile"
	"github.com/lockstep/lockstep/internal/gotest"
	"github.com/lockstep/lockstep/internal/search/explain"
)

type testCommand struct {
	testFlags
	exhaustive   exhaustiveFlags
	replay       string
	fresh, debug bool
	junit        string

	results
}

func newTestCommand() *cobra.Command {
	t := new(testCommand)
	command := &cobra.Command{
		Use:   "test [PACKAGE...] [-args ARGUMENT...]",
		Short: "Explore ordinary Go tests, unmodified",
		Long: `Run ordinary Go tests under many controlled schedules. Your files do not change.

They run on Go's own runtime, with real files and a loopback network in memory.
A test that starts a process, sends a signal or dials another machine is
inconclusive. Data races on plain variables are found only with -race.

It takes go test's flags. Cases kept in a package's testdata/lockstep run first.`,
		Example: `  lockstep test ./...
  lockstep test -race -run TestPool --budget 1m ./pool
  lockstep test -run '^$' -fuzz FuzzMap ./shards
  lockstep test -json -coverprofile cover.out --allow-inconclusive ./...
  lockstep test --replay lockstep-out --search  # after a fix`,
		// Go's -run and -race have one dash, which cobra would read as a cluster of letters.
		DisableFlagParsing: true,
		RunE:               t.run,
	}
	t.register(command, gotest.GoFlags)
	flags := command.Flags()
	flags.DurationVar(&t.search.Budget, "budget", 10*time.Second, "how long to search, for all tests together")
	flags.Uint64Var(&t.search.Seed, "seed", 0, "seed of the schedules (default: a fresh one)")
	flags.StringVar(&t.search.Out, "out", defaultOut, "save failing cases in `DIR`")
	flags.BoolVar(&t.exhaustive.on, "exhaustive", false, "run every class of schedules; the default budget is then 1m")
	flags.IntVar(&t.exhaustive.preemptions, "preemptions", 0,
		"with --exhaustive, run every schedule that has at most `N` preemptions")
	flags.StringVar(&t.replay, "replay", "", "run the saved `CASE` again, step for step, or each case in a folder")
	flags.BoolVar(&t.fresh, "search", false, "with --replay, follow a case as far as it fits, and then search near it")
	flags.BoolVar(&t.debug, "debug", false, "with --replay, keep the binary and print a Delve command for the schedule")
	flags.StringVar(&t.junit, "junit", "", "write the results to `FILE` as JUnit XML")
	return command
}

// doubleDashes lets every flag be spelled with one dash, as Go's are. It also returns what follows -args.
func doubleDashes(command *cobra.Command, arguments []string) (own, forTests []string) {
	own = slices.Clone(arguments)
	for i := 0; i < len(own) && own[i] != "--"; i++ {
		spelled := strings.TrimPrefix(strings.TrimLeft(own[i], "-"), "test.")
		name, _, hasValue := strings.Cut(spelled, "=")
		flag := command.Flags().Lookup(name)
		switch {
		case !strings.HasPrefix(own[i], "-") || len(name) < 2 && flag == nil:
			continue
		case spelled == "args":
			return own[:i], arguments[i+1:]
		}
		own[i] = "--" + spelled
		if flag != nil && flag.NoOptDefVal == "" && !hasValue {
			i++ // its value
		}
	}
	return own, nil
}

func (t *testCommand) run(command *cobra.Command, arguments []string) error {
	flags := command.Flags()
	arguments, t.options.Args = doubleDashes(command, arguments)
	if err := flags.Parse(arguments); err != nil {
		if strings.HasPrefix(err.Error(), "unknown") {
			err = fmt.Errorf("%w\nA flag of the tests' own goes after -args", err)
		}
		return err
	}
	if flags.Changed("help") {
		return command.Help()
	}
	if err := cmp.Or(t.resolve(flags.Args()), t.check(command)); err != nil {
		return err
	}
	defer showProgress("")
	t.results = results{out: command.OutOrStdout(), excuses: t.allowInconclusive}
	if flags.Changed("replay") {
		return t.replayCases(command)
	}
	if !flags.Changed("seed") {
		t.search.Seed = freshSeed(t.isOn("json") || flags.Changed("list"))
	}
	if len(t.options.Patterns) == 0 {
		t.options.Patterns = []string{"."}
	}
	return withSeed(t.explore(command.Context()), t.search.Seed)
}

func (t *testCommand) check(command *cobra.Command) error {
	given := command.Flags().Changed
	switch {
	case t.search.Budget <= 0:
		return fmt.Errorf("--budget must be positive, not %v", t.search.Budget)
	case t.search.Out == "":
		return errors.New("--out needs a folder")
	case given("junit") && t.junit == "":
		return errors.New("--junit needs a file")
	case (t.fresh || t.debug) && !given("replay"):
		return errors.New("--search and --debug go with --replay")
	}
	if err := t.exhaustive.resolveBound(command); err != nil || !t.exhaustive.on {
		return err
	}
	for _, name := range []string{"fuzz", "split-reads", "replay"} {
		if given(name) {
			return fmt.Errorf("--exhaustive does not take --%s", name)
		}
	}
	if given("max-delay") && t.search.MaxDelay > 0 {
		return errors.New("under --exhaustive, time passes only when every goroutine is blocked, so --max-delay is 0")
	}
	t.search.Exhaustive, t.search.Preemptions, t.search.MaxDelay = true, t.exhaustive.preemptions, 0
	if !given("budget") {
		t.search.Budget = exhaustiveBudget
	}
	return nil
}

func (t *testCommand) explore(ctx context.Context) error {
	if err := checkOut(t.search.Out); err != nil {
		return err
	}
	showProgress("compiling")
	t.options.Progress, t.options.Notice = showProgress, t.notice
	builder, err := gotest.NewBuilder(ctx, t.options)
	if err != nil {
		t.showNotices()
		return unlessInterrupted(ctx, err)
	}
	defer builder.Close()
	flags := builder.Flags()
	t.begin(flags, &t.search)
	if flags.List != "" {
		if t.junit != "" || flags.CoverProfile != "" {
			showNotice("-list runs no test, so it writes no file")
		}
		return t.list(builder)
	}
	if err := checkFiles(t.junit, flags.CoverProfile); err != nil {
		return err
	}
	t.search.Done = t.add
	if err := t.search.Explore(ctx, builder); err != nil {
		return unlessInterrupted(ctx, err)
	}
	switch {
	case len(t.reports) > 0 || t.search.TimedOut():
	case t.search.Run != "":
		return fmt.Errorf("no test matches -run %s", explain.ShellWord(t.search.Run))
	default:
		return fmt.Errorf("no tests in %s", strings.Join(t.options.Patterns, " "))
	}
	coverage, err := builder.Coverage()
	if err == nil && flags.CoverProfile != "" {
		err = atomicfile.Write(flags.CoverProfile, coverage.Profile)
	}
	t.coverage = coverage.Lines
	return t.finish(ctx, err)
}

// finish gives the summary, and then any error in saving something.
func (t *testCommand) finish(ctx context.Context, unsaved error) error {
	switch {
	case ctx.Err() != nil:
		t.cutShort = "interrupted"
	case t.search.TimedOut():
		t.cutShort = "out of time"
	}
	status := t.conclude()
	if t.junit != "" {
		unsaved = errors.Join(unsaved, t.writeJUnit(t.junit))
	}
	for _, report := range t.reports {
		unsaved = errors.Join(unsaved, report.Unsaved)
	}
	return cmp.Or(unsaved, status)
}

// checkFiles refuses, before any work depends on them, files that could not be written.
func checkFiles(paths ...string) error {
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
			return fmt.Errorf("%s is not a regular file", path)
		}
		if path != "" {
			if err := atomicfile.CheckFolder(filepath.Dir(path)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *testCommand) list(builder *gotest.Builder) error {
	for _, path := range builder.Packages() {
		tests, err := builder.List(path)
		if err != nil {
			return err
		}
		t.printList(path, tests)
	}
	return nil
}

// unlessInterrupted keeps a go command that Ctrl-C killed from looking broken.
func unlessInterrupted(ctx context.Context, err error) error {
	if err != nil && ctx.Err() != nil {
		return errors.New("interrupted")
	}
	return err
}

package main

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/check"
	"github.com/lockstep/lockstep/internal/driver"
	"github.com/lockstep/lockstep/internal/native"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/casefile"
)

type runCommand struct {
	search   native.Search
	maxDelay time.Duration
	ignore   string
	replay   string
	fresh    bool
	results  runResults
}

func newRunCommand() *cobra.Command {
	r := new(runCommand)
	command := &cobra.Command{
		Use:   "run [flags] -- PROGRAM [ARGUMENT...]",
		Short: "Explore the threads of a C or C++ program",
		Long: `Run a program that lockstep c++ or lockstep cc has built, under many controlled
schedules and with C++'s weak memory. It is violated if it exits with a status
other than 0, crashes, hangs, has a data race, or loses a wake-up that only a
timeout makes up for. Each test of a gtest program gets its own verdict.`,
		Example: `  lockstep run -- ./ring_test
  lockstep run --budget 1m -- build/tests --gtest_filter='Ring.*'
  lockstep run --replay lockstep-out/native-race-3f2a91c0.json --search -- ./ring_test  # after a fix`,
		RunE: r.run,
	}
	flags := command.Flags()
	flags.SetInterspersed(false) // what follows the program is the program's
	flags.DurationVar(&r.search.Budget, "budget", 10*time.Second, "how long to search, for all tests together")
	flags.IntVar(&r.search.Schedules, "schedules", 0, "end each test sooner, after `N` schedules")
	flags.Uint64Var(&r.search.Seed, "seed", 0, "seed of the schedules (default: a fresh one)")
	flags.StringVar(&r.search.Out, "out", defaultOut, "save failing cases in `DIR`")
	flags.DurationVar(&r.maxDelay, "max-delay", search.UsualDelay,
		"how long a schedule may hold threads up while time passes")
	addIgnoreFlag(command, &r.ignore)
	flags.StringVar(&r.replay, "replay", "", "run the saved `CASE` again, step for step")
	flags.BoolVar(&r.fresh, "search", false,
		"with --replay, follow the case as far as it fits, and then search near it")
	flags.BoolVar(&r.results.json, "json", false, "print the result as JSON")
	return command
}

func (r *runCommand) check(command *cobra.Command, arguments []string) error {
	switch given := command.Flags().Changed; {
	case len(arguments) == 0 && !given("replay"):
		return errors.New("run needs a program: lockstep run -- PROGRAM ARGUMENT")
	case r.search.Budget <= 0:
		return fmt.Errorf("--budget must be positive, not %v", r.search.Budget)
	case given("schedules") && r.search.Schedules < 1:
		return fmt.Errorf("--schedules must be at least 1, not %d", r.search.Schedules)
	case r.search.Out == "":
		return errors.New("--out needs a folder")
	case r.fresh && !given("replay"):
		return errors.New("--search goes with --replay")
	}
	return nil
}

func (r *runCommand) run(command *cobra.Command, arguments []string) error {
	if err := r.check(command, arguments); err != nil {
		return err
	}
	r.results.out = command.OutOrStdout()
	if command.Flags().Changed("replay") {
		return r.replayCase(command, arguments)
	}
	ctx := command.Context()
	whole, err := programInput(arguments, r.maxDelay, r.ignore)
	if err != nil {
		return err
	}
	if err := cmp.Or(checkOut(r.search.Out), r.search.Plan(ctx, whole)); err != nil {
		return unlessInterrupted(ctx, err)
	}
	if !command.Flags().Changed("seed") {
		r.search.Seed = freshSeed(r.results.json)
	}
	r.search.Done = r.results.add
	if err := r.search.Explore(ctx); err != nil {
		return err
	}
	return r.results.conclude(r.search.Seed, ctx.Err() != nil)
}

func addIgnoreFlag(command *cobra.Command, pattern *string) {
	command.Flags().StringVar(pattern, "ignore", "",
		"in a C or C++ program, go on past data races and lost wake-ups in files or functions that match `REGEXP`")
}

func programInput(commandLine []string, maxDelay time.Duration, ignore string) (native.Input, error) {
	if _, err := regexp.Compile(ignore); err != nil {
		return native.Input{}, fmt.Errorf("--ignore: %w", err)
	}
	return native.Input{
		Program: commandLine[0], Arguments: commandLine[1:], MaxDelay: maxDelay.String(), Ignore: ignore,
	}, checkMaxDelay(maxDelay)
}

func (r *runCommand) replayCase(command *cobra.Command, arguments []string) error {
	content, err := check.ReadCase(r.replay)
	if err != nil {
		return err
	}
	saved, err := casefile.Decode(content, native.Inputs)
	if err != nil {
		return fmt.Errorf("%s: %w", r.replay, err)
	}
	if input := saved.Input.(*native.Input); len(arguments) > 1 {
		input.Program, input.Arguments = arguments[0], arguments[1:]
	} else if len(arguments) == 1 {
		input.Program = arguments[0]
	}
	if command.Flags().Changed("ignore") {
		saved.Input.(*native.Input).Ignore = r.ignore
	}
	if err := saved.Input.Validate(); err != nil {
		return err
	}
	opened, err := openProgram(saved, len(arguments) > 0)
	if err != nil {
		return err
	}
	defer opened.Close()
	action := driver.Replay
	if r.fresh {
		action = driver.Search
	}
	if !r.results.json {
		return runReplay(command, opened, action, false)
	}
	replayed, err := opened.replay(command.Context(), action)
	if err != nil {
		return err
	}
	r.results.add(native.Report{Input: *saved.Input.(*native.Input), Outcome: replayed, File: r.replay})
	return r.results.conclude(saved.Seed, false)
}

func openProgram(saved *casefile.Case, namedByUser bool) (*openCase, error) {
	local, err := native.Open(saved, namedByUser)
	if err != nil {
		return nil, err
	}
	return &openCase{Case: saved, Handler: local, Close: local.Close}, nil
}

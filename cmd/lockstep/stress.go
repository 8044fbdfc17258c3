package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/campaign"
	"github.com/lockstep/lockstep/internal/mutate"
	"github.com/lockstep/lockstep/internal/search/explain"
	"github.com/lockstep/lockstep/properties"
)

const (
	// workerCommand is how lockstep starts itself as a worker. It is not for users.
	workerCommand = "worker"
	maxWorkers    = 1024
)

type stressFlags struct {
	options campaign.Options
	seed    uint64
	shard   string
	json    bool
	ignore  string
	kind    campaignKind
	// tests are for a campaign ofPackages, and a few of them for one ofProgram.
	tests testFlags
}

func newStressCommand() *cobra.Command {
	var flags stressFlags
	command := &cobra.Command{
		Use:   "stress --budget D --out DIR [SUITE... | PACKAGE... | -- PROGRAM [ARGUMENT...]]",
		Short: "Run an unattended campaign that can be killed and resumed",
		Long: `Replay old failures, then share the budget over the suites, with larger cases
than check's and runs on real goroutines. It goes on after a failure, a crash
or a hang, and keeps summary.json, summary.md, junit.xml and the cases in DIR.
Run it again with the same DIR to go on with fresh seeds.

An argument that is no suite's name is a pattern of your own packages. Their
tests are then explored as by lockstep test, in rounds with fresh seeds.
Those of a program that lockstep c++ or lockstep cc has built are explored in
the same way, as by lockstep run.`,
		Example: `  lockstep stress ./... -race --budget 8h --out night
  lockstep stress --budget 8h --out night -- build/tests --gtest_filter='Ring.*'
  lockstep stress --budget 8h --out night
  lockstep stress --budget 8h --shard 0/4 --out night/0  # then: lockstep merge night
  lockstep stress --budget 30s --out trial --fault lost-wakeup`,
		RunE: flags.run,
	}
	set, options := command.Flags(), &flags.options
	set.DurationVar(&options.Budget, "budget", time.Hour, "how long this run lasts")
	set.IntVar(&options.Cases, "cases", 0, "end sooner, once each suite has run `N` more cases")
	set.StringVar(&options.Folder, "out", filepath.Join(defaultOut, "stress"),
		"keep the campaign in `DIR`, and resume the one that is there")
	set.StringVar(&flags.shard, "shard", "",
		"run shard `I/N`, with I from 0 (default: from a Slurm array or a Kubernetes Indexed Job, else 0/1)")
	set.Uint64Var(&flags.seed, "seed", 0, "seed of the cases (default: the campaign's, or a fresh one)")
	set.IntVar(&options.Workers, "workers", 0,
		"run `N` child processes (default: one for each processor, or for every two with a program)")
	set.DurationVar(&options.CaseTimeout, "case-timeout", 2*time.Minute,
		"how long one case may take before it is run again alone, to see if it hangs")
	set.StringVar(&options.Corpus, "corpus", "",
		"also replay the cases in `DIR` first (default: corpus/cases, in a checkout)")
	set.StringVar(&options.Inherit, "inherit", "",
		"also start from the inputs that the campaign or merge in `DIR` has kept")
	set.BoolVar(&flags.json, "json", false, "print summary.json")
	addIgnoreFlag(command, &flags.ignore)
	flags.tests.register(command, stressGoFlags)
	addFaultFlag(command)
	// As for lockstep test, flags may have one dash.
	command.DisableFlagParsing = true
	parsed := command.RunE
	command.RunE = func(command *cobra.Command, arguments []string) error {
		arguments, flags.tests.options.Args = doubleDashes(command, arguments)
		if err := set.Parse(arguments); err != nil {
			return err
		}
		if set.Changed("help") {
			return command.Help()
		}
		var err error
		flags.kind, err = kindOf(command, set.Args())
		if err != nil {
			return err
		}
		return parsed(command, set.Args())
	}
	return command
}

func (f *stressFlags) run(command *cobra.Command, names []string) error {
	defer showProgress("")
	if err := errors.Join(f.check(command), f.resolve(command)); err != nil {
		return err
	}
	switch f.kind {
	case ofSuites:
		if err := f.resolveSuites(command, names); err != nil {
			return err
		}
	case ofPackages:
		release, err := f.buildPackages(command.Context(), names)
		if err != nil {
			return err
		}
		defer release()
	case ofProgram:
		if err := f.planProgram(command, names); err != nil {
			return err
		}
	}
	summary, err := campaign.Run(command.Context(), f.options)
	showProgress("")
	if err != nil {
		return err
	}
	return concludeCampaign(command, summary, f.options.Folder, f.json)
}

func (f *stressFlags) check(command *cobra.Command) error {
	switch given, options := command.Flags().Changed, f.options; {
	case options.Budget <= 0:
		return fmt.Errorf("--budget must be positive, not %v", options.Budget)
	case options.CaseTimeout < time.Second:
		return fmt.Errorf("--case-timeout must be at least 1s, not %v", options.CaseTimeout)
	case given("cases") && options.Cases < 1:
		return fmt.Errorf("--cases must be at least 1, not %d", options.Cases)
	case given("workers") && (options.Workers < 1 || options.Workers > maxWorkers):
		return fmt.Errorf("--workers must be from 1 to %d, not %d", maxWorkers, options.Workers)
	case given("shard") && f.shard == "":
		return errors.New("--shard needs I/N")
	case options.Folder == "":
		return errors.New("--out needs a folder")
	}
	return nil
}

// resolve completes the options.
func (f *stressFlags) resolve(command *cobra.Command) (err error) {
	given, options := command.Flags().Changed, &f.options
	options.Shard, err = campaign.FindShard(f.shard, os.Getenv)
	if err != nil {
		return err
	}
	if given("seed") {
		options.Seed = &f.seed
	}
	if !given("workers") {
		options.Workers = runtime.GOMAXPROCS(0)
	}
	options.AllowInconclusive = f.tests.allowInconclusive
	options.Progress = func(summary campaign.Summary) {
		cases, groups := explain.Count(int(summary.Cases), "case"), explain.Count(len(summary.Groups), "group")
		showProgress(cases + ", " + groups + " of failures")
	}
	return nil
}

func (f *stressFlags) resolveSuites(command *cobra.Command, names []string) (err error) {
	options := &f.options
	options.Suites, err = selectSuites(names)
	if err != nil {
		return err
	}
	checkout, err := mutate.FindCheckout()
	if err == nil && !command.Flags().Changed("corpus") {
		corpus := filepath.Join(string(checkout), "corpus", "cases")
		if _, err := os.Stat(corpus); err == nil {
			options.Corpus = corpus
		}
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	options.AllSuites = properties.Suites()
	options.Worker = []string{self, workerCommand}
	options.Commit, options.Fault = campaign.Commit(string(checkout)), mutate.Current().ID
	return nil
}

func newWorkerCommand() *cobra.Command {
	return &cobra.Command{
		Use: workerCommand, Hidden: true, Args: cobra.NoArgs,
		Run: func(*cobra.Command, []string) { campaign.Serve(properties.Suites()) },
	}
}

// concludeCampaign prints a summary whose cases are in folder, and returns its exit status.
func concludeCampaign(command *cobra.Command, summary campaign.Summary, folder string, asJSON bool) error {
	out := command.OutOrStdout()
	if !asJSON {
		fmt.Fprintf(out, "%s\n%s: %s\n",
			summary.Text(folder, replayCommand), headline(summary.Verdict), summary.Coverage())
	} else if err := printJSON(out, summary); err != nil {
		return err
	}
	return exitFor(summary.Verdict)
}

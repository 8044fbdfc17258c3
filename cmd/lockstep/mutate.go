package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/mutate"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/explain"
)

type mutateFlags struct {
	hunt    mutate.Hunt
	patches []string
	sample  int
	json    bool
}

func newMutateCommand() *cobra.Command {
	var flags mutateFlags
	command := &cobra.Command{
		Use:   "mutate [ID...]",
		Short: "Find out whether the harness catches known faults",
		Long: `Patch each fault into the runtime, and search for it with the ordinary check.

With no ID, --patch or --sample it tries the whole catalogue in corpus/faults. It needs
a checkout and Go, and changes neither. A fault that survives is tried again with
the race detector. It exits 1 if one survives that too.

--sample makes mechanical mutants of runtime/ instead, and saves them as patches.
Some change no behaviour, so expect survivors.`,
		Example: `  lockstep mutate lost-wakeup narrow-mask
  lockstep mutate --sample 150 --seed 7
  git show -R HEAD > revert.patch && lockstep mutate --patch revert.patch`,
		ValidArgsFunction: completeFaults,
		RunE: func(command *cobra.Command, ids []string) error {
			if command.Flags().Changed("sample") && flags.sample < 1 {
				return fmt.Errorf("--sample must be at least 1, not %d", flags.sample)
			}
			return withSeed(flags.run(command.Context(), command.OutOrStdout(), ids), flags.hunt.Seed)
		},
	}
	command.Flags().StringArrayVar(&flags.patches, "patch", nil, "try the unified diff in `FILE` as a fault")
	command.Flags().IntVar(&flags.sample, "sample", 0, "try `N` mechanical mutants of the runtime")
	command.Flags().Uint64Var(&flags.hunt.Seed, "seed", 1, "seed of the search, and of the sample")
	command.Flags().DurationVar(&flags.hunt.Budget, "budget", 10*time.Second, "how long to search for each fault")
	command.Flags().StringVar(&flags.hunt.Out, "out", defaultOut, "save the cases in `DIR`")
	command.Flags().BoolVar(&flags.json, "json", false, "print the results as JSON")
	return command
}

func (f *mutateFlags) run(ctx context.Context, out io.Writer, ids []string) (err error) {
	if f.hunt.Budget <= 0 {
		return fmt.Errorf("--budget must be positive, not %v", f.hunt.Budget)
	}
	if f.hunt.Checkout, err = mutate.FindCheckout(); err != nil {
		return err
	}
	faults, err := f.faults(ids)
	if err != nil {
		return err
	}
	if err := checkOut(f.hunt.Out); err != nil {
		return err
	}
	mutants, err := f.mutants()
	if err != nil {
		return err
	}
	faults = append(faults, mutants...)
	defer f.hunt.Close()
	if err := f.hunt.Prepare(ctx); err != nil {
		return err
	}
	results, caught, failures := []mutate.Result{}, 0, error(nil)
	for index, fault := range faults {
		showProgress(fmt.Sprintf("fault %d of %d: %s", index+1, len(faults), fault.ID))
		result, err := f.hunt.Run(ctx, fault)
		showProgress("")
		if ctx.Err() != nil {
			break
		}
		failures = errors.Join(failures, err)
		if err != nil {
			continue
		}
		results = append(results, result)
		if result.Caught {
			caught++
		}
		if !f.json {
			printHunt(out, result, f.hunt)
		}
	}
	if f.json {
		failures = errors.Join(failures, printJSON(out, map[string][]mutate.Result{"faults": results}))
	} else {
		printKinds(out, results)
		fmt.Fprintf(out, "caught %d of %s, with seed %d\n", caught, explain.Count(len(faults), "fault"), f.hunt.Seed)
	}
	switch {
	case failures != nil:
		return failures
	case caught < len(results):
		return exitViolated
	case len(results) < len(faults):
		return exitInconclusive
	}
	return nil
}

// faults reads every fault and applies it once, so that a bad one is refused before any search.
func (f *mutateFlags) faults(ids []string) (faults []mutate.Fault, err error) {
	if len(ids)+len(f.patches)+f.sample == 0 {
		if ids, err = f.hunt.Checkout.Catalogue(); err != nil {
			return nil, err
		}
	}
	for index, name := range append(ids, f.patches...) {
		read := f.hunt.Checkout.Fault
		if index >= len(ids) {
			read = mutate.ReadPatch
		}
		fault, err := read(name)
		if err == nil {
			_, err = f.hunt.Checkout.Apply(fault)
		}
		if err != nil {
			return nil, err
		}
		faults = append(faults, fault)
	}
	return faults, nil
}

// mutants draws the sample, and saves each as a patch.
func (f *mutateFlags) mutants() (faults []mutate.Fault, err error) {
	if f.sample == 0 {
		return nil, nil
	}
	all, err := f.hunt.Checkout.Mutants()
	if err != nil {
		return nil, err
	}
	for _, mutant := range mutate.Sample(all, f.sample, f.hunt.Seed) {
		fault, err := mutant.Save(filepath.Join(f.hunt.Out, "mutants"))
		if err != nil {
			return nil, err
		}
		faults = append(faults, fault)
	}
	return faults, nil
}

func printHunt(out io.Writer, result mutate.Result, hunt mutate.Hunt) {
	name, detector := cmp.Or(result.Change, result.ID), ""
	if result.Race {
		detector = ", with -race"
	}
	again := fmt.Sprintf("%s check --fault %s --seed %d", invocation(), explain.ShellWord(result.ID), hunt.Seed)
	switch {
	case !result.Caught:
		fmt.Fprintf(out, "%s %s: %s in %.1f s showed nothing%s. %s\n  try longer: %s --budget 5m\n",
			paint(search.Violated, "SURVIVED"), name, explain.Count(result.Cases, "case"), result.SearchSeconds,
			strings.Replace(detector, "with", "also with", 1), result.Reason, again)
	case result.File == "":
		fmt.Fprintf(out, "%s %s: %s: %s%s\n  again: %s\n",
			paint(search.Held, "caught"), name, result.Invariant, explain.Printable(result.Cause), detector, again)
	default:
		replay := replayCommand(result.File, result.ID)
		if result.Race {
			replay = strings.Replace(replay, invocation(), "go run -race ./cmd/lockstep", 1)
		}
		fmt.Fprintf(out, "%s %s: %s: %s, in suite %s after %s (%.1f s%s); shrunk to %s, %s (%.1f s)\n  replay: %s\n",
			paint(search.Held, "caught"), name, result.Invariant, result.Cause, result.Suite,
			explain.Count(result.Cases, "case"), result.SearchSeconds, detector,
			explain.Count(result.Operations, "operation"), explain.Count(result.Preemptions, "preemption"),
			result.ShrinkSeconds, replay)
	}
}

// printKinds gives the score for each kind of mutant.
func printKinds(out io.Writer, results []mutate.Result) {
	tried, caught := map[mutate.Kind]int{}, map[mutate.Kind]int{}
	for _, result := range results {
		tried[result.Kind]++
		if result.Caught {
			caught[result.Kind]++
		}
	}
	for _, kind := range mutate.Kinds {
		if tried[kind] > 0 {
			fmt.Fprintf(out, "%s: caught %d of %d\n", kind, caught[kind], tried[kind])
		}
	}
}

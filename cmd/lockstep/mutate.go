package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/mutate"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/explain"
)

type mutateFlags struct {
	hunt    mutate.Hunt
	patches []string
	json    bool
}

func newMutateCommand() *cobra.Command {
	var flags mutateFlags
	command := &cobra.Command{
		Use:   "mutate [ID...]",
		Short: "Find out whether the harness catches known faults",
		Long: `Patch each fault into the runtime, and search for it with the ordinary check.

With no ID and no --patch it tries the whole catalogue in corpus/faults. It needs
a checkout and Go, and changes neither. It exits 1 if a fault survives.`,
		Example: `  lockstep mutate lost-wakeup narrow-mask
  git show -R HEAD > revert.patch && lockstep mutate --patch revert.patch`,
		ValidArgsFunction: completeFaults,
		RunE: func(command *cobra.Command, ids []string) error {
			return withSeed(flags.run(command.Context(), command.OutOrStdout(), ids), flags.hunt.Seed)
		},
	}
	command.Flags().StringArrayVar(&flags.patches, "patch", nil, "try the unified diff in `FILE` as a fault")
	command.Flags().Uint64Var(&flags.hunt.Seed, "seed", 1, "seed of the search")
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
	if f.hunt.Healthy, err = f.hunt.Checkout.Build(ctx, mutate.Fault{}); err != nil {
		return err
	}
	defer f.hunt.Healthy.Remove()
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
			printHunt(out, result)
		}
	}
	if f.json {
		failures = errors.Join(failures, printJSON(out, map[string][]mutate.Result{"faults": results}))
	} else {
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
	if len(ids)+len(f.patches) == 0 {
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

func printHunt(out io.Writer, result mutate.Result) {
	if !result.Caught {
		fmt.Fprintf(out, "%s %s: %s in %.1f s showed nothing. %s\n", paint(search.Violated, "SURVIVED"),
			result.ID, explain.Count(result.Cases, "case"), result.SearchSeconds, result.Reason)
		return
	}
	fmt.Fprintf(out, "%s %s: %s: %s, in suite %s after %s (%.1f s); shrunk to %s, %s (%.1f s)\n  replay: %s\n",
		paint(search.Held, "caught"), result.ID, result.Invariant, result.Cause, result.Suite,
		explain.Count(result.Cases, "case"), result.SearchSeconds, explain.Count(result.Operations, "operation"),
		explain.Count(result.Preemptions, "preemption"), result.ShrinkSeconds, replayCommand(result.File, result.ID))
}

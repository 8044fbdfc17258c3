package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/mutate"
	"github.com/lockstep/lockstep/internal/worker"
)

// addFaultFlag gives command a --fault flag. With it, the whole command line is
// run again by a binary that has the fault built in.
func addFaultFlag(command *cobra.Command) {
	id := command.Flags().String("fault", "",
		"run with this fault patched into the runtime: an `ID` from corpus/faults, or a patch file")
	_ = command.RegisterFlagCompletionFunc("fault", completeFaults) // the flag exists
	direct := command.RunE
	command.RunE = func(command *cobra.Command, arguments []string) error {
		if *id == "" || mutate.Current().ID == *id {
			return direct(command, arguments)
		}
		if out := command.Flags().Lookup("out"); out != nil { // building takes a while
			if err := checkOut(out.Value.String()); err != nil {
				return err
			}
		}
		return runWithFault(command.Context(), *id)
	}
}

func runWithFault(ctx context.Context, id string) error {
	checkout, err := mutate.FindCheckout()
	if err != nil {
		return err
	}
	fault, err := checkout.Fault(id)
	if err != nil {
		return err
	}
	showProgress("building with fault " + id)
	binary, err := checkout.Build(ctx, fault)
	showProgress("")
	if err != nil {
		return err
	}
	defer binary.Remove()
	faulty := binary.Command(ctx, os.Args[1:]...)
	faulty.Stdout, faulty.Stderr = os.Stdout, os.Stderr
	faulty.Env = append(faulty.Env, invocationVariable+"="+invocation())
	if err := worker.RunInForeground(faulty); faulty.ProcessState == nil || !faulty.ProcessState.Exited() {
		return errors.Join(fmt.Errorf("the run with fault %s did not finish", id), err)
	}
	return exitStatus(faulty.ProcessState.ExitCode())
}

func completeFaults(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
	checkout, err := mutate.FindCheckout()
	if err != nil {
		return nil, cobra.ShellCompDirectiveDefault
	}
	ids, _ := checkout.Catalogue() // completion offers what it can
	return ids, cobra.ShellCompDirectiveNoFileComp
}

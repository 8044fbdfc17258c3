package main

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/campaign"
	"github.com/lockstep/lockstep/internal/native"
)

// planProgram completes the options of a campaign over the tests of a C or C++ program.
func (f *stressFlags) planProgram(command *cobra.Command, commandLine []string) error {
	ctx := command.Context()
	if f.tests.options.Args != nil || len(commandLine) > 1 && command.Flags().ArgsLenAtDash() != 0 {
		return errors.New("a program with arguments goes last, after --: lockstep stress FLAGS -- PROGRAM ARGUMENT")
	}
	if !command.Flags().Changed("workers") {
		f.options.Workers = native.UsualWorkers()
	}
	commandLine = slices.Concat([]string{findProgram(commandLine[0])}, commandLine[1:])
	whole, err := programInput(commandLine, f.tests.search.MaxDelay, f.ignore)
	if err != nil {
		return err
	}
	search := &native.Search{Workers: f.options.Workers}
	if err := search.Plan(ctx, whole); err != nil {
		return unlessInterrupted(ctx, err)
	}
	code, err := search.Code(ctx)
	if err != nil {
		return unlessInterrupted(ctx, err)
	}
	f.options.Tests = campaign.Program{Search: search, Code: code}
	f.options.Commit = campaign.CommitIn(".")
	return nil
}

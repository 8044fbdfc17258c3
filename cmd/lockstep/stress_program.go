package main

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/campaign"
	"github.com/lockstep/lockstep/internal/native"
)

// planProgram completes the options of a campaign over the tests of a C or C++ program.
func (f *stressFlags) planProgram(command *cobra.Command, commandLine []string) error {
	ctx, maxDelay := command.Context(), f.tests.search.MaxDelay
	switch {
	case f.tests.options.Args != nil, len(commandLine) > 1 && command.Flags().ArgsLenAtDash() != 0:
		return errors.New("a program with arguments goes last, after --: lockstep stress FLAGS -- PROGRAM ARGUMENT")
	case maxDelay < 0:
		return fmt.Errorf("--max-delay must not be negative, as %v is", maxDelay)
	}
	if !command.Flags().Changed("workers") {
		f.options.Workers = native.UsualWorkers()
	}
	commandLine = slices.Concat([]string{findProgram(commandLine[0])}, commandLine[1:])
	search := &native.Search{Workers: f.options.Workers}
	if err := search.Plan(ctx, programInput(commandLine, maxDelay)); err != nil {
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

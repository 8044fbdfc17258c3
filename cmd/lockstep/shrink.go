package main

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/check"
	"github.com/lockstep/lockstep/internal/explorer"
	"github.com/lockstep/lockstep/internal/explorer/casefile"
	"github.com/lockstep/lockstep/properties"
)

func newShrinkCommand() *cobra.Command {
	var out, suiteName string
	var subject subjectFlag
	command := &cobra.Command{
		Use:   "shrink CASE",
		Short: "Make a failing case smaller",
		Long: `Make a failing case smaller: its input and its schedule together.

CASE is a case file, or a file that "go test -fuzz" saved. It is left as it is,
and the result is saved as a new case. As with replay, the exit status is 1 if
the case fails.`,
		Example: `  lockstep shrink lockstep-out/engine-order-0b7e44d2.json
  lockstep shrink fuzz/testdata/fuzz/FuzzHandoff/5c3f09aa12d4e7b1`,
		Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, arguments []string) error {
			if err := checkOut(out); err != nil {
				return err
			}
			saved, replayed, err := reproduce(command.Context(), arguments[0], suiteName, &subject)
			if err != nil {
				return err
			}
			if replayed.Failed == nil {
				replayed.Detail += ", so there is nothing to shrink"
				printUnfailed(command.OutOrStdout(), saved, replayed)
				return exitFor(replayed.Verdict)
			}
			kept, err := keepFailure(command.Context(), replayed.Failed, out)
			if printFailure(command.OutOrStdout(), replayed.Failed, kept.File, false); err != nil {
				return err
			}
			return exitViolated
		},
	}
	command.Flags().StringVar(&out, "out", defaultOut, "save the smaller case in `DIR`")
	command.Flags().StringVar(&suiteName, "suite", "", "the `SUITE` of a fuzz file that has left its Fuzz... folder")
	addFaultFlag(command)
	subject.register(command)
	return command
}

// reproduce makes a case file or a fuzz file fail again, if it can.
func reproduce(ctx context.Context, path, suiteName string, subject *subjectFlag) (*casefile.Case, check.Replayed, error) {
	content, err := casefile.ReadFile(path)
	if err != nil {
		return nil, check.Replayed{}, err
	}
	var runner explorer.Runner
	defer runner.Close()
	if check.IsFuzzFile(content) && !subject.given {
		replayed, err := reproduceFuzzFile(ctx, &runner, path, content, suiteName)
		if err != nil {
			err = fmt.Errorf("%s: %w", path, err)
		}
		return &casefile.Case{}, replayed, err
	}
	saved, err := subject.decodeCase(path, content)
	if err != nil {
		return nil, check.Replayed{}, err
	}
	replayed := check.Replay(ctx, &runner, saved)
	if replayed.Failed == nil {
		if searched := check.Search(ctx, &runner, saved); searched.Failed != nil {
			replayed = searched
		}
	}
	return saved, replayed, nil
}

func reproduceFuzzFile(ctx context.Context, runner *explorer.Runner, path string, content []byte, suiteName string) (check.Replayed, error) {
	data, err := check.ParseFuzzFile(content)
	if err != nil {
		return check.Replayed{}, err
	}
	if suiteName == "" {
		absolute, _ := filepath.Abs(path) // without a working folder, the name below is refused
		suiteName = strings.ToLower(strings.TrimPrefix(filepath.Base(filepath.Dir(absolute)), "Fuzz"))
	}
	of, err := check.Find(properties.Suites(), suiteName)
	if err != nil {
		return check.Replayed{}, fmt.Errorf("a fuzz file's suite comes from its folder or from --suite: %w", err)
	}
	return check.ReplayBytes(ctx, runner, of, data)
}

package main

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/check"
	"github.com/lockstep/lockstep/internal/driver"
	"github.com/lockstep/lockstep/internal/search/casefile"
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
			ctx := command.Context()
			opened, replayed, err := reproduce(ctx, arguments[0], suiteName, out, &subject)
			if opened != nil {
				defer opened.Close()
			}
			if err != nil {
				return err
			}
			if replayed.Failed == nil {
				replayed.Reason += ", so there is nothing to shrink"
				opened.printUnfailed(command.OutOrStdout(), replayed)
				return exitFor(replayed.Verdict)
			}
			opened.Case = replayed.Failed
			file, err := opened.keep(ctx, out)
			opened.explain(ctx, command.OutOrStdout(), file)
			return cmp.Or(err, error(exitViolated))
		},
	}
	command.Flags().StringVar(&out, "out", defaultOut, "save the smaller case in `DIR`")
	command.Flags().StringVar(&suiteName, "suite", "", "the `SUITE` of a fuzz file that has left its Fuzz... folder")
	addFaultFlag(command)
	subject.register(command)
	return command
}

// reproduce makes a case file or a fuzz file fail again, if it can.
func reproduce(
	ctx context.Context, path, suiteName, out string, subject *subjectFlag,
) (*openCase, driver.Outcome, error) {
	content, err := check.ReadCase(path)
	if err != nil {
		return nil, driver.Outcome{}, err
	}
	if check.IsFuzzFile(content) && !subject.given {
		opened, replayed, err := reproduceFuzzFile(ctx, path, content, suiteName)
		if err != nil {
			err = fmt.Errorf("%s: %w", path, err)
		}
		return opened, replayed, err
	}
	opened, err := subject.openText(ctx, path, content)
	if err != nil {
		return nil, driver.Outcome{}, err
	}
	opened.out = out
	replayed, err := opened.replay(ctx, driver.Replay)
	if replayed.Failed == nil && err == nil {
		if searched, err := opened.replay(ctx, driver.Search); searched.Failed != nil {
			return opened, searched, err
		}
	}
	return opened, replayed, err
}

func reproduceFuzzFile(
	ctx context.Context, path string, content []byte, suiteName string,
) (*openCase, driver.Outcome, error) {
	data, err := check.ParseFuzzFile(content)
	if err != nil {
		return nil, driver.Outcome{}, err
	}
	if suiteName == "" {
		absolute, _ := filepath.Abs(path) // without a working folder, the name below is refused
		suiteName = strings.ToLower(strings.TrimPrefix(filepath.Base(filepath.Dir(absolute)), "Fuzz"))
	}
	of, err := check.Find(properties.Suites(), suiteName)
	if err != nil {
		return nil, driver.Outcome{}, fmt.Errorf("a fuzz file's suite comes from its folder or from --suite: %w", err)
	}
	opened := openSuite(of, &casefile.Case{})
	local := opened.Handler.(*driver.Driver)
	outcome, err := check.RunBytes(ctx, local, data)
	return opened, local.JudgeSampled(ctx, opened.Case, outcome, "the fuzzer's bytes lead to %s, and none fails"), err
}

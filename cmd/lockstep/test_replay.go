package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/driver"
	"github.com/lockstep/lockstep/internal/gotest"
	"github.com/lockstep/lockstep/internal/gotest/testjob"
	"github.com/lockstep/lockstep/internal/search"
)

// searchFlags are those that say what to explore, and how.
const searchFlags = "run skip list fuzz short count parallel fullpath timeout failfast cover coverprofile coverpkg " +
	"budget seed leaks max-delay split-reads"

// replayCases is "test --replay". One case is shown as by "lockstep replay", and several get a line each.
func (t *testCommand) replayCases(command *cobra.Command) error {
	if t.replay == "" {
		return errors.New("--replay needs a case file or a folder")
	}
	given := command.Flags().Changed
	for name := range strings.FieldsSeq(searchFlags) {
		if given(name) {
			showNotice("-" + name + " has no effect with --replay, which runs each case as it was saved")
		}
	}
	if info, err := os.Stat(t.replay); err == nil && info.IsDir() {
		cases, err := gotest.ReadCases(t.replay)
		switch {
		case err != nil:
			return err
		case len(cases) == 0:
			return fmt.Errorf("%s has no case files", t.replay)
		case t.debug:
			return errors.New("--debug needs one case, not a folder")
		}
		return t.replayEach(command, cases)
	}
	saved, err := gotest.ReadCase(t.replay)
	switch {
	case err != nil:
		return err
	case t.debug:
		return printDebugCommand(command.Context(), t.out, t.options, saved)
	case t.isOn("json") || given("junit"):
		return t.replayEach(command, []gotest.Saved{saved})
	}
	opened, err := t.open(command.Context(), saved)
	if err != nil {
		return err
	}
	defer opened.Close()
	err = runReplay(command, opened, t.replayAction(), false)
	if errors.Is(err, exitInconclusive) && t.allowInconclusive {
		return nil
	}
	return err
}

func (t *testCommand) replayAction() driver.Action {
	if t.fresh {
		return driver.Search
	}
	return driver.Replay
}

func (t *testCommand) open(ctx context.Context, saved gotest.Saved) (*openCase, error) {
	opened, err := openTest(ctx, t.options, saved.Case)
	if err == nil {
		opened.out = t.search.Out
	}
	return opened, err
}

func (t *testCommand) replayEach(command *cobra.Command, cases []gotest.Saved) error {
	if err := checkFiles(t.junit); err != nil {
		return err
	}
	ctx := command.Context()
	t.begin(gotest.Flags{JSON: t.isOn("json"), Verbose: t.isOn("v")}, new(gotest.Search))
	for _, saved := range cases {
		began := time.Now()
		report := gotest.Report{Input: testjob.Input{Package: saved.Package, Test: saved.Suite}, Kept: saved.File}
		if input, isGoTest := saved.Input.(*testjob.Input); isGoTest {
			report.Input = *input
		}
		opened, err := t.open(ctx, saved)
		if err == nil {
			report.Outcome, err = opened.replay(ctx, t.replayAction())
			opened.Close()
		}
		switch {
		case ctx.Err() != nil:
			return t.finish(ctx, nil)
		case gotest.IsMissingTest(err):
			report.Verdict, report.Reason = search.Inconclusive, err.Error()
		case err != nil:
			return fmt.Errorf("%s: %w", saved.File, err)
		}
		report.Spent = time.Since(began)
		t.add(report)
	}
	return t.finish(ctx, nil)
}

// printDebugCommand keeps the binary in the usual folder for cases, since the case may be in testdata.
func printDebugCommand(ctx context.Context, out io.Writer, options gotest.Options, saved gotest.Saved) (err error) {
	if options.Folder, err = os.Getwd(); err != nil {
		return err
	}
	options.Progress, options.Notice = showProgress, showNotice
	folder := filepath.Join(defaultOut, "debug-"+strings.TrimSuffix(filepath.Base(saved.File), ".json"))
	command, err := gotest.Debug(ctx, options, saved.Case, folder)
	showProgress("")
	if err != nil {
		return unlessInterrupted(ctx, err)
	}
	fmt.Fprintln(out, command)
	return nil
}

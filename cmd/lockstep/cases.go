package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/lockstep/lockstep/internal/check"
	"github.com/lockstep/lockstep/internal/driver"
	"github.com/lockstep/lockstep/internal/gotest"
	"github.com/lockstep/lockstep/internal/mutate"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/casefile"
	"github.com/lockstep/lockstep/internal/search/explain"
	"github.com/lockstep/lockstep/internal/suite"
	"github.com/lockstep/lockstep/internal/worker"
)

// invocationVariable passes invocation on to a binary with a fault.
const invocationVariable = "LOCKSTEP_INVOCATION"

// invocation is how the user starts lockstep, for commands that it prints.
func invocation() string {
	if inherited := os.Getenv(invocationVariable); inherited != "" {
		return inherited
	}
	if strings.Contains(os.Args[0], "go-build") {
		if _, err := os.Stat(filepath.Join("cmd", "lockstep")); err == nil {
			return "go run ./cmd/lockstep"
		}
	} else if _, err := exec.LookPath(os.Args[0]); err == nil {
		return explain.ShellWord(os.Args[0])
	}
	return "lockstep"
}

func replayCommand(path, fault string) string {
	command := invocation() + " replay " + explain.ShellWord(path)
	if fault != "" {
		command += " --fault " + explain.ShellWord(fault)
	}
	return command
}

// An openCase is a case, with the handler that can run it. Close it.
type openCase struct {
	*casefile.Case
	driver.Handler
	Close func()
	// subject is the command that stands in for the runtime, if one does.
	subject string
	// out is the folder for a case that takes the place of an outdated one, if not the usual folder.
	out string
}

func openSuite(of suite.Suite, saved *casefile.Case) *openCase {
	local := check.NewDriver(of, suite.Params{})
	return &openCase{Case: saved, Handler: local, Close: local.Close, subject: of.Subject}
}

// openTest builds the user's test that a case belongs to.
func openTest(ctx context.Context, options gotest.Options, saved *casefile.Case) (opened *openCase, err error) {
	if options.Folder, err = os.Getwd(); err != nil {
		return nil, err
	}
	showProgress("compiling")
	defer showProgress("")
	options.Progress, options.Notice = showProgress, showNotice
	handler, release, err := gotest.Open(ctx, options, saved)
	return &openCase{Case: saved, Handler: handler, Close: release}, unlessInterrupted(ctx, err)
}

// replay runs the case again, step for step or by a search.
func (c *openCase) replay(ctx context.Context, action driver.Action) (driver.Outcome, error) {
	if gotest.NeedsRenewal(c.Case) {
		return c.renew(ctx, action)
	}
	return c.Do(ctx, driver.Request{Action: action, Case: c.Case, Traced: true})
}

// renew is replay for a case whose steps can no longer be followed. It saves the failure that it finds as a new case.
func (c *openCase) renew(ctx context.Context, action driver.Action) (driver.Outcome, error) {
	showNotice("the case's steps are those of an earlier lockstep, so its test is searched for the same violation")
	found, err := gotest.Renew(ctx, c, c.Case)
	switch {
	case err != nil || found.Verdict == search.Inconclusive:
		return found, err
	case found.Skipped:
		return driver.Outcome{Verdict: search.Inconclusive, Reason: driver.SkippedNow}, nil
	case found.Failed == nil:
		found.Reason = "the case's test holds under " + explain.Count(found.Schedules, "schedule")
		// Only a search may pass a case without following its steps.
		if action != driver.Search || ctx.Err() != nil {
			found.Verdict, found.Reason = search.Inconclusive, "the case's steps cannot be followed, and "+found.Reason
		}
		return found, nil
	}
	renewed := &openCase{Case: found.Failed, Handler: c.Handler}
	file, err := renewed.keep(ctx, cmp.Or(c.out, defaultOut))
	if err != nil {
		showNotice("the new case cannot be saved: " + err.Error())
	} else {
		showNotice("saved a new case, which replays step for step: " + file)
	}
	return renewed.replay(ctx, driver.Replay)
}

// keep shrinks the case, which fails, and saves it in out. file is empty if it could not be saved.
func (c *openCase) keep(ctx context.Context, out string) (file string, err error) {
	showProgress("shrinking " + c.Violation.String())
	defer showProgress("")
	c.Fault, c.Subject = mutate.Current().ID, c.subject != ""
	shrinker, folder := c.Handler, &driver.Folder{Path: out}
	if local, ok := shrinker.(*driver.Driver); ok {
		shrinker = worker.ShrinkerFor(c.Case, local, []string{workerCommand})
	}
	c.Case, err = driver.Keep(ctx, c.Case, shrinker, folder)
	return folder.File, err
}

// explain prints the case, which fails, and how to replay it unless file is empty.
func (c *openCase) explain(ctx context.Context, out io.Writer, file string) {
	printFailure(out, driver.Traced(ctx, c, c.Case), false)
	if file != "" {
		fmt.Fprintf(out, "replay: %s\n", c.replayCommand(file))
	}
}

func (c *openCase) replayCommand(file string) string {
	command := replayCommand(file, mutate.Current().ID)
	if c.subject != "" {
		command += " --subject " + explain.ShellWord(c.subject)
	}
	return command
}

func printFailure(out io.Writer, failed driver.Outcome, allSteps bool) {
	text := failed.Explain(explain.Options{AllSteps: allSteps, Output: true, Sources: mutate.Current().Replace})
	printExplanation(out, text, paint)
}

// printExplanation paints the first line, which has the violation.
func printExplanation(out io.Writer, text string, paint func(search.Verdict, string) string) {
	first, rest, _ := strings.Cut(text, "\n")
	fmt.Fprintf(out, "%s\n%s", paint(search.Violated, first), rest)
}

// printUnfailed says why a replayed case shows no violation.
func (c *openCase) printUnfailed(out io.Writer, replayed driver.Outcome) {
	fmt.Fprintf(out, "%s: %s\n", headline(replayed.Verdict), printableLines(replayed.Reason))
	if hint := c.faultHint(); hint != "" {
		fmt.Fprintln(out, explain.Printable(hint))
	}
}

func (c *openCase) faultHint() string {
	if c.Fault == "" || c.Fault == mutate.Current().ID {
		return ""
	}
	return "It was found with a fault applied; to see that, add --fault " + explain.ShellWord(c.Fault)
}

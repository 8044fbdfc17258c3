package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/check"
	"github.com/lockstep/lockstep/internal/gotest"
	"github.com/lockstep/lockstep/internal/native"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/casefile"
	"github.com/lockstep/lockstep/internal/subject"
	"github.com/lockstep/lockstep/internal/suite"
	"github.com/lockstep/lockstep/properties"
)

// subjectFlag is --subject: another program in the runtime's place. The command
// only ever comes from this flag, so opening a case file cannot run one.
type subjectFlag struct {
	command string
	given   bool
	opened  *subject.Program
}

// register adds the flag. Call it once the command has its RunE and its --fault flag.
func (f *subjectFlag) register(command *cobra.Command) {
	command.Flags().StringVar(&f.command, "subject", "",
		"run the shell command `CMD` in place of the runtime's heap, tracker or handoff")
	direct := command.RunE
	command.RunE = func(command *cobra.Command, arguments []string) error {
		f.given = command.Flags().Changed("subject")
		switch {
		case f.given && f.command == "":
			return errors.New("--subject needs a command")
		case f.given && command.Flags().Changed("fault"):
			return errors.New("give --subject or --fault, not both: a fault patches the " +
				"runtime, which a subject replaces")
		}
		err := direct(command, arguments)
		if f.opened != nil && f.opened.Breach() != nil && !errors.Is(err, exitViolated) {
			return f.opened.Breach()
		}
		return err
	}
}

// suites returns the one suite that names must hold, run against the subject.
func (f *subjectFlag) suites(names []string, params suite.Params) ([]suite.Suite, error) {
	if len(names) != 1 {
		return nil, errors.New("--subject needs exactly one suite: heap, tracker or handoff")
	}
	opened, err := properties.ForSubject(names[0], f.command, params)
	f.opened = opened.Program
	return []suite.Suite{opened.Suite}, err
}

// open reads a case file of any kind, to be run against what it was found in.
func (f *subjectFlag) open(ctx context.Context, path string) (*openCase, error) {
	check.LimitGarbage() // a case may hold a huge graph
	content, err := check.ReadCase(path)
	if err != nil {
		return nil, err
	}
	return f.openText(ctx, path, content)
}

func (f *subjectFlag) openText(ctx context.Context, path string, content []byte) (*openCase, error) {
	suites := properties.Suites()
	saved, err := casefile.Decode(content, func(name string) (search.Input, error) {
		if input, err := gotest.Inputs(name); err == nil {
			return input, nil
		}
		if input, err := native.Inputs(name); err == nil {
			return input, nil
		}
		return check.Inputs(suites)(name)
	})
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", path, err)
	case saved.Subject && !f.given:
		return nil, fmt.Errorf("%s was found in another program: name that again with --subject CMD", path)
	case !saved.Subject && f.given:
		return nil, fmt.Errorf("%s was found in lockstep's own runtime or in a test, so it "+
			"cannot run with --subject", path)
	case f.given:
		if suites, err = f.suites([]string{saved.Suite}, suite.Params{}); err != nil {
			return nil, err
		}
	}
	if saved.Suite == native.Suite {
		return openProgram(saved, false)
	}
	if of, err := check.Find(suites, saved.Suite); err == nil {
		return openSuite(of, saved), nil
	}
	return openTest(ctx, gotest.Options{}, saved)
}

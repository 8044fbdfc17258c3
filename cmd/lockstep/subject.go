package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/lockstep/lockstep/internal/check"
	"github.com/lockstep/lockstep/internal/explorer"
	"github.com/lockstep/lockstep/internal/explorer/casefile"
	"github.com/lockstep/lockstep/internal/explorer/explain"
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
	command.Flags().StringVar(&f.command, "subject", "", "run the shell command `CMD` in place of the runtime's heap, tracker or handoff")
	direct := command.RunE
	command.RunE = func(command *cobra.Command, arguments []string) error {
		f.given = command.Flags().Changed("subject")
		switch {
		case f.given && f.command == "":
			return errors.New("--subject needs a command")
		case f.given && command.Flags().Changed("fault"):
			return errors.New("give --subject or --fault, not both: a fault patches the runtime, which a subject replaces")
		}
		err := direct(command, arguments)
		if f.opened != nil && f.opened.Breach() != nil && !errors.Is(err, exitViolated) {
			return f.opened.Breach()
		}
		return err
	}
}

// subjectArgument is what a command that replays the case must end with.
func subjectArgument(failed *casefile.Case) string {
	if !failed.Subject {
		return ""
	}
	return " --subject " + explain.ShellWord(subject.CommandOf(failed.Input))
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

// loadCase reads a case file, to be run against what it was found in.
func (f *subjectFlag) loadCase(path string) (*casefile.Case, error) {
	check.LimitGarbage() // a case may hold a huge graph
	content, err := casefile.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return f.decodeCase(path, content)
}

func (f *subjectFlag) decodeCase(path string, content []byte) (*casefile.Case, error) {
	saved, err := casefile.Decode(content, unlessGoTest(path, check.Inputs(properties.Suites())))
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", path, err)
	case saved.Subject && !f.given:
		return nil, fmt.Errorf("%s was found in another program: name that again with --subject CMD", path)
	case !saved.Subject && f.given:
		return nil, fmt.Errorf("%s was found in lockstep's own runtime, so it cannot run with --subject", path)
	case !f.given:
		return saved, nil
	}
	suites, err := f.suites([]string{saved.Suite}, suite.Params{})
	if err != nil {
		return nil, err
	}
	return casefile.Decode(content, func(string) (explorer.Input, error) { return suites[0].New(), nil })
}

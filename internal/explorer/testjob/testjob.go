// Package testjob is what "lockstep test" and a rewritten test binary say to
// each other. Each process explores or replays one test, so that a crash or a
// stuck goroutine costs no other.
package testjob

import (
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/lockstep/lockstep/internal/explorer"
)

const (
	// Suite is the suite named in the case files of Go tests.
	Suite = "go-test"
	// Variable holds the Job, as JSON, in the test binary's environment. The
	// binary winds up when its standard input ends.
	Variable = "LOCKSTEP_TEST_JOB"
	// Race is the Build of a test that runs under the race detector.
	Race = "race"
	// Patient is the Clock of a test that ran under explorer.Config.Patient.
	Patient = "patient"
	// ShrinkLimit is how long shrinking may take.
	ShrinkLimit = 10 * time.Second
)

// An Input names a test. It has only strings, which the shrinker leaves alone.
type Input struct {
	Package string `json:"package"`
	Test    string `json:"test"`
	// Subtests is the part of -run after the first slash.
	Subtests string `json:"subtests,omitempty"`
	Build    string `json:"build,omitempty"`
	Clock    string `json:"clock,omitempty"`
}

// Validate implements explorer.Input.
func (i *Input) Validate() error {
	switch {
	case i.Package == "" || i.Package[0] == '-':
		return errors.New(`"package" must be an import path`)
	case i.Test == "":
		return errors.New(`"test" must name a test`)
	case i.Build != "" && i.Build != Race:
		return fmt.Errorf(`"build" must be %q or absent, not %q`, Race, i.Build)
	case i.Clock != "" && i.Clock != Patient:
		return fmt.Errorf(`"clock" must be %q or absent, not %q`, Patient, i.Clock)
	}
	_, err := Patterns(i.Subtests)
	return err
}

// Run implements explorer.Input. Only the test's own binary can do more.
func (i *Input) Run(env *explorer.Env) { env.GiveUp("a Go test runs only under lockstep test") }

// Operations implements explorer.Input.
func (i *Input) Operations() int { return 1 }

func (i *Input) String() string { return i.Test + " in " + i.Package }

// CutPattern splits a -run pattern at its first slash that is not in brackets.
func CutPattern(pattern string) (first, rest string) {
	depth := 0
	for i := 0; i < len(pattern); i++ {
		switch pattern[i] {
		case '\\':
			i++
		case '[', '(':
			depth++
		case ']', ')':
			depth--
		case '/':
			if depth == 0 {
				return pattern[:i], pattern[i+1:]
			}
		}
	}
	return pattern, ""
}

// Patterns compiles a -run pattern, one expression for each level of tests.
func Patterns(pattern string) ([]*regexp.Regexp, error) {
	var levels []*regexp.Regexp
	for pattern != "" {
		var first string
		first, pattern = CutPattern(pattern)
		level, err := regexp.Compile(first)
		if err != nil {
			return nil, err
		}
		levels = append(levels, level)
	}
	return levels, nil
}

// Limits bound a search. It runs at least one schedule.
type Limits struct {
	Budget time.Duration
	// Schedules, if not 0, is the most to run.
	Schedules int
}

// A Job is one process's work.
type Job struct {
	Input Input
	Seed  uint64
	Limits
	// ScheduleLimit is how long one schedule may take, in real time.
	ScheduleLimit time.Duration
	// Replay says to run the case in CaseFile. Otherwise a failure is written there.
	Replay   bool
	CaseFile string
	// OutcomeFile is written whole, perhaps more than once.
	OutcomeFile string
	// RaceLog is the race detector's log_path.
	RaceLog string
	// BufferedTimers gives timers the channels that they had before Go 1.23.
	BufferedTimers bool
}

// An Outcome is what a Job came to.
type Outcome struct {
	Verdict   explorer.Verdict
	Schedules int
	// Skipped and Sequential qualify Held: the test skipped itself, or has only one schedule.
	Skipped, Sequential bool
	// Aborted qualifies Violated after a replay: the program exited, and may have said why on standard error.
	Aborted bool
	// Detail is the reason for Inconclusive, and after a replay the explanation of Violated.
	Detail string
}

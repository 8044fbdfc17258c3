// Package testjob is what "lockstep test" tells a rewritten test binary as it starts. Each
// process serves one test, so that a crash or a stuck goroutine costs no other.
package testjob

import (
	"errors"
	"fmt"
	"regexp"
	"time"
)

const (
	// Suite is the suite named in the case files of Go tests.
	Suite = "go-test"
	// Variable holds the Job, as JSON, in the test binary's environment.
	Variable = "LOCKSTEP_TEST_JOB"
	// Race is the Build of a test that runs under the race detector.
	Race = "race"
	// Paced is the Clock of a test that ran under seamrun.Config.PacedClock.
	Paced = "patient"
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

// Validate implements search.Input.
func (i *Input) Validate() error {
	switch {
	case i.Package == "" || i.Package[0] == '-':
		return errors.New(`"package" must be an import path`)
	case i.Test == "":
		return errors.New(`"test" must name a test`)
	case i.Build != "" && i.Build != Race:
		return fmt.Errorf(`"build" must be %q or absent, not %q`, Race, i.Build)
	case i.Clock != "" && i.Clock != Paced:
		return fmt.Errorf(`"clock" must be %q or absent, not %q`, Paced, i.Clock)
	}
	_, err := Patterns(i.Subtests)
	return err
}

// Operations implements search.Input.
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

// A Job is what a process must know before its first request.
type Job struct {
	Input Input
	// ScheduleLimit is how long one schedule may take, in real time.
	ScheduleLimit time.Duration
	// BufferedTimers gives timers the channels that they had before Go 1.23.
	BufferedTimers bool
}

package native

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/explain"
)

// Suite is the suite of every case of a C or C++ program.
const Suite = "native"

// An Input is a program to run, or one of its tests.
type Input struct {
	Program   string   `json:"program"`
	Arguments []string `json:"arguments,omitempty" shrink:"-"`
	// Test is the name of a gtest test, or is empty for the whole program.
	Test string `json:"test,omitempty"`
	// MaxDelay is how long a schedule may hold threads up while time passes.
	MaxDelay string `json:"max_delay,omitempty"`
	// Ignore is a regular expression for the places whose data races and lost wake-ups do not count.
	Ignore string `json:"ignore,omitempty"`
	// Paced keeps the clock from running ahead of threads that may be at work; see cpp/timekeeper.h.
	Paced bool `json:"paced,omitempty" shrink:"-"`
}

// Inputs is the casefile.NewInput for these cases.
func Inputs(suite string) (search.Input, error) {
	if suite != Suite {
		return nil, fmt.Errorf("the case is of the suite %q, not of a C or C++ program; use lockstep replay", suite)
	}
	return new(Input), nil
}

// Validate implements search.Input.
func (i *Input) Validate() error {
	switch delay, err := time.ParseDuration(cmp.Or(i.MaxDelay, "0")); {
	case i.Program == "":
		return errors.New(`"program" must name a program`)
	case err != nil || delay < 0:
		return fmt.Errorf(`"max_delay" must be a duration such as "2ms", not %q`, i.MaxDelay)
	case strings.ContainsAny(i.Test, "*?:-"):
		return fmt.Errorf(`"test" must name one test, not %q`, i.Test)
	}
	if _, err := regexp.Compile(i.Ignore); err != nil {
		return fmt.Errorf(`"ignore" must be a regular expression: %w`, err)
	}
	return nil
}

// Operations implements search.Input.
func (*Input) Operations() int { return 1 }

// Name is that of the gtest test, or else the command line.
func (i *Input) Name() string {
	words := []string{filepath.Base(i.Program)}
	for _, argument := range i.Arguments {
		words = append(words, explain.ShellWord(argument))
	}
	return cmp.Or(i.Test, strings.Join(words, " "))
}

// Command returns the command line that tells the test from those of the same name elsewhere. It is the same however
// the path is spelt, and leaves out gtest's flags that have no effect on one test's run, such as its filter.
func (i *Input) Command() string {
	program := filepath.Clean(i.Program)
	if strings.Contains(i.Program, "/") && !strings.Contains(program, "/") {
		program = "./" + program // without that it is a program on the PATH
	}
	words := []string{explain.ShellWord(program)}
	overriding := i.commandLine()[len(i.Arguments):]
	for _, argument := range i.Arguments {
		name, _, _ := strings.Cut(argument, "=")
		if !slices.ContainsFunc(overriding, func(flag string) bool { return strings.HasPrefix(flag, name+"=") }) {
			words = append(words, explain.ShellWord(argument))
		}
	}
	return strings.Join(words, " ")
}

func (i *Input) String() string {
	if i.Test == "" {
		return i.Name()
	}
	return i.Test + " in " + filepath.Base(i.Program)
}

func (i *Input) delay() time.Duration {
	delay, _ := time.ParseDuration(i.MaxDelay) // none is 0
	return delay
}

package gotest

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lockstep/lockstep/internal/driver"
	"github.com/lockstep/lockstep/internal/gotest/testjob"
	"github.com/lockstep/lockstep/internal/search/explain"
)

// A Search explores the tests of several packages within one budget.
type Search struct {
	// Run selects tests and subtests, as go test's -run does.
	Run string
	// Fuzz, if not nil, selects the fuzz targets to fuzz, whatever Run says.
	Fuzz *regexp.Regexp
	Seed uint64
	// Budget is shared by all tests, and leaves out building and shrinking.
	Budget time.Duration
	// Schedules, if not 0, is the most that each test gets.
	Schedules int
	// MaxDelay is how long a schedule may hold goroutines up while time passes.
	MaxDelay time.Duration
	// Leaks makes a violation of a goroutine left blocked for good, and SplitReads lets reads return less.
	Leaks, SplitReads bool
	// Out is the folder for failing cases.
	Out string
	// Done is told of each test as it ends, and never at the same time as the builder's Progress.
	Done func(Report)

	// writing is held by the one test that may change files outside its temporary folder.
	writing sync.Mutex
}

// A Report is what exploring one test came to.
type Report struct {
	testjob.Input
	driver.Outcome
	// Unmatched says that Run selects subtests, and this test has none of them.
	Unmatched bool
	// Beside counts the schedules in which the parallel tests, this one among them, ran side by side.
	Beside int
	// File is where a failure is saved, and Unsaved why it is not.
	File    string
	Unsaved error
}

// Explore builds every package and then explores every selected test.
func (s *Search) Explore(ctx context.Context, builder *Builder) error {
	pattern, err := testjob.ParsePattern(cmp.Or(s.Run, builder.flags.run))
	if err != nil {
		return fmt.Errorf("-run: %w", err)
	}
	var tasks []*task
	for _, path := range builder.Packages() {
		tests, err := builder.Tests(path)
		if err != nil {
			return err
		}
		// Even a package with no selected test has to compile.
		binary, err := builder.Build(ctx, path, slices.ContainsFunc(tests, s.fuzzes))
		if err != nil {
			return err
		}
		for _, test := range tests {
			subtests, selected := pattern.Select(test)
			input := s.withRules(binary.input(test, subtests))
			if s.fuzzes(test) {
				input.Fuzz, input.Subtests, selected = testjob.On, "", true
			}
			if selected {
				tasks = append(tasks, &task{process: testProcess{Binary: binary}, input: input, weight: 1})
			}
		}
	}
	if s.Fuzz != nil && !slices.ContainsFunc(tasks, (*task).isFuzzed) {
		return fmt.Errorf("no fuzz target matches -fuzz %s", explain.ShellWord(s.Fuzz.String()))
	}
	return s.exploreTasks(ctx, tasks, builder.options.progress)
}

func (s *Search) fuzzes(test string) bool {
	return s.Fuzz != nil && strings.HasPrefix(test, "Fuzz") && s.Fuzz.MatchString(test)
}

func (s *Search) withRules(input testjob.Input) testjob.Input {
	if s.MaxDelay > 0 {
		input.MaxDelay = s.MaxDelay.String()
	}
	if s.Leaks {
		input.Leaks = testjob.On
	}
	if s.SplitReads {
		input.SplitReads = testjob.On
	}
	return input
}

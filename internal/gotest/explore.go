package gotest

import (
	"context"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lockstep/lockstep/internal/driver"
	"github.com/lockstep/lockstep/internal/gotest/testjob"
	"github.com/lockstep/lockstep/internal/search"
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
	// Exhaustive runs every schedule with at most so many Preemptions, or with exhaustive.Unbounded, every class.
	Exhaustive  bool
	Preemptions int
	// Workers, if not 0, is how many tests to explore at once.
	Workers int
	// Out is the folder for failing cases.
	Out string
	// Done is told of each test as it ends, and never at the same time as the builder's Progress.
	Done func(Report)

	// writing is held by the one test that may change files outside its temporary folder.
	writing  sync.Mutex
	timedOut atomic.Bool
	// keptHeld counts the kept cases of each test that have held.
	keptHeld map[string]int
}

// A Report is what exploring one test came to.
type Report struct {
	testjob.Input
	driver.Outcome
	// Unmatched says that Run selects subtests, and this test has none of them.
	Unmatched bool
	// Beside counts the schedules in which the parallel tests, this one among them, ran side by side.
	Beside int
	// Kept is the file of the kept case that the report is about, if any. KeptHeld counts those that have held.
	Kept     string
	KeptHeld int
	// Spent is the time that the test's search took, and Printed, under -v, the output of one schedule.
	Spent   time.Duration
	Printed []string
	// File is where a failure is saved, and Unsaved why it is not.
	File    string
	Unsaved error
}

// Explore builds every package, rechecks the cases that those keep, and then explores every selected test.
func (s *Search) Explore(ctx context.Context, builder *Builder) error {
	plan, err := s.Plan(ctx, builder)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	if limit := builder.flags.timeout; limit > 0 {
		s.Budget = min(s.Budget, limit/2) // the rest is for schedules that overrun, and for shrinking
		defer time.AfterFunc(limit, func() {
			s.timedOut.Store(true)
			stop()
		}).Stop()
	}
	done, hasFailedFast := s.Done, false
	defer func() { s.Done = done }()
	s.Done = func(report Report) {
		if !hasFailedFast || report.Failed != nil {
			done(report)
		}
		if report.Failed != nil && builder.flags.failFast {
			hasFailedFast = true
			stop()
		}
	}
	if err := s.recheckKept(ctx, plan); err != nil {
		return err
	}
	return s.Search(ctx, plan)
}

// TimedOut reports whether -timeout has cut Explore short.
func (s *Search) TimedOut() bool { return s.timedOut.Load() }

// recheckKept reports each case that does not hold, and takes its test out of the plan if it fails.
func (s *Search) recheckKept(ctx context.Context, plan *Plan) error {
	s.keptHeld = map[string]int{}
	for _, each := range plan.Kept {
		plan.builder.options.progress("rechecking " + each.File)
		report, err := s.Recheck(ctx, plan, each)
		switch {
		case err != nil:
			return err
		case report.Verdict == search.Held:
			s.keptHeld[report.String()]++
		default:
			s.Done(report)
		}
		if report.Failed != nil {
			plan.Tests = slices.DeleteFunc(plan.Tests, report.IsOfSameTest)
		}
	}
	return nil
}

// Search explores the tests of a plan.
func (s *Search) Search(ctx context.Context, plan *Plan) error {
	var tasks []*task
	for _, input := range plan.Tests {
		process := testProcess{Binary: plan.binaries[input.Package]}
		tasks = append(tasks, &task{process: process, input: input, weight: 1})
	}
	return s.exploreTasks(ctx, tasks, plan.builder.options.progress)
}

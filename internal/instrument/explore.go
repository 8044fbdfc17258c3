package instrument

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/lockstep/lockstep/internal/explorer"
	"github.com/lockstep/lockstep/internal/explorer/testjob"
)

// A Search explores the tests of several packages within one budget.
type Search struct {
	// Run selects tests and subtests, as go test's -run does.
	Run  string
	Seed uint64
	// The budget is shared by all tests, and leaves out building and shrinking.
	testjob.Limits
	// Progress is told what is being done, and Done of each test as it ends.
	// They are never called at the same time.
	Progress func(text string)
	Done     func(Report) error
}

type task struct {
	binary *Binary
	test   string
}

// Explore builds every package and then explores every selected test.
func (s *Search) Explore(ctx context.Context, builder *Builder) error {
	levels, err := testjob.Patterns(s.Run)
	if err != nil {
		return err
	}
	var tasks []task
	for _, path := range builder.Packages() {
		s.Progress("building " + path)
		binary, err := builder.Build(ctx, path, func(test string) bool { return len(levels) == 0 || levels[0].MatchString(test) })
		if errors.Is(err, ErrUnsupported) {
			input := binary.input("every test", "")
			err = s.Done(Report{Input: input, Outcome: testjob.Outcome{Verdict: explorer.Inconclusive, Detail: err.Error()}})
			binary.Tests = nil
		}
		if err != nil {
			return err
		}
		for _, test := range binary.Tests {
			tasks = append(tasks, task{binary, test})
		}
	}
	return s.share(ctx, tasks)
}

// share explores the tests on every processor.
func (s *Search) share(ctx context.Context, tasks []task) error {
	var (
		mutex   sync.Mutex
		group   sync.WaitGroup
		failure error
	)
	_, subtests := testjob.CutPattern(s.Run)
	workers := min(runtime.GOMAXPROCS(0), len(tasks))
	funds := newAllowance(s.Budget, workers)
	work := func() {
		mutex.Lock()
		defer mutex.Unlock()
		for len(tasks) > 0 && failure == nil {
			next := tasks[0]
			job := testjob.Job{Input: next.binary.input(next.test, subtests), Seed: s.Seed, Limits: s.Limits}
			job.Budget, job.ScheduleLimit = funds.draw(len(tasks))
			tasks = tasks[1:]
			s.Progress("exploring " + next.test)
			mutex.Unlock()
			began := time.Now()
			report, err := next.binary.explore(ctx, job)
			mutex.Lock()
			if spent := time.Since(began); report.Case == nil || spent < job.Budget { // shrinking is extra
				funds.settle(job.Budget, spent)
			}
			if err == nil {
				err = s.Done(report)
			}
			failure = errors.Join(failure, err)
		}
	}
	for range workers {
		group.Go(work)
	}
	group.Wait()
	return failure
}

// Replay builds the test that a saved case names, and runs the case. If options
// has patterns, the case's package must be among them.
func Replay(ctx context.Context, options Options, caseFile string) (Report, error) {
	_, input, err := LoadCase(caseFile)
	if err != nil {
		return Report{}, err
	}
	if options.Race = options.Race || input.Build == testjob.Race; len(options.Patterns) == 0 {
		options.Patterns = []string{input.Package}
	}
	builder, err := NewBuilder(ctx, options)
	if err != nil {
		return Report{}, err
	}
	defer builder.Close()
	if !slices.Contains(builder.Packages(), input.Package) {
		return Report{}, fmt.Errorf("the case is of %s, which is not among the packages given", input.Package)
	}
	binary, err := builder.Build(ctx, input.Package, func(test string) bool { return test == input.Test })
	if err != nil {
		return Report{}, err
	}
	if len(binary.Tests) == 0 {
		return Report{}, fmt.Errorf("%s has no test %q", input.Package, input.Test)
	}
	return binary.Replay(ctx, *input, caseFile)
}

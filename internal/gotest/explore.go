package gotest

import (
	"context"
	"errors"
	"os"
	"runtime"
	"strings"
	"sync"
	"time"

	"github.com/lockstep/lockstep/internal/driver"
	"github.com/lockstep/lockstep/internal/gotest/testjob"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/casefile"
	"github.com/lockstep/lockstep/internal/worker"
)

// A Search explores the tests of several packages within one budget.
type Search struct {
	// Run selects tests and subtests, as go test's -run does.
	Run  string
	Seed uint64
	// Budget is shared by all tests, and leaves out building and shrinking.
	Budget time.Duration
	// Schedules, if not 0, is the most that each test gets.
	Schedules int
	// Out is the folder for failing cases.
	Out string
	// Progress is told what is being done, and Done of each test as it ends.
	// They are never called at the same time.
	Progress func(text string)
	Done     func(Report)
}

// A Report is what exploring one test came to.
type Report struct {
	testjob.Input
	driver.Outcome
	// File is where a failure is saved, and Unsaved why it is not.
	File    string
	Unsaved error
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
		binary, err := builder.Build(ctx, path, func(test string) bool {
			return len(levels) == 0 || levels[0].MatchString(test)
		})
		if errors.Is(err, ErrUnsupported) {
			input := binary.input("every test", "")
			s.Done(Report{Input: input, Outcome: driver.Outcome{Verdict: search.Inconclusive, Reason: err.Error()}})
			continue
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
			input := next.binary.input(next.test, subtests)
			budget, scheduleLimit := funds.draw(len(tasks))
			tasks = tasks[1:]
			s.Progress("exploring " + next.test)
			mutex.Unlock()
			began := time.Now()
			report, err := s.explore(ctx, next.binary, input, budget, scheduleLimit)
			mutex.Lock()
			if spent := time.Since(began); report.Failed == nil || spent < budget { // shrinking is extra
				funds.settle(budget, spent)
			}
			if err == nil {
				s.Done(report)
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

// explore searches one test's schedules. A violation is reported only once it
// has replayed in a fresh process, so earlier schedules had no part in it.
func (s *Search) explore(
	ctx context.Context, binary *Binary, input testjob.Input, budget, scheduleLimit time.Duration,
) (Report, error) {
	generated := &casefile.Case{Suite: testjob.Suite, Seed: s.Seed, Failure: search.Failure{Input: &input}}
	// A budget of 0 would have no end.
	request := driver.Request{Action: driver.Sample, Case: generated, Budget: max(budget, 1), Schedules: s.Schedules}
	found, err := binary.handler(input, scheduleLimit).Do(ctx, request)
	report := Report{Input: input, Outcome: found}
	if found.Failed == nil {
		return report, err
	}
	folder, handler := &driver.Folder{Path: s.Out}, binary.handler(input, replayLimit)
	report.Failed, report.Unsaved = driver.Keep(ctx, found.Failed, handler, folder)
	// After an interrupt, what was found is still worth a moment to explain.
	showing, cancel := worker.Linger(ctx)
	defer cancel()
	replayed, err := handler.Do(showing, driver.Request{Action: driver.Replay, Case: report.Failed})
	report.File = folder.File
	switch {
	case replayed.Failed != nil:
		report.Failed, report.Trace, report.Output = replayed.Failed, replayed.Trace, replayed.Output
	case showing.Err() != nil:
		report.Trace = &search.Trace{} // there was no time for the steps
	default:
		_ = os.Remove(folder.File) // it shows nothing
		message, _, _ := strings.Cut(found.Failed.Violation.Message, "\n")
		report = Report{Input: input, Outcome: driver.Outcome{Verdict: search.Inconclusive, Schedules: found.Schedules}}
		report.Reason = "it behaves differently on the same schedule, and this failure did not " +
			"recur in a fresh process: " + message
	}
	return report, err
}

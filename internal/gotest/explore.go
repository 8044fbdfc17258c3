package gotest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lockstep/lockstep/internal/driver"
	"github.com/lockstep/lockstep/internal/gotest/testjob"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/casefile"
	"github.com/lockstep/lockstep/internal/search/explain"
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
	// File is where a failure is saved, and Unsaved why it is not.
	File    string
	Unsaved error
}

type task struct {
	binary *Binary
	input  testjob.Input
}

// Explore builds every package and then explores every selected test.
func (s *Search) Explore(ctx context.Context, builder *Builder) error {
	pattern, err := testjob.ParsePattern(cmp.Or(s.Run, builder.flags.run))
	if err != nil {
		return fmt.Errorf("-run: %w", err)
	}
	var tasks []task
	for _, path := range builder.Packages() {
		tests, err := builder.Tests(path)
		if err != nil {
			return err
		}
		// Even a package with no selected test has to compile.
		binary, err := builder.Build(ctx, path)
		if err != nil {
			return err
		}
		for _, test := range tests {
			if subtests, selected := pattern.Select(test); selected {
				tasks = append(tasks, task{binary, binary.input(test, subtests)})
			}
		}
	}
	return s.share(ctx, tasks, builder.options.progress)
}

// share explores the tests on every processor.
func (s *Search) share(ctx context.Context, tasks []task, progress func(string)) error {
	var (
		mutex   sync.Mutex
		group   sync.WaitGroup
		failure error
	)
	workers := min(runtime.GOMAXPROCS(0), len(tasks))
	funds := newAllowance(s.Budget, workers)
	work := func() {
		mutex.Lock()
		defer mutex.Unlock()
		for len(tasks) > 0 && failure == nil {
			next := tasks[0]
			budget, scheduleLimit := funds.draw(len(tasks))
			tasks = tasks[1:]
			progress("exploring " + next.input.Test)
			mutex.Unlock()
			began := time.Now()
			report, err := s.explore(ctx, testProcess{Binary: next.binary, scheduleLimit: scheduleLimit}, next.input, budget)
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

// explore searches one test's schedules. It leaves out each subtest that has no verdict, and searches the rest.
func (s *Search) explore(
	ctx context.Context, process testProcess, input testjob.Input, budget time.Duration,
) (Report, error) {
	var reasons []string
	for until := time.Now().Add(budget); ; {
		generated := &casefile.Case{Suite: testjob.Suite, Seed: s.Seed, Failure: search.Failure{Input: new(input)}}
		// A budget of 0 would have no end.
		found, err := process.Do(ctx, driver.Request{
			Action: driver.Sample, Case: generated, Budget: max(time.Until(until), 1), Schedules: s.Schedules,
		})
		report := Report{Input: input, Outcome: found}
		switch {
		case err != nil:
			return report, err
		case found.Failed != nil:
			return s.confirm(ctx, process, report)
		case !process.mayWrite && strings.HasPrefix(found.Reason, testjob.WritesOutside):
			left := time.Until(until)
			s.writing.Lock()
			defer s.writing.Unlock()
			process.mayWrite, until = true, time.Now().Add(left)
			continue
		case strings.Contains(found.Part, "/") && time.Since(until) < process.scheduleLimit:
			reasons = append(reasons, found.Part+" "+found.Reason)
			if beyondLoopback.MatchString(found.Reason) {
				process.dialling = append(process.dialling, found.Part)
			}
			input.Omitted = strings.TrimPrefix(input.Omitted+"\n"+found.Part, "\n")
			continue
		}
		report.Unmatched = found.Skipped && input.Subtests != "" && !slices.Contains(found.Goals, testjob.Ran)
		if len(reasons) > 0 {
			report.withoutSubtests(reasons)
		}
		return report, nil
	}
}

// withoutSubtests makes inconclusive a search that had to leave some out, for the given reasons.
func (r *Report) withoutSubtests(reasons []string) {
	const shown = 3
	if more := len(reasons) - shown; more > 0 {
		reasons = append(reasons[:shown], "and "+explain.Count(more, "more subtest"))
	}
	rest := r.Reason
	if r.Verdict == search.Held {
		rest = "the rest of the test held under " + explain.Count(r.Schedules, "schedule")
	}
	r.Verdict, r.Reason = search.Inconclusive, strings.Join(append(reasons, rest), "\n")
	r.Skipped, r.Unmatched = false, false
}

// confirm shrinks and saves a failure. It is reported only once it has
// replayed in a fresh process, so earlier schedules had no part in it.
func (s *Search) confirm(ctx context.Context, handler testProcess, report Report) (Report, error) {
	found := report.Outcome
	doubt := func(reason string) Report {
		message := found.Failed.Violation.Headline()
		return Report{Input: report.Input, Outcome: driver.Outcome{
			Verdict: search.Inconclusive, Schedules: found.Schedules, Reason: reason + ": " + message,
		}}
	}
	handler.scheduleLimit = replayLimit
	if found.Schedules == 1 {
		falseAlarm, err := handler.isFalseAlarm(ctx, found.Failed)
		if err != nil && ctx.Err() == nil {
			return report, err
		}
		if falseAlarm {
			return doubt("it fails in the same way on every schedule tried, yet passes under plain go test"), nil
		}
	}
	folder := &driver.Folder{Path: s.Out}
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
		report = doubt("it behaves differently on the same schedule, and this failure did not recur in a fresh process")
	}
	return report, err
}

package gotest

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lockstep/lockstep/internal/driver"
	"github.com/lockstep/lockstep/internal/gotest/testjob"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/casefile"
	"github.com/lockstep/lockstep/internal/search/explain"
	"github.com/lockstep/lockstep/internal/search/splitmix"
	"github.com/lockstep/lockstep/internal/worker"
)

// A task is the search of one test, or of several parallel ones side by side. It may take several turns.
type task struct {
	process testProcess
	input   testjob.Input
	// members has the tasks of the tests that run side by side.
	members []*task
	weight  float64
	// beside counts the schedules of the task that this one is a member of.
	beside int

	// held sums the turns so far, which took spent.
	held  driver.Outcome
	spent time.Duration
	// omissions says why each subtest that is left out has no verdict.
	omissions []string
	reported  bool
	printed   []string
}

func (t *task) isFuzzed() bool { return t.input.Fuzz != "" }

// explore gives a task a turn, and returns a report if that settles its verdict. It leaves
// out each subtest that has none, and searches the rest.
func (s *Search) explore(ctx context.Context, t *task, budget time.Duration) (*Report, error) {
	writing := false
	for until := time.Now().Add(budget); ; {
		if t.process.mayWrite && !writing {
			left := time.Until(until)
			s.writing.Lock()
			defer s.writing.Unlock()
			writing, until = true, time.Now().Add(left)
		}
		found, err := s.sample(ctx, t, time.Until(until))
		isFirst := t.held.Schedules+found.Schedules <= 1
		report := Report{Input: t.input, Outcome: found}
		report.Schedules += t.held.Schedules
		report.Inputs += t.held.Inputs
		switch {
		case err != nil:
			return nil, err
		case found.Failed != nil:
			t.blame(&report)
			report, err = s.confirm(ctx, t.process, report, isFirst)
			return &report, err
		case found.Verdict == search.Held:
			t.add(found)
			return nil, t.listen(ctx)
		case found.Reason == worker.Interrupted && t.held.Schedules > 0:
			return nil, nil
		case !t.process.mayWrite && strings.HasPrefix(found.Reason, testjob.WritesOutside):
			t.process.mayWrite = true
		case strings.Contains(found.Part, "/") && !t.isFuzzed() && time.Since(until) < t.process.scheduleLimit:
			t.omit(found)
		default:
			report.withoutSubtests(t.omissions)
			return &report, nil
		}
	}
}

func (s *Search) sample(ctx context.Context, t *task, budget time.Duration) (driver.Outcome, error) {
	seed := s.Seed
	if t.held.Schedules > 0 {
		seed = splitmix.Mix(seed + splitmix.Step)
	}
	generated := &casefile.Case{Suite: testjob.Suite, Seed: seed, Failure: search.Failure{Input: new(t.input)}}
	// A budget of 0 would have no end.
	request := driver.Request{Action: driver.Sample, Case: generated, Budget: max(budget, 1), Schedules: s.Schedules}
	if s.Exhaustive {
		request.Action, request.Preemptions = driver.Exhaust, s.Preemptions
	}
	return t.process.Do(ctx, request)
}

// listen, under -v, keeps what a test prints in the schedule that has no preemption.
func (t *task) listen(ctx context.Context) error {
	if !t.process.builder.flags.Verbose || t.printed != nil || t.members != nil {
		return nil
	}
	plainest := &casefile.Case{Suite: testjob.Suite, Failure: search.Failure{Input: new(t.input)}}
	replayed, err := t.process.Do(ctx, driver.Request{Action: driver.Replay, Case: plainest})
	t.printed = []string{}
	for _, step := range cmp.Or(replayed.Trace, new(search.Trace)).Steps {
		// Package testing ends with these, and they would belie the verdict.
		if step.Kind == search.Output && step.Text != "PASS" && step.Text != "testing: warning: no tests to run" {
			t.printed = append(t.printed, step.Text)
		}
	}
	return err
}

func (t *task) add(found driver.Outcome) {
	if t.held.Schedules > 0 {
		found.Skipped, found.Note = found.Skipped && t.held.Skipped, cmp.Or(t.held.Note, found.Note)
		found.Goals = append(found.Goals, t.held.Goals...)
	}
	found.Schedules += t.held.Schedules
	found.Inputs += t.held.Inputs
	t.held = found
}

func (t *task) omit(found driver.Outcome) {
	t.omissions = append(t.omissions, found.Part+" "+found.Reason)
	if beyondLoopback.MatchString(found.Reason) {
		t.process.dialling = append(t.process.dialling, found.Part)
	}
	t.input.Omitted = strings.TrimPrefix(t.input.Omitted+"\n"+found.Part, "\n")
}

// blame makes a failure of tests side by side that of the one whose goroutine met it.
func (t *task) blame(report *Report) {
	top, _, _ := strings.Cut(report.Part, "/")
	if slices.Contains(t.input.Tests(), top) {
		report.Test, report.Failed.Input.(*testjob.Input).Test = top, top
	}
}

// report is for a task whose turns have all held.
func (t *task) report() Report {
	report := Report{Input: t.input, Outcome: t.held, Beside: t.beside}
	report.Unmatched = t.held.Skipped && t.input.Subtests != "" && !slices.Contains(t.held.Goals, testjob.Ran)
	report.withoutSubtests(t.omissions)
	report.requireAcceptedInputs()
	return report
}

// requireAcceptedInputs makes inconclusive a search in which a property or a fuzz target never got
// as far as checking anything.
func (r *Report) requireAcceptedInputs() {
	if r.Fuzz != "" && r.Skipped && r.Inputs > 0 && r.Verdict == search.Held {
		r.Verdict, r.Skipped = search.Inconclusive, false
		r.Reason = "the fuzz target skipped all of its " + explain.Count(r.Inputs, "input")
	}
	for _, goal := range r.Goals {
		name, began := strings.CutPrefix(goal, testjob.Began)
		if began && r.Verdict == search.Held && !slices.Contains(r.Goals, testjob.Accepted+name) {
			r.Verdict, r.Skipped = search.Inconclusive, false
			r.Reason = fmt.Sprintf("the property in %s skipped or filtered out all of its %s",
				name, explain.Count(r.Inputs, "input"))
		}
	}
}

// WasInterrupted is true of a test whose search ended before it had a verdict.
func (r *Report) WasInterrupted() bool { return r.Reason == worker.Interrupted }

// withoutSubtests makes inconclusive a search that had to leave some out, for the given reasons.
func (r *Report) withoutSubtests(reasons []string) {
	const shown = 3
	if len(reasons) == 0 {
		return
	}
	if more := len(reasons) - shown; more > 0 {
		reasons = append(reasons[:shown:shown], "and "+explain.Count(more, "more subtest"))
	}
	rest := r.Reason
	if r.Verdict == search.Held {
		rest = "the rest of the test held under " + explain.Count(r.Schedules, "schedule")
	}
	r.Verdict, r.Reason = search.Inconclusive, strings.Join(append(reasons, rest), "\n")
	r.Skipped, r.Unmatched = false, false
}

package testmain

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/lockstep/lockstep/internal/explorer"
	"github.com/lockstep/lockstep/internal/explorer/casefile"
	"github.com/lockstep/lockstep/internal/explorer/explain"
	"github.com/lockstep/lockstep/internal/explorer/hook"
	"github.com/lockstep/lockstep/internal/explorer/search"
	"github.com/lockstep/lockstep/internal/explorer/shrink"
	"github.com/lockstep/lockstep/internal/explorer/strategy"
	"github.com/lockstep/lockstep/internal/explorer/testjob"
)

// repeatEvery is how rarely a schedule is run twice, to see that it goes the
// same way. Those numbered by a power of two are as well.
const repeatEvery = 64

// explore samples schedules until one fails or the budget is spent.
func (p *program) explore(ctx context.Context) testjob.Outcome {
	outcome := testjob.Outcome{Verdict: explorer.Held, Skipped: true}
	portfolio, end := strategy.NewPortfolio(job.Seed), time.Now().Add(job.Budget)
	for more := true; more; more = !outcome.Sequential && outcome.Schedules != job.Schedules && time.Now().Before(end) && ctx.Err() == nil {
		result := p.runPatiently(portfolio.Next())
		outcome.Schedules++
		switch result.Verdict {
		case explorer.Inconclusive:
			return inconclusive(outcome, result.Reason)
		case explorer.Violated:
			return p.keep(ctx, outcome, &result)
		default:
		}
		portfolio.Learn(&result)
		outcome.Skipped = outcome.Skipped && (p.last.Skipped || !p.last.Ran)
		outcome.Sequential = outcome.Schedules == 1 && p.sequential(&result)
		var reason string
		switch n := outcome.Schedules; {
		case result.Steps > countedSteps && strayOrigin() != "":
			reason = p.strayReason()
		case result.Steps > countedSteps && !time.Now().Before(end): // repeating it would double the overrun
		case n&(n-1) == 0 || n%repeatEvery == 0:
			reason = p.repeat(&result, n&(n-1) == 0 && result.Steps <= countedSteps)
		}
		if reason != "" {
			return inconclusive(outcome, reason)
		}
	}
	return outcome
}

// runPatiently does not trust a failure under a clock that outran a real one,
// since it may be the test's own timeout. From then on, the clock keeps pace.
func (p *program) runPatiently(next explorer.Strategy) explorer.Result {
	result := p.runner.RunInput(p, next)
	if result.Verdict != explorer.Violated || !result.Hurried {
		return result
	}
	p.Clock = testjob.Patient
	return p.runner.RunInput(p, &explorer.Replay{Schedule: slices.Clone(result.Schedule), Then: strategy.NewRandom(job.Seed)})
}

func inconclusive(outcome testjob.Outcome, reason string) testjob.Outcome {
	return testjob.Outcome{Verdict: explorer.Inconclusive, Schedules: outcome.Schedules, Detail: reason}
}

func (p *program) sequential(result *explorer.Result) bool {
	return p.last.Sequential(len(result.Final.Threads)-1) && !result.FairPhase &&
		!slices.ContainsFunc(result.Schedule, func(step explorer.Step) bool { return step.Kind == hook.Choose })
}

// keep saves a failure at once, and again when it has shrunk.
func (p *program) keep(ctx context.Context, outcome testjob.Outcome, result *explorer.Result) testjob.Outcome {
	failed := &casefile.Case{Suite: testjob.Suite, Seed: job.Seed, Failure: *search.FailureOf(p, result)}
	// The race detector forgets old accesses, so it may miss a race the second time.
	if failed.Violation.Invariant != "race" {
		if reason := p.repeat(result, false); reason != "" {
			return inconclusive(outcome, reason)
		}
	}
	outcome = testjob.Outcome{Verdict: explorer.Violated, Schedules: outcome.Schedules}
	save(failed)
	report(outcome)
	// From here on the failure stands, whatever a smaller schedule runs into.
	finishing.Lock()
	defer finishing.Unlock()
	ctx, cancel := context.WithTimeout(ctx, testjob.ShrinkLimit)
	defer cancel()
	smaller := p.shortestPrefix(ctx, failed.Failure)
	// A long run is worth repeating only to lose a preemption.
	if smaller.Schedule.Preemptions() > 0 || !result.FairPhase {
		smaller = shrink.Shrink(ctx, &p.runner, smaller, shrinkWork)
	}
	failed.Replace(smaller)
	save(failed)
	return outcome
}

// shrinkWork is less than the default, since there is only a schedule to shrink.
const shrinkWork = shrink.DefaultWork / 4

// shortestPrefix drops the preemptions at the end of a schedule. A hang beside
// a ticker has thousands there, and each run of it is too long to try them singly.
func (p *program) shortestPrefix(ctx context.Context, failure search.Failure) search.Failure {
	for length := 1; length < len(failure.Schedule) && failure.Schedule.Preemptions() > 0 && ctx.Err() == nil; length *= 2 {
		result := p.runner.RunInput(p, &explorer.Replay{Schedule: failure.Schedule[:length]})
		if result.Verdict == explorer.Violated && result.Violation.SameBug(failure.Violation) && !result.Hurried &&
			result.Schedule.Preemptions() < failure.Schedule.Preemptions() {
			return *search.FailureOf(p, &result)
		}
	}
	return failure
}

// hangSteps is how much of a hang beside a ticker is searched for its cause.
const hangSteps = 60_000

// beforeTicking replaces a hang's steps with those up to the last of any thread
// that is blocked for good. Only timers run after that, and would fill the screen.
func (p *program) beforeTicking(trace *explorer.Trace, schedule explorer.Schedule) {
	if trace.Dropped > 0 {
		config := explorer.ConfigFor(p)
		config.Trace, config.MaxSteps = true, hangSteps
		if beginning := p.runner.Run(config, &explorer.Replay{Schedule: schedule}, p.Run).Trace; beginning != nil {
			trace.Steps = beginning.Steps
		}
	}
	last := map[explorer.ThreadID]int{}
	for i, step := range trace.Steps {
		last[step.Thread] = i
	}
	end := 0
	for thread, index := range last {
		if trace.Threads[thread].Blocked && index < len(trace.Steps)/2 {
			end = max(end, index+1)
		}
	}
	trace.Steps = trace.Steps[:end]
}

func save(failed *casefile.Case) {
	if err := failed.Write(job.CaseFile); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(2)
	}
}

// replay runs the job's case step for step, and explains it.
func (p *program) replay() testjob.Outcome {
	saved, err := casefile.Load(job.CaseFile, func(string) (explorer.Input, error) { return &testjob.Input{}, nil })
	if err != nil {
		abandon(err.Error())
	}
	outcome, replay := testjob.Outcome{Verdict: explorer.Held, Schedules: 1}, &explorer.Replay{Schedule: saved.Schedule}
	result := p.runner.TraceInput(p, replay)
	switch divergence := replay.Divergence(); {
	case result.Verdict == explorer.Violated && result.Hurried && !result.Violation.SameBug(saved.Violation):
		return inconclusive(outcome, "the case no longer fits the code; it fails in another way, perhaps only because the clock sped up")
	case result.Verdict == explorer.Violated:
		saved.Failure, outcome.Aborted = *search.FailureOf(p, &result), p.last.Aborted
		if result.Violation.Cause == "blocked for good" {
			p.beforeTicking(result.Trace, saved.Schedule)
		}
		saved.Violation.Message = strings.TrimSuffix(saved.Violation.Message, explorer.RaceReportNote)
		outcome.Verdict, outcome.Detail = explorer.Violated, explain.Text(saved, result.Trace, explain.Options{})+raceReport()
	case result.Verdict == explorer.Inconclusive:
		return inconclusive(outcome, result.Reason)
	case divergence != "":
		return inconclusive(outcome, "the case no longer fits the code; it "+divergence+lastPlace(result.Trace))
	}
	return outcome
}

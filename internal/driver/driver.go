// Package driver takes a case along its one path: generate, run, judge, shrink, save. It does so for every
// kind of target, and a target only has to make inputs and run them.
package driver

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/casefile"
)

// A Target is something to check: a suite, another program in a suite's place, a sim body or a Go test.
type Target interface {
	search.Executor
	// Generate returns the input that a seed stands for.
	Generate(seed uint64) (search.Input, error)
	// NewInput returns an empty input, for a case file to be decoded into.
	NewInput() search.Input
	// LateEscape says why the runs so far cannot be trusted after all, or is empty. It may take milliseconds.
	LateEscape() string
	// Unseen says why this build cannot see a violation, or is empty if it can.
	Unseen(search.Violation) string
	// MustRecur reports whether something other than the program, such as a busy machine or what earlier
	// runs left behind, could cause a violation. It then counts only if its schedule fails again.
	MustRecur(search.Violation) bool
	Close()
}

// A Driver drives one target, from one goroutine at a time.
type Driver struct {
	// Name is the suite of its cases.
	Name string
	Target
	// MostSchedules, if not 0, takes the place of the usual number for a generated case.
	MostSchedules int

	schedules int // sampled so far, over all inputs
}

// An Outcome is what any of a driver's actions came to.
type Outcome struct {
	Verdict search.Verdict
	// Reason says why there is no verdict, or after a replay, what held.
	Reason string `json:",omitempty"`
	// Part and Note are a search.Result's.
	Part string `json:",omitempty"`
	Note string `json:",omitempty"`
	// Novelty is the share of the last schedules that had an ordering not seen before, if the target tells.
	Novelty float64 `json:",omitempty"`
	// Unproven marks a replay that is inconclusive only because it could not have shown the failure.
	Unproven bool `json:",omitempty"`
	// Failed is the case as it fails now, if the verdict is Violated.
	Failed *casefile.Case `json:"-"`
	// Trace is of the failure or of an exact replay, if one was asked for and could be had.
	Trace *search.Trace `json:",omitempty"`
	// Output is what the program's process said of the failure, such as the race detector's report.
	Output string `json:",omitempty"`

	Schedules int `json:",omitempty"`
	RealRuns  int `json:",omitempty"`
	// Inputs counts the sets of generated values that the schedules were of, if the program asked for any.
	Inputs int      `json:",omitempty"`
	Goals  []string `json:",omitempty"`
	// Features lists what the schedules reached, for package guide, if Limits asked for that. Steps counts theirs.
	Features []search.Feature `json:",omitempty"`
	Steps    int              `json:",omitempty"`
	// Exhausted says that the schedules are all that an exhaustive search needs, and Spun is that search's.
	Exhausted, Spun bool `json:",omitempty"`
	// Sequential and Skipped are a search.Result's, if they hold for every run.
	Sequential, Skipped bool `json:",omitempty"`
}

func (o *Outcome) giveUp(reason string) {
	o.Verdict, o.Reason, o.Failed = search.Inconclusive, reason, nil
}

// fail records that a run of the case's input failed.
func (o *Outcome) fail(of *casefile.Case, result *search.Result) {
	failed := *of
	failed.Failure, failed.Mode = search.FailureOf(of.Input, result), casefile.Exact
	if result.Unrecorded > 0 {
		failed.Schedule, failed.Mode = nil, casefile.Sampled
	}
	o.Verdict, o.Reason, o.Failed, o.Part = search.Violated, "", &failed, result.Part
}

func (o *Outcome) reach(goals []string) {
	o.Goals = slices.Grow(o.Goals, max(0, len(goals)-len(o.Goals)))
	for _, goal := range goals {
		if !slices.Contains(o.Goals, goal) {
			o.Goals = append(o.Goals, goal)
		}
	}
}

// NewCase generates the case of a seed without running it. As it stands, it can be saved, and replayed from that seed.
func (d *Driver) NewCase(seed uint64) (*casefile.Case, error) {
	input, err := d.Generate(seed)
	if err != nil {
		return nil, err
	}
	return d.CaseOf(input, seed), nil
}

// CaseOf returns the case of an input whose schedules come from seed.
func (d *Driver) CaseOf(input search.Input, seed uint64) *casefile.Case {
	return &casefile.Case{Suite: d.Name, Mode: casefile.Sampled, Seed: seed, Failure: search.Failure{Input: input}}
}

// Inputs is a casefile.NewInput for the target's own cases.
func (d *Driver) Inputs(string) (search.Input, error) { return d.NewInput(), nil }

// Conclude ends a search. Neither a pass nor a failure stands if something escaped control meanwhile.
func (d *Driver) Conclude(outcome Outcome) Outcome {
	if reason := d.LateEscape(); reason != "" {
		outcome.giveUp(reason)
	}
	return outcome
}

// An Action is something to do with a case.
type Action string

// The actions. Most are the Driver's method of that name.
const (
	Sample Action = "sample"
	Replay Action = "replay"
	Search Action = "search"
	Shrink Action = "shrink"
	// Exhaust is ExhaustCase.
	Exhaust Action = "exhaust"
	// Survey says whether a failure is one that every schedule shows.
	Survey Action = "survey"
	// Show only traces a case that is known to fail.
	Show Action = "show"
)

// A Request is an action in a form that can be sent to another process.
type Request struct {
	Action Action
	Case   *casefile.Case `json:"-"`
	// Budget, if not 0, bounds the action. It cuts no schedule short, except while shrinking.
	Budget time.Duration `json:",omitempty"`
	// Schedules, if not 0, is the most to sample.
	Schedules int `json:",omitempty"`
	// Preemptions is an exhaustive.Options's.
	Preemptions int `json:",omitempty"`
	// Traced asks for the trace of a failure.
	Traced bool `json:",omitempty"`
}

// A Handler carries out requests: a Driver, or a worker process that has one.
type Handler interface {
	Do(ctx context.Context, request Request) (Outcome, error)
}

// Do implements Handler.
func (d *Driver) Do(ctx context.Context, request Request) (Outcome, error) {
	limits := Limits{Schedules: request.Schedules}
	if request.Budget != 0 {
		limits.Until = time.Now().Add(request.Budget)
	}
	var outcome Outcome
	switch request.Action {
	case Sample:
		outcome = d.Sample(ctx, request.Case, limits)
	case Replay:
		outcome = d.Replay(ctx, request.Case, limits.Until)
	case Search:
		outcome = d.Search(ctx, request.Case, limits.Until)
	case Exhaust:
		outcome = d.ExhaustCase(ctx, request.Case, request.Preemptions, limits.Until)
	case Survey:
		outcome = d.Survey(ctx, request.Case, limits)
	case Shrink:
		outcome = Outcome{Verdict: search.Violated, Failed: d.Shrink(ctx, request.Case, request.Budget)}
	case Show:
		return Outcome{Verdict: search.Violated, Failed: request.Case, Trace: d.traceFailure(ctx, request.Case)}, nil
	default:
		return outcome, fmt.Errorf("unknown action %q", request.Action)
	}
	if request.Traced && outcome.Failed != nil && outcome.Trace == nil {
		outcome.Trace = d.traceFailure(ctx, outcome.Failed)
	}
	return d.Conclude(outcome), nil
}

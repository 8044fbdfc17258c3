package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/lockstep/lockstep/internal/native"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/explain"
)

// runResults prints what becomes of each test of a program, and then sums that up.
type runResults struct {
	out     io.Writer
	json    bool
	tests   []testResult
	unsaved error
}

type testResult struct {
	Name      string         `json:"name"`
	Verdict   search.Verdict `json:"verdict"`
	Schedules int            `json:"schedules"`
	Seconds   float64        `json:"seconds"`
	Reason    string         `json:"reason,omitempty"`
	Failure   *testFailure   `json:"failure,omitempty"`
}

type testFailure struct {
	search.Violation
	Preemptions int    `json:"preemptions"`
	File        string `json:"file,omitempty"`
	Replay      string `json:"replay,omitempty"`
}

func (r *runResults) add(report native.Report) {
	result := testResult{
		Name: report.Name(), Verdict: verdictOf(report.Outcome), Schedules: report.Schedules,
		Seconds: report.Spent.Seconds(), Reason: report.Reason,
	}
	if failed := report.Failed; failed != nil {
		result.Failure = &testFailure{
			Violation: failed.Violation, Preemptions: failed.Schedule.Preemptions(), File: report.File,
		}
		if report.File != "" {
			result.Failure.Replay = replayCommand(report.File, "")
		}
	}
	r.tests, r.unsaved = append(r.tests, result), errors.Join(r.unsaved, report.Unsaved)
	if r.json {
		return
	}
	fmt.Fprintf(r.out, "%s %s%s\n", paint(report.Verdict, fmt.Sprintf("%-12s", result.Verdict)),
		explain.Printable(result.Name), detailOf(report))
	if result.Failure != nil {
		printExplanation(r.out, report.Explain(explain.Options{}), paint)
	}
	if report.File != "" {
		fmt.Fprintf(r.out, "replay: %s\n\n", result.Failure.Replay)
	}
}

func detailOf(report native.Report) string {
	switch {
	case report.Verdict == search.Inconclusive:
		return ": " + printableLines(report.Reason)
	case report.Verdict == search.Violated:
		return fmt.Sprint(": found on schedule ", report.Schedules)
	case report.Skipped:
		return ""
	case report.Sequential:
		return ": it has only one schedule"
	}
	return ": " + explain.Count(report.Schedules, "schedule") + " sampled"
}

// conclude returns the command's exit status.
func (r *runResults) conclude(seed uint64, interrupted bool) error {
	var total tally
	for _, test := range r.tests {
		total.add(test.Verdict, test.Schedules)
	}
	if interrupted {
		total.cutShort = "interrupted"
	}
	var err error
	if r.json {
		err = printJSON(r.out, struct {
			Verdict   search.Verdict `json:"verdict"`
			Seed      uint64         `json:"seed"`
			Schedules int            `json:"schedules"`
			Tests     []testResult   `json:"tests"`
		}{total.verdict(), seed, total.schedules, r.tests})
	} else {
		fmt.Fprintf(r.out, "%s; %s sampled, seed %d\n",
			total.line("test", paint), explain.Count(total.schedules, "schedule"), seed)
	}
	return cmp.Or(err, r.unsaved, exitFor(total.verdict()))
}

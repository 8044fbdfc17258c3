package check

import "github.com/lockstep/lockstep/internal/search"

// A Report is the output of `lockstep check --json`. Scripts rely on its fields.
type Report struct {
	Verdict search.Verdict `json:"verdict"`
	Seed    uint64         `json:"seed"`
	// Seconds is the time spent searching, without shrinking.
	Seconds float64       `json:"seconds"`
	Graph   *GraphSize    `json:"graph,omitempty"`
	Suites  []SuiteReport `json:"suites"`
}

// A GraphSize counts a graph's tasks, and its edges once per pair.
type GraphSize struct {
	Tasks int `json:"tasks"`
	Edges int `json:"edges"`
}

// A SuiteReport is one suite's part of a Report.
type SuiteReport struct {
	Name        string         `json:"name"`
	Verdict     search.Verdict `json:"verdict"`
	Cases       int            `json:"cases"`
	Schedules   int            `json:"schedules"`
	RealRuns    int            `json:"real_runs"`
	GoalsMissed []string       `json:"goals_missed"`
	// Reason is why the suite is inconclusive.
	Reason     string         `json:"reason,omitempty"`
	Failure    *FailureReport `json:"failure,omitempty"`
	Exhaustive *Exhaustion    `json:"exhaustive,omitempty"`
}

// A FailureReport is a saved case. Sizes are after shrinking.
type FailureReport struct {
	search.Violation
	Operations    int     `json:"operations"`
	Preemptions   int     `json:"preemptions"`
	File          string  `json:"file"`
	Replay        string  `json:"replay"`
	ShrinkSeconds float64 `json:"shrink_seconds"`
}

// Report gives the coverage in its JSON form, without its failure.
func (c *Coverage) Report() SuiteReport {
	return SuiteReport{
		Name: c.Suite.Name, Verdict: c.Verdict(), Cases: c.Cases, Schedules: c.Schedules, RealRuns: c.RealRuns,
		GoalsMissed: c.GoalsMissed(), Reason: c.Inconclusive, Exhaustive: c.Exhaustion,
	}
}

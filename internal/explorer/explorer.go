// Package explorer runs a program written on the seam one step at a time, with
// a Strategy picking the thread for each step, and records the schedule so that
// the run can be replayed exactly.
//
// It and its subpackages import only the standard library and the seam, because
// they are carried into users' builds.
package explorer

import (
	"time"

	"github.com/lockstep/lockstep/internal/explorer/hook"
)

// An Input is the generated half of a case: a configuration and operations. It
// is a pointer to a plain struct that survives a round trip through JSON.
//
// An Input may also have Smaller() iter.Seq[Input], for shrinking moves that
// change several fields together, Drawing() Drawing, and Configure(*Config).
type Input interface {
	// Validate refuses, by name, whatever Run cannot run.
	Validate() error
	// Run runs the subject beside its model. It is deterministic, leaves the
	// input unchanged, and may be called from several goroutines at once.
	Run(env *Env)
	// Operations is the size that shrinking reports.
	Operations() int
	// String describes the input in one line.
	String() string
}

// Config sets the rules of one run. The zero value suits a program whose
// threads all end.
type Config struct {
	// Finite says that the program calls Env.Observe or Env.Progress as it works,
	// and only finitely often, so a fair phase without either is a livelock.
	Finite bool
	// Daemons ends the run when the first thread does. Otherwise a thread that
	// is left for good violates "quiet".
	Daemons bool
	// Ordinary is for programs that were not written for the seam. Their workers may
	// stay busy until a timer stops them, so the clock moves then too, and a loop
	// of theirs that only reads is never taken for a livelock. They may be huge,
	// and then the strategy decides only their first steps.
	Ordinary bool
	// Patient never lets the clock outrun a real one. See Result.Hurried.
	Patient bool
	// Trace records Result.Trace, and where each thread waits. It is slow.
	Trace bool
	// Channels switches threads by channels instead of coroutines. The race
	// detector needs that, so it is always on under -race.
	Channels bool
	// UnfairSteps is how many steps without progress the strategy may take before
	// the explorer schedules fairly instead. The default is 20,000.
	UnfairSteps int
	// FairSteps is how many more there must be before it may declare a livelock.
	// The default is 200,000.
	FairSteps int
	// MaxSteps makes a run inconclusive. The default is 5 million, or 500 million if Finite.
	MaxSteps int
	// MaxRecorded, if not 0, is the most decisions that Result.Schedule keeps. The
	// strategy still makes the rest, and Result.Unrecorded counts them.
	MaxRecorded int
	// StuckAfter is how long, in real time, one step may take. The default is 20 s.
	StuckAfter time.Duration
}

// ConfigFor returns the rules under which input runs.
func ConfigFor(input Input) Config {
	config := Config{Finite: true}
	if custom, ok := input.(interface{ Configure(*Config) }); ok {
		custom.Configure(&config)
	}
	return config
}

func (c Config) withDefaults() Config {
	c.Channels = c.Channels || hook.RaceEnabled
	if c.UnfairSteps <= 0 {
		c.UnfairSteps = 20_000
	}
	if c.FairSteps <= 0 {
		c.FairSteps = 200_000
	}
	if c.MaxSteps <= 0 {
		c.MaxSteps = 5_000_000
		if c.Finite {
			c.MaxSteps = 500_000_000
		}
	}
	if c.StuckAfter <= 0 {
		c.StuckAfter = 20 * time.Second
	}
	return c
}

// A Verdict is the outcome of a run or of a search.
type Verdict string

// The verdicts. Stopped belongs to single runs that their strategy or Env.Abandon cut short.
const (
	Held         Verdict = "held"
	Violated     Verdict = "violated"
	Inconclusive Verdict = "inconclusive"
	Stopped      Verdict = "stopped"
)

// A Violation is a broken invariant.
type Violation struct {
	Invariant string `json:"invariant"`
	// Cause is a short constant that tells this bug from others of the invariant.
	Cause   string `json:"cause"`
	Message string `json:"message"`
	// Diff shows the model (-) against the runtime (+).
	Diff string `json:"diff,omitempty"`
}

// SameBug reports whether both violations have one invariant and one cause.
func (v Violation) SameBug(other Violation) bool {
	return v.Invariant == other.Invariant && v.Cause == other.Cause
}

// DataRace is the violation for a report of the race detector.
func DataRace(message string) Violation {
	return Violation{Invariant: "race", Cause: "data race", Message: message}
}

// IsRace reports whether the violation came from the race detector, which
// reports each race only once per process.
func (v Violation) IsRace() bool { return v.Invariant == "race" }

// Unseen says why this build cannot see the violation, or is empty if it can.
func (v Violation) Unseen() string {
	switch {
	case v.IsRace() && !hook.RaceEnabled:
		return "the case is a data race, which shows only in a build with -race"
	case v.Invariant == "live" && v.Cause == lostWakeUp && hook.RaceEnabled:
		return "the case is a wake-up that a timeout hides, which shows only in a build without -race"
	}
	return ""
}

func (v Violation) String() string { return v.Invariant + ": " + v.Cause }

// A Result is the outcome of one run. Schedule, Goals and Final belong to the
// Runner and last until its next run.
type Result struct {
	Verdict   Verdict
	Violation Violation // if Violated
	Reason    string    // if Inconclusive
	Schedule  Schedule
	// Unrecorded counts the decisions that Config.MaxRecorded left out of Schedule.
	Unrecorded int
	// Steps counts all steps, including those that no strategy picked.
	Steps int
	// FairPhase says that the explorer took over from the strategy at some point.
	FairPhase bool
	// Hurried says that the clock outran a real one while threads could run, so a
	// timeout may have expired that never would have.
	Hurried bool
	// Goals lists what the program passed to Env.Reach, each once.
	Goals []string
	// Final is the state at the end, with the last step and what each thread had announced.
	Final *State
	// Trace is set if Config.Trace is.
	Trace *Trace
}

// A Drawing is an input's task graph, for the report.
type Drawing struct {
	Tasks []string `json:"tasks"`
	Edges [][2]int `json:"edges"` // indices into Tasks
}

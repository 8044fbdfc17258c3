// Package search is what lockstep's decisions are made in: steps, strategies, schedules and verdicts.
// Below it are the strategies, exhaustive search, the shrinker, case files and explanations.
//
// None of them runs a program. An [Executor] does that, and is all that they know of it.
package search

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
)

// An Input is the generated half of a case: a configuration and operations. It
// is a pointer to a plain struct that survives a round trip through JSON.
//
// It may also have Smaller() iter.Seq[Input], for shrinking moves that change several fields together.
type Input interface {
	// Validate refuses, by name, whatever cannot be run.
	Validate() error
	// Operations is the size that shrinking reports.
	Operations() int
	// String describes the input in one line.
	String() string
}

// An Executor runs inputs one at a time. It announces each step to the strategy and obeys the
// answer. A run that ctx cuts short is Stopped.
type Executor interface {
	Run(ctx context.Context, input Input, strategy Strategy) Result
	// Trace is Run with Result.Trace set. It is slow.
	Trace(ctx context.Context, input Input, strategy Strategy) Result
	// Repeat runs input under strategy, and then under whatever next returns for each result,
	// until that is nil. next may be called on another goroutine, and must not use the Executor.
	Repeat(ctx context.Context, input Input, strategy Strategy, next func(*Result) Strategy)
}

// A Verdict is the outcome of a run or of a search.
type Verdict string

// The verdicts. Stopped belongs to single runs that their strategy or their context cut short.
const (
	Held         Verdict = "held"
	Violated     Verdict = "violated"
	Inconclusive Verdict = "inconclusive"
	Stopped      Verdict = "stopped"
)

// Worst combines verdicts: a violation outranks a doubt, and that a pass.
func Worst(a, b Verdict) Verdict {
	if a == Violated || b == Held {
		return a
	}
	return b
}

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

// RaceReportNote ends the message of a data race whose report is not shown with it.
const RaceReportNote = "; the race detector's report is on standard error"

// IsRace reports whether the violation came from the race detector, which
// reports each race only once per process.
func (v Violation) IsRace() bool { return v.Invariant == "race" }

// LeakInvariant is broken by a goroutine that outlives its test, and that nothing could ever wake.
const LeakInvariant = "leak"

// IsLeak reports whether the violation is of LeakInvariant.
func (v Violation) IsLeak() bool { return v.Invariant == LeakInvariant }

// IsHang reports whether the violation is of threads that wait for ever. In a synctest bubble, that is a panic.
func (v Violation) IsHang() bool {
	return v.Invariant == "live" || v.Invariant == "quiet" || v.IsLeak() ||
		v.Invariant == "panic" && strings.Contains(v.Message, ": deadlock: ")
}

// Headline is the first line of the message that is not from a test's log.
func (v Violation) Headline() string {
	for line := range strings.Lines(v.Message) {
		if !strings.HasPrefix(line, LoggedPrefix) && !strings.HasPrefix(line, " ") {
			return strings.TrimSpace(line)
		}
	}
	return v.String()
}

// LoggedPrefix begins each line of a message that a test logged before it failed.
const LoggedPrefix = "logged: "

func (v Violation) String() string { return v.Invariant + ": " + v.Cause }

// A Result is the outcome of one run. Schedule, Goals and Final belong to the
// executor and last until its next run.
type Result struct {
	Verdict   Verdict
	Violation Violation // if Violated
	Reason    string    // if Inconclusive
	// Part names the part of the input that the verdict is about, if the rest could be run without it.
	Part string
	// Note, if Held, is something amiss that is no violation.
	Note string
	// Ordering, if not 0, is a hash that is alike for runs in which the steps on each object came in the same order.
	Ordering uint64
	Schedule Schedule
	// Unrecorded counts the decisions at the end of a very long run that Schedule leaves out.
	Unrecorded int
	// Steps counts all steps, including those that no strategy picked.
	Steps int
	// Overhead is what the rest of the run cost, counted in steps, if that is much.
	Overhead int
	// Varies says that the program used generated values, which another input of the same search would change.
	Varies bool
	// Used, if Violated and not nil, is the input with the generated values that the run used written out.
	Used Input
	// FairPhase says that the executor took over from the strategy at some point.
	FairPhase bool
	// Sequential says that the input has no other schedule, and Skipped that the program chose to check nothing.
	Sequential, Skipped bool
	// ClockRanAhead says that virtual time outran a real clock while threads could run, so a
	// timeout of the program's own may have expired that never would have.
	ClockRanAhead bool
	// Goals lists the situations that the program says it reached, each once.
	Goals []string
	// Final is the state at the end, with the last step and what each thread had announced.
	Final *State
	// Trace is set by Executor.Trace.
	Trace *Trace
}

// A Feature is something that a run reached, for package guide.
type Feature struct {
	// ID means the same for any input.
	ID uint64
	// Witness, if not empty, is a schedule up to the step that reached it.
	Witness Schedule
}

// MarshalJSON leaves the witness out: it is large, and a case that used it could not be replayed from its seed.
func (f Feature) MarshalJSON() ([]byte, error) { return json.Marshal(f.ID) }

// UnmarshalJSON reads what MarshalJSON writes.
func (f *Feature) UnmarshalJSON(text []byte) error { return json.Unmarshal(text, &f.ID) }

// A Failure is an input, and a schedule under which it breaks an invariant.
type Failure struct {
	Input     Input
	Schedule  Schedule
	Violation Violation
}

// FailureOf keeps a violated run beyond its executor's next use.
func FailureOf(input Input, result *Result) Failure {
	if result.Used != nil {
		input = result.Used
	}
	return Failure{Input: input, Schedule: slices.Clone(result.Schedule), Violation: result.Violation}
}

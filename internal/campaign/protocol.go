package campaign

import (
	"time"

	"github.com/lockstep/lockstep/internal/explorer"
)

// The supervisor and a worker exchange one JSON value a line. Both are built
// from one source, so the protocol has no version. A worker first sends an
// empty reply, to show that it has started.

type action string

const (
	// runCases runs the cases of Seeds, with a reply for each, and stops at a finding.
	runCases action = "run"
	// describe gives the case of Seeds[0], or Case, without running it. It puts Violation in it, if set.
	describe action = "describe"
	// replay runs Case again, then its input under fresh schedules.
	replay action = "replay"
	// reduce shrinks Case, for about Patience.
	reduce action = "reduce"
)

// lane is one way to run one suite.
type lane struct {
	Suite       string
	Large, Real bool
}

type request struct {
	Action    action
	Lane      lane
	Seeds     []uint64
	Case      []byte
	Violation *explorer.Violation
	Patience  time.Duration
	// Alone asks a fresh worker to keep its heap small, so that the heap's size tells what the case needs.
	Alone bool
}

type reply struct {
	Schedules int      `json:",omitempty"`
	Goals     []string `json:",omitempty"`
	MemoryMiB uint64   `json:",omitempty"`
	Finding   *finding `json:",omitempty"`
	// Error says that the request itself was bad, such as an unreadable Case.
	Error string `json:",omitempty"`
	// Usage, if set, makes this no answer but a report on a request that is under way.
	Usage *usage `json:",omitempty"`
	// used is the supervisor's total of the reports that came before this answer.
	used usage
}

// finding is a case that failed or gave no verdict.
type finding struct {
	Failure Failure
	Case    []byte
	// Shrinkable is false without an exact schedule that fails.
	Shrinkable bool
	// Lane is how the case was run.
	Lane lane
}

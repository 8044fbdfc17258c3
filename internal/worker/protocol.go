package worker

import (
	"encoding/json"

	"github.com/lockstep/lockstep/internal/driver"
	"github.com/lockstep/lockstep/internal/search/casefile"
)

// A worker reads one Request a line, as JSON, and ends when its input does. It writes each Reply as a
// line after replyMark, since a user's test may print anything. Its first reply has only Version.

// Version changes with the protocol. A sim test is built from the user's lockstep, which may be another.
const Version = 1

const replyMark = "\x1elockstep "

// Variable tells a test binary that it is a worker. It holds the name of the target to serve.
const Variable = "LOCKSTEP_WORKER"

// A Variant is one way to generate and run a target's cases.
type Variant struct {
	Suite       string
	Large, Real bool
}

// A Request is a driver's request, or else Seeds.
type Request struct {
	driver.Request
	Variant Variant
	// Seeds asks to run their cases, with a reply for each, up to the first that does not hold.
	Seeds []uint64 `json:",omitempty"`
	// Inputs, if not nil, has for each seed the input to run as JSON, or nil to generate one.
	Inputs [][]byte `json:",omitempty"`
	// Guided asks for the features of each seed's case.
	Guided bool `json:",omitempty"`
	// Metered asks for reports of Usage, and stops a worker that passes memoryCeiling.
	Metered bool `json:",omitempty"`
	// Alone asks a fresh worker to keep its heap small, so that the heap's size tells what the case needs.
	Alone bool `json:",omitempty"`
	// CaseFile carries Case.
	CaseFile []byte `json:",omitempty"`
}

// Only returns the request for one of the seeds.
func (r Request) Only(index int) Request {
	r.Seeds = r.Seeds[index : index+1]
	if r.Inputs != nil {
		r.Inputs = r.Inputs[index : index+1]
	}
	return r
}

// CaseOfSeed makes the case of one of the seeds.
func (r Request) CaseOfSeed(index int, of *driver.Driver) (*casefile.Case, error) {
	if r.Inputs == nil || r.Inputs[index] == nil {
		return of.NewCase(r.Seeds[index])
	}
	input := of.NewInput()
	return of.CaseOf(input, r.Seeds[index]), json.Unmarshal(r.Inputs[index], input)
}

// A Reply is a driver's outcome, with what the worker took to reach it.
type Reply struct {
	driver.Outcome
	MemoryMiB uint64 `json:",omitempty"`
	// Used is the supervisor's total of the reports that came before this answer.
	Used Usage `json:"-"`

	// CaseFile carries Failed.
	CaseFile []byte `json:",omitempty"`
	// Each of these makes the reply no outcome: a greeting, the refusal of a bad request,
	// or a report on a request that is under way.
	Version int    `json:",omitempty"`
	Refusal string `json:",omitempty"`
	Usage   *Usage `json:",omitempty"`
}

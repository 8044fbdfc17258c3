package search

import (
	"fmt"
	"path"
	"time"

	"github.com/lockstep/lockstep/internal/history"
)

// A Trace is a run in words, for explanations and the report.
type Trace struct {
	Threads []TraceThread `json:"threads"`
	// Steps holds at least the last MaxTraceSteps entries. Dropped counts the earlier ones that it lacks.
	Steps   []TraceStep `json:"steps"`
	Dropped int         `json:"dropped,omitempty"`
	// History has the calls that package linear made on the object that it checks.
	History history.History `json:"history,omitempty"`
}

// MaxTraceSteps bounds the memory that tracing a long run takes.
const MaxTraceSteps = 100_000

// A TraceThread is one thread, as it stood when the run ended.
type TraceThread struct {
	// Name is unique within the run.
	Name string `json:"name"`
	// ExitedAt is the thread's last step if Exited.
	Exited   bool `json:"exited,omitempty"`
	ExitedAt int  `json:"exited_at,omitempty"`
	// Blocked says that the thread could not run. Waits then says what for, and
	// who last did anything about it.
	Blocked bool    `json:"blocked,omitempty"`
	Waits   string  `json:"waits,omitempty"`
	Frames  []Frame `json:"frames,omitempty"`
	// Wait has the Kind, Object and Noun of the operation that it waits in, if the executor gives nouns.
	Wait TraceStep `json:"wait,omitzero"`
}

// A TraceStep is one step, or something that its thread did before the next.
type TraceStep struct {
	// Step counts from 1. Entries that are not steps carry the number of the step before.
	Step   int      `json:"step"`
	Thread ThreadID `json:"thread"`
	// Kind is the name of a opcode.Kind, or "note", "view", "spawn", "exit", "panic", "fail", "stranded"
	// or Output.
	Kind   string        `json:"kind"`
	Object ObjectID      `json:"object,omitempty"`
	Text   string        `json:"text,omitempty"`
	Frames []Frame       `json:"frames,omitempty"` // innermost first
	Now    time.Duration `json:"now,omitempty"`
	// Noun is what Text calls Object, if the source may have a better name for that.
	Noun string `json:"noun,omitempty"`
	// Inside names the function of a library that the step is part of, and Caller is where that was called.
	Inside string `json:"inside,omitempty"`
	Caller Frame  `json:"caller,omitzero"`
	// Child is the thread that a "spawn" starts, if the executor tells.
	Child ThreadID `json:"child,omitempty"`
	// Late is how long the thread is held up, if Kind is "delay".
	Late time.Duration `json:"late,omitempty"`
	// Wrote marks a step that changed its object.
	Wrote bool `json:"wrote,omitempty"`
	// Preemption marks a step taken while the thread before could have gone on.
	Preemption bool `json:"preemption,omitempty"`
	// Forced marks a step that no strategy picked: one of the only thread, or of a fair phase.
	Forced bool `json:"forced,omitempty"`
	// View is set, in place of the text, if Kind is "view". It does not leave its process.
	View Attachment `json:"-"`
}

// Output is the Kind of a line that the program printed or logged.
const Output = "output"

// An Attachment is a picture of the program's state, which only its target and the report understand.
type Attachment interface{ IsAttachment() }

// A Frame is a place in the program's source.
type Frame struct {
	Function string `json:"function"`
	File     string `json:"file"`
	Line     int    `json:"line"`
}

// String gives the place as "ring.go:41".
func (f Frame) String() string { return fmt.Sprintf("%s:%d", path.Base(f.File), f.Line) }

package explorer

import "time"

// A Trace is a run in words, for explanations and the report.
type Trace struct {
	Threads []TraceThread `json:"threads"`
	// Steps holds at least the last MaxTraceSteps entries. Dropped counts earlier ones.
	Steps   []TraceStep `json:"steps"`
	Dropped int         `json:"dropped,omitempty"`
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
}

// A TraceStep is one step, or something that its thread did before the next.
type TraceStep struct {
	// Step counts from 1. Entries that are not steps carry the number of the step before.
	Step   int      `json:"step"`
	Thread ThreadID `json:"thread"`
	// Kind is the name of a hook.Kind, or "note", "view", "spawn", "exit", "panic" or "fail".
	Kind   string        `json:"kind"`
	Object ObjectID      `json:"object,omitempty"`
	Text   string        `json:"text,omitempty"`
	Frames []Frame       `json:"frames,omitempty"` // innermost first
	Now    time.Duration `json:"now,omitempty"`
	// Wrote marks a step that changed its object.
	Wrote bool `json:"wrote,omitempty"`
	// Preemption marks a step taken while the thread before could have gone on.
	Preemption bool `json:"preemption,omitempty"`
	// Forced marks a step that no strategy picked: one of the only thread, or of a fair phase.
	Forced bool  `json:"forced,omitempty"`
	View   *View `json:"view,omitempty"`
}

// A View is a picture of the subject's state. A nil part has not changed.
type View struct {
	Heap  *HeapView  `json:"heap,omitempty"`
	Cores *CoresView `json:"cores,omitempty"`
}

// A HeapView lists a heap's live blocks. Blocks may overlap: that is what it is for.
type HeapView struct {
	Bytes  int         `json:"bytes"`
	Blocks []HeapBlock `json:"blocks"`
}

// A HeapBlock is a range of bytes and its owner.
type HeapBlock struct {
	Owner  string `json:"owner"`
	Offset int    `json:"offset"`
	Bytes  int    `json:"bytes"`
}

// A CoresView is a set of core masks. Cluster i has bits 3i to 3i+2.
type CoresView struct {
	Clusters int        `json:"clusters"`
	Masks    []CoreMask `json:"masks"`
}

// A CoreMask names the set bits of one mask, such as "idle (model)".
type CoreMask struct {
	Name string `json:"name"`
	Bits []int  `json:"bits"`
}

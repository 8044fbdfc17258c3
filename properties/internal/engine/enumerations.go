package engine

import "github.com/lockstep/lockstep/properties/internal/words"

// Shape is the cores that a block needs.
type Shape int

// The shapes.
const (
	Dummy Shape = iota
	AIC
	AIV
	MIX
	AICAndAIV0
	AICAndAIV1
	BothAIV
	OtherAIV // either vector core, asked for by the second's name
)

var shapes = words.List[Shape]{
	"dummy", "aic", "aiv", "mix", "aic+aiv0", "aic+aiv1", "aiv0+aiv1", "aiv1",
}

// MarshalText spells the value.
func (s Shape) MarshalText() ([]byte, error) { return []byte(shapes.Word(s)), nil }

// UnmarshalText reads the spelling.
func (s *Shape) UnmarshalText(word []byte) error { return shapes.Parse(s, word) }

// Access is what a task does with an argument.
type Access int

// The accesses.
const (
	Read Access = iota
	Write
	ReadWrite
	Output // a fresh output
)

var accesses = words.List[Access]{"read", "write", "read_write", "output"}

// MarshalText spells the value.
func (a Access) MarshalText() ([]byte, error) { return []byte(accesses.Word(a)), nil }

// UnmarshalText reads the spelling.
func (a *Access) UnmarshalText(word []byte) error { return accesses.Parse(a, word) }

// Verb is an operation that submits nothing.
type Verb int

// The verbs.
const (
	Nothing Verb = iota
	Open
	Close       // skipped if none is open; the end of the run closes the rest
	Wait        // for every task so far
	Pause       // long enough for idle threads to park
	Idle        // for longer than the stall limit
	Cancel      // the run's context
	CancelAside // from another thread, at any moment from here on
	GiveUp      // return an error from the body
	Panic       // in the body
	// These two need a Device of the suite's own, so an InFlight that is set.
	FailDevice
	FailDeviceAtStop
)

var verbs = words.List[Verb]{
	"nothing", "open_scope", "close_scope", "wait", "pause", "idle", "cancel", "cancel_aside", "give_up", "panic",
	"fail_device", "fail_device_at_stop",
}

// MarshalText spells the value.
func (v Verb) MarshalText() ([]byte, error) { return []byte(verbs.Word(v)), nil }

// UnmarshalText reads the spelling.
func (v *Verb) UnmarshalText(word []byte) error { return verbs.Parse(v, word) }

// Mistake spoils a submission, where it can, so that it must be refused.
type Mistake int

// The mistakes.
const (
	NoMistake Mistake = iota
	PastTheEnd
	NegativeOffset
	NegativeLength
	HugeLength
	ClosedOutput
	ForeignOutput // of an earlier run or graph
	ForeignHandle
	NegativeBlocks
	HugeBlocks
	UnknownShape
	NegativeOutput
	HugeOutput
	UndeclaredAccess
	UnknownScalar
	MissingView
	ShortView
)

var mistakes = words.List[Mistake]{
	"none", "past_the_end", "negative_offset", "negative_length", "huge_length", "closed_output", "foreign_output",
	"foreign_handle", "negative_blocks", "huge_blocks", "unknown_shape", "negative_output",
	"huge_output", "undeclared_access", "unknown_scalar", "missing_view", "short_view",
}

// MarshalText spells the value.
func (m Mistake) MarshalText() ([]byte, error) { return []byte(mistakes.Word(m)), nil }

// UnmarshalText reads the spelling.
func (m *Mistake) UnmarshalText(word []byte) error { return mistakes.Parse(m, word) }

// FaultKind is how a kernel misbehaves.
type FaultKind int

// The faults.
const (
	Fails FaultKind = iota
	Panics
	Cancels   // cancels the run, and waits to be told so
	Hangs     // waits for its context, so until the stall report
	Overstays // sleeps until long after the stall report
	Exits     // ends its goroutine, as testing.T.Fatal does
)

var faultKinds = words.List[FaultKind]{"error", "panic", "cancel", "hang", "overstay", "goexit"}

// MarshalText spells the value.
func (f FaultKind) MarshalText() ([]byte, error) { return []byte(faultKinds.Word(f)), nil }

// UnmarshalText reads the spelling.
func (f *FaultKind) UnmarshalText(word []byte) error { return faultKinds.Parse(f, word) }

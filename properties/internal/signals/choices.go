package signals

import "github.com/lockstep/lockstep/properties/internal/words"

// An Action is what a Step does.
type Action int

// The actions.
const (
	Launch      Action = iota // launches the graph on the stream
	Synchronize               // waits for the stream
	Pause                     // sleeps, so that the streams run dry and park
	Reopen                    // closes the stream; its next use makes a new one
	Refuse                    // makes a Mistake
)

var actions = words.List[Action]{"launch", "synchronize", "pause", "reopen", "refuse"}

// MarshalText gives the word that case files use.
func (a Action) MarshalText() ([]byte, error) { return []byte(actions.Word(a)), nil }

// UnmarshalText reads that word.
func (a *Action) UnmarshalText(word []byte) error { return actions.Parse(a, word) }

// A Pace is how long a node's kernel takes.
type Pace int

// The paces.
const (
	Instant Pace = iota // no other thread runs meanwhile, under the explorer
	Yields              // other threads may run
	Sleeps              // other threads run as far as they can
	Heeds               // sleeps, and then gives up if its context is cancelled
)

var paces = words.List[Pace]{"instant", "yields", "sleeps", "heeds"}

// MarshalText gives the word that case files use.
func (p Pace) MarshalText() ([]byte, error) { return []byte(paces.Word(p)), nil }

// UnmarshalText reads that word.
func (p *Pace) UnmarshalText(word []byte) error { return paces.Parse(p, word) }

// A Manner is how a kernel fails.
type Manner int

// The manners.
const (
	ReturnsError Manner = iota
	Panics
	ExitsGoroutine
)

var manners = words.List[Manner]{"error", "panic", "goexit"}

// MarshalText gives the word that case files use.
func (m Manner) MarshalText() ([]byte, error) { return []byte(manners.Word(m)), nil }

// UnmarshalText reads that word.
func (m *Manner) UnmarshalText(word []byte) error { return manners.Parse(m, word) }

// A Mistake is a call that must be refused.
type Mistake int

// The mistakes.
const (
	ShortBuffer Mistake = iota
	NoBuffer
	ExtraScalar
	NoStream
	ClosedStream
	NegativeFences
	NegativeQueue
	SmallHeap
	SynchronizeClosed
	ManyFences
	LongQueue
	NegativeSpins
)

var mistakes = words.List[Mistake]{
	"short-buffer", "no-buffer", "extra-scalar", "no-stream", "closed-stream", "negative-fences", "negative-queue", "small-heap",
	"synchronize-closed", "many-fences", "long-queue", "negative-spins",
}

// MarshalText gives the word that case files use.
func (m Mistake) MarshalText() ([]byte, error) { return []byte(mistakes.Word(m)), nil }

// UnmarshalText reads that word.
func (m *Mistake) UnmarshalText(word []byte) error { return mistakes.Parse(m, word) }

package graph

import "github.com/lockstep/lockstep/properties/internal/words"

// Kind is what an [Operation] does.
type Kind int

// The kinds.
const (
	Launch Kind = iota // submit a graph
	Plain              // take a block as a plain task does, and write it
	Pad                // the same, up to the end of the heap
	Reset              // finish everything, and start a new run at offset 0
)

// Source is where an [Argument] lies.
type Source int

// The sources.
const (
	Fresh    Source = iota // a new output
	Earlier                // an output of an earlier node
	Boundary               // a parameter
)

// Access is what a node does with an argument.
type Access int

// The accesses. Each is one less than the runtime's and the model's.
const (
	Read Access = iota
	Write
	ReadWrite
)

// Kernel is how much of each written argument a node writes.
type Kernel int

// The kernels.
const (
	Whole Kernel = iota
	Head         // the first 8 bytes
	Tail         // all but the first 64
	Dummy        // the node has no kernel
)

// NodeFlaw is a mistake for which the recorder must refuse a node.
type NodeFlaw int

// The flaws of a node.
const (
	SoundNode NodeFlaw = iota
	UnknownShape
	NegativeBlocks
	NegativeOutput
	RangePastEnd
	NegativeRange
	ExcessAccess
	NoSuchParameter
	NoSuchOutput
	NoSuchScalar
	ForeignBuffer
	ForeignHandle
)

// LaunchFlaw is a mistake for which a launch must be refused.
type LaunchFlaw int

// The flaws of a launch.
const (
	SoundLaunch LaunchFlaw = iota
	ExtraBuffer
	MissingBuffer
	ExtraScalar
	MissingScalar
	LongView
	ShortView
	ViewPastEnd
)

var (
	kindWords     = words.List[Kind]{"launch", "plain", "pad", "reset"}
	sourceWords   = words.List[Source]{"fresh", "earlier", "boundary"}
	accessWords   = words.List[Access]{"read", "write", "read_write"}
	kernelWords   = words.List[Kernel]{"whole", "head", "tail", "dummy"}
	nodeFlawWords = words.List[NodeFlaw]{
		"none", "unknown_shape", "negative_blocks", "negative_output", "range_past_end", "negative_range",
		"excess_access", "no_such_parameter", "no_such_output", "no_such_scalar", "foreign_buffer", "foreign_handle",
	}
	launchFlawWords = words.List[LaunchFlaw]{
		"none", "extra_buffer", "missing_buffer", "extra_scalar", "missing_scalar", "long_view", "short_view", "view_past_end",
	}
)

// MarshalText gives the word in a case file.
func (k Kind) MarshalText() ([]byte, error) { return []byte(kindWords.Word(k)), nil }

// UnmarshalText reads that word.
func (k *Kind) UnmarshalText(text []byte) error { return kindWords.Parse(k, text) }

// MarshalText gives the word in a case file.
func (s Source) MarshalText() ([]byte, error) { return []byte(sourceWords.Word(s)), nil }

// UnmarshalText reads that word.
func (s *Source) UnmarshalText(text []byte) error { return sourceWords.Parse(s, text) }

// MarshalText gives the word in a case file.
func (a Access) MarshalText() ([]byte, error) { return []byte(accessWords.Word(a)), nil }

// UnmarshalText reads that word.
func (a *Access) UnmarshalText(text []byte) error { return accessWords.Parse(a, text) }

// MarshalText gives the word in a case file.
func (k Kernel) MarshalText() ([]byte, error) { return []byte(kernelWords.Word(k)), nil }

// UnmarshalText reads that word.
func (k *Kernel) UnmarshalText(text []byte) error { return kernelWords.Parse(k, text) }

// MarshalText gives the word in a case file.
func (f NodeFlaw) MarshalText() ([]byte, error) { return []byte(nodeFlawWords.Word(f)), nil }

// UnmarshalText reads that word.
func (f *NodeFlaw) UnmarshalText(text []byte) error { return nodeFlawWords.Parse(f, text) }

// MarshalText gives the word in a case file.
func (f LaunchFlaw) MarshalText() ([]byte, error) { return []byte(launchFlawWords.Word(f)), nil }

// UnmarshalText reads that word.
func (f *LaunchFlaw) UnmarshalText(text []byte) error { return launchFlawWords.Parse(f, text) }

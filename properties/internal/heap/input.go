package heap

import (
	"fmt"
	"iter"
	"slices"

	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/explain"
	model "github.com/lockstep/lockstep/model/heap"
)

// Limits on a case, far above what the generator makes.
const (
	maxBlocks     = 1 << 20
	maxWindow     = 1 << 16
	maxSpins      = 1 << 10
	maxOperations = 20_000
	maxLaps       = 1 << 12
)

// Kind says what an operation does.
type Kind string

// The operations.
const (
	Allocate  Kind = "allocate"   // request Size bytes with Tag
	Release   Kind = "release"    // release held block number Block, modulo how many are held
	ReleaseID Kind = "release_id" // release the ID Block, live or not
	Pin       Kind = "pin"        // pin held block number Block, modulo how many are held
	PinID     Kind = "pin_id"     // pin the ID Block, live or not
	Unpin     Kind = "unpin"
	Interrupt Kind = "interrupt"
	Forget    Kind = "forget"
	Reset     Kind = "reset"
)

var kinds = []Kind{Allocate, Release, ReleaseID, Pin, PinID, Unpin, Interrupt, Forget, Reset}

// Operation is one step of the allocating thread. One that does not apply is skipped.
type Operation struct {
	Kind Kind   `json:"kind"`
	Size int    `json:"size,omitempty"`
	Tag  uint64 `json:"tag,omitempty"`
	// Wait makes a request blocking. Just the blocks in its way are released for it.
	Wait  bool `json:"wait,omitempty"`
	Block int  `json:"block,omitempty"`
}

// Input is a heap and what is done to it.
type Input struct {
	Blocks int `json:"blocks"` // the heap's size, in units of 64 bytes
	Window int `json:"window"`
	Spins  int `json:"spins,omitempty"`
	// Skew, if not 0, supplies the heap's memory, that many bytes into an allocation.
	Skew int `json:"skew,omitempty"`
	// Laps is how often all of the heap is first granted and released, as in a long run.
	Laps int `json:"laps,omitempty"`
	// Misuse first tries configurations that must be refused.
	Misuse bool `json:"misuse,omitempty"`
	// Concurrent gives each release and interrupt a thread of its own.
	Concurrent bool `json:"concurrent,omitempty"`
	// Probe asks for the live counts after every operation. Asking makes the
	// heap reclaim, so only cases without it test lazy reclaiming.
	Probe bool        `json:"probe,omitempty"`
	Steps []Operation `json:"operations"`
}

// Validate refuses what Run cannot run.
func (in *Input) Validate() error {
	switch {
	case in.Blocks < 1 || in.Blocks > maxBlocks:
		return fmt.Errorf("blocks is %d, need 1 to %d", in.Blocks, maxBlocks)
	case in.Window < 1 || in.Window > maxWindow || in.Window&(in.Window-1) != 0:
		return fmt.Errorf("window is %d, need a power of two from 1 to %d", in.Window, maxWindow)
	case in.Spins < 0 || in.Spins > maxSpins:
		return fmt.Errorf("spins is %d, need 0 to %d", in.Spins, maxSpins)
	case in.Skew < 0 || in.Skew >= model.Alignment:
		return fmt.Errorf("skew is %d, need 0 to %d", in.Skew, model.Alignment-1)
	case in.Laps < 0 || in.Laps > maxLaps:
		return fmt.Errorf("laps is %d, need 0 to %d", in.Laps, maxLaps)
	case len(in.Steps) > maxOperations:
		return fmt.Errorf("%d operations, at most %d are allowed", len(in.Steps), maxOperations)
	}
	for i, step := range in.Steps {
		if !slices.Contains(kinds, step.Kind) {
			return fmt.Errorf("operation %d has kind %q, need one of %v", i, step.Kind, kinds)
		}
		if step.Block < 0 && (step.Kind == Release || step.Kind == Pin) {
			return fmt.Errorf("operation %d has block %d, need 0 or more", i, step.Block)
		}
	}
	return nil
}

// Operations returns the number of operations.
func (in *Input) Operations() int { return len(in.Steps) }

func (in *Input) String() string {
	text := fmt.Sprintf("%d bytes, window %d, %s", in.bytes(), in.Window, explain.Count(len(in.Steps), "operation"))
	if in.Concurrent {
		text += ", concurrent releases"
	}
	return text
}

func (in *Input) bytes() int { return in.Blocks * model.Alignment }

// Smaller shrinks the heap together with its requests, since wraps and exact
// fits survive no change to one of them alone.
func (in *Input) Smaller() iter.Seq[search.Input] {
	return func(yield func(search.Input) bool) {
		for blocks := 1; blocks < in.Blocks; blocks += 1 + blocks/4 {
			if !yield(in.scaled(blocks, 0)) || !yield(in.scaled(blocks, in.Blocks-1)) {
				return
			}
		}
		for cut := in.Blocks / 2; cut > 0; cut /= 2 {
			for _, step := range in.Steps {
				if step.Size > cut*model.Alignment && !yield(in.trimmed(cut, step.Size)) {
					return
				}
			}
		}
		for window := 1; window < in.Window; window *= 2 {
			smaller := in.clone()
			if smaller.Window = window; !yield(smaller) {
				return
			}
		}
	}
}

// scaled returns the input on a heap of that many blocks, with requests in proportion.
func (in *Input) scaled(blocks, rounding int) *Input {
	smaller := in.clone()
	smaller.Blocks = blocks
	for i, step := range in.Steps {
		if step.Size > 0 && step.Size <= in.bytes() {
			units := (step.Size + model.Alignment - 1) / model.Alignment
			smaller.Steps[i].Size = max(1, (units*blocks+rounding)/in.Blocks) * model.Alignment
		}
	}
	return smaller
}

// trimmed takes some blocks off the heap, and off every request of at least that size.
func (in *Input) trimmed(blocks, size int) *Input {
	smaller := in.clone()
	smaller.Blocks -= blocks
	for i, step := range in.Steps {
		if step.Size >= size {
			smaller.Steps[i].Size -= blocks * model.Alignment
		}
	}
	return smaller
}

func (in *Input) clone() *Input {
	copied := *in
	copied.Steps = slices.Clone(in.Steps)
	return &copied
}

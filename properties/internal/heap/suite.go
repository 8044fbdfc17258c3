// Package heap is the suite that runs the ring heap beside its model: on one
// thread with a comparison after every operation, and with releases on other
// threads against a blocking allocator.
package heap

import (
	"iter"

	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/suite"
)

// The situations that the suite exists to reach.
const (
	goalWrapped       = "heap wrapped"
	goalExactFit      = "exact fit"
	goalHeapFull      = "heap full"
	goalWindowFull    = "window full"
	goalZeroSize      = "zero-size block"
	goalEmptyWrap     = "empty heap wraps over its cursor"
	goalOutOfOrder    = "release out of order"
	goalBadSize       = "bad size refused"
	goalPinned        = "pinned request refused"
	goalWaitsUnderPin = "request waits while a later block is pinned"
	goalWaits         = "request waits for another thread"
	goalInterrupted   = "request interrupted"
	goalVouched       = "block vouched for"
	goalOverwritten   = "twin overwritten"
	goalSecondRun     = "block vouched for in a second run"
)

// Suite is the heap suite.
var Suite = suite.Suite{
	Name: "heap",
	Goals: []string{
		goalWrapped, goalExactFit, goalHeapFull, goalWindowFull, goalZeroSize, goalEmptyWrap, goalOutOfOrder, goalBadSize,
		goalPinned, goalWaitsUnderPin, goalWaits, goalInterrupted, goalVouched, goalOverwritten, goalSecondRun,
	},
	Concurrent: true,
	Generate:   generateForRuntime,
	New:        func() seamrun.Input { return new(Input) },
	Small:      small,
	SmallScope: "every list of 3 operations from an alphabet of 6 that starts with a request, on heaps of 1-2 blocks and slots, with concurrent releases",
}

// Configure holds threads that wait to parking.
func (in *Input) Configure(config *seamrun.Config) { config.Parks = in.Spins <= seamrun.FewSpins }

// small yields every list of three operations from a short alphabet, on heaps
// of one and two blocks and slots, with concurrent releases. Shorter lists are
// their prefixes.
func small() iter.Seq[seamrun.Input] {
	alphabet := []Operation{
		{Kind: Allocate, Size: 0, Wait: true},
		{Kind: Allocate, Size: 64, Tag: 1, Wait: true},
		{Kind: Allocate, Size: 128, Wait: true},
		{Kind: Release},
		{Kind: Pin},
		{Kind: Interrupt},
	}
	return smallInputs(alphabet, []int{1, 2}, true)
}

// smallInputs yields every list of three operations that starts with a request, on heaps of one and two blocks.
func smallInputs(alphabet []Operation, windows []int, concurrent bool) iter.Seq[seamrun.Input] {
	var lists [][]Operation
	for _, first := range alphabet {
		if first.Kind != Allocate { // the rest do little to an empty heap
			continue
		}
		for _, second := range alphabet {
			for _, third := range alphabet {
				lists = append(lists, []Operation{first, second, third})
			}
		}
	}
	return func(yield func(seamrun.Input) bool) {
		for blocks := 1; blocks <= 2; blocks++ {
			for _, window := range windows {
				for _, steps := range lists {
					if !yield(&Input{Blocks: blocks, Window: window, Concurrent: concurrent, Steps: steps}) {
						return
					}
				}
			}
		}
	}
}

package graph

import (
	"iter"
	"slices"

	"github.com/lockstep/lockstep/internal/search"
)

// Smaller yields the moves that keep blocks on top of each other. Lowering one
// size alone shifts every later address, and the overlap is lost.
func (in *Input) Smaller() iter.Seq[search.Input] {
	return func(yield func(search.Input) bool) {
		for _, moves := range []iter.Seq[*Input]{in.stacked, in.rescaled, in.merged} {
			for smaller := range moves {
				if !yield(smaller) {
					return
				}
			}
		}
	}
}

// stacked cuts a long history down to one lap: a launch, a partly written block
// and the launch again, on a heap so small that each wraps onto the one before.
func (in *Input) stacked(yield func(*Input) bool) {
	if len(in.Script) <= 3 {
		return
	}
	for index, body := range in.Graphs {
		launch, footprint := Operation{Graph: index}, roughBlocks(body)
		blocks := min(2*footprint, in.HeapBlocks)
		for written := 1; written < footprint; written *= 2 {
			if !yield(in.with(blocks, []Operation{launch, {Kind: Plain, Blocks: blocks, Spare: footprint - written}, launch})) {
				return
			}
		}
	}
}

// rescaled divides the heap together with the plain blocks that take a large share of it.
func (in *Input) rescaled(yield func(*Input) bool) {
	for _, divisor := range []int{16, 4, 2} {
		if in.HeapBlocks < 2*divisor {
			continue
		}
		smaller := in.with(in.HeapBlocks/divisor, in.Script)
		for index, operation := range in.Script {
			if operation.Kind == Plain && operation.Blocks >= 2*divisor {
				smaller.Script[index].Blocks /= divisor
			}
			if operation.Spare >= 2*divisor {
				smaller.Script[index].Spare /= divisor
			}
		}
		if !yield(smaller) {
			return
		}
	}
}

// merged replaces plain blocks that follow each other by one of their total
// size, or by a pad. It tries the longest stretches first.
func (in *Input) merged(yield func(*Input) bool) {
	for first := range in.Script {
		end := first
		for end < len(in.Script) && in.Script[end].Kind == Plain {
			end++
		}
		for length := end - first; length >= 2; length /= 2 {
			one := Operation{Kind: Plain, Spare: in.Script[first].Spare}
			for _, operation := range in.Script[first : first+length] {
				one.Blocks += operation.Blocks
			}
			for _, replacement := range []Operation{one, {Kind: Pad, Spare: one.Spare}} {
				if !yield(in.with(in.HeapBlocks, slices.Concat(in.Script[:first], []Operation{replacement}, in.Script[first+length:]))) {
					return
				}
			}
		}
	}
}

// with returns a copy with another heap and its own copy of script.
func (in *Input) with(heapBlocks int, script []Operation) *Input {
	smaller := *in
	smaller.HeapBlocks, smaller.Script = heapBlocks, slices.Clone(script)
	return &smaller
}

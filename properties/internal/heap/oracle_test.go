package heap

import (
	"errors"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/search/strategy"
	"github.com/lockstep/lockstep/runtime/ringheap"
)

// broken is a heap that lies in whichever ways are set.
type broken struct {
	*ringheap.Heap
	grant     func(*ringheap.Block)
	refusal   func(error) error
	bytes     func(offset, size int) []byte
	release   func(ringheap.ID) error
	oneSlot   bool
	highWater int
}

func (b broken) TryAllocate(size int, tag ringheap.Tag) (ringheap.Block, error) {
	return b.answer(b.Heap.TryAllocate(size, tag))
}

func (b broken) Allocate(size int, tag ringheap.Tag) (ringheap.Block, error) {
	return b.answer(b.Heap.Allocate(size, tag))
}

func (b broken) answer(block ringheap.Block, err error) (ringheap.Block, error) {
	if b.grant != nil && err == nil {
		b.grant(&block)
	}
	if b.refusal != nil {
		err = b.refusal(err)
	}
	return block, err
}

func (b broken) Bytes(offset, size int) []byte {
	if b.bytes != nil {
		return b.bytes(offset, size)
	}
	return b.Heap.Bytes(offset, size)
}

func (b broken) Release(id ringheap.ID) error {
	if b.release != nil {
		return b.release(id)
	}
	return b.Heap.Release(id)
}

func (b broken) Slot(id ringheap.ID) int {
	if b.oneSlot {
		return 0
	}
	return b.Heap.Slot(id)
}

func (b broken) HighWater() int { return b.Heap.HighWater() + b.highWater }

func breaking(change func(*broken)) func(*ringheap.Heap) allocator {
	return func(heap *ringheap.Heap) allocator {
		b := broken{Heap: heap}
		change(&b)
		return b
	}
}

func altering(grant func(*ringheap.Block)) func(*ringheap.Heap) allocator {
	return breaking(func(b *broken) { b.grant = grant })
}

func replacing(answer, with error) func(*ringheap.Heap) allocator {
	return breaking(func(b *broken) {
		b.refusal = func(err error) error {
			if errors.Is(err, answer) {
				return with
			}
			return err
		}
	})
}

func slicing(bytes func(heap *ringheap.Heap, offset, size int) []byte) func(*ringheap.Heap) allocator {
	return breaking(func(b *broken) {
		b.bytes = func(offset, size int) []byte { return bytes(b.Heap, offset, size) }
	})
}

func releasing(err error) func(*ringheap.Heap) allocator {
	return breaking(func(b *broken) { b.release = func(ringheap.ID) error { return err } })
}

func TestEachOracleFails(t *testing.T) {
	one := Operation{Kind: Allocate, Size: 64}
	two, three := []Operation{one, one}, []Operation{one, one, one}
	waits := []Operation{one, one, {Kind: Allocate, Size: 64, Wait: true}}
	for _, test := range []struct {
		want  string
		steps []Operation
		wrap  func(*ringheap.Heap) allocator
	}{
		{
			"no-overlap: blocks overlap: new block 1 [0, 64) and live block 0 [0, 64) share bytes [0, 64)",
			two, altering(func(block *ringheap.Block) { block.Offset = 0 }),
		},
		{"no-overlap: out of bounds", two, altering(func(block *ringheap.Block) { block.Offset += 128 })},
		{"no-overlap: misaligned: block 0", two, altering(func(block *ringheap.Block) { block.Offset += 8 })},
		{"no-overlap: misaligned: the address", two, slicing(func(h *ringheap.Heap, _, size int) []byte { return h.Bytes(8, size) })},
		{"no-overlap: wrong length", two, slicing(func(h *ringheap.Heap, _, size int) []byte { return h.Bytes(0, 128)[:size] })},
		{"no-overlap: block overwritten", two, slicing(func(h *ringheap.Heap, _, size int) []byte { return h.Bytes(0, size) })},
		{"generation: slot shared", two, breaking(func(b *broken) { b.oneSlot = true })},
		{"model: granted block", two, altering(func(block *ringheap.Block) { block.Vouched = true })},
		{"model: heap counts", two, breaking(func(b *broken) { b.highWater = 64 })},
		{"model: heap counts", two, breaking(func(b *broken) { b.highWater = -64 })},
		{"model: heap refusal", three, replacing(ringheap.ErrFull, ringheap.ErrPinned)},
		{"model: release refused", two, releasing(ringheap.ErrNotLive)},
		{"bounds: heap refusal", []Operation{{Kind: Allocate, Size: 129}}, replacing(ringheap.ErrTooLarge, ringheap.ErrFull)},
		{"bounds: heap refusal", []Operation{{Kind: ReleaseID, Block: 3}}, releasing(nil)},
		{"live: needless wait", two, replacing(nil, ringheap.ErrFull)},
		{"live: deadlock", waits, releasing(nil)},
		{"quiet: heap not empty", two, releasing(nil)},
	} {
		for _, concurrent := range []bool{false, true} {
			in := &Input{Blocks: 2, Window: 4, Concurrent: concurrent, Steps: test.steps}
			var runner seamrun.Runner
			result := runner.Run(seamrun.ConfigFor(in), strategy.NewRandom(1), func(env *seamrun.Env) { in.run(env, test.wrap) })
			runner.Close()
			if got := result.Violation.String() + ": " + result.Violation.Message; !strings.HasPrefix(got, test.want) {
				t.Errorf("%v: got %q, want %q", in, got, test.want)
			}
		}
	}
}

func TestBadInputsAreRefusedByName(t *testing.T) {
	for want, in := range map[string]Input{
		"blocks is 0":      {Window: 1},
		"window is 3":      {Blocks: 1, Window: 3},
		"spins is -1":      {Blocks: 1, Window: 1, Spins: -1},
		`kind "free"`:      {Blocks: 1, Window: 1, Steps: []Operation{{Kind: "free"}}},
		"block -1":         {Blocks: 1, Window: 1, Steps: []Operation{{Kind: Pin, Block: -1}}},
		"20001 operations": {Blocks: 1, Window: 1, Steps: make([]Operation, maxOperations+1)},
	} {
		if err := in.Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

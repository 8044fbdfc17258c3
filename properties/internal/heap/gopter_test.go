package heap

import (
	"math/bits"
	"strings"
	"testing"

	"github.com/leanovate/gopter"
	"github.com/leanovate/gopter/gen"

	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/properties/internal/gopterlist"
	"github.com/lockstep/lockstep/runtime/ringheap"
)

func gopterSearch(wrap func(*ringheap.Heap) allocator) gopterlist.Search[Input, Operation] {
	return gopterlist.Search[Input, Operation]{
		Configuration: gopter.DeriveGen(
			func(blocks, order int, probe bool) Input {
				return Input{Blocks: blocks, Window: 1 << order, Probe: probe}
			},
			func(in Input) (int, int, bool) { return in.Blocks, bits.TrailingZeros(uint(in.Window)), in.Probe },
			gen.IntRange(1, 8), gen.IntRange(0, 3), gen.Bool()),
		Operation: func(in Input) gopter.Gen {
			kind := gen.OneConstOf(Allocate, Allocate, Allocate, Allocate, Release, Release, Pin, Unpin, Reset)
			return gopter.CombineGens(kind, gen.IntRange(-1, in.bytes()+1), gen.UInt64Range(0, 2), gen.Bool(), gen.IntRange(0, 7)).Map(
				func(drawn []any) Operation {
					return Operation{drawn[0].(Kind), drawn[1].(int), drawn[2].(uint64), drawn[3].(bool), drawn[4].(int)}
				})
		},
		Run: func(env *seamrun.Env, in Input, steps []Operation) {
			in.Steps = steps
			in.run(env, wrap)
		},
	}
}

func TestGopterFindsNothing(t *testing.T) {
	if err := gopterSearch(func(heap *ringheap.Heap) allocator { return heap }).Check(100); err != nil {
		t.Fatal(err)
	}
}

func TestGopterFindsABrokenHeap(t *testing.T) {
	err := gopterSearch(altering(func(block *ringheap.Block) { block.Vouched = !block.Vouched })).Check(100)
	if err == nil || !strings.Contains(err.Error(), "model: granted block") {
		t.Fatalf("got %v", err)
	}
}

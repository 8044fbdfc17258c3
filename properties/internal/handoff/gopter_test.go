package handoff

import (
	"strings"
	"testing"

	"github.com/leanovate/gopter"
	"github.com/leanovate/gopter/gen"

	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/properties/internal/gopterlist"
)

func gopterSearch(queue broken) gopterlist.Search[int, Operation] {
	return gopterlist.Search[int, Operation]{
		Configuration: gen.IntRange(1, 5),
		Operation: func(capacity int) gopter.Gen {
			kind := gen.Weighted([]gen.WeightedGen{
				{Weight: 30, Gen: gen.IntRange(int(Push), int(TryPopBatch))},
				{Weight: 1, Gen: gen.Const(int(Close))},
			})
			return gopter.CombineGens(kind, gen.IntRange(0, capacity+1)).Map(func(drawn []any) Operation {
				return Operation{Kind: Kind(drawn[0].(int)), Items: drawn[1].(int)}
			})
		},
		Run: func(env *seamrun.Env, capacity int, sequence []Operation) {
			queue.run(env, &Input{Capacity: capacity, Sequence: sequence})
		},
	}
}

func TestGopterFindsNothing(t *testing.T) {
	if err := gopterSearch(broken{}).Check(100); err != nil {
		t.Fatal(err)
	}
}

func TestGopterFindsABrokenRing(t *testing.T) {
	if err := gopterSearch(reversing).Check(100); err == nil || !strings.Contains(err.Error(), "fifo: wrong item") {
		t.Fatalf("got %v", err)
	}
}

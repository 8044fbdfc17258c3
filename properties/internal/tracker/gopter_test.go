package tracker

import (
	"strings"
	"testing"

	"github.com/leanovate/gopter"
	"github.com/leanovate/gopter/gen"

	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/properties/internal/gopterlist"
)

func gopterSearch(lie string) gopterlist.Search[Assignment, Operation] {
	return gopterlist.Search[Assignment, Operation]{
		Configuration: gopter.DeriveGen(
			func(clusters, schedulers, scheduler int, barrierFree bool) Assignment {
				return Assignment{clusters, schedulers, scheduler, barrierFree}
			},
			func(a Assignment) (int, int, int, bool) { return a.Clusters, a.Schedulers, a.Scheduler, a.BarrierFree },
			gen.IntRange(0, 44), gen.IntRange(1, 2), gen.IntRange(0, 1), gen.Bool()),
		Operation: func(Assignment) gopter.Gen {
			kind := gen.OneConstOf(Place, Place, Report, Report, Dispatch, Status, Classify)
			return gopter.CombineGens(kind, gen.IntRange(0, 127), gen.IntRange(0, len(shapes)-1), gen.Bool(), gen.Bool(), gen.IntRange(0, 3)).Map(
				func(drawn []any) Operation {
					return Operation{
						Kind: drawn[0].(Kind), Index: drawn[1].(int), Shape: shapes[drawn[2].(int)],
						Pending: drawn[3].(bool), Fin: drawn[4].(bool), Token: 1, Repeats: drawn[5].(int),
					}
				})
		},
		Run: func(env *seamrun.Env, a Assignment, steps []Operation) {
			(&Input{Assignment: a, Steps: steps}).run(env, runtimeLimits, broken{&masks{env: env}, lie})
		},
	}
}

func TestGopterFindsNothing(t *testing.T) {
	if err := gopterSearch("").Check(60); err != nil {
		t.Fatal(err)
	}
}

func TestGopterFindsABrokenTracker(t *testing.T) {
	if err := gopterSearch("completions").Check(60); err == nil || !strings.Contains(err.Error(), "model: completions") {
		t.Fatalf("got %v", err)
	}
}

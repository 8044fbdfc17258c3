package handoff

import (
	"iter"
	"slices"
	"testing"

	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/strategy"
)

// BenchmarkStep gives the cost of one scheduling step, oracles and set-up
// included, beside the round trip to a coroutine that a step is built on.
func BenchmarkStep(b *testing.B) {
	b.Run("impl=sim", func(b *testing.B) {
		in := &Input{Capacity: 2, Producer: slices.Repeat([]Operation{{Kind: Push}}, 64)}
		var executor seamrun.Executor
		defer executor.Close()
		random, steps := strategy.NewRandom(1), 0
		executor.Repeat(b.Context(), in, random, func(result *search.Result) search.Strategy {
			if result.Verdict != search.Held {
				b.Errorf("%s: %s", result.Verdict, result.Violation.Message)
			}
			if steps += result.Steps; steps >= b.N || b.Failed() {
				return nil
			}
			return random
		})
		// The last run overshoots b.N.
		b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(steps), "ns/op")
	})
	b.Run("impl=pull", func(b *testing.B) {
		next, stop := iter.Pull(func(yield func(struct{}) bool) {
			for more := true; more; {
				more = yield(struct{}{})
			}
		})
		defer stop()
		for range b.N {
			next()
		}
	})
}

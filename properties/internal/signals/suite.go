// Package signals is the suite for runtime/streams: generated graphs, launched
// with little or no waiting on one or several launch streams, with few fences
// and short queues. model/launch judges every kernel call and predicts the results.
package signals

import (
	"iter"

	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/suite"
)

// Suite checks streams and the signal pool.
var Suite = suite.Suite{
	Name:             "signals",
	Uses:             []string{"handoff", "graph"},
	Goals:            goals,
	Concurrent:       true,
	Generate:         generate,
	Extremes:         []suite.Generator{generateManyLaunches, generateWideGraph},
	New:              func() seamrun.Input { return new(Input) },
	Small:            small,
	SmallScope:       "one launch, two on one stream, two on different streams, and one with a side stream",
	SmallPreemptions: 2,
}

// Configure holds threads that wait to parking.
func (in *Input) Configure(config *seamrun.Config) { config.Parks = in.Spins <= seamrun.FewSpins }

// small lists the least inputs that use each mechanism: a side stream's fence
// and join, a recycled fence, and a launch that follows one on another stream.
func small() iter.Seq[seamrun.Input] {
	return func(yield func(seamrun.Input) bool) {
		for _, plan := range []struct {
			shape  shape
			fences int
			steps  []Step
		}{
			{straight, 1, []Step{{}}},
			{straight, 1, []Step{{}, {}}},
			{straight, 2, []Step{{}, {Stream: 1}}},
			{full2, 1, []Step{{}}},
		} {
			if !yield(&Input{Fences: plan.fences, Graphs: []Graph{{plan.shape.build(1)}}, Steps: plan.steps}) {
				return
			}
		}
	}
}

// Package properties lists the suites that run the runtime beside its model.
// `go test ./properties` runs them all.
package properties

import (
	"github.com/lockstep/lockstep/internal/suite"
	"github.com/lockstep/lockstep/properties/internal/contract"
	"github.com/lockstep/lockstep/properties/internal/engine"
	"github.com/lockstep/lockstep/properties/internal/graph"
	"github.com/lockstep/lockstep/properties/internal/handoff"
	"github.com/lockstep/lockstep/properties/internal/heap"
	"github.com/lockstep/lockstep/properties/internal/profiler"
	"github.com/lockstep/lockstep/properties/internal/signals"
	"github.com/lockstep/lockstep/properties/internal/tracker"
)

// Suites returns every suite, components first. It serves lockstep's own command
// and fuzz targets; to check your own code, use the package sim.
func Suites() []suite.Suite {
	return []suite.Suite{
		heap.Suite,
		tracker.Suite,
		handoff.Suite,
		profiler.Suite,
		graph.Suite,
		signals.Suite,
		engine.Suite,
		contract.Suite,
	}
}

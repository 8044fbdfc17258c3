// Package suite says what a suite is: one generator, and inputs that run
// themselves. Tests, fuzz targets, the command and the shrinker all go through it.
package suite

import (
	"iter"

	"pgregory.net/rapid"

	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/search"
)

// A Suite checks one part of the runtime against its model.
type Suite struct {
	Name string
	// Uses names the suites of the components that this one's subject is built on.
	// A campaign takes a failure here for an effect of one there.
	Uses []string
	// Goals names the situations that the suite exists to reach; see seamrun.Env.Reach.
	Goals []string
	// Concurrent suites also run on real goroutines.
	Concurrent bool
	// Schedules, if not 0, is the most that a generated case gets, for a suite where they matter little.
	Schedules int
	// Generate draws a valid input.
	Generate Generator
	// Extremes each draw an input that is past one of the runtime's larger defaults or constants.
	Extremes []Generator
	// CaseBytes, if not nil, bounds the memory that one running case keeps alive,
	// apart from its schedule. It is 0 where cases are too small to matter.
	CaseBytes func(Params) int
	// Subject, if not empty, is the command that stands in for the runtime. Bind then has it run an input.
	Subject string
	Bind    func(search.Input) seamrun.Input
	// MustRecur, if not nil, picks out the violations that a busy machine could cause; see driver.Target.
	MustRecur func(search.Violation) bool
	// New returns an empty input for a case file to be decoded into.
	New func() seamrun.Input
	// Small, if not nil, lists the inputs that exhaustive search covers.
	Small func() iter.Seq[seamrun.Input]
	// SmallScope says exactly what Small lists, to follow the word "exhausted".
	SmallScope string
	// SmallPreemptions, if positive, is the default bound of an exhaustive search,
	// for a suite whose least inputs have too many classes of schedules to finish.
	SmallPreemptions int
}

// A Generator draws an input.
type Generator func(*rapid.T, Params) seamrun.Input

// Params narrows what a generator draws. A suite ignores what does not apply to it.
type Params struct {
	// Clusters and Schedulers are generated if 0.
	Clusters, Schedulers int
	// Graph, if not nil, is the task graph of every case.
	Graph *Graph
	// Large asks for the bigger cases of a stress run.
	Large bool
}

// A Graph is a task graph that a user brought.
type Graph struct {
	Name string
	// Tasks is in topological order. It is empty for a built-in workload.
	Tasks []string
	// Edges holds distinct pairs of indices into Tasks, each with from < to.
	Edges [][2]int32
}

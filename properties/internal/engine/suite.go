// Package engine is the suite that runs the whole runtime together: the heap,
// dependencies, recorded graphs, schedulers, the device and the profiler.
//
// Each run is first played on the model, which gives a script of submissions
// with their predicted answers. A trial then follows the script on the real
// engine, and tells package judge of every event.
package engine

import (
	"iter"
	"slices"

	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/suite"
	"github.com/lockstep/lockstep/properties/internal/engine/judge"
)

// Suite checks runtime/engine against model/tasks.
var Suite = suite.Suite{
	Name:       "engine",
	Uses:       []string{"tracker", "profiler", "graph"},
	Goals:      judge.Goals,
	Concurrent: true,
	Generate:   generate,
	Extremes:   extremes,
	CaseBytes:  caseBytes,
	New:        func() seamrun.Input { return &Input{} },
	Small:      small,
	SmallScope: "one cluster and one scheduler with a dummy, a task, a gang, an error, a scope, a launch, an edge and a reused slot",
}

// small lists the least workloads in which the submitter and a scheduler can
// race: one task, an edge, a reused slot, a scope, a launch, a gang and an error.
func small() iter.Seq[seamrun.Input] {
	writer := Task{Shape: AIC, Arguments: []Argument{{Access: Write, Length: 1}}}
	producer := Task{Shape: AIV, Arguments: []Argument{{Access: Output, Length: 1}}}
	on := func(windowBits int, run Run, graphs ...Graph) seamrun.Input {
		return &Input{
			Clusters: 1, Schedulers: 1, HeapLaunches: len(graphs), WindowBits: windowBits,
			Buffers: []int{1}, Graphs: graphs, Runs: []Run{run},
		}
	}
	return slices.Values([]seamrun.Input{
		on(0, Run{Operations: submitAll([]Task{{Shape: Dummy}})}),
		on(0, Run{Operations: submitAll([]Task{writer})}),
		on(0, Run{Operations: submitAll([]Task{{Shape: AIV, ExtraBlocks: 1, SyncStart: true}})}),
		on(0, Run{Operations: submitAll([]Task{writer}), Faults: []Fault{{Kind: Fails}}}),
		on(0, Run{Operations: []Operation{{Do: Open}, {Task: &producer}}}),
		on(0, Run{Operations: []Operation{{Launch: &Launch{}}}}, Graph{Nodes: []Task{producer}}),
		on(0, Run{Operations: submitAll([]Task{writer, writer})}),
		on(1, Run{Operations: submitAll([]Task{writer, writer})}),
	})
}

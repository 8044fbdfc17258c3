package engine

import (
	"runtime"
	"testing"

	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/strategy"
	"github.com/lockstep/lockstep/internal/suite"
)

func liveHeap() int {
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

// joins returns a graph in which each of the last sinks tasks follows all the others.
func joins(tasks, sinks int) *suite.Graph {
	graph := &suite.Graph{Tasks: layered(tasks).Tasks}
	for to := tasks - sinks; to < tasks; to++ {
		for from := range tasks - sinks {
			graph.Edges = append(graph.Edges, [2]int32{int32(from), int32(to)})
		}
	}
	return graph
}

// costliest returns a case of the graph with a profile, the largest window, and every edge an argument.
func costliest(graph *suite.Graph) *Input {
	for seed := uint64(0); ; seed++ {
		input := example(seed, suite.Params{Graph: graph})
		operations := input.Runs[0].Operations
		if len(operations[len(operations)-1].Task.After) == 0 {
			input.Profiler, input.WindowBits = &Profiler{}, 10
			return input
		}
	}
}

// keptBy returns the bytes that a case has alive at the end of a schedule, and the records in its profile.
func keptBy(t *testing.T, build func() *Input) (bytes, records int) {
	t.Helper()
	var runner seamrun.Runner
	defer runner.Close()
	before := liveHeap()
	input := build()
	config := seamrun.ConfigFor(input)
	config.MaxRecorded = 1
	result := runner.Run(config, strategy.NewPortfolio(1).Next(), func(env *seamrun.Env) {
		d := newDriver(input, env, &forecast{})
		d.start()
		d.run(0)
		bytes = liveHeap() - before
		records = len(d.engine.Profile().Records)
		runtime.KeepAlive(d)
	})
	if result.Verdict != search.Held {
		t.Fatalf("%v: %s %#v %s", input, result.Verdict, result.Violation, result.Reason)
	}
	return bytes, records
}

func TestACaseKeepsNoMoreMemoryThanItsSuiteSays(t *testing.T) {
	const tasks = 5000
	for name, graph := range map[string]*suite.Graph{
		"one join": joins(tasks, 1), "ten joins": joins(tasks, 10), "layered": layered(tasks),
	} {
		bytes, records := keptBy(t, func() *Input { return costliest(graph) })
		allowed := tasks*bytesPerTask + len(graph.Edges)*bytesPerEdge + records*bytesPerCall
		t.Logf("%s: %d of %d bytes", name, bytes, allowed)
		if bytes > allowed {
			t.Errorf("%s: a case keeps %d bytes, more than the %d allowed", name, bytes, allowed)
		}
	}
}

func TestMemoryDoesNotGrowWithKernelCalls(t *testing.T) {
	const blocks = 1000
	tasks := make([]Task, mostKeptCalls/blocks/3+1)
	for i := range tasks {
		tasks[i] = Task{Shape: AIC, ExtraBlocks: blocks - 1}
	}
	bytes, records := keptBy(t, func() *Input {
		runs := []Run{{Operations: submitAll(tasks)}}
		return &Input{Clusters: 4, Schedulers: 1, Profiler: &Profiler{BufferRecords: 16}, Runs: runs}
	})
	if calls := len(tasks) * blocks; records > 0 || bytes > 8*calls {
		t.Errorf("%d kernel calls leave %d records and %d bytes", calls, records, bytes)
	}
}

func TestTheExplorersLimitsGrowWithTheInput(t *testing.T) {
	const edges = 10
	tasks, after := make([]Task, partsPerPatience/edges), make([]int, edges)
	for i := range tasks {
		tasks[i] = Task{Shape: MIX, ExtraBlocks: 99, After: after}
	}
	small := seamrun.ConfigFor(&Input{Runs: []Run{{Operations: submitAll(tasks[:1])}}})
	large := seamrun.ConfigFor(&Input{Runs: []Run{{Operations: submitAll(tasks)}}})
	if calls := 300 * len(tasks); large.MaxSteps < 100*calls || large.StuckAfter <= small.StuckAfter || !large.Finite {
		t.Errorf("one task has the rules %+v, and %d kernel calls have %+v", small, calls, large)
	}
}

package engine_test

import (
	"os"
	"runtime"
	"testing"

	"github.com/lockstep/lockstep/runtime/engine"
	"github.com/lockstep/lockstep/runtime/graph"
)

func liveMemory() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

// Every task writes a range that no other does, and reads one that none writes:
// nothing but reclaiming can take either out of the dependency tracker.
func TestMemoryIsFlat(t *testing.T) {
	const allowance = 256 << 10
	tasks := 50_000
	if os.Getenv("LOCKSTEP_LONG") != "" {
		tasks = 1_000_000
	}
	data, args := graph.Wrap(make([]byte, tasks+1)), make([]graph.Arg, 3)
	mustRun(t, newEngine(t, engine.Config{Window: 64}), func(run *engine.Run) (err error) {
		early := 0
		for index := 0; index < tasks && err == nil; index++ {
			args[0], args[1], args[2] = data.Range(index, 1).Write(), data.Range(tasks, 1).Read(), graph.Output(64)
			err = run.Scope(func() error { return submitAll(graph.Task{Kernel: nothing, Args: args})(run) })
			if index == tasks/10 {
				early = liveMemory()
			}
		}
		late := liveMemory()
		t.Logf("%d bytes live after %d tasks, %d after %d", early, tasks/10, late, tasks)
		if late > early+allowance {
			t.Error("memory grows with the number of tasks")
		}
		return err
	})
}

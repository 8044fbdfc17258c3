package engine_test

import (
	"errors"
	"os"
	"runtime"
	"testing"
	"weak"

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

// Tasks are reused in changing roles, so each in turn gets a long list of successors.
func TestWideFanOutLeavesNoMemoryBehind(t *testing.T) {
	const rounds, allowance = 150, 256 << 10
	mustRun(t, newEngine(t, engine.Config{Schedulers: 1, Window: 1024, Stall: engine.None}), func(run *engine.Run) (err error) {
		early := 0
		for round := 0; round < rounds && err == nil; round++ {
			width := 1000
			if round > 1 {
				width -= round * round % 400
			}
			if err = fanOut(run, width); round == 1 {
				early = liveMemory()
			}
		}
		if late := liveMemory(); late > early+allowance {
			t.Errorf("%d bytes live after 2 rounds, %d after %d", early, late, rounds)
		}
		return err
	})
}

// fanOut runs a task that is still unfinished when width others have come to follow it.
func fanOut(run *engine.Run, width int) error {
	gate := make(chan struct{})
	first, err := run.Submit(graph.Task{Kernel: func(*graph.Call) error { <-gate; return nil }})
	follower := graph.Task{After: []graph.Handle{first}}
	for ; width > 0 && err == nil; width-- {
		_, err = run.Submit(follower)
	}
	close(gate)
	return errors.Join(err, run.Wait())
}

func TestIdleEngineKeepsNoBuffer(t *testing.T) {
	signature := graph.Signature{Buffers: []graph.Parameter{{Size: 1024, Access: graph.Read}}}
	definition, err := graph.Record(signature, func(r *graph.Recorder) error {
		_, err := r.Submit(graph.Task{Kernel: nothing, Args: []graph.Arg{r.Buffer(0).Read()}})
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	eachDevice(t, func(t *testing.T, config engine.Config) {
		var kept weak.Pointer[byte]
		e := newEngine(t, config)
		mustRun(t, e, func(run *engine.Run) error {
			data := make([]byte, 1024)
			kept = weak.Make(&data[0])
			_, err := run.Launch(graph.Launch{Definition: definition, Buffers: []graph.Buffer{graph.Wrap(data)}})
			return errors.Join(err, submitAll(graph.Task{Kernel: nothing, Args: []graph.Arg{graph.Wrap(data).Write()}})(run))
		})
		if runtime.GC(); kept.Value() != nil {
			t.Error("a buffer of the finished run is still alive")
		}
		runtime.KeepAlive(e)
	})
}

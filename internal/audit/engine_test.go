package audit

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/runtime/cores"
	"github.com/lockstep/lockstep/runtime/engine"
	"github.com/lockstep/lockstep/runtime/graph"
	"github.com/lockstep/lockstep/runtime/profiler"
)

// submitLayer submits tasks of every shape over a buffer of 128 bytes:
// two branches, then a gang and a dummy that join them.
func submitLayer(submitter graph.Submitter, buffer graph.Buffer) error {
	kernel := func(*graph.Call) error { return nil }
	left, right := buffer.Range(0, 64), buffer.Range(64, 64)
	for _, task := range []graph.Task{
		{Kernel: kernel, Shape: cores.AIC, Blocks: 7, Args: []graph.Arg{left.Write()}},
		{Kernel: kernel, Shape: cores.AIV, Blocks: 5, Args: []graph.Arg{right.Write()}},
		{Kernel: kernel, Shape: cores.AIC | cores.AIV1, Blocks: 2, Args: []graph.Arg{right.ReadWrite()}},
		{Kernel: kernel, Shape: cores.MIX, Blocks: 4, Args: []graph.Arg{left.Read()}},
		{Kernel: kernel, Shape: cores.MIX, Blocks: 3, SyncStart: true, Args: []graph.Arg{buffer.Read()}},
		{Args: []graph.Arg{buffer.ReadWrite()}},
	} {
		if _, err := submitter.Submit(task); err != nil {
			return err
		}
	}
	return nil
}

func profileEngine(config engine.Config) (*profiler.Capture, error) {
	config.Clusters, config.HeapBytes, config.Profiler = 3, 1<<20, &profiler.Config{}
	runner, err := engine.New(config)
	if err != nil {
		return nil, err
	}
	signature := graph.Signature{Buffers: []graph.Parameter{{Size: 128, Access: graph.ReadWrite}}}
	layer, err := runner.Record(signature, func(recorder *graph.Recorder) error {
		return submitLayer(recorder, recorder.Buffer(0))
	})
	if err != nil {
		return nil, err
	}
	buffer := graph.Wrap(make([]byte, 128))
	body := func(run *engine.Run) (err error) {
		for range 20 {
			_, launchErr := run.Launch(graph.Launch{Definition: layer, Buffers: []graph.Buffer{buffer}})
			err = errors.Join(err, launchErr, submitLayer(run, buffer))
		}
		return err
	}
	// The second run's capture must hold nothing of the first.
	err = errors.Join(runner.Run(context.Background(), body), runner.Run(context.Background(), body))
	return runner.Profile(), err
}

func TestEngineRunAuditsClean(t *testing.T) {
	for _, config := range []engine.Config{
		{Schedulers: 1}, {Schedulers: 2, Workers: 3}, {Schedulers: 3, InFlight: 8, Window: 4},
	} {
		t.Run(fmt.Sprintf("%d schedulers", config.Schedulers), func(t *testing.T) {
			made, err := profileEngine(config)
			if err != nil {
				t.Fatal(err)
			}
			const rowsPerLayer = 7 + 5 + 2*2 + 4*3 + 3*3
			device := mustHold(t, write(t, made))
			if device.Tasks != 20*7 || device.Rows != 40*rowsPerLayer || device.Edges == 0 {
				t.Errorf("read %d tasks, %d edges and %d rows", device.Tasks, device.Edges, device.Rows)
			}
			// With its edges reversed the same capture must fail, or the pass above says nothing.
			made.Edges = slices.Clone(made.Edges)
			for index, edge := range made.Edges {
				made.Edges[index] = profiler.Edge{From: edge.To, To: edge.From}
			}
			if report := Run([]string{write(t, made)}, 0); report.Verdict != search.Violated {
				t.Errorf("reversed: got %s", report)
			}
		})
	}
}

package audit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/formats/graphfile"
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
			if device.Tasks != 20*(1+6+6) || device.Rows != 40*rowsPerLayer || device.Edges == 0 {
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

// profileChain profiles a launch of a chain of nodes, and then a task that waits for it.
func profileChain(t *testing.T, nodes int) *profiler.Capture {
	t.Helper()
	runner, err := engine.New(engine.Config{Clusters: 2, Schedulers: 1, HeapBytes: 1 << 20, Profiler: &profiler.Config{}})
	if err != nil {
		t.Fatal(err)
	}
	step := func(name string, buffer graph.Buffer) graph.Task {
		return graph.Task{Name: name, Kernel: func(*graph.Call) error { return nil }, Args: []graph.Arg{buffer.Write()}}
	}
	signature := graph.Signature{Buffers: []graph.Parameter{{Size: 1, Access: graph.ReadWrite}}, MaxNodes: nodes}
	chain, err := graph.Record(signature, func(recorder *graph.Recorder) (err error) {
		for range nodes {
			_, submitErr := recorder.Submit(step("link", recorder.Buffer(0)))
			err = errors.Join(err, submitErr)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	err = runner.Run(t.Context(), func(run *engine.Run) error {
		buffer := graph.Wrap(make([]byte, 1))
		_, launchErr := run.Launch(graph.Launch{Definition: chain, Buffers: []graph.Buffer{buffer}})
		_, err := run.Submit(step("after", buffer))
		return errors.Join(launchErr, err)
	})
	if err != nil {
		t.Fatal(err)
	}
	made := runner.Profile()
	// A coarse clock may give kernels equal times, which no order contradicts.
	slices.SortStableFunc(made.Records, func(a, b profiler.Record) int { return cmp.Compare(a.Start, b.Start) })
	for index := range made.Records {
		now := int64(10 * index)
		record := &made.Records[index]
		record.Dispatch, record.Start, record.End, record.Finish = now, now+1, now+2, now+3
	}
	return made
}

func TestNodesOfAReplayAreChecked(t *testing.T) {
	const nodes = 1100
	sound := profileChain(t, nodes)
	if device := mustHold(t, write(t, sound)); device.Tasks != nodes+2 || device.Edges != nodes {
		t.Errorf("read %d tasks and %d edges", device.Tasks, device.Edges)
	}
	if kernel := sound.Tasks[1].Kernels[1]; kernel != 1 {
		t.Errorf("the task after the launch has kernel %d: the nodes' names have shifted its number", kernel)
	}
	for want, spoil := range map[string]func(made *profiler.Capture){
		`order: node 1050 "link" of task 0 starts`: func(made *profiler.Capture) {
			made.Launches[0].Graph.Edges[1050] = profiler.Edge{From: 1051, To: 1050}
		},
		`its producer, node 1099 "link" of task 0`: func(made *profiler.Capture) {
			last, after := &made.Records[nodes-1], &made.Records[nodes]
			last.Task, after.Task = after.Task, last.Task
		},
		`missing-rows: node 1099 "link" of task 0`: func(made *profiler.Capture) {
			made.Records = slices.Delete(made.Records, nodes-1, nodes)
		},
		"row-count: node 7": func(made *profiler.Capture) { made.Records[8].Task = made.Records[7].Task },
		"core-type: node 3": func(made *profiler.Capture) { made.Launches[0].Graph.Nodes[3].Kernels = [3]int32{0, -1, -1} },
		"unlisted-task":     func(made *profiler.Capture) { made.Records[5].Task = profiler.NodeRecordID(0, nodes) },
		"2 tasks, 1 edges, 1101 rows, 6 cores\n  note: deps.json has no nodes or edges for 1 graph launches, " +
			"so order inside graphs was not checked": func(made *profiler.Capture) { made.Launches = nil },
	} {
		made := profileChain(t, nodes)
		spoil(made)
		if got := Run([]string{write(t, made)}, 0).String(); !strings.Contains(got, want) {
			t.Errorf("got %s, want %q", got, want)
		}
	}
}

func TestAReplayReadsAsAGraphWithItsNodesInPlace(t *testing.T) {
	read, err := graphfile.Read(filepath.Join(write(t, profileChain(t, 2)), "deps.json"))
	if err != nil {
		t.Fatal(err)
	}
	const want = "[0 node 0 of 0 node 1 of 0 end of 0 1] [[0 1] [1 2] [2 3] [3 4]]"
	if got := fmt.Sprint(read.Tasks, read.Edges); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

package main

import (
	"testing"

	"github.com/lockstep/lockstep/runtime/cores"
	"github.com/lockstep/lockstep/runtime/engine"
	"github.com/lockstep/lockstep/runtime/graph"
)

// A tally counts a node's runs, on a cache line of its own.
type tally struct {
	runs  int
	state uint64
	_     [48]byte
}

func countingKernel(count *tally, turns int) graph.Kernel {
	return func(call *graph.Call) error {
		if call.Part > 0 {
			return nil // Taskflow calls a MIX node once
		}
		if turns > 0 {
			count.state = churn(uint64(turns), turns)
		}
		count.runs++
		return nil
	}
}

func (w *workload) record(tallies []tally) (*graph.Definition, error) {
	return graph.Record(graph.Signature{}, func(recorder *graph.Recorder) (err error) {
		handles := make([]graph.Handle, len(w.nodes))
		for index, each := range w.nodes {
			task := graph.Task{Shape: each.shape, SyncStart: each.syncStart}
			if each.shape != cores.None {
				task.Kernel = countingKernel(&tallies[index], turnsFor(w.busy(index)))
			}
			for _, earlier := range each.after {
				task.After = append(task.After, handles[earlier])
			}
			if handles[index], err = recorder.Submit(task); err != nil {
				return err
			}
		}
		return nil
	})
}

func (w *workload) step(run *engine.Run, definition *graph.Definition) (err error) {
	launch := graph.Launch{Definition: definition}
	last := make([]graph.Handle, 1)
	for range w.launches {
		if last[0], err = run.Launch(launch); err != nil {
			return err
		}
		launch.After = last
	}
	return nil
}

// measure times whole runs of one step each, from starting the threads to joining them.
func (w *workload) measure(b *testing.B) {
	tallies := make([]tally, len(w.nodes))
	definition, err := w.record(tallies)
	if err != nil {
		b.Fatal(err)
	}
	runner, err := engine.New(engine.Config{Schedulers: w.workers})
	if err != nil {
		b.Fatal(err)
	}
	for b.Loop() {
		if err := runner.Run(b.Context(), func(run *engine.Run) error { return w.step(run, definition) }); err != nil {
			b.Fatal(err)
		}
	}
	for index, each := range w.nodes {
		if want := b.N * w.launches; each.shape != cores.None && tallies[index].runs != want {
			b.Fatalf("node %d ran %d times, want %d", index, tallies[index].runs, want)
		}
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*w.launches*len(w.nodes)), "ns/node")
}

// BenchmarkWorkers varies the threads that run kernels, which by default are the schedulers.
func BenchmarkWorkers(b *testing.B) {
	for _, each := range workloads() {
		b.Run(each.name+"/impl=engine", each.measure)
	}
}

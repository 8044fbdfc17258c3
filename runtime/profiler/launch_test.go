package profiler_test

import (
	"errors"
	"runtime"
	"testing"
	"weak"

	"github.com/lockstep/lockstep/runtime/engine"
	"github.com/lockstep/lockstep/runtime/graph"
	"github.com/lockstep/lockstep/runtime/profiler"
)

func TestLaunchesShareADescriptionThatKeepsNoKernel(t *testing.T) {
	runner, err := engine.New(engine.Config{Profiler: &profiler.Config{}})
	if err != nil {
		t.Fatal(err)
	}
	var captured weak.Pointer[[1024]byte]
	err = runner.Run(t.Context(), func(run *engine.Run) error {
		data := new([1024]byte)
		captured = weak.Make(data)
		definition, err := graph.Record(graph.Signature{}, func(recorder *graph.Recorder) error {
			_, err := recorder.Submit(graph.Task{Kernel: func(*graph.Call) error {
				runtime.KeepAlive(data)
				return nil
			}})
			return err
		})
		for range 2 {
			_, launchErr := run.Launch(graph.Launch{Definition: definition})
			err = errors.Join(err, launchErr)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	capture := runner.Profile()
	runtime.GC()
	if captured.Value() != nil {
		t.Error("the profile keeps a kernel alive")
	}
	if len(capture.Launches) != 2 || capture.Launches[0].Graph != capture.Launches[1].Graph {
		t.Errorf("the launches are %+v", capture.Launches)
	}
}

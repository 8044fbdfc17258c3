// Package kernels has the example of a captured variable from docs/runtime.md, and its fix.
package kernels

import (
	"errors"
	"testing"

	"github.com/lockstep/lockstep/runtime/engine"
	"github.com/lockstep/lockstep/runtime/graph"
)

func TestCaptured(t *testing.T) {
	total := 0
	submitTwice(t, graph.Task{Kernel: func(*graph.Call) error { total++; return nil }})
}

func TestDeclared(t *testing.T) {
	total := []int{0}
	submitTwice(t, graph.Task{
		Kernel: func(*graph.Call) error { total[0]++; return nil },
		Args:   []graph.Arg{graph.Wrap(total).ReadWrite()},
	})
}

func submitTwice(t *testing.T, add graph.Task) {
	e, err := engine.New(engine.Config{Schedulers: 2, HeapBytes: 1 << 16})
	if err != nil {
		t.Fatal(err)
	}
	err = e.Run(t.Context(), func(run *engine.Run) error {
		_, first := run.Submit(add)
		_, second := run.Submit(add)
		return errors.Join(first, second)
	})
	if err != nil {
		t.Fatal(err)
	}
}

package engine_test

import (
	"context"
	"fmt"
	"log"

	"github.com/lockstep/lockstep/runtime/engine"
	"github.com/lockstep/lockstep/runtime/graph"
)

// Two tasks fill the halves of a slice, possibly at once. The third reads both, so it runs last.
func Example() {
	numbers := make([]int64, 4)
	all := graph.Wrap(numbers)
	fill := func(call *graph.Call) error {
		half := graph.As[int64](call.Args[0])
		half[0], half[1] = 20, 1
		return nil
	}
	show := func(call *graph.Call) error {
		_, err := fmt.Println(graph.As[int64](call.Args[0]))
		return err
	}
	e, err := engine.New(engine.Config{})
	if err != nil {
		log.Fatal(err)
	}
	err = e.Run(context.Background(), func(run *engine.Run) error {
		for _, task := range []graph.Task{
			{Kernel: fill, Args: []graph.Arg{all.Range(0, 16).Write()}},
			{Kernel: fill, Args: []graph.Arg{all.Range(16, 16).Write()}},
			{Kernel: show, Args: []graph.Arg{all.Read()}},
		} {
			if _, err := run.Submit(task); err != nil {
				return err
			}
		}
		return nil
	})
	fmt.Println(err)
	// Output:
	// [20 1 20 1]
	// <nil>
}

// A task of eight blocks fills a fresh output, which lives in the engine's heap until the scope closes.
func ExampleRun_Scope() {
	square := func(call *graph.Call) error {
		graph.As[int64](call.Args[0])[call.Block] = int64(call.Block * call.Block)
		return nil
	}
	show := func(call *graph.Call) error {
		_, err := fmt.Println(graph.As[int64](call.Args[0]))
		return err
	}
	e, err := engine.New(engine.Config{HeapBytes: 1 << 10})
	if err != nil {
		log.Fatal(err)
	}
	err = e.Run(context.Background(), func(run *engine.Run) error {
		return run.Scope(func() error {
			squares, err := run.Submit(graph.Task{Kernel: square, Blocks: 8, Args: []graph.Arg{graph.Output(64)}})
			if err != nil {
				return err
			}
			_, err = run.Submit(graph.Task{Kernel: show, Args: []graph.Arg{squares.Output(0).Read()}})
			return err
		})
	})
	fmt.Println(err)
	// Output:
	// [0 1 4 9 16 25 36 49]
	// <nil>
}

// A graph is recorded once, and launched with a different scalar each time.
func ExampleRun_Launch() {
	add := func(call *graph.Call) error {
		graph.As[uint64](call.Args[0])[0] += call.Scalars[0]
		return nil
	}
	signature := graph.Signature{Buffers: []graph.Parameter{{Size: 8, Access: graph.ReadWrite}}, Scalars: 1}
	definition, err := graph.Record(signature, func(r *graph.Recorder) error {
		_, err := r.Submit(graph.Task{Kernel: add, Args: []graph.Arg{r.Buffer(0).ReadWrite()}, Scalars: []graph.Scalar{r.Scalar(0)}})
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	e, err := engine.New(engine.Config{HeapBytes: 1 << 10})
	if err != nil {
		log.Fatal(err)
	}
	sum := make([]uint64, 1)
	err = e.Run(context.Background(), func(run *engine.Run) error {
		for step := range uint64(100) {
			launch := graph.Launch{Definition: definition, Buffers: []graph.Buffer{graph.Wrap(sum)}, Scalars: []uint64{step + 1}}
			if _, err := run.Launch(launch); err != nil {
				return err
			}
		}
		return nil
	})
	fmt.Println(sum[0], err)
	// Output: 5050 <nil>
}

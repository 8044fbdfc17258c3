package graph_test

import (
	"fmt"
	"log"

	"github.com/lockstep/lockstep/runtime/graph"
)

// Edges come from the bytes that tasks name: two readers follow the writer, and the next writer follows all three.
func ExampleRecord() {
	kernel := func(*graph.Call) error { return nil }
	signature := graph.Signature{Buffers: []graph.Parameter{{Size: 16, Access: graph.ReadWrite}}}
	definition, err := graph.Record(signature, func(r *graph.Recorder) error {
		data := r.Buffer(0)
		for _, arg := range []graph.Arg{data.Write(), data.Range(0, 8).Read(), data.Range(8, 8).Read(), data.Write()} {
			if _, err := r.Submit(graph.Task{Kernel: kernel, Args: []graph.Arg{arg}}); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	for node := range definition.Len() {
		fmt.Println(node, "waits for", definition.Predecessors(node))
	}
	// Output:
	// 0 waits for []
	// 1 waits for [0]
	// 2 waits for [0]
	// 3 waits for [0 1 2]
}

package streams_test

import (
	"errors"
	"fmt"
	"log"

	"github.com/lockstep/lockstep/runtime/graph"
	"github.com/lockstep/lockstep/runtime/streams"
)

// Two halves of a vector are scaled side by side, three times over, with one
// wait at the end.
func Example() {
	scale := func(call *graph.Call) error {
		half := graph.As[uint64](call.Args[0])
		for i := range half {
			half[i] *= call.Scalars[0]
		}
		return nil
	}
	signature := graph.Signature{Buffers: []graph.Parameter{{Size: 32, Access: graph.ReadWrite}}, Scalars: 1}
	definition, err := graph.Record(signature, func(r *graph.Recorder) error {
		factor := []graph.Scalar{r.Scalar(0)}
		_, low := r.Submit(graph.Task{Kernel: scale, Args: []graph.Arg{r.Buffer(0).Range(0, 16).ReadWrite()}, Scalars: factor})
		_, high := r.Submit(graph.Task{Kernel: scale, Args: []graph.Arg{r.Buffer(0).Range(16, 16).ReadWrite()}, Scalars: factor})
		return errors.Join(low, high)
	})
	if err != nil {
		log.Fatal(err)
	}
	instance, err := streams.Instantiate(definition, streams.InstanceConfig{})
	if err != nil {
		log.Fatal(err)
	}
	stream, err := streams.NewStream(streams.StreamConfig{})
	if err != nil {
		log.Fatal(err)
	}

	vector := []uint64{1, 2, 3, 4}
	for _, factor := range []uint64{2, 5, 10} {
		if err := instance.Launch(stream, []graph.Buffer{graph.Wrap(vector)}, []uint64{factor}); err != nil {
			log.Fatal(err)
		}
	}
	if err := stream.Close(); err != nil {
		log.Fatal(err)
	}
	fmt.Println(vector)
	fmt.Printf("%+v\n", instance.Segments())
	// Output:
	// [100 200 300 400]
	// [{Nodes:[0] Level:0 Stream:0} {Nodes:[1] Level:0 Stream:1}]
}

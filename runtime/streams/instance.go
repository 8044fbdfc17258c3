package streams

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/lockstep/lockstep/runtime/graph"
	"github.com/lockstep/lockstep/runtime/seam"
	"github.com/lockstep/lockstep/runtime/seam/atomic"
)

// An Instance is a graph made ready to launch. It owns no goroutines and needs
// no closing. Make one with [Instantiate].
type Instance struct {
	definition *graph.Definition
	plan       plan
	steps      []step
	pool       []signal // one for each segment, shared by all launches
	outputs    []byte   // the nodes' packed outputs, likewise

	// Launch n uses element n of each ring. It waits for the fence of launch
	// n-len(launches), whose barrier has by then passed the completion before
	// its own; hence there is one more completion than there are fences.
	launches    []launch
	completions []completion

	inUse         atomic.Bool // by a Launch, on some goroutine
	launched      uint64
	lastStream    *Stream
	returned      atomic.Uint64 // fences given back, in launch order
	fenceReturned *seam.Parker
}

// Instantiate plans the graph and allocates everything that its launches use.
func Instantiate(definition *graph.Definition, config InstanceConfig) (*Instance, error) {
	fences, fencesErr := setting("Fences", config.Fences, 16, 1<<16)
	heapBytes, heapErr := setting("HeapBytes", config.HeapBytes, 256<<20, math.MaxInt)
	if err := errors.Join(fencesErr, heapErr); err != nil {
		return nil, err
	}
	if definition == nil || definition.Len() == 0 {
		return nil, fmt.Errorf("%w: the Definition did not come from graph.Record", ErrConfig)
	}
	if need := definition.RequiredHeap(); need > heapBytes {
		return nil, fmt.Errorf("%w: they take %d bytes, and HeapBytes is %d", ErrTooLarge, need, heapBytes)
	}

	predecessors := make([][]int32, definition.Len())
	for node := range predecessors {
		predecessors[node] = definition.Predecessors(node)
	}
	in := &Instance{
		definition:    definition,
		plan:          newPlan(predecessors),
		outputs:       make([]byte, definition.RequiredHeap()),
		launches:      make([]launch, fences),
		completions:   make([]completion, fences+1),
		fenceReturned: seam.NewParker("fenceReturned"),
	}
	in.pool = make([]signal, len(in.plan.segments))
	in.steps = compile(&in.plan, in.pool)
	return in, nil
}

// Segments returns a copy of the plan, in the order that launches enqueue it.
func (in *Instance) Segments() []Segment {
	segments := make([]Segment, len(in.plan.order))
	for i, number := range in.plan.order {
		segments[i] = in.plan.segments[number]
		segments[i].Nodes = slices.Clone(segments[i].Nodes)
	}
	return segments
}

// Pending returns how many launches hold a fence, having not yet finished.
// Launch waits while that is InstanceConfig.Fences.
func (in *Instance) Pending() int {
	return int(in.launched - in.returned.Load())
}

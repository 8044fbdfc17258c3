package engine

import (
	"slices"

	"github.com/lockstep/lockstep/model/heap"
	"github.com/lockstep/lockstep/model/tasks"
	"github.com/lockstep/lockstep/runtime/graph"
)

// A forecast is what the model says of an input. It is worked out as the first schedules need it,
// and kept for the rest.
type forecast struct {
	recordings []*recording
	heapBytes  int
	// outset stands for a run before the first.
	outset *playedRun
}

// A playedRun is one run on the model. A schedule decides only whether it fails, which the next run depends on.
type playedRun struct {
	script    *script
	steps     []*tasks.Step
	highWater int
	names     *resolver
	heap      *heap.Heap

	afterSuccess, afterFailure *playedRun
}

// foresee records the graphs in the model, and sizes the heap.
func (d *driver) foresee() {
	names, largest := &resolver{foreign: &tasks.Step{}}, 0
	for i := range d.input.Graphs {
		names = names.next()
		recorded := recordInModel(&d.input.Graphs[i], names)
		d.recordings = append(d.recordings, recorded)
		// The size of the storage is the runtime's to choose. The recording is judged when the engine makes it.
		recorded.definition, _ = graph.Record(recorded.signature(), d.body(recorded, func(_, _ error) {}))
		if recorded.definition != nil {
			largest = max(largest, recorded.model.RequiredHeap()+recorded.definition.StorageBytes())
		}
	}
	d.heapBytes = max(d.input.HeapLines*lineBytes+d.input.HeapLaunches*largest, lineBytes)
	d.outset = &playedRun{names: names, heap: heap.New(d.heapBytes, 1<<d.input.WindowBits)}
}

// play returns the run with an index, which follows before.
func (d *driver) play(index int, before *playedRun, failed bool) *playedRun {
	known := &before.afterSuccess
	if failed {
		known = &before.afterFailure
	}
	if *known != nil {
		return *known
	}
	played := &playedRun{names: before.names.next(), heap: before.heap}
	if failed { // the runtime may then vouch for any block, and the model for none
		played.heap = heap.New(d.heapBytes, 1<<d.input.WindowBits)
	}
	model := tasks.NewRun(played.heap, d.input.Clusters)
	for i, size := range d.input.Buffers {
		contents := make([]byte, size)
		fillBuffer(contents, i, index)
		played.names.buffers = append(played.names.buffers, model.Wrap(contents))
	}
	played.script = d.writeScript(&d.input.Runs[index], model, played.names)
	played.steps, played.highWater = model.Steps(), played.heap.HighWater()
	*known = played
	return played
}

// fillBuffer gives one of the caller's buffers the contents that it begins a run with.
func fillBuffer(contents []byte, buffer, run int) { tasks.Kernel{}.Fill(contents, buffer, uint64(run)) }

// next starts a run or a graph, to which all that came before is foreign.
func (r *resolver) next() *resolver {
	next := &resolver{foreign: r.foreign, foreignOutput: r.foreignOutput}
	if len(r.steps) > 0 {
		next.foreign = r.steps[0]
	}
	hasOutput := func(step *tasks.Step) bool { return step.Graph == nil && len(step.Outputs) > 0 }
	if i := slices.IndexFunc(r.steps, hasOutput); i >= 0 {
		next.foreignOutput = r.steps[i].Outputs[0]
	}
	return next
}

package engine

import (
	"errors"
	"slices"

	"github.com/lockstep/lockstep/model/tasks"
	"github.com/lockstep/lockstep/properties/internal/engine/judge"
	"github.com/lockstep/lockstep/runtime/graph"
)

// defaultMaxNodes is the runtime's.
const defaultMaxNodes = 1024

// A recording is one of the input's graphs, in the model and in the runtime.
type recording struct {
	source     *Graph
	requests   []request
	nodes      []*Task // those accepted
	model      *tasks.Graph
	definition *graph.Definition // of the schedule in hand
	tag        uint64            // shared by the recordings that the engine found equal
}

// recordInModel works out a graph's nodes, and which of them are refused.
func recordInModel(source *Graph, names *resolver) *recording {
	for _, parameter := range source.Parameters {
		names.parameters = append(names.parameters, tasks.Parameter{Size: parameter.Size, Access: modelAccesses[parameter.Access]})
	}
	recorded := &recording{source: source, model: tasks.NewGraph(names.parameters, 1)}
	names.recording, names.buffers = true, recorded.model.Buffers()
	for i := range source.Nodes {
		next := request{Operation: &Operation{Task: &source.Nodes[i]}}
		next.submitTo(recorded.model.Submit, names.task(next.Task))
		if next.step != nil {
			names.accept(next.step)
			recorded.nodes = append(recorded.nodes, next.Task)
		}
		recorded.requests = append(recorded.requests, next)
	}
	return recorded
}

func (r *recording) signature() graph.Signature {
	signature := graph.Signature{Scalars: 1}
	if len(r.source.Nodes) > defaultMaxNodes {
		signature.MaxNodes = len(r.source.Nodes)
	}
	for _, parameter := range r.source.Parameters {
		signature.Buffers = append(signature.Buffers, graph.Parameter{Size: parameter.Size, Access: graph.Access(modelAccesses[parameter.Access])})
	}
	return signature
}

// body submits a graph's nodes, and reports the model's and the runtime's answer to each.
func (t *translator) body(recorded *recording, answered func(model, runtime error)) func(*graph.Recorder) error {
	return func(recorder *graph.Recorder) error {
		t.scalar = recorder.Scalar
		for i, buffer := range recorded.model.Buffers() {
			t.buffers[buffer] = recorder.Buffer(i)
		}
		for i := range recorded.requests {
			next := &recorded.requests[i]
			task := t.task(next.Task, next.task)
			handle, err := recorder.Submit(task)
			overwrite(&task)
			answered(next.refusal, err)
			if err == nil && next.step != nil {
				t.accept(next.step, handle)
			}
		}
		return nil
	}
}

// record makes a graph's Definition and judges it. It returns nil for a graph without nodes.
func (d *driver) record(recorded *recording) *graph.Definition {
	compare := func(model, runtime error) { d.require(judge.CheckRefusal(model, runtime)) }
	definition, err := d.engine.Record(recorded.signature(), d.body(recorded, compare))
	if len(recorded.nodes) == 0 {
		if !errors.Is(err, graph.ErrEmpty) {
			d.env.Failf("bounds", "not refused", "recording a graph without nodes gives %v", err)
		}
		return nil
	}
	d.require(judge.CheckRefusal(nil, err))
	d.require(judge.CheckDefinition(recorded.model, definition))
	return definition
}

// recordAll records each graph on the engine. One without nodes has no Definition, and its launches are skipped.
func (d *driver) recordAll() {
	for i, recorded := range d.recordings {
		recorded.definition = d.record(recorded)
		same := func(other *recording) bool { return other.definition == recorded.definition }
		recorded.tag = 1 + uint64(slices.IndexFunc(d.recordings[:i+1], same))
	}
}

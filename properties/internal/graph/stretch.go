package graph

import (
	"math/bits"
	"slices"

	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/suite"
	"github.com/lockstep/lockstep/model/tasks"
	"github.com/lockstep/lockstep/properties/internal/tile"
	"github.com/lockstep/lockstep/runtime/graph"
	"github.com/lockstep/lockstep/runtime/ringheap"
)

// judgeStretched records a graph again with every size and offset multiplied,
// up to the largest heap. That needs no memory, and must change no edge.
func judgeStretched(env *seamrun.Env, r *recorded) {
	largest := max(r.model.RequiredHeap(), 1)
	for _, parameter := range r.model.parameters {
		largest = max(largest, parameter.Size)
	}
	factor := ringheap.MaxBytes >> bits.Len(uint(largest))
	if factor < blockBytes {
		return // outputs would be padded
	}
	stretched, err := recordStretched(r.model, factor)
	judgeRefusal(env, "a stretched graph", nil, err)
	offset := 0
	for id, step := range r.model.Steps() {
		if want, got := r.definition.Predecessors(id), stretched.Predecessors(id); !slices.Equal(want, got) {
			env.Failf("edges", "edges depend on size", "node %d waits for %v, but for %v when all sizes are %d times as large", id, want, got, factor)
		}
		suite.Equal(env, "a stretched node's offset", offset, stretched.Node(id).Offset)
		for _, output := range step.Outputs {
			offset += output.Size * factor
		}
	}
	suite.Equal(env, "a stretched graph's required heap", offset, stretched.RequiredHeap())
}

func (b *runtimeBody) stretched(argument tasks.Argument, grid tasks.Grid, factor int) graph.Arg {
	offset, length := argument.Offset*factor, argument.Length*factor
	switch {
	case argument.Access == tasks.Fresh:
		return graph.Output(length)
	case grid.Stride == 0:
		return b.buffer(argument.Buffer).Range(offset, length).As(graph.Access(argument.Access))
	}
	whole := b.buffer(argument.Buffer)
	argument.View = tasks.View{Buffer: &tasks.Buffer{Size: argument.Buffer.Size * factor}, Offset: offset, Length: length}
	return tile.Argument(whole, argument, tasks.Grid{Width: grid.Width * factor, Stride: grid.Stride * factor})
}

func recordStretched(model *modelBody, factor int) (*graph.Definition, error) {
	signature := model.signature()
	for index := range signature.Buffers {
		signature.Buffers[index].Size *= factor
	}
	return graph.Record(signature, func(recorder *graph.Recorder) error {
		body := &runtimeBody{Recorder: recorder, model: model}
		for _, step := range model.Steps() {
			task := body.task(Node{}, step.Task)
			for index, argument := range step.Arguments {
				task.Args[index] = body.stretched(argument, step.GridOf(index), factor)
			}
			handle, err := body.Submit(task)
			if err != nil {
				return err
			}
			body.handles = append(body.handles, handle)
		}
		return nil
	})
}

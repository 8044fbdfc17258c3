package engine

import (
	"math"
	"slices"

	"github.com/lockstep/lockstep/model/tasks"
	"github.com/lockstep/lockstep/properties/internal/tile"
)

var (
	modelShapes = [...]tasks.Shape{
		Dummy: tasks.Dummy, AIC: tasks.AIC, AIV: tasks.AIV0, MIX: tasks.AIC | tasks.AIV0 | tasks.AIV1,
		AICAndAIV0: tasks.AIC | tasks.AIV0, AICAndAIV1: tasks.AIC | tasks.AIV1,
		BothAIV: tasks.AIV0 | tasks.AIV1, OtherAIV: tasks.AIV1,
	}
	modelAccesses = [...]tasks.Access{Read: tasks.Read, Write: tasks.Write, ReadWrite: tasks.ReadWrite, Output: tasks.Fresh}
)

// A resolver turns an input's relative references into the model's buffers and
// steps. There is one for each run and each graph.
type resolver struct {
	buffers    []*tasks.Buffer   // the caller's memory, or the graph's parameters
	parameters []tasks.Parameter // nil outside a graph
	recording  bool
	outputs    []*tasks.Buffer // those still valid, oldest first
	steps      []*tasks.Step

	closed *tasks.Buffer // the latest output that may no longer be named

	// Both are the first of an earlier run or graph, so their ids are likely to be in use here too.
	foreign       *tasks.Step
	foreignOutput *tasks.Buffer
}

// accept makes a step and its outputs available to later references.
func (r *resolver) accept(step *tasks.Step) {
	r.steps = append(r.steps, step)
	if step.Graph == nil {
		r.outputs = append(r.outputs, step.Outputs...)
	}
}

// expire withdraws the outputs of a scope's steps, which are the latest.
func (r *resolver) expire(held []*tasks.Step) {
	for _, step := range held {
		r.outputs = r.outputs[:len(r.outputs)-len(step.Outputs)]
		r.closed = step.Outputs[0]
	}
}

func (r *resolver) task(task *Task) tasks.Task {
	resolved := tasks.Task{
		Kernel:    tasks.Kernel{Skip: task.Skip, Limit: task.Limit},
		Shape:     modelShapes[task.Shape],
		Blocks:    1 + task.ExtraBlocks,
		SyncStart: task.SyncStart,
		Arguments: make([]tasks.Argument, 0, len(task.Arguments)),
		After:     r.after(task.After, task.Mistake),
	}
	if task.Scalar > 0 {
		resolved.Scalars = append(resolved.Scalars, tasks.Scalar{Value: uint64(task.Scalar)})
	}
	if r.recording && task.Scalar%2 == 0 && !task.NoScalar {
		resolved.Scalars = append(resolved.Scalars, tasks.Scalar{Parameter: true})
	}
	for _, argument := range task.Arguments {
		if one, exists := r.argument(argument); exists {
			resolved.Arguments = append(resolved.Arguments, one)
			if argument.Access != Output {
				tile.Last(&resolved, argument.Width, argument.Stride)
			}
		}
	}
	r.spoil(&resolved, task.Mistake)
	return resolved
}

func (r *resolver) after(distances []int, mistake Mistake) []*tasks.Step {
	var after []*tasks.Step
	if count := len(r.steps); count > 0 {
		after = slices.Grow(after, len(distances))
		for _, distance := range distances {
			after = append(after, r.steps[count-1-distance%count])
		}
	}
	if mistake == ForeignHandle {
		after = append(after, r.foreign)
	}
	return after
}

func (r *resolver) argument(argument Argument) (resolved tasks.Argument, exists bool) {
	resolved.Access = modelAccesses[argument.Access]
	if argument.Access == Output {
		resolved.Length = argument.Length
		return resolved, true
	}
	buffer := r.buffer(argument.View)
	if buffer == nil {
		return resolved, false
	}
	if r.recording && buffer.Creator == nil {
		if declared := r.parameters[argument.Buffer%len(r.buffers)].Access; resolved.Access&^declared != 0 {
			resolved.Access = declared
		}
	}
	offset := argument.Offset % max(buffer.Size, 1)
	resolved.View = tasks.View{Buffer: buffer, Offset: offset, Length: min(argument.Length, buffer.Size-offset)}
	return resolved, true
}

func (r *resolver) buffer(view View) *tasks.Buffer {
	switch count := len(r.outputs); {
	case view.Output > 0 && count > 0:
		return r.outputs[count-1-(view.Output-1)%count]
	case len(r.buffers) > 0:
		return r.buffers[view.Buffer%len(r.buffers)]
	}
	return nil
}

// spoil makes a task's mistake. What it adds comes last, after arguments that are sound.
func (r *resolver) spoil(task *tasks.Task, mistake Mistake) {
	add := func(view tasks.View, access tasks.Access) {
		task.Arguments = append(task.Arguments, tasks.Argument{View: view, Access: access})
	}
	switch mistake {
	case NegativeBlocks:
		task.Blocks = -1
	case HugeBlocks:
		task.Blocks = tasks.MaxBlocks + 1
	case UnknownShape:
		task.Shape |= 8
	case NegativeOutput:
		add(tasks.View{Length: -1}, tasks.Fresh)
	case HugeOutput:
		if !r.recording {
			add(tasks.View{Length: math.MaxInt}, tasks.Fresh)
			add(tasks.View{Length: math.MaxInt}, tasks.Fresh)
		}
	case UnknownScalar:
		task.Scalars = append(task.Scalars, tasks.Scalar{Value: 1, Parameter: true})
	case UndeclaredAccess:
		if r.recording && len(r.buffers) > 0 {
			add(r.buffers[0].Whole(), tasks.ReadWrite)
		}
	default:
		if view, spoilt := r.spoiltView(mistake); spoilt {
			add(view, tasks.Write)
		}
	}
}

func (r *resolver) spoiltView(mistake Mistake) (view tasks.View, spoilt bool) {
	if mistake == ClosedOutput && r.closed != nil {
		return r.closed.Whole(), true
	}
	if mistake == ForeignOutput && r.foreignOutput != nil {
		return r.foreignOutput.Whole(), true
	}
	buffer := r.buffer(View{Output: 1})
	if buffer == nil {
		return view, false
	}
	switch mistake {
	case PastTheEnd:
		return tasks.View{Buffer: buffer, Offset: 1, Length: buffer.Size}, true
	case NegativeOffset:
		return tasks.View{Buffer: buffer, Offset: -1, Length: 1}, true
	case NegativeLength:
		return tasks.View{Buffer: buffer, Length: -1}, true
	case HugeLength:
		return tasks.View{Buffer: buffer, Offset: 1, Length: math.MaxInt}, true
	default:
		return view, false
	}
}

func (r *resolver) launch(launch *Launch, recorded *recording) tasks.Launch {
	resolved := tasks.Launch{
		Graph:        recorded.model,
		Scalars:      []uint64{uint64(launch.Scalar)},
		After:        r.after(launch.After, launch.Mistake),
		StorageBytes: recorded.definition.StorageBytes(),
		Tag:          recorded.tag,
	}
	for i, parameter := range recorded.source.Parameters {
		var view View
		if i < len(launch.Views) {
			view = launch.Views[i]
		}
		view.Buffer += i
		if boundary, exists := r.boundary(view, parameter.Size); exists {
			resolved.Views = append(resolved.Views, boundary)
		}
	}
	r.spoilLaunch(&resolved, launch.Mistake)
	return resolved
}

// boundary finds a view of that size. If the buffer is too small, the launch will be refused.
func (r *resolver) boundary(view View, size int) (resolved tasks.View, exists bool) {
	buffer := r.buffer(view)
	if buffer != nil && buffer.Size < size {
		buffer = r.buffer(View{Buffer: view.Buffer})
	}
	if buffer == nil {
		return resolved, false
	}
	size = min(size, buffer.Size)
	return tasks.View{Buffer: buffer, Offset: view.Offset % (buffer.Size - size + 1), Length: size}, true
}

func (r *resolver) spoilLaunch(launch *tasks.Launch, mistake Mistake) {
	last := len(launch.Views) - 1
	switch {
	case mistake == UnknownScalar:
		launch.Scalars = append(launch.Scalars, 0)
	case last < 0:
	case mistake == MissingView:
		launch.Views = slices.Delete(launch.Views, last, last+1)
	case mistake == ShortView:
		launch.Views[last].Length /= 2
	default:
		if view, spoilt := r.spoiltView(mistake); spoilt {
			launch.Views[last] = view
		}
	}
}

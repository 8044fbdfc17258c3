package engine

import (
	"cmp"

	"github.com/lockstep/lockstep/model/tasks"
	"github.com/lockstep/lockstep/properties/internal/tile"
	"github.com/lockstep/lockstep/runtime/cores"
	"github.com/lockstep/lockstep/runtime/graph"
)

// A translator turns the model's requests into the runtime's.
type translator struct {
	// Tasks get one kernel or the other by their scalar, so that a mixed-up kernel shows.
	kernels [2]graph.Kernel
	// What is missing from these was never accepted, and becomes a value that the runtime must refuse.
	handles map[*tasks.Step]graph.Handle
	buffers map[*tasks.Buffer]graph.Buffer
	memory  map[*tasks.Buffer][]byte

	scalar func(index int) graph.Scalar // of the latest recording
}

func (t *translator) accept(step *tasks.Step, handle graph.Handle) {
	t.handles[step] = handle
	if step.Graph == nil {
		for i, output := range step.Outputs {
			t.buffers[output] = handle.Output(i)
		}
	}
}

func variant(task *Task) int { return task.Scalar / 2 % 2 }

// submittedName calls a task without a name after its kernel, so that a mixed-up name shows.
func submittedName(task *Task) string {
	return cmp.Or(task.Name, [...]string{"first", "second"}[variant(task)])
}

func (t *translator) task(source *Task, task *tasks.Task) graph.Task {
	translated := graph.Task{
		Name: submittedName(source), Shape: cores.Shape(task.Shape), Blocks: task.Blocks, SyncStart: task.SyncStart,
		Args: make([]graph.Arg, len(task.Arguments)), After: t.after(task.After),
	}
	if task.Shape != tasks.Dummy {
		translated.Kernel = t.kernels[variant(source)]
	}
	for i, argument := range task.Arguments {
		switch grid := task.GridOf(i); {
		case argument.Access == tasks.Fresh:
			translated.Args[i] = graph.Output(argument.Length)
		case grid.Stride > 0:
			translated.Args[i] = tile.Argument(t.view(argument.Buffer.Whole()), argument, grid)
		default:
			translated.Args[i] = t.view(argument.View).As(graph.Access(argument.Access))
		}
	}
	for _, scalar := range task.Scalars {
		if scalar.Parameter {
			translated.Scalars = append(translated.Scalars, t.scalar(int(scalar.Value)))
		} else {
			translated.Scalars = append(translated.Scalars, graph.Value(scalar.Value))
		}
	}
	return translated
}

func (t *translator) launch(launch *tasks.Launch, definition *graph.Definition) graph.Launch {
	translated := graph.Launch{Definition: definition, Scalars: append([]uint64(nil), launch.Scalars...), After: t.after(launch.After)}
	for _, view := range launch.Views {
		translated.Buffers = append(translated.Buffers, t.view(view))
	}
	return translated
}

func (t *translator) after(steps []*tasks.Step) []graph.Handle {
	handles := make([]graph.Handle, len(steps))
	for i, step := range steps {
		handles[i] = t.handles[step]
	}
	return handles
}

// view names the same bytes in several ways, all of which must conflict alike.
func (t *translator) view(view tasks.View) graph.Buffer {
	offset, length, size := view.Offset, view.Length, view.Buffer.Size
	sound := offset >= 0 && length >= 0 && length <= size-offset
	if memory, isMemory := t.memory[view.Buffer]; isMemory && sound && length%3 == 2 {
		return graph.Wrap(memory[offset : offset+length])
	}
	buffer, known := t.buffers[view.Buffer]
	switch {
	case !known:
		return graph.Handle{}.Output(0)
	case offset == 0 && length == size:
		return buffer
	case sound && offset > 1:
		return buffer.Range(1, size-1).Range(offset-1, length)
	}
	return buffer.Range(offset, length)
}

// overwrite clears a submitted task's slices, which the runtime must have copied.
func overwrite(task *graph.Task) {
	clear(task.Args)
	clear(task.Scalars)
	clear(task.After)
}

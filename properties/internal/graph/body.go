package graph

import (
	"cmp"
	"errors"
	"slices"

	"github.com/lockstep/lockstep/model/tasks"
	"github.com/lockstep/lockstep/properties/internal/tile"
	"github.com/lockstep/lockstep/runtime/cores"
	"github.com/lockstep/lockstep/runtime/graph"
)

// errTooManyNodes is the model's refusal of a node past the signature's limit.
var errTooManyNodes = errors.New("too many nodes")

var modelKernels = [...]tasks.Kernel{Whole: {}, Head: {Limit: 8}, Tail: {Skip: blockBytes}, Dummy: {}}

// A modelBody is a graph being recorded in the model.
type modelBody struct {
	*tasks.Graph
	source     Graph
	parameters []tasks.Parameter
	outputs    []*tasks.Buffer // of all nodes so far
}

func newModelBody(source Graph) *modelBody {
	body := &modelBody{source: source}
	for _, parameter := range source.Parameters {
		body.parameters = append(body.parameters, tasks.Parameter{Size: parameter.Bytes, Access: tasks.Access(parameter.Access + 1)})
	}
	body.Graph = tasks.NewGraph(body.parameters, source.Scalars)
	return body
}

func (b *modelBody) signature() graph.Signature {
	signature := graph.Signature{Scalars: b.source.Scalars, MaxNodes: b.source.MaxNodes}
	for _, parameter := range b.parameters {
		signature.Buffers = append(signature.Buffers, graph.Parameter{Size: parameter.Size, Access: graph.Access(parameter.Access)})
	}
	return signature
}

// submit resolves a node's indices and records it. It also returns the resolved task, flaws and all.
func (b *modelBody) submit(node Node) (*tasks.Step, tasks.Task, error) {
	task := b.resolve(node)
	b.spoil(&task, node.Flaw)
	if len(b.Steps()) == cmp.Or(b.source.MaxNodes, maxNodes) {
		return nil, task, errTooManyNodes
	}
	step, err := b.Submit(task)
	if err == nil {
		b.outputs = append(b.outputs, step.Outputs...)
	}
	return step, task, err
}

func (b *modelBody) resolve(node Node) tasks.Task {
	task := tasks.Task{Blocks: 1}
	if node.Kernel != Dummy {
		task = tasks.Task{
			Kernel: modelKernels[node.Kernel], Shape: cmp.Or(tasks.Shape(node.Cores), tasks.AIV0),
			Blocks: max(node.Blocks, 1), SyncStart: node.SyncStart,
		}
	}
	for _, argument := range node.Arguments {
		if resolved, exists := b.resolveArgument(argument); exists {
			task.Arguments = append(task.Arguments, resolved)
			if argument.Source != Fresh && node.Flaw == SoundNode {
				tile.Last(&task, argument.Width, argument.Stride)
			}
		}
	}
	for _, scalar := range node.Scalars {
		if scalar.Boundary && b.source.Scalars > 0 {
			task.Scalars = append(task.Scalars, tasks.Scalar{Value: scalar.Value % uint64(b.source.Scalars), Parameter: true})
		} else {
			task.Scalars = append(task.Scalars, tasks.Scalar{Value: scalar.Value})
		}
	}
	if steps := b.Steps(); len(steps) > 0 {
		for _, back := range node.After {
			task.After = append(task.After, steps[len(steps)-1-back%len(steps)])
		}
	}
	return task
}

func (b *modelBody) resolveArgument(argument Argument) (_ tasks.Argument, exists bool) {
	var buffer *tasks.Buffer
	access := tasks.Access(argument.Access + 1)
	switch {
	case argument.Source == Fresh:
		return fresh(argument.Bytes), true
	case argument.Source == Earlier && len(b.outputs) > 0:
		buffer = b.outputs[len(b.outputs)-1-argument.Index%len(b.outputs)]
	case argument.Source == Boundary && len(b.parameters) > 0:
		index := argument.Index % len(b.parameters)
		buffer, access = b.Buffers()[index], cmp.Or(access&b.parameters[index].Access, b.parameters[index].Access)
	default:
		return tasks.Argument{}, false
	}
	offset := min(argument.Offset, buffer.Size)
	view := tasks.View{Buffer: buffer, Offset: offset, Length: max(buffer.Size-offset-argument.Trim, 0)}
	return tasks.Argument{View: view, Access: access}, true
}

func fresh(size int) tasks.Argument {
	return tasks.Argument{View: tasks.View{Length: size}, Access: tasks.Fresh}
}

// spoil gives a task its flaw, if the task has anything that the flaw could be in.
func (b *modelBody) spoil(task *tasks.Task, flaw NodeFlaw) {
	named := slices.IndexFunc(task.Arguments, func(a tasks.Argument) bool { return a.Access != tasks.Fresh })
	switch {
	case flaw == UnknownShape:
		task.Shape = 8
	case flaw == NegativeBlocks:
		task.Blocks = -1
	case flaw == NegativeOutput:
		task.Arguments = append(task.Arguments, fresh(-1))
	case flaw == NoSuchScalar:
		task.Scalars = append(task.Scalars, tasks.Scalar{Value: uint64(b.source.Scalars), Parameter: true})
	case flaw == ForeignHandle:
		task.After = append(task.After, &tasks.Step{ID: -1})
	case flaw == ForeignBuffer:
		task.Arguments = append(task.Arguments, tasks.Argument{View: new(tasks.Buffer).Whole(), Access: tasks.Read})
	case named < 0 || flaw == SoundNode:
	case flaw == ExcessAccess:
		task.Arguments[named].Access = tasks.ReadWrite
	case flaw == NegativeRange:
		task.Arguments[named].Offset = -1
	default: // to the model, a buffer that does not exist is one more bad range
		argument := &task.Arguments[named]
		argument.Length = argument.Buffer.Size - argument.Offset + 1
	}
}

// A runtimeBody is the same graph being recorded in the runtime.
type runtimeBody struct {
	*graph.Recorder
	model   *modelBody
	handles []graph.Handle
}

// task says to the runtime what resolved says to the model.
func (b *runtimeBody) task(node Node, resolved tasks.Task) graph.Task {
	task := graph.Task{
		Name: node.Name, Kernel: runtimeKernels[node.Kernel],
		Shape: cores.Shape(node.Cores), Blocks: node.Blocks, SyncStart: node.SyncStart,
	}
	if node.Flaw == UnknownShape || node.Flaw == NegativeBlocks {
		task.Shape, task.Blocks = cores.Shape(resolved.Shape), resolved.Blocks
	}
	for index, argument := range resolved.Arguments {
		if grid := resolved.GridOf(index); grid.Stride > 0 {
			task.Args = append(task.Args, tile.Argument(b.buffer(argument.Buffer), argument, grid))
		} else {
			task.Args = append(task.Args, b.argument(argument, node.Flaw))
		}
	}
	for _, scalar := range resolved.Scalars {
		if scalar.Parameter {
			task.Scalars = append(task.Scalars, b.Scalar(int(scalar.Value)))
		} else {
			task.Scalars = append(task.Scalars, graph.Value(scalar.Value))
		}
	}
	for _, earlier := range resolved.After {
		if earlier.ID < 0 {
			task.After = append(task.After, graph.Handle{})
		} else {
			task.After = append(task.After, b.handles[earlier.ID])
		}
	}
	return task
}

func (b *runtimeBody) argument(argument tasks.Argument, flaw NodeFlaw) graph.Arg {
	if argument.Access == tasks.Fresh {
		return graph.Output(argument.Length)
	}
	switch creator := argument.Buffer.Creator; {
	case flaw == NoSuchOutput && creator != nil:
		return b.handles[creator.ID].Output(len(creator.Outputs)).Read()
	case flaw == NoSuchParameter:
		return b.Buffer(len(b.model.parameters)).Read()
	}
	buffer := b.buffer(argument.Buffer)
	if argument.View != argument.Buffer.Whole() {
		buffer = buffer.Range(argument.Offset, argument.Length)
	}
	return buffer.As(graph.Access(argument.Access))
}

// buffer returns an output, a parameter, or else memory that no node may name.
func (b *runtimeBody) buffer(of *tasks.Buffer) graph.Buffer {
	if of.Creator != nil {
		return b.handles[of.Creator.ID].Output(slices.Index(of.Creator.Outputs, of))
	}
	if parameter := slices.Index(b.model.Buffers(), of); parameter >= 0 {
		return b.Buffer(parameter)
	}
	return graph.Wrap([]byte{0})
}

// runtimeKernels are closures of one function, so only what they capture tells
// them apart. Each answers with its own name; the suite does the modelled work.
var runtimeKernels = [...]graph.Kernel{Whole: answering(Whole), Head: answering(Head), Tail: answering(Tail), Dummy: nil}

type kernelError Kernel

func (e kernelError) Error() string { return kernelWords.Word(Kernel(e)) }

//go:noinline
func answering(kernel Kernel) graph.Kernel {
	return func(*graph.Call) error { return kernelError(kernel) }
}

// kernelOf asks a runtime kernel which one it is.
func kernelOf(kernel graph.Kernel) Kernel {
	if kernel == nil {
		return Dummy
	}
	answer, _ := errors.AsType[kernelError](kernel(nil))
	return Kernel(answer)
}

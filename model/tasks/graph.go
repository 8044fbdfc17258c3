package tasks

import (
	"errors"
	"slices"
)

// Parameter is a boundary buffer of a graph. A launch uses all of it, with this access.
type Parameter struct {
	Size   int
	Access Access
}

// Graph is a recorded body of tasks.
type Graph struct {
	sequence
	parameters   []Parameter
	buffers      []*Buffer // stand for the parameters
	scalars      int
	requiredHeap int
}

// NewGraph starts a recording with those boundary buffers and that many scalars.
func NewGraph(parameters []Parameter, scalars int) *Graph {
	g := &Graph{parameters: parameters, scalars: scalars}
	for _, parameter := range parameters {
		g.buffers = append(g.buffers, &Buffer{Size: parameter.Size, owner: &g.sequence})
	}
	return g
}

// Buffers returns what nodes name in place of each parameter.
func (g *Graph) Buffers() []*Buffer { return g.buffers }

// Steps returns the nodes, by ID. Do not change them.
func (g *Graph) Steps() []*Step { return g.steps }

// RequiredHeap returns the packed size of all nodes' outputs.
func (g *Graph) RequiredHeap() int { return g.requiredHeap }

// Submit records a node, or refuses it. Nothing runs until a launch.
func (g *Graph) Submit(task Task) (*Step, error) {
	err := g.refusal(task)
	for _, argument := range task.Arguments {
		if i := slices.Index(g.buffers, argument.Buffer); i >= 0 && argument.Access&^g.parameters[i].Access != 0 {
			err = errors.Join(err, ErrAccess)
		}
	}
	for _, scalar := range task.Scalars {
		if scalar.Parameter && scalar.Value >= uint64(g.scalars) {
			err = errors.Join(err, ErrRange)
		}
	}
	if err != nil {
		return nil, err
	}
	node := g.accept(task)
	node.Offset, node.Size = g.requiredHeap, node.OutputBytes
	g.requiredHeap += node.Size
	return node, nil
}

// Launch is a request to run a graph as one task.
type Launch struct {
	Graph   *Graph
	Views   []View
	Scalars []uint64
	After   []*Step

	// The size of execution storage and the identity of a definition are the runtime's to choose.
	StorageBytes int
	Tag          uint64
}

// Launch runs a graph's nodes in order, or refuses the launch.
func (r *Run) Launch(launch Launch) (*Step, error) {
	graph := launch.Graph
	outer := Task{Blocks: 1, After: launch.After}
	for i, view := range launch.Views {
		access := Read
		if i < len(graph.parameters) {
			access = graph.parameters[i].Access
		}
		outer.Arguments = append(outer.Arguments, Argument{view, access})
	}
	err := errors.Join(r.refusal(outer), graph.boundaryRefusal(outer.Arguments, len(launch.Scalars)))
	for _, node := range graph.steps {
		if gang := r.gangRefusal(node.Task); gang != nil {
			err = errors.Join(err, gang)
		}
	}
	if err != nil {
		return nil, err
	}
	step, err := r.place(outer, graph.requiredHeap+launch.StorageBytes, launch.Tag)
	if err != nil {
		return nil, err
	}
	step.Graph, step.OutputBytes = graph, graph.requiredHeap
	graph.execute(step, launch)
	r.settle()
	return step, nil
}

// boundaryRefusal also refuses views that conflict with each other, because the
// recorded edges took the parameters to be separate.
func (g *Graph) boundaryRefusal(boundary []Argument, scalars int) error {
	if len(boundary) != len(g.parameters) || scalars != g.scalars {
		return ErrBoundary
	}
	for i, argument := range boundary {
		aliased := slices.ContainsFunc(boundary[:i], func(other Argument) bool { return conflict(argument, other) })
		if aliased || argument.Length != g.parameters[i].Size {
			return ErrBoundary
		}
	}
	return nil
}

// execute runs the nodes as if the body had been submitted directly.
func (g *Graph) execute(outer *Step, launch Launch) {
	bound := map[*Buffer]View{}
	for i, parameter := range g.buffers {
		bound[parameter] = launch.Views[i]
	}
	outer.Calls = make([]Call, len(g.steps))
	for _, node := range g.steps {
		for _, recorded := range node.Outputs {
			output := &Buffer{Size: recorded.Size, Creator: outer, Offset: node.Offset + recorded.Offset}
			output.materialize()
			outer.Outputs = append(outer.Outputs, output)
			bound[recorded] = output.Whole()
		}
		arguments := slices.Clone(node.Arguments)
		for i, argument := range arguments {
			view := bound[argument.Buffer]
			arguments[i].View = View{view.Buffer, view.Offset + argument.Offset, argument.Length}
		}
		outer.Calls[node.ID] = execute(node.Task, arguments, values(node.Scalars, launch.Scalars))
	}
}

package engine

import (
	"math/bits"
	"slices"

	"github.com/lockstep/lockstep/internal/qwen3"
	"github.com/lockstep/lockstep/internal/suite"
)

// slotBytes is the size of each task's result in a given graph.
const slotBytes = 8

// drawGiven builds a workload with exactly the given graph's edges. It has no
// faults or mistakes, so every task of the graph runs in every case.
func (g *generator) drawGiven(given *suite.Graph) {
	g.dice, g.errors = g.fixed(), 0
	if g.input.Profiler != nil {
		g.input.Profiler.BufferRecords *= 16
	}
	if given.Name == qwen3.Name && len(given.Tasks) == 0 {
		g.drawDecodeStep()
		return
	}
	// A schedule should cost about the same for each task, whatever the device.
	g.blocks, g.gangs = g.blocks/8, g.gangs/16
	g.input.StallMicros *= 1000
	predecessors := predecessorsOf(given)
	small := len(given.Tasks) <= defaultMaxNodes
	tasks := make([]Task, len(given.Tasks))
	for i, name := range given.Tasks {
		tasks[i] = g.drawKernel()
		tasks[i].Name = name
	}
	g.input.WindowBits = pick(g.dice, 2, 4, 6, 8, 10)
	switch {
	case small && len(tasks) > 0 && g.chance(35):
		g.wire(tasks, predecessors, true)
		g.launchGiven(tasks)
	case small && g.chance(50):
		g.wire(tasks, predecessors, true)
		g.input.HeapLines, g.input.WindowBits = len(tasks), bits.Len(uint(len(tasks)))
		g.input.Runs = []Run{{Operations: append([]Operation{{Do: Open}}, submitAll(tasks)...)}}
	default:
		g.wire(tasks, predecessors, false)
		g.input.Buffers = []int{slotBytes * len(tasks)}
		g.input.Runs = []Run{{Operations: submitAll(tasks)}}
	}
}

func predecessorsOf(given *suite.Graph) [][]int {
	predecessors := make([][]int, len(given.Tasks))
	for _, edge := range given.Edges {
		predecessors[edge[1]] = append(predecessors[edge[1]], int(edge[0]))
	}
	return predecessors
}

// wire gives each task a result of its own, either a fresh output or a slot of
// the caller's memory, and makes each edge either a read of one or explicit.
func (g *generator) wire(tasks []Task, predecessors [][]int, fresh bool) {
	explicit := pick(g.dice, 0, 0, 30, 100)
	// Each task gets copies of these, which have no spare capacity.
	var after []int
	var arguments []Argument
	for to := range tasks {
		after = after[:0]
		arguments = arguments[:0]
		for _, from := range predecessors[to] {
			switch {
			case g.chance(explicit):
				after = append(after, to-from-1)
			case fresh:
				arguments = append(arguments, Argument{Access: Read, View: View{Output: to - from}, Length: slotBytes})
			default:
				arguments = append(arguments, Argument{Access: Read, View: View{Offset: from * slotBytes}, Length: slotBytes})
			}
		}
		if fresh {
			arguments = append(arguments, Argument{Access: Output, Length: slotBytes})
		} else {
			arguments = append(arguments, Argument{Access: Write, View: View{Offset: to * slotBytes}, Length: slotBytes})
		}
		tasks[to].After = append([]int(nil), after...)
		tasks[to].Arguments = slices.Clone(arguments)
	}
}

func (g *generator) launchGiven(nodes []Task) {
	g.input.Graphs, g.input.HeapLaunches = []Graph{{Nodes: nodes}}, g.between(1, 2)
	var run Run
	for scalar := range g.input.HeapLaunches + 1 {
		run.Operations = append(run.Operations, Operation{Launch: &Launch{Scalar: scalar}})
	}
	g.input.Runs = []Run{run}
}

// drawDecodeStep builds qwen3-decode. Each layer reads the hidden state and
// writes the next, which serializes them, and has a view of its own weights.
func (g *generator) drawDecodeStep() {
	const hidden, weights, result = 0, 1, 2
	const hiddenBytes = qwen3.PrefixTasks * slotBytes
	in := g.input
	in.Buffers = []int{hiddenBytes, qwen3.Layers * slotBytes, hiddenBytes}
	in.HeapLaunches, in.HeapLines, in.WindowBits = pick(g.dice, 1, 2, 3, 8), g.below(2), pick(g.dice, 1, 3, 6, 14)
	in.StallMicros *= 1000
	in.Graphs = []Graph{{Parameters: []Parameter{{hiddenBytes, ReadWrite}, {slotBytes, Read}}, Nodes: g.drawLayer()}}
	layer := in.Graphs[0].Nodes
	// Only the final node touches the state, since a second node would add an edge to the shape.
	seed, final := &layer[2], &layer[len(layer)-1]
	seed.Arguments = append(seed.Arguments, Argument{Access: Read, View: View{Buffer: weights}, Length: slotBytes})
	final.Arguments = append(final.Arguments, Argument{Access: ReadWrite, View: View{Buffer: hidden}, Length: hiddenBytes})

	var operations []Operation
	for i := range qwen3.PrefixTasks {
		prefix := &Task{Name: "prefix", Shape: AIV, Scalar: i + 1, Arguments: []Argument{{Access: Write, View: View{Offset: i * slotBytes}, Length: slotBytes}}}
		operations = append(operations, Operation{Task: prefix})
	}
	for i := range qwen3.Layers {
		operations = append(operations, Operation{Launch: &Launch{Views: []View{{}, {Offset: i * slotBytes}}, Scalar: i}})
	}
	copyOut := &Task{Name: "copy-out", Shape: AIV, Arguments: []Argument{
		{Access: Read, View: View{Buffer: hidden}, Length: hiddenBytes}, {Access: Write, View: View{Buffer: result}, Length: hiddenBytes},
	}}
	in.Runs = []Run{{Operations: append(operations, Operation{Task: copyOut})}}
}

func (g *generator) drawLayer() []Task {
	shapes := [...]Shape{qwen3.Dummy: Dummy, qwen3.AIC: AIC, qwen3.AIV: AIV, qwen3.MIX: MIX}
	layer := qwen3.Layer(g.input.Clusters)
	nodes, predecessors := make([]Task, len(layer)), make([][]int, len(layer))
	for i, node := range layer {
		nodes[i] = Task{Name: node.Name, Shape: shapes[node.Shape], ExtraBlocks: node.Blocks - 1, SyncStart: node.SyncStart}
		nodes[i].Busy, predecessors[i] = g.below(3*node.Blocks), node.After
		if g.chance(g.pauses / 4) {
			nodes[i].PauseMicros = g.between(1, 5)
		}
	}
	g.wire(nodes, predecessors, true)
	return nodes
}

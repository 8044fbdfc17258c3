package engine

import (
	"math/bits"
	"time"

	"pgregory.net/rapid"

	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/suite"
	"github.com/lockstep/lockstep/runtime/ringheap"
)

// extremes take the engine past its large defaults and constants. Each passes all the limits of its kind at once.
var extremes = []suite.Generator{
	extreme((*generator).drawManyTasks), extreme((*generator).drawManyNodes),
	extreme((*generator).drawManyBlocks), extreme((*generator).drawLongKernels),
}

// extreme starts a case on a small device, with nothing that would end its run early.
func extreme(draw func(*generator) []Operation) suite.Generator {
	return func(t *rapid.T, params suite.Params) seamrun.Input {
		g := &generator{dice: rapidDice(t), params: params, input: &Input{}}
		g.drawSwarm()
		g.drawDevice()
		g.race()
		in := g.input
		in.StallMicros, in.Spins, in.Profiler, in.Buffers = 0, 0, nil, []int{1}
		g.pauses, g.yields, g.gangs = 0, 0, 0
		in.Runs = []Run{{Operations: draw(g)}}
		return in
	}
}

func (g *generator) past(limit int) int { return limit + g.between(1, 3) }

// fan returns a slow writer, a task that reads what it wrote, and a writer that follows all such.
func (g *generator) fan() (first, branch, last Task) {
	first = Task{Shape: AIC, PauseMicros: 1, Arguments: []Argument{{Access: Write, Length: 1}}}
	branch, last = Task{Shape: pick(g.dice, AIC, AIV)}, g.drawKernel()
	branch.Arguments, last.Arguments = []Argument{{Access: Read, Length: 1}}, first.Arguments
	return first, branch, last
}

// drawManyTasks has more tasks than the default window all live at once: in one scope, with one
// predecessor and one successor, and perhaps in a profile with the default buffers.
func (g *generator) drawManyTasks() []Operation {
	in, count := g.input, g.past(ringheap.DefaultWindow)
	in.WindowBits, in.HeapLines = bits.Len(ringheap.DefaultWindow), count
	if g.chance(30) {
		in.Profiler = &Profiler{}
	}
	first, branch, last := g.fan()
	branch.Arguments = append(branch.Arguments, Argument{Access: Output, Length: 1})
	return []Operation{{Task: &first}, {Do: Open}, {Task: &branch, Repeats: count - 1}, {Task: &last}}
}

// drawManyNodes launches a graph that is past the default limit on nodes, and then replays it,
// perhaps in a profile, where the last nodes have wide ids.
func (g *generator) drawManyNodes() []Operation {
	first, branch, last := g.fan()
	graph := Graph{Parameters: []Parameter{{1, ReadWrite}}, Nodes: []Task{first}}
	for range g.past(defaultMaxNodes) {
		graph.Nodes = append(graph.Nodes, branch)
	}
	graph.Nodes = append(graph.Nodes, last)
	g.input.Graphs, g.input.HeapLaunches = []Graph{graph}, 1
	if g.chance(50) {
		g.input.Profiler = &Profiler{}
	}
	return []Operation{{Launch: &Launch{}, Repeats: 1}}
}

// drawManyBlocks has a task of thousands of blocks, and then more launches than a short id has room for nodes.
func (g *generator) drawManyBlocks() []Operation {
	const labels = 1024
	in, wide := g.input, g.drawKernel()
	wide.ExtraBlocks = g.past(2 * labels)
	in.Graphs, in.HeapLaunches, in.Profiler = []Graph{{Nodes: []Task{{Shape: AIV}}}}, g.between(1, 2), &Profiler{}
	return []Operation{{Task: &wide}, {Launch: &Launch{}, Repeats: g.past(labels)}}
}

// drawLongKernels has a limit on stalls above the default, and kernels that outlast first the default and then that.
func (g *generator) drawLongKernels() []Operation {
	const defaultStall = int(10 * time.Second / time.Microsecond)
	g.input.StallMicros, g.input.Workers = 2*defaultStall, pick(g.dice, 0, maxThreads)
	return submitAll([]Task{
		{Shape: AIC, PauseMicros: 3 * defaultStall / 2}, {Shape: AIC, PauseMicros: 3 * defaultStall, After: []int{0}},
	})
}

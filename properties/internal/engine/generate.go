package engine

import (
	"cmp"

	"pgregory.net/rapid"

	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/suite"
	"github.com/lockstep/lockstep/runtime/cores"
)

// generator draws one input.
type generator struct {
	*dice
	swarm
	params suite.Params
	input  *Input
}

// swarm is how often, in a hundred, each feature appears in one case. Most are
// off in most cases, which lets the rest be dense enough to collide.
type swarm struct {
	views, outputs, edges, partialWrites, longLists int
	blocks, gangs, pauses, yields, allPause         int
	launches, joins, waits, errors, faults          int
	tiles                                           int

	// Each of these lists is picked from.
	shapes       []Shape
	lengths      []int // of a run
	runs         []int
	strides      []int // of tiles
	pauseLengths []int // in microseconds
	faultKinds   []FaultKind
	faultCounts  []int
	recoveries   int // in a hundred cases with faults, those that end with a sound run
	stops        int // in a hundred faults, those of the body rather than a kernel
}

func generate(t *rapid.T, params suite.Params) seamrun.Input {
	return generateWith(rapidDice(t), params)
}

func generateWith(dice *dice, params suite.Params) *Input {
	g := &generator{dice: dice, params: params, input: &Input{}}
	g.drawSwarm()
	g.drawDevice()
	if params.Graph != nil {
		g.drawGiven(params.Graph)
		return g.input
	}
	g.drawMemory()
	g.focus()
	if g.launches > 0 && g.input.Graphs == nil {
		g.drawGraphs()
	}
	for range pick(g.dice, g.runs...) {
		g.input.Runs = append(g.input.Runs, g.drawRun())
	}
	if g.faults > 0 && g.chance(g.recoveries) {
		// What a failed run leaves behind shows best in one that has to succeed.
		g.faults, g.lengths = 0, []int{2, 3}
		g.input.Runs = append(g.input.Runs, g.drawRun())
	}
	g.input.Misuse = g.chance(10)
	return g.input
}

func (g *generator) drawSwarm() {
	every := []Shape{Dummy, AIC, AIC, AIV, AIV, MIX, MIX, AICAndAIV0, AICAndAIV1, BothAIV, OtherAIV}
	g.swarm = swarm{
		shapes: pick(g.dice, every, every, every, []Shape{AIC}, []Shape{AIV}, []Shape{MIX}, []Shape{AIC, AIV},
			[]Shape{MIX, AICAndAIV0, AICAndAIV1, BothAIV}, []Shape{Dummy, Dummy, AIC}),
		views:         g.sometimes(65, 40, 90),
		tiles:         g.sometimes(25, 40, 90),
		strides:       pick(g.dice, []int{2}, []int{4}, []int{5}, []int{2, 3, 4}),
		outputs:       g.sometimes(45, 30, 70),
		edges:         g.sometimes(50, 20, 70),
		partialWrites: g.sometimes(35, 30, 80),
		longLists:     g.sometimes(15, 15),
		blocks:        g.sometimes(50, 25, 80),
		gangs:         g.sometimes(30, 25, 60, 100),
		pauses:        g.sometimes(45, 15, 50),
		allPause:      g.sometimes(40, 50, 100),
		yields:        g.sometimes(25, 30, 90),
		launches:      g.sometimes(35, 25, 60, 90),
		joins:         g.sometimes(20, 15, 40),
		waits:         g.sometimes(35, 10, 30),
		errors:        g.sometimes(15, 10, 35),
		faults:        g.sometimes(15, 60, 100),
		lengths:       []int{1, 2, 2, 3, 3, 4, 4, 6, 8, 12, 20},
		pauseLengths:  []int{1, 1, 2, 10, 400},
		runs:          []int{1, 1, 1, 1, 2, 2, 2, 3},
		faultKinds:    []FaultKind{Fails, Panics, Cancels, Hangs, Overstays, Exits},
		faultCounts:   []int{1, 1, 1, 2, 3},
		recoveries:    30,
		stops:         25,
	}
}

func (g *generator) drawDevice() {
	in := g.input
	in.Clusters, in.Schedulers = g.params.Clusters, g.params.Schedulers
	if in.Clusters == 0 {
		in.Clusters = pick(g.dice, 1, 1, 2, 2, 2, 3, 3, 4, 5)
		if g.params.Graph != nil || g.chance(14) {
			in.Clusters = pick(g.dice, 21, 22, 22, 23, 24, 36, 42, 43, g.between(1, 86))
		}
		in.Clusters = min(in.Clusters, cmp.Or(in.Schedulers, cores.MaxSchedulers)*cores.MaxClusters)
	}
	if in.Schedulers == 0 {
		in.Schedulers = pick(g.dice, 1, 1, 2, 2, 2, 3, 4)
		if in.Clusters > 20 && g.chance(70) {
			in.Schedulers = 1 // only then do masks pass 64 bits
		}
		if in.Clusters > 20 && g.params.Graph == nil && g.chance(20) {
			in.Schedulers = min(g.edge(16, cores.MaxSchedulers), cores.MaxSchedulers)
			if g.params.Clusters == 0 {
				in.Clusters = in.Schedulers
			}
		}
		if g.chance(90) {
			in.Schedulers = min(in.Schedulers, in.Clusters)
		}
		in.Schedulers = max(in.Schedulers, (in.Clusters+cores.MaxClusters-1)/cores.MaxClusters)
	}
	in.SerialAssign = g.chance(50)
	if g.chance(75) { // otherwise the defaults, which have a fast path of their own
		in.Workers = pick(g.dice, 0, 0, 1, 2, 3)
		in.InFlight = pick(g.dice, 0, 1, 2, 3, 1000, 1000, 1000)
	}
	in.Spins = pick(g.dice, 0, 0, 0, 1, 3)
	in.Slice = pick(g.dice, 0, 1, 1, 2, 3, defaultMaxNodes)
	in.HeapFill = pick(g.dice, 0, 1, 255, g.below(256))
	in.Poison = g.chance(50)
	in.Unobserved = g.params.Graph == nil && g.chance(8)
	if g.chance(25 + g.faults/2) {
		in.StallMicros = 1000
	}
	if g.chance(15 + g.faults/4) {
		g.drawProfiler()
	}
}

func (g *generator) drawProfiler() {
	g.input.Profiler = &Profiler{BufferRecords: pick(g.dice, 1, 2, 3, 16), Buffers: g.between(1, 3), HostRing: g.between(1, 2)}
}

// size picks a count of tasks. On a wide device each may have hundreds of blocks, so there are fewer.
func (g *generator) size(choices ...int) int {
	size := pick(g.dice, choices...)
	if g.input.Clusters > 20 && !g.params.Large {
		return min(size, 3)
	}
	return size
}

func (g *generator) drawMemory() {
	in := g.input
	in.WindowBits = pick(g.dice, 0, 1, 1, 2, 2, 3, 3, 4, 6)
	if g.joins > 0 && g.chance(80) {
		in.WindowBits = pick(g.dice, 5, 6, 6, 7)
	}
	in.HeapLines = pick(g.dice, 1, 2, 3, 4, 4, 6, 8, 16)
	if g.launches > 0 {
		in.HeapLines, in.HeapLaunches = pick(g.dice, 0, 0, 1, 2, 5), pick(g.dice, 1, 1, 2, 2, 3)
	}
	if g.params.Large && g.chance(30) {
		in.HeapLines, in.WindowBits = pick(g.dice, 64, 4096), g.between(4, 10)
	}
	for range pick(g.dice, 1, 2, 3, 3) {
		in.Buffers = append(in.Buffers, pick(g.dice, 4, 8, 8, 16, 100))
		if last := len(in.Buffers) - 1; g.tiles > 0 {
			in.Buffers[last] = max(in.Buffers[last], 16)
		}
	}
}

func (g *generator) drawGraphs() {
	for range pick(g.dice, 1, 1, 2, 2, 3) {
		var graph Graph
		for range g.below(len(g.input.Buffers) + 1) {
			size, access := pick(g.dice, 0, 1, 2, 4, 4), pick(g.dice, Read, Write, ReadWrite, ReadWrite)
			if g.tiles > 0 {
				size *= 4
			}
			graph.Parameters = append(graph.Parameters, Parameter{size, access})
		}
		for count := g.size(1, 1, 2, 2, 3, 4, 5, 9); len(graph.Nodes) < count; {
			if g.chance(g.joins) {
				graph.Nodes = append(graph.Nodes, g.drawJoin(5)...)
			} else {
				graph.Nodes = append(graph.Nodes, g.drawTask(true))
			}
		}
		g.input.Graphs = append(g.input.Graphs, graph)
	}
	if g.chance(25) {
		g.input.Graphs = append(g.input.Graphs, g.drawTwin(g.input.Graphs[0]))
	}
}

// drawTwin returns a graph of the same size that differs in one node, or not at all.
func (g *generator) drawTwin(graph Graph) Graph {
	twin := Graph{Parameters: graph.Parameters, Nodes: append([]Task(nil), graph.Nodes...)}
	node := &twin.Nodes[g.below(len(twin.Nodes))]
	switch g.below(5) {
	case 0:
		node.Scalar += 2
	case 1:
		node.ExtraBlocks++
	case 2:
		node.Shape = pick(g.dice, g.shapes...)
	case 3:
		node.After = []int{g.below(3)}
	}
	return twin
}

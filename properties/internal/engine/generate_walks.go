package engine

// focusOnWalks launches one graph several times on the default device, where the engine walks it. If its
// nodes are even and take a moment, later launches are split among the schedulers. A slow one cuts any walk.
func (g *generator) focusOnWalks() {
	g.race(2, 3, 3, 4)
	in := g.input
	in.Workers, in.InFlight, in.Spins = 0, 0, pick(g.dice, 1, 1, 3, 3, 0)
	in.Unobserved, in.HeapLaunches = g.chance(30), g.between(1, 2)
	in.WindowBits = pick(g.dice, 0, 0, 0, 0, 1, 2) // with one slot, each launch follows the one before
	if g.chance(85) {
		in.Profiler = nil
	}
	g.launches, g.edges, g.gangs, g.yields = pick(g.dice, 100, 100, 80), 70, pick(g.dice, 0, 0, 30), pick(g.dice, 0, 30)
	g.shapes = pick(g.dice, []Shape{AIV}, []Shape{AIC, AIV}, []Shape{AIC, AIC, AIC, AIV, AIV, AIV, Dummy, MIX})
	in.Graphs = []Graph{g.drawLayers()}
}

// focusOnLoneWalks leaves a walk to one scheduler, which is fastest through its nodes if nothing observes it.
func (g *generator) focusOnLoneWalks() {
	g.focusOnWalks()
	if in := g.input; g.params.Clusters == 0 && g.params.Schedulers == 0 {
		in.Clusters, in.Schedulers = 1, 1
	}
	g.input.Unobserved = g.chance(80)
}

// drawLayers returns a graph whose layers have up to three nodes for each scheduler, each after some of the layer before.
func (g *generator) drawLayers() Graph {
	var graph Graph
	width, pause := g.input.Schedulers*pick(g.dice, 1, 1, 2, 2, 3), pick(g.dice, 0, 1, 1, 1, 1, 1, 1, 400)
	uneven, plain := pick(g.dice, 0, 25, 50), pick(g.dice, 0, 70, 100)
	// One node of several blocks keeps a whole graph from being split, so few graphs have any.
	wide, density := pick(g.dice, 0, 0, 0, 0, 0, 25), pick(g.dice, 0, 40, 70, 100)
	for layer := range g.between(1, min(4, 12/width+1)) {
		for place := range width {
			node := Task{Shape: pick(g.dice, g.shapes...), PauseMicros: pause, NoScalar: g.chance(plain)}
			if g.chance(uneven) {
				node.PauseMicros = pick(g.dice, 0, 0, 2, 3, 5)
			}
			if g.chance(wide) {
				node.ExtraBlocks = 1
			}
			if g.chance(g.yields) {
				node.Yields = g.between(1, 2)
			}
			for earlier := 0; layer > 0 && earlier < width; earlier++ {
				if g.chance(density) {
					node.After = append(node.After, place+earlier)
				}
			}
			graph.Nodes = append(graph.Nodes, node)
		}
	}
	return graph
}

package graph

import (
	"slices"

	"pgregory.net/rapid"

	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/suite"
	"github.com/lockstep/lockstep/properties/internal/edge"
	"github.com/lockstep/lockstep/properties/internal/seldom"
)

// A generator draws one case. Its switches turn whole features off for that case.
type generator struct {
	*rapid.T
	outputs, fewOutputs, flaws, explicit, shapes, lingering, racing, oneBuffer, tiles bool
}

func pick[T any](g *generator, label string, values ...T) T {
	return rapid.SampledFrom(values).Draw(g.T, label)
}

func (g *generator) upTo(label string, most int) int { return rapid.IntRange(0, most).Draw(g.T, label) }

func (g *generator) flip(label string) bool { return rapid.Bool().Draw(g.T, label) }

func (g *generator) seldom(label string, flips int) bool { return seldom.Draw(g.T, label, flips) }

func generate(t *rapid.T, params suite.Params) seamrun.Input {
	g := &generator{T: t}
	g.outputs, g.flaws, g.explicit = !g.seldom("no outputs", 2), g.seldom("flaws", 2), g.flip("explicit edges")
	g.shapes, g.lingering, g.racing = g.flip("shapes"), g.flip("lingering"), g.flip("racing")
	g.fewOutputs = g.outputs && g.flip("few outputs")
	g.oneBuffer, g.tiles = g.seldom("one buffer", 3), g.seldom("tiles", 2)
	nodes, requests := 6, 10
	if params.Large {
		nodes, requests = 60, 60
	}
	in := &Input{
		Window: pick(g, "window", 4, 1, 2, 8), Slice: pick(g, "slice", 1, 2, 4, 3, 64),
		Garbage: pick[uint8](g, "garbage", 0, 0xff, 1), Graphs: []Graph{g.graph(nodes)},
	}
	for range g.upTo("more graphs", 2) {
		if g.flip("twin") {
			in.Graphs = append(in.Graphs, g.twin(in.Graphs[0]))
		} else {
			in.Graphs = append(in.Graphs, g.graph(nodes))
		}
	}
	if g.seldom("many twins", 3) {
		for range 8 {
			in.Graphs = append(in.Graphs, g.twin(in.Graphs[0]))
		}
	}
	if g.seldom("crowd", 5) {
		in.Crowd = edge.Draw(t, "crowd", 16, 256)
	}
	footprint := roughBlocks(in.Graphs[0])
	in.HeapBlocks = max(1, footprint*pick(g, "launches that fit", 1, 2, 3, 1, 5)+pick(g, "slack", 0, 1, 3, -1))
	if g.seldom("large heap", 4) {
		in.HeapBlocks = 4096
	}
	in.HeapBlocks = min(in.HeapBlocks, maxHeapBlocks)
	kinds := []Kind{Launch, Launch}
	for _, kind := range []Kind{Plain, Plain, Pad, Reset} {
		if g.flip(kindWords.Word(kind)) {
			kinds = append(kinds, kind)
		}
	}
	laps := g.seldom("laps", 2)
	if laps {
		kinds, requests = append(kinds, Plain), requests/2
	}
	for range 3 + g.upTo("requests", requests) {
		in.Script = append(in.Script, g.operation(in, pick(g, "kind", kinds...), footprint))
		if laps { // every launch then lands on what earlier blocks left at offset 0
			in.Script = append(in.Script, Operation{Kind: Pad, Spare: g.spare(footprint)})
		}
	}
	in.Misuse, in.Stretch = g.seldom("misuse", 4), g.seldom("stretch", 2)
	if g.seldom("margin", 5) {
		in.Margin = 1 << 16
	}
	return in
}

// generateExtreme has as many graphs in the cache as one may have nodes, and a join of as many nodes as one may have.
func generateExtreme(t *rapid.T, _ suite.Params) seamrun.Input {
	wide := Graph{Nodes: joinOf(maxNodes - 1)}
	return &Input{
		HeapBlocks: 2 * roughBlocks(wide), Window: 2, Slice: edge.Draw(t, "slice", 4, 512),
		Crowd: edge.Past(t, "crowd", maxNodes), Graphs: []Graph{wide}, Script: make([]Operation, 3),
	}
}

// joinOf returns so many nodes, and one that follows them all.
func joinOf(width int) []Node {
	nodes := make([]Node, width+1)
	for back := range width {
		nodes[width].After = append(nodes[width].After, back)
	}
	return nodes
}

// roughBlocks guesses the size of a launch. Its storage is the runtime's to lay
// out, and a generator that asked the runtime would share the runtime's faults.
func roughBlocks(body Graph) int {
	blocks, storage := 0, blockBytes+8*(len(body.Parameters)+body.Scalars)
	for _, node := range body.Nodes {
		storage += 40 + 24*len(node.Arguments) + 16*len(node.Scalars)
		for _, argument := range node.Arguments {
			blocks += (argument.Bytes + blockBytes - 1) / blockBytes
		}
	}
	return blocks + (storage+blockBytes-1)/blockBytes
}

func (g *generator) graph(nodes int) Graph {
	body := Graph{Scalars: g.upTo("boundary scalars", 2)}
	body.Parameters = g.parameters()
	if g.fewOutputs { // so that many nodes meet on the same bytes
		body.Nodes = []Node{{Arguments: []Argument{{Bytes: 24}, {Bytes: 72}}[:1+g.upTo("outputs", 1)]}, g.node()}
	}
	for range 1 + g.upTo("nodes", nodes) {
		body.Nodes = append(body.Nodes, g.node())
	}
	if g.seldom("wide join", 5) {
		body.Nodes = append(body.Nodes, joinOf(edge.Draw(g.T, "width", 16, 256))...)
	}
	if g.flaws && g.seldom("node limit", 2) {
		body.MaxNodes = len(body.Nodes) - g.upTo("nodes over", 1)
	}
	return body
}

func (g *generator) parameters() (parameters []Parameter) {
	if g.oneBuffer { // readers of all sizes, which may overlap, around one writer, which may not
		for range 2 + g.upTo("readers", 1) {
			parameters = append(parameters, Parameter{pick(g, "bytes", 1, 16, 48, 8, 0), Read})
		}
		return slices.Insert(parameters, g.upTo("writer", len(parameters)), Parameter{pick(g, "bytes", 1, 8), Write})
	}
	for range pick(g, "parameters", 1, 2, 0, 3) {
		parameters = append(parameters, Parameter{pick(g, "bytes", 16, 8, 1, 70, 0), pick(g, "access", ReadWrite, Read, Write)})
	}
	return parameters
}

func (g *generator) node() Node {
	node := Node{Kernel: pick(g, "kernel", Whole, Whole, Whole, Head, Tail, Dummy)}
	for range pick(g, "arguments", 1, 2, 3, 0) {
		node.Arguments = append(node.Arguments, g.argument())
	}
	for range g.upTo("scalars", 2) {
		node.Scalars = append(node.Scalars, Scalar{g.scalar(), g.flip("boundary")})
	}
	if g.explicit {
		for range g.upTo("explicit edges", 2) {
			node.After = append(node.After, g.upTo("back", 4))
		}
	}
	if g.shapes {
		node.Cores, node.Blocks, node.SyncStart = g.upTo("cores", 7), g.upTo("blocks", 3), g.flip("sync start")
	}
	if g.flaws && g.seldom("flawed", 2) {
		node.Flaw = NodeFlaw(1 + g.upTo("flaw", len(nodeFlawWords)-2))
	}
	return node
}

func (g *generator) argument() Argument {
	source := Boundary
	if g.fewOutputs {
		source = pick(g, "source", Earlier, Earlier, Boundary)
	} else if g.outputs {
		source = pick(g, "source", Fresh, Earlier, Boundary, Earlier)
	}
	if source == Fresh {
		return Argument{Bytes: pick(g, "bytes", 16, 64, 65, 8, 1, 130, 0)}
	}
	argument := Argument{
		Source: source, Index: g.upTo("index", 3), Access: pick(g, "access", Read, Write, ReadWrite),
		Offset: pick(g, "offset", 0, 8, 0, 7, 9, 64), Trim: pick(g, "trim", 0, 8, 0, 7, 9),
	}
	if g.tiles && g.flip("tile") {
		argument.Offset += g.upTo("column", 3)
		argument.Width, argument.Stride = 1+g.upTo("width", 2), pick(g, "stride", 4, 4, 3, 8)
	}
	return argument
}

func (g *generator) scalar() uint64 { return pick[uint64](g, "scalar", 1, 0, 2, 1<<32+1, 1<<63+1) }

// twin copies a graph and changes at most one thing, which the cache must notice.
func (g *generator) twin(original Graph) Graph {
	twin := original
	twin.Nodes, twin.Parameters = slices.Clone(original.Nodes), slices.Clone(original.Parameters)
	node := &twin.Nodes[len(twin.Nodes)-1-g.upTo("node", len(twin.Nodes)-1)]
	node.Arguments, node.Scalars = slices.Clone(node.Arguments), slices.Clone(node.Scalars)
	changes := []func(){
		func() { node.Kernel = (node.Kernel + 1) % Dummy },
		func() { node.Name = "twin" },
		func() { node.Cores ^= 1 },
		func() { node.Blocks += 2 },
		func() { node.SyncStart = !node.SyncStart },
		func() { node.After = append(slices.Clone(node.After), g.upTo("back", 2)) },
		func() { twin.Scalars++ },
		func() {},
	}
	if len(node.Arguments) > 0 {
		argument := &node.Arguments[0]
		changes = append(changes,
			func() { argument.Offset, argument.Trim = argument.Offset+1, max(argument.Trim-1, 0) },
			func() { argument.Trim, argument.Bytes = argument.Trim+1, argument.Bytes+1 },
			func() { argument.Access = (argument.Access + 1) % (ReadWrite + 1) },
			func() { argument.Width++ },
			func() { argument.Stride += 2 },
			func() { argument.Index++ })
	}
	if len(node.After) > 0 { // as many edges, to other nodes
		changes = slices.Insert(changes, 0, func() { node.After = append([]int{node.After[0] + 1}, node.After[1:]...) })
	}
	if len(node.Scalars) > 0 {
		changes = append(changes,
			func() { node.Scalars[0].Value ^= 1 << pick(g, "bit", 0, 32, 63) },
			func() { node.Scalars[0].Boundary = !node.Scalars[0].Boundary })
	}
	if len(twin.Parameters) > 0 {
		changes = append(changes,
			func() { twin.Parameters[0].Bytes++ },
			func() { twin.Parameters[0].Access = ReadWrite })
	}
	changes[g.upTo("change", len(changes)-1)]()
	return twin
}

func (g *generator) operation(in *Input, kind Kind, footprint int) Operation {
	operation := Operation{Kind: kind}
	switch kind {
	case Launch:
		return g.launch(in)
	case Plain:
		heap := in.HeapBlocks
		operation.Blocks = pick(g, "blocks", min(footprint, heap), heap, 1, heap/2+1, heap/3, 2, 0, heap+1)
	case Pad:
		operation.Blocks = pick(g, "room", 0, min(footprint, in.HeapBlocks), 1)
	case Reset:
		return operation
	}
	operation.Spare = g.spare(footprint)
	return operation
}

// spare draws how much of a block stays unwritten: nothing, or most of a launch at its start.
func (g *generator) spare(footprint int) int {
	if !g.flip("partly written") {
		return 0
	}
	return max(1, min(footprint, maxHeapBlocks)-1-g.upTo("written", 8))
}

func (g *generator) launch(in *Input) Operation {
	launch := Operation{
		Graph: pick(g, "graph", 0, 0, 1, 2) % len(in.Graphs), Again: g.seldom("again", 3), Head: pick(g, "head", 0, maxNodes, 1, 2),
		Linger: g.lingering && g.flip("linger"), Race: g.racing && g.flip("race"), Confine: g.flip("confine"),
	}
	body := in.Graphs[launch.Graph]
	for index := range body.Parameters {
		view := View{Offset: pick(g, "offset", 0, 8, 1, 16, 15, maxViewOffset)}
		if g.oneBuffer {
			view.Shift = len(body.Parameters) - 1 - index
		} else if g.seldom("other buffer", 3) {
			view.Shift = 1 + g.upTo("shift", 2)
		}
		launch.Views = append(launch.Views, view)
	}
	for range body.Scalars {
		launch.Scalars = append(launch.Scalars, g.scalar())
	}
	if g.flaws && g.seldom("flawed", 2) {
		launch.Flaw = LaunchFlaw(1 + g.upTo("flaw", len(launchFlawWords)-2))
	}
	return launch
}

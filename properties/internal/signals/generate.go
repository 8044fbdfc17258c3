package signals

import (
	"pgregory.net/rapid"

	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/suite"
	"github.com/lockstep/lockstep/properties/internal/edge"
)

// A drawer draws one input. Each input switches most features off, so that
// those left on meet each other often.
type drawer struct {
	*rapid.T
	scale int // 1, or more for a stress run
	// failures makes kernels fail, among slow ones that can notice, and with waits after which a stream must recover.
	failures bool
}

func (d drawer) between(least, most int, label string) int {
	return rapid.IntRange(least, most).Draw(d.T, label)
}

// oneIn is true about once in n draws, and false on the simplest.
func (d drawer) oneIn(n int, label string) bool {
	return d.between(0, 4*n-1, label)%n == n-1
}

func pick[T any](d drawer, label string, choices ...T) T {
	return rapid.SampledFrom(choices).Draw(d.T, label)
}

func generate(t *rapid.T, params suite.Params) seamrun.Input {
	d := drawer{T: t, scale: 1}
	if params.Large {
		d.scale = 6
	}
	in := &Input{
		QueueCapacity: pick(d, "queue capacity", 0, 1, 0, 2, 3, 4, 8),
		Fences:        pick(d, "fences", 2, 1, 3, 4, 16),
		Spins:         pick(d, "spins", 0, 0, 0, 1, 2),
	}
	d.failures = d.oneIn(4, "failures")
	for range pick(d, "graphs", 1, 1, 1, 2, 3) {
		nodes := d.edges()
		d.decorate(nodes)
		in.Graphs = append(in.Graphs, Graph{nodes})
	}
	in.Steps = d.steps(in)
	return in
}

// generateManyLaunches has more fences, queue and spins than the defaults, and slow launches that use them all up.
func generateManyLaunches(t *rapid.T, _ suite.Params) seamrun.Input {
	const packetsPerLaunch = 3
	in := &Input{
		QueueCapacity: edge.Past(t, "queue capacity", 1024), Spins: edge.Past(t, "spins", 4),
		Graphs: []Graph{{Nodes: []Node{{Pace: Sleeps}}}},
	}
	in.Fences = edge.Past(t, "fences", in.QueueCapacity/packetsPerLaunch)
	in.Steps = make([]Step, in.Fences+2)
	return in
}

// generateWideGraph launches a join that takes more signals than a byte can count, and many barriers.
func generateWideGraph(t *rapid.T, _ suite.Params) seamrun.Input {
	wide := shape{chains: edge.Past(t, "chains", 256), joined: true}
	return &Input{Fences: 2, Graphs: []Graph{{wide.build(1)}}, Steps: make([]Step, 2)}
}

func (d drawer) edges() []Node {
	switch d.between(0, 5, "family") {
	case 0, 1:
		return pick(d, "shape", namedShapes...).build(d.between(1, 2*d.scale, "chain length"))
	case 2:
		return d.randomEdges(d.between(1, 10*d.scale, "nodes"))
	case 3, 4:
		return d.layers()
	default:
		return pick(d, "join", wideJoins...).build(1)
	}
}

func (d drawer) randomEdges(count int) []Node {
	nodes := make([]Node, count)
	for index := 1; index < count; index++ {
		for range d.between(0, 3, "fan-in") {
			d.connect(&nodes[index], d.between(1, index, "distance"))
		}
	}
	return nodes
}

// layers makes levels wide enough for stream assignment to wrap, with edges
// between any streams, and some that skip a level.
func (d drawer) layers() []Node {
	var nodes []Node
	previous := 0 // the width of the layer before
	for range d.between(2, 2+d.scale, "layers") {
		start, width := len(nodes), pick(d, "width", 2, 5, 1, 6, 3, 9)
		for offset := range width {
			var node Node
			if start > 0 {
				d.connect(&node, offset+d.between(1, previous, "source"))
				for range pick(d, "more sources", 1, 0, 2, 7) {
					d.connect(&node, offset+d.between(1, start, "source"))
				}
			}
			nodes = append(nodes, node)
		}
		previous = width
	}
	return nodes
}

func (d drawer) connect(node *Node, distance int) {
	if d.oneIn(2, "explicit") {
		node.After = append(node.After, distance)
	} else {
		node.Reads = append(node.Reads, distance)
	}
}

func (d drawer) decorate(nodes []Node) {
	slow, dummies, blocks := d.oneIn(2, "slow nodes") || d.failures && d.oneIn(2, "slow nodes"), d.oneIn(4, "dummies"), d.oneIn(4, "blocks")
	for i := range nodes {
		node := &nodes[i]
		if slow {
			node.Pace = pick(d, "pace", Instant, Heeds, Yields, Sleeps)
		}
		node.Dummy = dummies && d.oneIn(3, "dummy")
		if blocks {
			node.ExtraBlocks, node.Mixed = d.between(0, 2, "extra blocks"), d.oneIn(4, "mixed")
		}
	}
}

func (d drawer) steps(in *Input) []Step {
	menu := []Action{Launch, Launch, Launch}
	for _, action := range []Action{Synchronize, Pause, Reopen, Refuse} {
		if d.oneIn(4, actions.Word(action)) {
			menu = append(menu, action)
		}
	}
	streams := pick(d, "launch streams", 1, 2, 1, launchStreams)
	count := pick(d, "steps", 2, 3, 1, 4, 6, 10, 12)
	if in.nodes() > 10 { // keeps the cost of a run about level
		count = min(count, 4)
	}
	var steps []Step
	for range count * d.between(1, d.scale, "repeats") {
		step := Step{
			Do: pick(d, "action", menu...), Graph: d.between(0, len(in.Graphs)-1, "graph"),
			Stream: d.between(0, streams-1, "stream"), Buffer: d.between(0, buffers-1, "buffer"),
		}
		switch {
		case step.Do == Refuse:
			step.Mistake = Mistake(d.between(0, len(mistakes)-1, "mistake"))
		case step.Do == Launch && d.failures && d.oneIn(2, "fails"):
			step.Failure = &Failure{
				Node: d.between(0, len(in.Graphs[step.Graph].Nodes)-1, "failing node"),
				Call: d.between(0, 3, "failing call"), How: pick(d, "manner", ReturnsError, Panics, ExitsGoroutine),
			}
		}
		steps = append(steps, step)
		if step.Failure != nil && d.oneIn(2, "recovers") {
			step.Failure = nil
			steps = append(steps, Step{Do: Synchronize, Stream: step.Stream}, step)
		}
	}
	return steps
}

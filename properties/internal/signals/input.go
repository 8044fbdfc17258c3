package signals

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/internal/picture"
	"github.com/lockstep/lockstep/internal/search/explain"
	"github.com/lockstep/lockstep/model/launch"
	"github.com/lockstep/lockstep/properties/internal/words"
)

// The limits of an Input.
const (
	maxGraphs     = 4
	maxNodes      = 1024
	maxSteps      = 1024
	maxCapacity   = 4096
	maxBlocks     = 64
	launchStreams = 3
	buffers       = 2 // for each graph
)

// An Input is some graphs, and what one caller does with them.
type Input struct {
	QueueCapacity int     `json:"queue_capacity,omitempty"` // 0 is roomyQueue
	Fences        int     `json:"fences"`
	Spins         int     `json:"spins"`
	Graphs        []Graph `json:"graphs"`
	Steps         []Step  `json:"steps"`
}

// roomyQueue seldom fills. It is the simplest capacity, so that a shrunk case
// waits for room only if the bug needs that.
const roomyQueue = 64

func (in *Input) queueCapacity() int { return cmp.Or(in.QueueCapacity, roomyQueue) }

// A Graph is its nodes, in topological order.
type Graph struct {
	Nodes []Node `json:"nodes"`
}

// A Node names its predecessors by how far back they are: 1 is the node just
// before it. Distances that reach past the first node are ignored.
type Node struct {
	After       []int `json:"after,omitempty"` // explicit edges
	Reads       []int `json:"reads,omitempty"` // edges that come from reading an output
	ExtraBlocks int   `json:"extra_blocks,omitempty"`
	Mixed       bool  `json:"mixed,omitempty"` // each block has three parts
	Dummy       bool  `json:"dummy,omitempty"`
	Pace        Pace  `json:"pace,omitempty"`
}

// A Step is one thing that the caller does. Graph counts modulo the graphs.
type Step struct {
	Do      Action   `json:"do"`
	Graph   int      `json:"graph,omitempty"`
	Stream  int      `json:"stream,omitempty"`
	Buffer  int      `json:"buffer,omitempty"`
	Failure *Failure `json:"failure,omitempty"` // of a launch
	Mistake Mistake  `json:"mistake,omitempty"` // of a refusal
}

// A Failure makes one kernel call go wrong. Node and Call count modulo what exists.
type Failure struct {
	Node int    `json:"node"`
	Call int    `json:"call,omitempty"`
	How  Manner `json:"how"`
}

// Validate implements seamrun.Input.
func (in *Input) Validate() error {
	err := cmp.Or(
		words.InRange("queue_capacity", in.QueueCapacity, 0, maxCapacity),
		words.InRange("fences", in.Fences, 1, maxCapacity),
		words.InRange("spins", in.Spins, 0, 64),
		words.InRange("the number of graphs", len(in.Graphs), 1, maxGraphs),
		words.InRange("the number of steps", len(in.Steps), 0, maxSteps),
	)
	if err != nil {
		return err
	}
	for i, graph := range in.Graphs {
		if err := graph.validate(); err != nil {
			return fmt.Errorf("graphs[%d]: %w", i, err)
		}
	}
	for i, step := range in.Steps {
		if err := step.validate(); err != nil {
			return fmt.Errorf("steps[%d]: %w", i, err)
		}
	}
	return nil
}

func (g Graph) validate() error {
	if err := words.InRange("the number of nodes", len(g.Nodes), 1, maxNodes); err != nil {
		return err
	}
	for i, node := range g.Nodes {
		distances := slices.Concat(node.After, node.Reads)
		err := cmp.Or(
			words.InRange("extra_blocks", node.ExtraBlocks, 0, maxBlocks),
			words.InRange("the number of edges", len(distances), 0, 2*maxNodes),
			paces.Check("pace", node.Pace),
		)
		if slices.ContainsFunc(distances, func(distance int) bool { return distance < 1 }) {
			err = errors.New("a distance in after or reads is below 1")
		}
		if err != nil {
			return fmt.Errorf("nodes[%d]: %w", i, err)
		}
	}
	return nil
}

func (s Step) validate() error {
	failure := *cmp.Or(s.Failure, &Failure{})
	return cmp.Or(
		actions.Check("do", s.Do),
		words.InRange("graph", s.Graph, 0, maxGraphs-1),
		words.InRange("stream", s.Stream, 0, launchStreams-1),
		words.InRange("buffer", s.Buffer, 0, buffers-1),
		mistakes.Check("mistake", s.Mistake),
		words.InRange("failure.node", failure.Node, 0, maxNodes-1),
		words.InRange("failure.call", failure.Call, 0, mixedParts*(maxBlocks+1)),
		manners.Check("failure.how", failure.How),
	)
}

// Operations counts steps and nodes.
func (in *Input) Operations() int { return len(in.Steps) + in.nodes() }

func (in *Input) nodes() int {
	nodes := 0
	for _, graph := range in.Graphs {
		nodes += len(graph.Nodes)
	}
	return nodes
}

func (in *Input) String() string {
	launches, used := 0, map[int]bool{}
	for _, step := range in.Steps {
		if step.Do == Launch {
			launches++
			used[step.Stream] = true
		}
	}
	return fmt.Sprintf("%s on %s, %s in %s, %s, queues of %d",
		explain.Count(launches, "launch"), explain.Count(len(used), "stream"), explain.Count(in.nodes(), "node"),
		explain.Count(len(in.Graphs), "graph"), explain.Count(in.Fences, "fence"), in.queueCapacity())
}

const mixedParts = 3

// model resolves the distances. It counts each part of a block as a block.
func (g Graph) model() launch.Graph {
	resolved := make(launch.Graph, len(g.Nodes))
	for index, node := range g.Nodes {
		resolved[index].After = sources(index, slices.Concat(node.After, node.Reads))
		if node.Dummy {
			continue
		}
		resolved[index].Reads = slices.DeleteFunc(sources(index, node.Reads), func(source int) bool { return g.Nodes[source].Dummy })
		resolved[index].Blocks = 1 + node.ExtraBlocks
		if node.Mixed {
			resolved[index].Blocks *= mixedParts
		}
	}
	return resolved
}

// sources lists, in order and once each, the nodes at those distances before index.
func sources(index int, distances []int) []int {
	var nodes []int
	for _, distance := range distances {
		if distance <= index {
			nodes = append(nodes, index-distance)
		}
	}
	slices.Sort(nodes)
	return slices.Compact(nodes)
}

// Drawing shows the graphs, with the stream that the model deals each node to.
func (in *Input) Drawing() picture.Drawing {
	var drawing picture.Drawing
	for number, graph := range in.Graphs {
		first, resolved := len(drawing.Tasks), graph.model()
		names := make([]string, len(resolved))
		for _, segment := range resolved.Plan() {
			for _, node := range segment.Nodes {
				names[node] = fmt.Sprintf("%s (stream %d)", in.nodeName(number, node), segment.Stream)
			}
		}
		drawing.Tasks = append(drawing.Tasks, names...)
		for node := range resolved {
			for _, source := range resolved[node].After {
				drawing.Edges = append(drawing.Edges, [2]int{first + source, first + node})
			}
		}
	}
	return drawing
}

func (in *Input) nodeName(graph, node int) string {
	if len(in.Graphs) == 1 {
		return fmt.Sprintf("node %d", node)
	}
	return fmt.Sprintf("graph %d node %d", graph, node)
}

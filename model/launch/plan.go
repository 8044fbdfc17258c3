// Package launch is the reference model of graph launches on in-order streams.
// It predicts how a graph is cut into segments and what its launches compute,
// and it judges the order in which their kernels ran. It has no signals, fences
// or queues: those are how the runtime keeps these promises.
package launch

import "slices"

// MaxStreams is how many streams one launch may use.
const MaxStreams = 4

// A Node is one task of a graph.
type Node struct {
	After  []int // the distinct earlier nodes that it waits for
	Reads  []int // those of After whose outputs it reads
	Blocks int   // how many times its kernel runs; 0 for a node without one
}

// A Graph is its nodes, in topological order.
type Graph []Node

// A Segment is a chain of nodes and its place in the plan.
type Segment struct {
	Nodes  []int
	Level  int
	Stream int
}

// Plan returns the graph's segments in the order they are enqueued: level by
// level, and within a level by first node.
func (g Graph) Plan() []Segment {
	levels := g.levels()
	streams := 0
	for _, chains := range levels {
		streams = min(max(streams, len(chains)), MaxStreams)
	}
	var plan []Segment
	for level, chains := range levels {
		for position, chain := range chains {
			plan = append(plan, Segment{Nodes: chain, Level: level, Stream: position % streams})
		}
	}
	return plan
}

// levels groups the chains by their longest distance from a root.
func (g Graph) levels() [][][]int {
	var levels [][][]int
	levelOf := map[int]int{} // by node
	for _, chain := range g.chains() {
		level := 0
		for _, predecessor := range g[chain[0]].After {
			level = max(level, levelOf[predecessor]+1)
		}
		for _, node := range chain {
			levelOf[node] = level
		}
		if level == len(levels) {
			levels = append(levels, nil)
		}
		levels[level] = append(levels[level], chain)
	}
	return levels
}

// chains follows, from each node not yet in a chain, the edges that are their
// source's sole out-edge and their target's sole in-edge.
func (g Graph) chains() [][]int {
	successors := make([][]int, len(g))
	for node := range g {
		for _, predecessor := range g[node].After {
			successors[predecessor] = append(successors[predecessor], node)
		}
	}
	var chains [][]int
	taken := make([]bool, len(g))
	for node := range g {
		if taken[node] {
			continue
		}
		chain := []int{node}
		for len(successors[node]) == 1 && len(g[successors[node][0]].After) == 1 {
			node = successors[node][0]
			taken[node] = true
			chain = append(chain, node)
		}
		chains = append(chains, chain)
	}
	return chains
}

// CrossStreamWaits returns, for each segment of the plan, how many segments on
// other streams it waits for.
func (g Graph) CrossStreamWaits(plan []Segment) []int {
	streamOf := StreamsByNode(plan)
	waits := make([]int, len(plan))
	for i, segment := range plan {
		waits[i] = len(slices.DeleteFunc(slices.Clone(g[segment.Nodes[0]].After), func(predecessor int) bool {
			return streamOf[predecessor] == segment.Stream
		}))
	}
	return waits
}

// StreamsByNode returns the stream that a plan deals each node to.
func StreamsByNode(plan []Segment) []int {
	nodes := 0
	for _, segment := range plan {
		nodes += len(segment.Nodes)
	}
	streamOf := make([]int, nodes)
	for _, segment := range plan {
		for _, node := range segment.Nodes {
			streamOf[node] = segment.Stream
		}
	}
	return streamOf
}

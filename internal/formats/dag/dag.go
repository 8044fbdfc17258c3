// Package dag orders the nodes of a directed graph and finds its cycles, in
// linear time and without recursion, since a chain may be millions long.
package dag

import (
	"fmt"
	"slices"
	"strings"
)

// Edge says that From comes before To. Offset is its place in its file.
type Edge struct {
	From, To int32
	Offset   int
}

// Graph holds the distinct edges into each node.
type Graph struct {
	first []int32 // node n owns edges[first[n]:first[n+1]]
	edges []Edge
}

// New builds the graph of nodes 0 to nodes-1. Of repeated edges it keeps the first.
func New(nodes int, edges []Edge) *Graph {
	ends := make([]int32, nodes+1)
	for _, edge := range edges {
		ends[edge.To+1]++
	}
	for node := range nodes {
		ends[node+1] += ends[node]
	}
	grouped := make([]Edge, len(edges))
	for _, edge := range edges {
		grouped[ends[edge.To]] = edge
		ends[edge.To]++
	}
	graph := &Graph{first: make([]int32, nodes+1), edges: grouped[:0]}
	lastTarget := slices.Repeat([]int32{-1}, nodes)
	start := int32(0)
	for node := range int32(nodes) {
		for _, edge := range grouped[start:ends[node]] {
			if lastTarget[edge.From] != node {
				lastTarget[edge.From] = node
				graph.edges = append(graph.edges, edge)
			}
		}
		start = ends[node]
		graph.first[node+1] = int32(len(graph.edges))
	}
	return graph
}

// EdgeCount returns the number of distinct edges.
func (g *Graph) EdgeCount() int { return len(g.edges) }

// Into returns the edges that end at node.
func (g *Graph) Into(node int32) []Edge { return g.edges[g.first[node]:g.first[node+1]] }

// Order returns every node, each after those it depends on; nodes that are in
// such an order already keep it. If there is a cycle it also returns one, and
// the order disregards the edges that close cycles.
func (g *Graph) Order() (order []int32, cycle Cycle) {
	const unseen, onPath, ordered = 0, 1, 2
	nodes := len(g.first) - 1
	order = make([]int32, 0, nodes)
	state := make([]uint8, nodes)
	next := slices.Clone(g.first) // each node's first edge not yet followed
	var path []int32
	for root := range int32(nodes) {
		if state[root] == unseen {
			state[root] = onPath
			path = append(path, root)
		}
		for len(path) > 0 {
			node := path[len(path)-1]
			if next[node] == g.first[node+1] {
				state[node] = ordered
				order = append(order, node)
				path = path[:len(path)-1]
				continue
			}
			from := g.edges[next[node]].From
			next[node]++
			if state[from] == unseen {
				state[from] = onPath
				path = append(path, from)
			} else if state[from] == onPath && cycle == nil {
				for _, member := range slices.Backward(path[slices.Index(path, from):]) {
					cycle = append(cycle, g.edges[next[member]-1])
				}
			}
		}
	}
	return order, cycle
}

// Cycle is a list of edges, each starting where the one before it ends.
type Cycle []Edge

// Offset returns the place of the edge that closes the cycle in its file.
func (c Cycle) Offset() int {
	return slices.MaxFunc(c, func(a, b Edge) int { return a.Offset - b.Offset }).Offset
}

// Describe spells the cycle as "a -> b -> a", leaving out the middle of a long one.
func (c Cycle) Describe(name func(node int32) string) string {
	const shown = 12
	var names []string
	for _, edge := range c[:min(len(c), shown)] {
		names = append(names, name(edge.From))
	}
	if len(c) > shown {
		names = append(names, fmt.Sprintf("(%d more)", len(c)-shown))
	}
	return strings.Join(append(names, names[0]), " -> ")
}

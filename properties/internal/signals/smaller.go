package signals

import (
	"iter"
	"slices"

	"github.com/lockstep/lockstep/internal/search"
)

// Smaller offers the moves that change several fields together: the same bug
// often shows with one graph or on a plain shape, and removing a node changes
// the distance of every edge across it.
func (in *Input) Smaller() iter.Seq[search.Input] {
	return func(yield func(search.Input) bool) {
		for number, graph := range in.Graphs {
			alone := *in
			if alone.Graphs = []Graph{graph}; len(in.Graphs) > 1 && !yield(&alone) {
				return
			}
			for _, plain := range namedShapes {
				if nodes := plain.build(1); len(nodes) < len(graph.Nodes) && !yield(in.with(number, nodes)) {
					return
				}
			}
			for index := range graph.Nodes {
				if len(graph.Nodes) > 1 && !yield(in.with(number, without(graph.Nodes, index))) {
					return
				}
			}
		}
	}
}

// with returns the input with one graph replaced.
func (in *Input) with(number int, nodes []Node) *Input {
	changed := *in
	changed.Graphs = slices.Clone(in.Graphs)
	changed.Graphs[number] = Graph{nodes}
	return &changed
}

// without removes a node and its edges, and keeps all the other edges.
func without(nodes []Node, removed int) []Node {
	kept := slices.Clone(nodes[:removed])
	for gap, node := range nodes[removed+1:] {
		node.After, node.Reads = skipping(node.After, gap+1), skipping(node.Reads, gap+1)
		kept = append(kept, node)
	}
	return kept
}

// skipping adjusts distances for the loss of the node at the distance removed.
func skipping(distances []int, removed int) []int {
	var adjusted []int
	for _, distance := range distances {
		if distance < removed {
			adjusted = append(adjusted, distance)
		} else if distance > removed {
			adjusted = append(adjusted, distance-1)
		}
	}
	return adjusted
}

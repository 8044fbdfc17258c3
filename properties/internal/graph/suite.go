// Package graph is the suite for recorded graphs and their execution storage,
// over a ring heap and without the engine.
//
// The model runs each body directly, and knows nothing of slices or of what the
// heap held before. Agreeing with it therefore shows that neither matters.
package graph

import (
	"iter"

	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/suite"
)

const (
	goalAffine         = "affine hit"
	goalWrap           = "heap wrapped"
	goalExactFit       = "storage ends the heap"
	goalSparedHeader   = "header spared, nodes overwritten"
	goalNoOutputs      = "no packed outputs"
	goalSlices         = "several slices"
	goalPreparedSecond = "prepared after ready"
	goalReadySecond    = "ready after prepared"
	goalTwoLive        = "two launches live"
	goalCacheHit       = "definition found again"
	goalWideJoin       = "fan-in above 16"
	goalNodeRefused    = "node refused"
	goalLaunchRefused  = "launch refused"
)

// Suite checks runtime/graph.
var Suite = suite.Suite{
	Name: "graph",
	Uses: []string{"heap"},
	Goals: []string{
		goalAffine, goalWrap, goalExactFit, goalSparedHeader, goalNoOutputs, goalSlices, goalPreparedSecond,
		goalReadySecond, goalTwoLive, goalCacheHit, goalWideJoin, goalNodeRefused, goalLaunchRefused,
	},
	Concurrent: true,
	Generate:   generate,
	Extremes:   []suite.Generator{generateExtreme},
	New:        func() seamrun.Input { return new(Input) },
	Small:      small,
	SmallScope: "every graph of up to 3 nodes, raced once into garbage and once as an affine replay",
}

// small yields every graph of up to 3 nodes, raced once into garbage and once as an affine replay.
func small() iter.Seq[seamrun.Input] {
	return func(yield func(seamrun.Input) bool) {
		for nodes := 1; nodes <= 3; nodes++ {
			for edges := range 1 << (nodes * (nodes - 1) / 2) {
				in := &Input{
					HeapBlocks: 4, Window: 1, Slice: 1, Garbage: 0xff, Graphs: []Graph{smallGraph(nodes, edges)},
					Script: []Operation{{Race: true}, {Kind: Reset}, {Race: true}},
				}
				if !yield(in) {
					return
				}
			}
		}
	}
}

// smallGraph takes one bit of edges for each pair of nodes.
func smallGraph(nodes, edges int) Graph {
	body := Graph{Nodes: make([]Node, nodes)}
	for index := range nodes {
		for back := range index {
			if edges&1 == 1 {
				body.Nodes[index].After = append(body.Nodes[index].After, back)
			}
			edges >>= 1
		}
	}
	return body
}

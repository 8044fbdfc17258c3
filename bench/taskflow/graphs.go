package main

import (
	"time"

	"github.com/lockstep/lockstep/internal/qwen3"
	"github.com/lockstep/lockstep/runtime/cores"
)

// A node takes one block of its shape, or is a dummy.
type node struct {
	shape     cores.Shape
	syncStart bool
	after     []int
}

// A workload is one row of the comparison. A step of it runs the graph launches times, each after the last.
type workload struct {
	name     string
	nodes    []node
	launches int
	workers  int
	// busy returns how long a node's kernel keeps its processor.
	busy func(node int) time.Duration
}

// nodesPerStep is about the same for every graph, so that starting a step weighs alike.
const nodesPerStep = qwen3.Nodes

func workloads() []workload {
	graphs := []struct {
		name  string
		nodes []node
	}{{qwen3.Name, decodeLayer()}, {"cholesky", cholesky(16)}, {"wavefront", wavefront(32)}}
	kernels := []struct {
		name string
		busy func(node int) time.Duration
	}{{"empty", always(0)}, {"1us", always(time.Microsecond)}, {"20us", always(20 * time.Microsecond)}, {"mix", mix}}
	var all []workload
	for _, graph := range graphs {
		for _, kernel := range kernels {
			for workers, count := range []string{"1", "2"} {
				all = append(all, workload{
					name:     "graph=" + graph.name + "/kernel=" + kernel.name + "/workers=" + count,
					nodes:    graph.nodes,
					launches: nodesPerStep / len(graph.nodes),
					workers:  workers + 1,
					busy:     kernel.busy,
				})
			}
		}
	}
	return all
}

func always(busy time.Duration) func(int) time.Duration {
	return func(int) time.Duration { return busy }
}

// mix gives one node in 50 a millisecond, and the others nothing to do.
func mix(node int) time.Duration {
	if node%50 == 25 {
		return time.Millisecond
	}
	return 0
}

func decodeLayer() []node {
	shapes := [...]cores.Shape{qwen3.AIC: cores.AIC, qwen3.AIV: cores.AIV, qwen3.MIX: cores.MIX}
	var nodes []node
	for _, each := range qwen3.Layer(cores.A2A3) {
		nodes = append(nodes, node{shape: shapes[each.Shape], syncStart: each.SyncStart, after: each.After})
	}
	return nodes
}

// A tiling builds a graph whose nodes each update one tile, after the last writers of the tiles that they use.
type tiling struct {
	nodes   []node
	writers map[tile]int
}

type tile struct{ row, column int }

func (t *tiling) update(written tile, read ...tile) {
	added := node{shape: cores.AIV}
	for _, used := range append(read, written) {
		if writer, exists := t.writers[used]; exists {
			added.after = append(added.after, writer)
		}
	}
	t.writers[written] = len(t.nodes)
	t.nodes = append(t.nodes, added)
}

// cholesky is the right-looking factorization of a matrix that is so many tiles wide.
func cholesky(tiles int) []node {
	t := tiling{writers: map[tile]int{}}
	for step := range tiles {
		t.update(tile{step, step})
		for row := step + 1; row < tiles; row++ {
			t.update(tile{row, step}, tile{step, step})
		}
		for row := step + 1; row < tiles; row++ {
			for column := step + 1; column < row; column++ {
				t.update(tile{row, column}, tile{row, step}, tile{column, step})
			}
			t.update(tile{row, row}, tile{row, step})
		}
	}
	return t.nodes
}

// wavefront is a square of tiles, each of which needs the one above it and the one to its left.
func wavefront(tiles int) []node {
	t := tiling{writers: map[tile]int{}}
	for row := range tiles {
		for column := range tiles {
			t.update(tile{row, column}, tile{row - 1, column}, tile{row, column - 1})
		}
	}
	return t.nodes
}

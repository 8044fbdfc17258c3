// Package qwen3 describes the built-in workload: the task shape of one
// Qwen3-14B decode step. It is a reconstruction of the shape only, with no
// kernels; where the published shape leaves a choice, edges are spread evenly.
//
// A step is PrefixTasks independent tasks, then Layers submissions of the graph
// that Layer returns, each after the one before (the first after every prefix
// task), then one copy-out.
package qwen3

import "strconv"

// Name selects this workload in place of a graph file.
const Name = "qwen3-decode"

// The sizes of one decode step. Edges are counted once per pair.
const (
	PrefixTasks = 6
	Layers      = 40
	LayerNodes  = 277
	LayerEdges  = 583

	OuterTasks = PrefixTasks + Layers + 1
	OuterEdges = PrefixTasks + Layers
	Nodes      = Layers * LayerNodes

	// Tasks and Edges count the outer graph and every submitted layer together.
	Tasks = OuterTasks + Nodes
	Edges = OuterEdges + Layers*LayerEdges
)

// Shape is the kind of core that a node needs.
type Shape uint8

// The shapes. A Dummy needs no core, and a MIX takes all three of one cluster.
const (
	Dummy Shape = iota
	AIC
	AIV
	MIX
)

// Node is one task of a layer.
type Node struct {
	Name      string
	Shape     Shape
	Blocks    int
	SyncStart bool
	After     []int // distinct indices of earlier nodes
}

const attentionBlocks = 24

// Layer returns the nodes of one transformer layer in topological order. The
// attention gang is clamped so that it fits a device of the given clusters.
func Layer(clusters int) []Node {
	var layer builder
	root := layer.add("root", Dummy, 1)
	attentionSeed := layer.add("attention-seed", AIV, 1)
	querySeed := layer.add("q-seed", AIV, 1)
	norm := layer.add("rms", AIV, 1, root)
	keyValueSeed := layer.add("kv-seed", AIV, 1, root)
	perceptronSeed := layer.add("mlp-seed", AIV, 1, root)
	query := layer.add("q", AIC, 50, querySeed)
	key := layer.add("k", AIC, 10, keyValueSeed)
	value := layer.add("v", AIC, 10, keyValueSeed)
	attention := layer.add("attention", MIX, min(attentionBlocks, clusters),
		query, key, value, norm, attentionSeed, perceptronSeed)
	layer[attention].SyncStart = true

	fence := layer.add("attention-done", Dummy, 1, attention)
	projections := layer.repeat(26, "out-projection", AIC, 1, func(int) []int { return []int{fence} })
	projections = append(projections, layer.add("out-projection-wide", AIC, 24, attention))
	groups := [][]int{projections[:10], projections[10:20], projections[20:], projections[26:], projections[26:]}
	casts := layer.repeat(len(groups), "cast", AIV, 1, func(i int) []int { return groups[i] })
	reduce := layer.add("reduce", AIV, 1, projections...)
	layer.addPerceptron(casts, reduce)
	return layer
}

type builder []Node

func (b *builder) addPerceptron(casts []int, reduce int) {
	fences := b.repeat(10, "gate-up-ready", Dummy, 1, oneEach(casts))
	gateUp := b.repeat(10, "gate-up-wide", AIC, 6, oneEach(casts))
	gateUp = append(gateUp, b.repeat(110, "gate-up", AIC, 1, oneEach(fences))...)
	activations := b.repeat(17, "silu", AIV, 1, func(i int) []int {
		// Gates and ups alternate, so ten in a row are five of each.
		after := []int{reduce}
		for k := range 10 {
			after = append(after, gateUp[(10*i+k)%len(gateUp)])
		}
		return after
	})
	downs := b.repeat(85, "down-projection", AIC, 1, oneEach(activations))
	b.add("final", AIV, 5, downs...)
}

func oneEach(sources []int) func(int) []int {
	return func(i int) []int { return []int{sources[i%len(sources)]} }
}

func (b *builder) add(name string, shape Shape, blocks int, after ...int) int {
	*b = append(*b, Node{Name: name, Shape: shape, Blocks: blocks, After: append([]int(nil), after...)})
	return len(*b) - 1
}

func (b *builder) repeat(count int, name string, shape Shape, blocks int, after func(int) []int) []int {
	added := make([]int, count)
	for i := range added {
		added[i] = b.add(name+"-"+strconv.Itoa(i), shape, blocks, after(i)...)
	}
	return added
}

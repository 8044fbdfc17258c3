package graph

import (
	"slices"

	"github.com/lockstep/lockstep/runtime/ringheap"
	"github.com/lockstep/lockstep/runtime/seam/atomic"
)

// lastTag numbers Definitions, so that no two ever share a [ringheap.Tag].
var lastTag atomic.Uint64

// A Definition is a recorded body: nodes in topological order, and the edges
// between them. It is immutable, and any number of launches may share it.
// Methods that take a node panic, as indexing does, if there is no such node.
type Definition struct {
	parameters []Parameter
	scalars    int

	nodes         []Node
	wirings       []wiring // by node
	argPatches    []argPatch
	layouts       [][]Layout // by node, up to the last that has a Matrix
	scalarPatches []scalarPatch
	predecessors  adjacency
	successors    [][]int32 // by node; sliced beforehand, since every completion needs one
	roots         []int32
	sinks         int32

	requiredHeap int
	layout       layout
	hash         uint64
	tag          ringheap.Tag
}

// An adjacency lists each node's neighbours, all in one slice.
type adjacency struct {
	starts     []int // by node, and one more
	neighbours []int32
}

func (a *adjacency) of(node int) []int32 {
	end := a.starts[node+1]
	return a.neighbours[a.starts[node]:end:end]
}

// reversed returns the same edges, listed by their other ends.
func (a *adjacency) reversed() adjacency {
	starts := make([]int, len(a.starts))
	for _, neighbour := range a.neighbours {
		starts[neighbour+1]++
	}
	for node := 1; node < len(starts); node++ {
		starts[node] += starts[node-1]
	}
	next, neighbours := slices.Clone(starts), make([]int32, len(a.neighbours))
	for node := range len(starts) - 1 {
		for _, neighbour := range a.of(node) {
			neighbours[next[neighbour]] = int32(node)
			next[neighbour]++
		}
	}
	return adjacency{starts, neighbours}
}

// Len returns the number of nodes.
func (d *Definition) Len() int { return len(d.nodes) }

// Node returns a node.
func (d *Definition) Node(node int) Node { return d.nodes[node] }

// Nodes returns every node. The slice must not be changed.
func (d *Definition) Nodes() []Node { return d.nodes }

// Predecessors returns the nodes that a node waits for, distinct and ascending. The slice must not be changed.
func (d *Definition) Predecessors(node int) []int32 { return d.predecessors.of(node) }

// Successors returns the nodes that wait for a node, distinct and ascending. The slice must not be changed.
func (d *Definition) Successors(node int) []int32 { return d.successors[node] }

// Accesses appends what a node does with each of its arguments.
func (d *Definition) Accesses(to []Access, node int) []Access {
	wired := &d.wirings[node]
	for _, patch := range d.argPatches[wired.firstArg:wired.endArg] {
		to = append(to, patch.access)
	}
	return to
}

// Roots returns the nodes that wait for none, ascending. The slice must not be changed.
func (d *Definition) Roots() []int32 { return d.roots }

// Parameters returns the boundary buffers that a launch supplies. The slice must not be changed.
func (d *Definition) Parameters() []Parameter { return d.parameters }

// RequiredHeap returns the size of the nodes' packed outputs, which may be 0.
func (d *Definition) RequiredHeap() int { return d.requiredHeap }

// StorageBytes returns the size of the execution storage that follows the
// packed outputs in a launch's one allocation. Both are multiples of 64.
func (d *Definition) StorageBytes() int { return d.layout.size }

// Hash returns a hash of the content. Kernels count by their task's name only,
// so that it is the same in every process.
func (d *Definition) Hash() uint64 { return d.hash }

// Tag returns the tag under which to request a launch's block. No other Definition has it.
func (d *Definition) Tag() ringheap.Tag { return d.tag }

// add appends a node that waits for distinct earlier ones.
func (d *Definition) add(checked *draft, predecessors []uint64) {
	if len(d.nodes) == 0 {
		d.predecessors.starts = []int{0}
	}
	if len(predecessors) == 0 {
		d.roots = append(d.roots, int32(len(d.nodes)))
	}
	for _, predecessor := range predecessors {
		d.predecessors.neighbours = append(d.predecessors.neighbours, int32(predecessor))
	}
	d.predecessors.starts = append(d.predecessors.starts, len(d.predecessors.neighbours))

	wired := wiring{predecessors: int32(len(predecessors)), firstArg: int32(len(d.argPatches)), firstScalar: int32(len(d.scalarPatches))}
	d.argPatches = append(d.argPatches, checked.args...)
	d.scalarPatches = append(d.scalarPatches, checked.scalars...)
	wired.endArg, wired.endScalar = int32(len(d.argPatches)), int32(len(d.scalarPatches))
	d.wirings = append(d.wirings, wired)
	if slices.ContainsFunc(checked.layouts, func(layout Layout) bool { return layout != Layout{} }) {
		d.layouts = append(d.layouts, make([][]Layout, len(d.nodes)-len(d.layouts))...)
		d.layouts = append(d.layouts, checked.layouts)
	}
	d.nodes = append(d.nodes, checked.node)
	d.requiredHeap = checked.end
}

// seal computes, once, all that launches need.
func (d *Definition) seal() {
	reversed := d.predecessors.reversed()
	d.successors = make([][]int32, len(d.nodes))
	for node := range d.nodes {
		if d.successors[node] = reversed.of(node); len(d.successors[node]) == 0 {
			d.sinks++
		}
	}
	d.layout = layOut(d)
	d.hash = d.contentHash()
	d.tag = ringheap.Tag(lastTag.Add(1))
}

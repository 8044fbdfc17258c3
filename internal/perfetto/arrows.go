package perfetto

import (
	"cmp"
	"slices"
)

// An arrow joins two of a process's slices, by index.
type arrow struct{ from, to int }

const noSlice = -1

// A vertex is a task, or the end of a launch.
type vertex struct {
	hasSlices bool
	// Arrows arrive at first, which starts earliest, and leave from last, which ends latest.
	// A vertex with no slices borrows first from its consumers and last from its producers.
	first, last int
	successors  []int
	waiting     int // predecessors that order has not reached
	// exit is the vertex that successors wait for: for a launch its end, and otherwise the vertex itself.
	exit int
}

type graph struct {
	slices   []Slice
	vertices []vertex
	byTask   map[uint64]int
}

// arrows returns at most one arrow for each edge, and two for each node. Joining
// every producer of a dummy to every consumer would take their product. Instead each
// producer points to the earliest consumer, and the latest producer to each consumer.
func arrows(process *Process) []arrow {
	g := newGraph(process)
	g.borrowSlices()
	var found []arrow
	for _, from := range g.vertices {
		for _, successor := range from.successors {
			to := g.vertices[successor].first
			if from.last != noSlice && to != noSlice && from.last != to {
				found = append(found, arrow{from.last, to})
			}
		}
	}
	slices.SortFunc(found, func(a, b arrow) int { return cmp.Or(cmp.Compare(a.from, b.from), cmp.Compare(a.to, b.to)) })
	return slices.Compact(found)
}

func newGraph(process *Process) *graph {
	g := &graph{slices: process.Slices, byTask: map[uint64]int{}}
	for index, slice := range process.Slices {
		at := g.vertexOf(slice.Task)
		task := &g.vertices[at]
		task.hasSlices = true
		task.first = g.earlier(task.first, index)
		task.last = g.later(task.last, index)
	}
	for _, node := range process.Nodes {
		if launch := g.vertexOf(node.Launch); g.vertices[launch].exit == launch {
			end := g.add()
			g.vertices[launch].exit = end
		}
	}
	for _, edge := range process.Edges {
		from := g.vertexOf(edge.From)
		g.link(g.vertices[from].exit, g.vertexOf(edge.To))
	}
	// A launch acts as two dummies: one before its roots, and one after its sinks.
	for _, each := range process.Nodes {
		launch := g.vertexOf(each.Launch)
		node := g.vertexOf(each.Task)
		if g.vertices[node].waiting == 0 {
			g.link(launch, node)
		}
		if len(g.vertices[node].successors) == 0 {
			g.link(node, g.vertices[launch].exit)
		}
	}
	return g
}

func (g *graph) add() int {
	index := len(g.vertices)
	g.vertices = append(g.vertices, vertex{first: noSlice, last: noSlice, exit: index})
	return index
}

func (g *graph) vertexOf(task uint64) int {
	index, known := g.byTask[task]
	if !known {
		index = g.add()
		g.byTask[task] = index
	}
	return index
}

func (g *graph) link(from, to int) {
	g.vertices[from].successors = append(g.vertices[from].successors, to)
	g.vertices[to].waiting++
}

// borrowSlices fills in first and last for the vertices that have no slices.
func (g *graph) borrowSlices() {
	order := g.order()
	for _, index := range order {
		for _, successor := range g.vertices[index].successors {
			if next := &g.vertices[successor]; !next.hasSlices {
				next.last = g.later(next.last, g.vertices[index].last)
			}
		}
	}
	for _, index := range slices.Backward(order) {
		if current := &g.vertices[index]; !current.hasSlices {
			for _, successor := range current.successors {
				current.first = g.earlier(current.first, g.vertices[successor].first)
			}
		}
	}
}

// order returns the vertices, each after its predecessors. It leaves out those in or after a cycle.
func (g *graph) order() (order []int) {
	for index := range g.vertices {
		if g.vertices[index].waiting == 0 {
			order = append(order, index)
		}
	}
	for done := 0; done < len(order); done++ {
		for _, successor := range g.vertices[order[done]].successors {
			g.vertices[successor].waiting--
			if g.vertices[successor].waiting == 0 {
				order = append(order, successor)
			}
		}
	}
	return order
}

func (g *graph) earlier(a, b int) int {
	if a == noSlice || b != noSlice && g.slices[b].Start < g.slices[a].Start {
		return b
	}
	return a
}

func (g *graph) later(a, b int) int {
	if a == noSlice || b != noSlice && g.slices[b].End > g.slices[a].End {
		return b
	}
	return a
}

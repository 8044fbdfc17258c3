package profiler

import (
	"fmt"
	"iter"
)

// A Launch says which recorded graph one of [Capture.Tasks] ran.
type Launch struct {
	Task  uint64
	Graph *Graph // shared by all launches of one recording
}

// A Graph describes a recording. The ids in it are positions in Nodes.
type Graph struct {
	Nodes []Task
	// Edges are never marked Explicit, since a recording does not keep why it has an edge.
	Edges []Edge
}

// maxOuter bounds the id of a launch, which must leave room for the two top bits of a node's.
const maxOuter = 1 << 30

// NodeID returns the short form of the id under which a graph's node is recorded. It reports
// false if that has no room for the pair: from outer task 2^22, or node 1,024. See [NodeRecordID].
func NodeID(outer uint64, node int) (uint64, bool) {
	return 1<<32 | outer<<10 | uint64(node), outer < 1<<22 && node >= 0 && node < 1<<10
}

// NodeRecordID returns the id under which any node is recorded: [NodeID] where that has room, and
// otherwise 1<<62 | outer<<32 | node. Ids are distinct for outer tasks below 2^30 and nodes below 2^32.
func NodeRecordID(outer uint64, node int) uint64 {
	if id, fits := NodeID(outer, node); fits {
		return id
	}
	return 1<<62 | outer<<32 | uint64(node)
}

func (l Launch) validate() error {
	if l.Graph == nil {
		return fmt.Errorf("task %d has no Graph", l.Task)
	}
	if l.Task >= maxOuter {
		return fmt.Errorf("task %d is outside 0 to %d", l.Task, maxOuter-1)
	}
	for _, edge := range l.Graph.Edges {
		if max(edge.From, edge.To) >= uint64(len(l.Graph.Nodes)) {
			return fmt.Errorf("the edge from node %d to node %d leaves a Graph of %d nodes",
				edge.From, edge.To, len(l.Graph.Nodes))
		}
	}
	return nil
}

// A listedTask is a task, or a node under the id of its records.
type listedTask struct {
	Task
	isNode bool
	outer  uint64
	node   int
}

// allTasks yields the tasks, and then the nodes of each launch.
func (c *Capture) allTasks() iter.Seq[listedTask] {
	return func(yield func(listedTask) bool) {
		for _, task := range c.Tasks {
			if !yield(listedTask{Task: task}) {
				return
			}
		}
		for _, launch := range c.Launches {
			for index, node := range launch.Graph.Nodes {
				node.ID = NodeRecordID(launch.Task, index)
				if !yield(listedTask{Task: node, isNode: true, outer: launch.Task, node: index}) {
					return
				}
			}
		}
	}
}

// allEdges yields the edges between the tasks of allTasks.
func (c *Capture) allEdges() iter.Seq[Edge] {
	return func(yield func(Edge) bool) {
		for _, edge := range c.Edges {
			if !yield(edge) {
				return
			}
		}
		for _, launch := range c.Launches {
			for _, edge := range launch.Graph.Edges {
				edge.From = NodeRecordID(launch.Task, int(edge.From))
				edge.To = NodeRecordID(launch.Task, int(edge.To))
				if !yield(edge) {
					return
				}
			}
		}
	}
}

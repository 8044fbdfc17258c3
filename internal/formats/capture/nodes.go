package capture

import "maps"

// NoTask stands for an index of Deps.Tasks where there is none.
const NoTask = -1

// An Identity says what the id in a row or an edge stands for.
type Identity struct {
	// Task is its index in Deps.Tasks, or NoTask.
	Task int32
	// Outer is the task that launched the graph of which it is node number Node, or NoTask.
	Outer int32
	Node  uint32
}

// Identify looks an id up among the listed tasks, then among the nodes that
// only their ids tie to a listed task, and then among the ends of edges.
func (c *Capture) Identify(id uint64) Identity {
	index, known := c.Deps.Index[id]
	if known && int(index) < c.Deps.Listed {
		task := &c.Deps.Tasks[index]
		return Identity{Task: index, Outer: task.Outer, Node: task.Node}
	}
	if outer, found := c.outers.short[id&^shortNodeMask]; found && outer != NoTask {
		return Identity{Task: NoTask, Outer: outer, Node: uint32(id & shortNodeMask)}
	}
	if outer, found := c.outers.wide[id&^wideNodeMask]; found && outer != NoTask {
		return Identity{Task: NoTask, Outer: outer, Node: uint32(id & wideNodeMask)}
	}
	if !known {
		index = NoTask
	}
	return Identity{Task: index, Outer: NoTask}
}

// A node's id is shortFlag | outer<<shortNodeBits | node, or wideFlag | outer<<wideNodeBits | node.
const (
	shortFlag     = 1 << 32
	shortNodeBits = 10
	shortNodeMask = 1<<shortNodeBits - 1
	wideFlag      = 1 << 62
	wideNodeBits  = 32
	wideNodeMask  = 1<<wideNodeBits - 1
)

// wideNodeID returns the id that simpler gives a node, which keeps 20 bits of its outer task's.
func wideNodeID(outer uint64, node uint32) uint64 {
	return wideFlag | outer%(1<<20)<<wideNodeBits | uint64(node)
}

// outerTasks finds the tasks that may be graphs with unlisted nodes, by
// the id of their node 0. An id that fits two tasks leads to NoTask.
type outerTasks struct{ short, wide map[uint64]int32 }

func findOuterTasks(deps *Deps, runtime string) outerTasks {
	if runtime == ringBuffer {
		return outerTasks{} // It has no graphs, and its ring 1 has ids like short ones.
	}
	outers := outerTasks{short: map[uint64]int32{}, wide: map[uint64]int32{}}
	// A short id has no room for the upper half of its outer task's, so a task with one is taken only if no other fits.
	exact := map[uint64]int32{}
	for index, task := range deps.Tasks[:deps.Listed] {
		if task.HasKernel() || task.HasListedNodes || task.Outer != NoTask {
			continue
		}
		at := int32(index)
		if task.ID >= shortFlag {
			claim(outers.short, shortFlag|task.ID<<shortNodeBits, at)
			claim(outers.short, shortFlag|task.ID%shortFlag<<shortNodeBits, at)
			continue
		}
		claim(exact, shortFlag|task.ID<<shortNodeBits, at)
		if runtime == hostBuildGraph {
			claim(outers.wide, wideNodeID(task.ID, 0), at)
		} else {
			claim(outers.wide, wideFlag|task.ID<<wideNodeBits, at)
		}
	}
	maps.Copy(outers.short, exact)
	return outers
}

func claim(outers map[uint64]int32, id uint64, task int32) {
	if holder, taken := outers[id]; taken && holder != task {
		task = NoTask
	}
	outers[id] = task
}

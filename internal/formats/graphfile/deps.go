package graphfile

import (
	"fmt"
	"strconv"

	"github.com/lockstep/lockstep/internal/formats/capture"
	"github.com/lockstep/lockstep/internal/formats/dag"
	"github.com/lockstep/lockstep/internal/formats/textfile"
)

// readDeps keeps the listed tasks. An unlisted pred is an allocation, which
// runs nothing and waits for nothing, so its edges order nothing.
func readDeps(file *textfile.File, limits dag.Limits) (draft, error) {
	deps, err := capture.ParseDeps(file, limits)
	if err != nil {
		return draft{}, err
	}
	if len(deps.Repeats) > 0 {
		repeat := deps.Repeats[0]
		first := deps.Tasks[deps.Index[repeat.ID]]
		return draft{}, file.Errorf(repeat.Offset, "duplicate task id %d, first listed at %s",
			repeat.ID, file.Place(first.Offset))
	}
	tasks := deps.Tasks[:deps.Listed]
	if deps.EdgesOnly {
		tasks = deps.Tasks
	}
	read := draft{tasks: make([]string, len(tasks)), edges: deps.Edges[:0]}
	for index, task := range tasks {
		read.tasks[index] = strconv.FormatUint(task.ID, 10)
		if task.Outer != capture.NoTask {
			read.tasks[index] = fmt.Sprintf("node %d of %d", task.Node, tasks[task.Outer].ID)
		}
	}
	for _, edge := range deps.Edges {
		if int(edge.To) >= len(tasks) {
			return draft{}, file.Errorf(edge.Offset, `this edge leads to task %d, which is not in "tasks"`,
				deps.Tasks[edge.To].ID)
		}
		if int(edge.From) < len(tasks) {
			read.edges = append(read.edges, edge)
		}
	}
	read.placeNodes(tasks)
	if err := limits.CheckNodes(len(read.tasks)); err != nil {
		return draft{}, file.Errorf(0, "%v", err)
	}
	return read, nil
}

// placeNodes puts the nodes of each launch after its outer task, and before that task's successors. Those wait
// for an added task that stands for the launch's end, which saves an edge from every sink to every successor.
func (d *draft) placeNodes(tasks []capture.Task) {
	ends := map[int32]int32{} // by outer task
	hasPredecessor, hasSuccessor := make([]bool, len(tasks)), make([]bool, len(tasks))
	for index := range d.edges {
		edge := &d.edges[index]
		from, to := &tasks[edge.From], &tasks[edge.To]
		if from.Outer == to.Outer {
			hasSuccessor[edge.From] = true
			hasPredecessor[edge.To] = true
		}
		if !from.HasListedNodes || to.Outer == edge.From {
			continue
		}
		if _, added := ends[edge.From]; !added {
			ends[edge.From] = int32(len(d.tasks))
			d.tasks = append(d.tasks, "end of "+d.tasks[edge.From])
		}
		edge.From = ends[edge.From]
	}
	for index, task := range tasks {
		if task.Outer == capture.NoTask {
			continue
		}
		node := int32(index)
		if !hasPredecessor[node] {
			d.edges = append(d.edges, dag.Edge{From: task.Outer, To: node, Offset: task.Offset})
		}
		if end, added := ends[task.Outer]; added && !hasSuccessor[node] {
			d.edges = append(d.edges, dag.Edge{From: node, To: end, Offset: task.Offset})
		}
	}
}

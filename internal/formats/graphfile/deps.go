package graphfile

import (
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
	return read, nil
}

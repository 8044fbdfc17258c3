// Package graphfile reads task graphs from DAGBench JSON, Graphviz DOT and
// deps.json files. It tells them apart by content, and takes linear time.
package graphfile

import (
	"path/filepath"
	"slices"

	"github.com/lockstep/lockstep/internal/dag"
	"github.com/lockstep/lockstep/internal/jsonscan"
	"github.com/lockstep/lockstep/internal/suite"
	"github.com/lockstep/lockstep/internal/textfile"
)

const knownFormats = `DAGBench JSON (with "task_graph"), a deps.json (with "edges") or a Graphviz digraph`

// Read reads the graph at path. An error gives the file, the place and the cause.
func Read(path string) (*suite.Graph, error) {
	file, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	return parse(file)
}

// draft is a graph as its file gives it: in any order, perhaps with repeated edges or cycles.
type draft struct {
	tasks []string
	edges []dag.Edge
}

func parse(file *textfile.File) (*suite.Graph, error) {
	reader, err := detect(file)
	if err != nil {
		return nil, err
	}
	read, err := reader(file)
	if err != nil {
		return nil, err
	}
	return read.sorted(file)
}

func detect(file *textfile.File) (func(*textfile.File) (draft, error), error) {
	scanner := jsonscan.New(file)
	switch scanner.Peek() {
	case '{':
	case '[':
		scanner.Skip()
		if err := scanner.Finish(); err != nil {
			return nil, err
		}
		return nil, file.Errorf(0, "unknown format: a JSON array, where %s is expected", knownFormats)
	default:
		return readDOT, nil
	}
	switch keys, err := jsonscan.Keys(file, "task_graph", "edges", "aicore_tasks"); {
	case err != nil:
		return nil, err
	case slices.Contains(keys, "task_graph"):
		return readDAGBench, nil
	case slices.Contains(keys, "edges"):
		return readDeps, nil
	case slices.Contains(keys, "aicore_tasks"):
		return nil, file.Errorf(0, "these are swimlane records, not a graph: give the deps.json beside them")
	}
	return nil, file.Errorf(0, "unknown format: expected %s", knownFormats)
}

func (d draft) sorted(file *textfile.File) (*suite.Graph, error) {
	if len(d.tasks) == 0 {
		return nil, file.Errorf(0, "the graph has no tasks")
	}
	graph := dag.New(len(d.tasks), d.edges)
	order, cycle := graph.Order()
	if cycle != nil {
		path := cycle.Describe(func(task int32) string { return textfile.Quote(d.tasks[task]) })
		return nil, file.Errorf(cycle.Offset(), "this edge closes a cycle: %s", path)
	}
	result := &suite.Graph{
		Name:  filepath.Base(file.Path),
		Tasks: make([]string, len(order)),
		Edges: make([][2]int32, 0, graph.EdgeCount()),
	}
	position := make([]int32, len(order))
	for index, task := range order {
		position[task], result.Tasks[index] = int32(index), d.tasks[task]
		for _, edge := range graph.Into(task) {
			result.Edges = append(result.Edges, [2]int32{position[edge.From], int32(index)})
		}
	}
	return result, nil
}

// Package graphfile reads task graphs from DAGBench, NetworkX node-link,
// WfCommons and deps.json files, and from Graphviz DOT. It tells them apart by
// content, takes linear time, and refuses a file that it could only guess at.
//
// The DOT parser is our own. Libraries such as gonum's build a syntax tree,
// which keeps no place to report a cycle at, takes many times the memory of the
// graph, and is complete before a limit on size can be checked.
package graphfile

import (
	"path/filepath"

	"github.com/lockstep/lockstep/internal/formats/dag"
	"github.com/lockstep/lockstep/internal/formats/textfile"
	"github.com/lockstep/lockstep/internal/suite"
)

// Read reads the graph at path. An error gives the file, the place and the cause.
func Read(path string) (*suite.Graph, error) {
	file, err := textfile.Read(path)
	if err != nil {
		return nil, err
	}
	return parse(file, dag.Limits{Nodes: dag.MaxNodes, Edges: dag.MaxEdges})
}

// draft is a graph as its file gives it: in any order, perhaps with repeated edges or cycles.
type draft struct {
	tasks []string
	edges []dag.Edge
}

func parse(file *textfile.File, limits dag.Limits) (*suite.Graph, error) {
	read, err := detect(file)
	if err != nil {
		return nil, err
	}
	unsorted, err := read(file, limits)
	if err != nil {
		return nil, err
	}
	return unsorted.sorted(file, limits)
}

func (d draft) sorted(file *textfile.File, limits dag.Limits) (*suite.Graph, error) {
	if len(d.tasks) == 0 {
		return nil, file.Errorf(0, "the graph has no tasks")
	}
	graph := dag.New(len(d.tasks), d.edges)
	// WfCommons gives most edges twice, so their number is known only now.
	if err := limits.CheckEdges(graph.EdgeCount()); err != nil {
		return nil, file.Errorf(0, "%v", err)
	}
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
		position[task] = int32(index)
		result.Tasks[index] = d.tasks[task]
		for _, edge := range graph.Into(task) {
			result.Edges = append(result.Edges, [2]int32{position[edge.From], int32(index)})
		}
	}
	return result, nil
}

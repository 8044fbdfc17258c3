package graphfile

import (
	"slices"

	"github.com/lockstep/lockstep/internal/formats/dag"
	"github.com/lockstep/lockstep/internal/formats/jsonscan"
	"github.com/lockstep/lockstep/internal/formats/textfile"
)

const knownFormats = `DAGBench JSON (with "task_graph"), node-link JSON (with "nodes"), ` +
	`a WfCommons instance (with "workflow"), a deps.json (with "edges") or a Graphviz digraph`

// A reader reads one format.
type reader func(*textfile.File, dag.Limits) (draft, error)

// The top-level keys under which JSON formats, read here or not, keep their tasks and their edges.
var (
	taskListKeys = []string{"task_graph", "workflow", "nodes", "tasks"}
	edgeListKeys = []string{"edges", "links", "dependencies", "adjacency", "hyperedges"}
)

// member is a top-level key of a JSON file.
type member struct {
	key    string
	offset int  // of the value
	first  byte // of the value, which tells its type
}

func detect(file *textfile.File) (reader, error) {
	scanner := jsonscan.New(file)
	first := scanner.Peek()
	if first != '{' && first != '[' {
		return readDOT, nil
	}
	if first == '[' {
		scanner.Skip()
		scanner.Failf(0, "unknown format: a JSON array, where %s is expected", knownFormats)
		return nil, scanner.Finish()
	}
	var members []member
	for key := range scanner.Members() {
		members = append(members, member{string(key), scanner.Offset(), scanner.Peek()})
		scanner.Skip()
	}
	if err := scanner.Finish(); err != nil {
		return nil, err
	}
	return detectJSON(file, members)
}

func detectJSON(file *textfile.File, members []member) (reader, error) {
	has := func(key string) bool {
		return slices.ContainsFunc(members, func(each member) bool { return each.key == key })
	}
	taskList, err := onlyList(file, members, taskListKeys, "tasks")
	if err != nil {
		return nil, err
	}
	if taskList == "task_graph" || taskList == "workflow" {
		// These formats keep their edges inside, so a list of edges outside would be lost.
		_, err = onlyList(file, members, append([]string{taskList}, edgeListKeys...), "edges")
	} else {
		_, err = onlyList(file, members, edgeListKeys, "edges")
	}
	switch {
	case err != nil:
		return nil, err
	case taskList == "task_graph":
		return readDAGBench, nil
	case taskList == "workflow":
		return readWfCommons, nil
	case taskList == "nodes":
		return readNodeLink, nil
	case has("edges") && taskList == "tasks":
		return readDeps, nil
	case has("edges"):
		return readDeps, checkOnlyEdges(file, members)
	case has("aicore_tasks"):
		return nil, file.Errorf(0, "these are swimlane records, not a graph: give the deps.json beside them")
	}
	return nil, file.Errorf(0, "unknown format: expected %s", knownFormats)
}

// onlyList returns the one of keys that holds an array or an object, or "" if none does.
func onlyList(file *textfile.File, members []member, keys []string, what string) (string, error) {
	found := ""
	for _, each := range members {
		if each.first != '[' && each.first != '{' || !slices.Contains(keys, each.key) {
			continue
		}
		if found != "" && found != each.key {
			return "", file.Errorf(each.offset, "both %q and %q could hold the %s: remove one", found, each.key, what)
		}
		found = each.key
	}
	return found, nil
}

// checkOnlyEdges guards the oldest deps.json, whose tasks are the ends of its
// edges. Countless other layouts have "edges" too, beside a list or a count of
// tasks, and reading one as a deps.json would lose the tasks that have no edge.
func checkOnlyEdges(file *textfile.File, members []member) error {
	for _, each := range members {
		isTextOrNull := each.first == '"' || each.first == 'n'
		switch {
		case each.key == "directed" && each.first != 't':
			return file.Errorf(each.offset, undirected)
		case isTextOrNull || slices.Contains([]string{"edges", "version", "tensors", "directed"}, each.key):
		default:
			return file.Errorf(each.offset, `unknown format: %s beside "edges" is not understood, and may describe `+
				`tasks: list the tasks under "nodes", or remove it`, textfile.Quote(each.key))
		}
	}
	return nil
}

package graphfile

import (
	"slices"

	"github.com/lockstep/lockstep/internal/formats/dag"
	"github.com/lockstep/lockstep/internal/formats/jsonscan"
	"github.com/lockstep/lockstep/internal/formats/textfile"
)

// name is how a JSON file refers to a task.
type name struct {
	text []byte
	// bare marks a node-link id that is not a string, since 1 and "1" may be two nodes there.
	bare bool
}

// namedEdge keeps its ends by name, since the tasks may come later in the file.
type namedEdge struct {
	source, target name
	offset         int
}

// namedGraph collects the graph of a JSON format that lists its tasks, and whose edges name them.
type namedGraph struct {
	*jsonscan.Scanner
	file   *textfile.File
	limits dag.Limits

	tasks   []string
	offsets []int
	// index finds a task by its name's bare flag, then its text.
	index map[bool]map[string]int32
	edges []dag.Edge
	// waiting holds the edges that came before one of their tasks. Each takes several times the memory of the others.
	waiting []namedEdge
	// strayEdges is the first sign of edges in a place where the format has none.
	strayEdges *member
}

// strayEdgeKeys are the keys under which other layouts keep edges.
var strayEdgeKeys = []string{
	"parents", "children", "dependencies", "depends", "depends_on", "dependsOn", "deps", "needs", "requires", "after",
	"predecessors", "successors", "edges", "links",
}

func newNamedGraph(file *textfile.File, limits dag.Limits) *namedGraph {
	return &namedGraph{
		Scanner: jsonscan.New(file),
		file:    file,
		limits:  limits,
		index:   map[bool]map[string]int32{false: {}, true: {}},
	}
}

// withStrayKeys returns the keys that a format reads, and those for [namedGraph.skipStray].
func withStrayKeys(keys ...string) []string { return slices.Concat(keys, strayEdgeKeys) }

// skipStray skips the value of one of strayEdgeKeys, and remembers it if it is a list with entries.
func (g *namedGraph) skipStray(key string) {
	offset := g.Offset()
	if g.Peek() != '[' {
		g.Skip()
		return
	}
	for range g.Array() {
		g.Skip()
		if g.strayEdges == nil {
			g.strayEdges = &member{key: key, offset: offset}
		}
	}
}

func (g *namedGraph) readName() name { return name{text: g.Text("a task name")} }

func (g *namedGraph) addTask(task name, offset int) {
	text := string(task.text)
	if first, repeated := g.index[task.bare][text]; repeated {
		g.Failf(offset, "duplicate task %s, first listed at %s", textfile.Quote(text), g.file.Place(g.offsets[first]))
	}
	g.index[task.bare][text] = int32(len(g.tasks))
	g.tasks = append(g.tasks, text)
	g.offsets = append(g.offsets, offset)
	g.Check(offset, g.limits.CheckNodes(len(g.tasks)))
}

// readTaskObject reads a task that is an object. keys comes from [withStrayKeys], and starts with the key of its name.
func (g *namedGraph) readTaskObject(keys []string, readName func() name) {
	start := g.Offset()
	nameKey := keys[0]
	named := false
	for key := range g.Object(keys...) {
		if key == nameKey {
			named = true
			g.addTask(readName(), start)
		} else {
			g.skipStray(key)
		}
	}
	if !named {
		g.Failf(start, "this task has no %q", nameKey)
	}
}

// addAlias gives a task a second name, unless another task has that name.
func (g *namedGraph) addAlias(alias string, task int32) {
	if _, taken := g.index[false][alias]; !taken {
		g.index[false][alias] = task
	}
}

func (g *namedGraph) addEdge(edge namedEdge) {
	g.storeEdge(edge)
	g.Check(edge.offset, g.limits.CheckEdges(g.edgeCount()))
}

func (g *namedGraph) storeEdge(edge namedEdge) {
	from, hasSource := g.index[edge.source.bare][string(edge.source.text)]
	to, hasTarget := g.index[edge.target.bare][string(edge.target.text)]
	if hasSource && hasTarget {
		g.edges = append(g.edges, dag.Edge{From: from, To: to, Offset: edge.offset})
	} else {
		g.waiting = append(g.waiting, edge)
	}
}

func (g *namedGraph) edgeCount() int { return len(g.edges) + len(g.waiting) }

// find returns the task of a name. A number matches its string, unless both are tasks.
func (g *namedGraph) find(task name) (index int32, known bool) {
	index, known = g.index[task.bare][string(task.text)]
	if !known {
		index, known = g.index[!task.bare][string(task.text)]
	}
	return index, known
}

// finish joins the waiting edges to the tasks. An error about an unlisted task ends with whereListed.
func (g *namedGraph) finish(whereListed string) (draft, error) {
	if g.edgeCount() == 0 && g.strayEdges != nil {
		g.Failf(g.strayEdges.offset, "the graph has no edges, but this %q seems to hold some, "+
			"in a place where this format has none", g.strayEdges.key)
	}
	if err := g.Finish(); err != nil {
		return draft{}, err
	}
	edges := slices.Grow(g.edges, len(g.waiting))
	for _, edge := range g.waiting {
		var ends [2]int32
		for end, task := range [2]name{edge.source, edge.target} {
			found, known := g.find(task)
			if !known {
				return draft{}, g.file.Errorf(edge.offset, "this dependency names the task %s, which is not %s",
					textfile.Quote(string(task.text)), whereListed)
			}
			ends[end] = found
		}
		edges = append(edges, dag.Edge{From: ends[0], To: ends[1], Offset: edge.offset})
	}
	return draft{g.tasks, edges}, nil
}

// readSourceAndTarget reads an edge that is an object, with readEnd for each of its ends.
func (g *namedGraph) readSourceAndTarget(readEnd func() name) {
	edge := namedEdge{offset: g.Offset()}
	ends := 0
	for key := range g.Object("source", "target", "directed") {
		switch key {
		case "source":
			edge.source = readEnd()
			ends++
		case "target":
			edge.target = readEnd()
			ends++
		default:
			g.requireDirected()
		}
	}
	if ends != 2 {
		g.Failf(edge.offset, `a dependency needs both "source" and "target"`)
	}
	g.addEdge(edge)
}

const undirected = `an undirected graph gives no order: "directed" must be true, as it is for a NetworkX DiGraph`

// requireDirected reads the value of a "directed" key.
func (g *namedGraph) requireDirected() {
	offset := g.Offset()
	if string(g.Raw()) != "true" {
		g.Failf(offset, undirected)
	}
}

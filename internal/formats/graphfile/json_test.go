package graphfile

import (
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/formats/dag"
)

var nodeLinkExamples = []example{
	{"edges", `{"directed":true,"multigraph":false,"graph":{},"nodes":[{"id":0},{"id":1},{"id":2}],
		"edges":[{"source":0,"target":1}]}`, "0 1 2 | 0>1"},
	{"links of a multigraph", `{"links": [{"source": "b", "target": "a", "key": 0, "weight": NaN},
		{"source": "b", "target": "a", "key": 1}], "multigraph": true,
		"nodes": [{"id": "a", "parents": ["b"]}, {"id": "b"}], "directed": true}`, "b a | b>a"},
	{"bare nodes and pairs", `{"nodes":[0,1,2,3,4],"edges":[[0,1],[1,2]]}`, "0 1 2 3 4 | 0>1 1>2"},
	{"ids of every type", `{"nodes": [{"id": [1, ["é", null]]}, {"id": true}, {"id": -1.5}, {"id": 2.0}],
		"edges": [{"source": [1.0,["\u00e9",null]], "target": true}, {"source": -1.5, "target": 2}]}`,
		`[1,["é",null]] true -1.5 2 | -1.5>2 [1,["é",null]]>true`},
	{"a number and its string", `{"nodes": [1, "1", 2], "edges": [["1", 1], [1, "2"]]}`, "1 1 2 | 1>1 1>2"},
	{"ids past 2^64", `{"nodes": [18446744073709551616, 18446744073709551617], "links": []}`,
		"18446744073709551616 18446744073709551617 | "},
}

var wfCommonsExamples = []example{
	{"1.5", `{"schemaVersion": "1.5", "workflow": {"execution": {"tasks": [{"id": "a"}]}, "specification": {"tasks": [
		{"name": "step", "id": "a", "parents": [], "children": ["b"]},
		{"name": "step", "id": "b", "parents": ["a"], "children": []}], "files": []}}}`, "a b | a>b"},
	{"1.4, edges from one end", `{"workflow": {"tasks": [{"children": ["b"], "name": "a", "id": "1"},
		{"name": "b", "id": "2"}, {"parents": ["b"], "name": "c", "id": "3"}]}}`, "a b c | a>b b>c"},
	{"1.4, by id", `{"workflow": {"tasks": [{"name": "a", "id": "1"}, {"name": "b", "parents": ["1"]}]}}`, "a b | a>b"},
	{"1.0", `{"workflow": {"jobs": [{"name": "b", "parents": ["a"]}, {"name": "a", "parents": []}]}}`, "a b | a>b"},
}

func TestJSONRefusalsGivePlaceAndCause(t *testing.T) {
	for _, each := range []struct{ content, want string }{
		{`{"task_graph": {"tasks": [{"name": "a"}]}}`, `needs both "tasks" and "dependencies"`},
		{`{"task_graph": {"tasks": [{"id": "a"}]}}`, `g:1:27: this task has no "name"`},
		{`{"task_graph": {"tasks": [{"name": 1}, {"name": "1"}]}}`, `duplicate task "1", first listed at g:1:27`},
		{`{"task_graph": {"tasks": [], "dependencies": [{"source": "a"}]}}`, `needs both "source" and "target"`},
		{`{"task_graph": {"tasks": [], "dependencies": [{"source": "a", "target": "b"}]}}`, `names the task "a"`},
		{`{"tasks": [{"task_id": 1}, {"task_id": "1"}], "edges": []}`, "duplicate task id 1"},
		{`{"tasks": [{"task_id": 1}], "edges": [[1, 2]]}`, "leads to task 2"},
		{`{"edges": [[1, 2], [2, 1]]}`, `g:1:20: this edge closes a cycle: "1" -> "2" -> "1"`},

		{`{"directed": false, "nodes": [1], "links": []}`, "g:1:14: an undirected graph"},
		{`{"nodes": [1, 2], "edges": [{"source": 1, "target": 2, "directed": false}]}`, "undirected"},
		{`{"nodes": [1, 1.0], "edges": []}`, `duplicate task "1"`},
		{`{"nodes": [{"name": "a"}], "edges": []}`, `no "id"`},
		{`{"nodes": [["a", {}]], "edges": []}`, "expected a node id"},
		{`{"nodes": [null], "edges": []}`, "expected a node id"},
		{`{"nodes": {"a": {}}, "edges": []}`, "expected an array"},
		{`{"nodes": ["a", "b"], "links": [{"source": 0, "target": 1}]}`, "a position in that list"},
		{`{"nodes": [1, 2, 3], "edges": [[1, 2, 3]]}`, "3 entries"},
		{`{"nodes": [1, 2], "edges": [{"from": 1, "to": 2}]}`, `needs both "source" and "target"`},
		{`{"nodes": [1, 2], "adjacency": [[{"id": 2}], []]}`, `has "edges" or "links"`},

		{`{"workflow": {"steps": []}}`, "unknown format"},
		{`{"workflow": {"tasks": [], "jobs": []}}`, "a second list of tasks"},
		{`{"workflow": {"tasks": [{"name": "a"}, {"name": "b", "waits": ["a"]}]}}`, `no task has "parents"`},
		{`{"workflow": {"specification": {"tasks": [{"name": "a"}]}}}`, `no "id"`},
		{`{"workflow": {"jobs": [{"name": "a", "parents": ["x"]}]}}`, `g:1:50: this dependency names the task "x"`},
		{`{"workflow": {"jobs": [{"name": "a", "id": 1}, {"name": "b", "id": 1, "children": [1]}]}}`, `the task "1"`},

		// Each of these could be read as a smaller graph than it is.
		{`{"vertices": [0, 1, 2], "edges": [[0, 1]]}`, `"vertices" beside "edges"`},
		{`{"edges": [[0, 1]], "n": 5}`, `"n" beside "edges"`},
		{`{"edges": [[0, 1]], "nodes": 5}`, `"nodes" beside "edges"`},
		{`{"edges": [[0, 1]], "directed": false}`, "undirected"},
		{`{"nodes": [1, 2], "edges": [], "links": [[1, 2]]}`, `both "edges" and "links"`},
		{`{"nodes": [1, 2], "tasks": [{"task_id": 1}], "edges": []}`, `both "nodes" and "tasks"`},
		{`{"tasks": [{"task_id": 1}], "edges": [], "dependencies": [[1, 2]]}`, `both "edges" and "dependencies"`},
		{`{"task_graph": {"tasks": [], "dependencies": []}, "edges": [[1, 2]]}`, `both "task_graph" and "edges"`},
		{`{"task_graph": {"tasks": [{"name": 1, "deps": [2]}], "dependencies": []}}`, `this "deps" seems to hold`},
		{`{"nodes": [{"id": 1, "children": [{"id": 2}]}], "edges": []}`, `this "children" seems to hold`},
	} {
		_, err := parseText(each.content)
		if err == nil || !strings.Contains(err.Error(), each.want) {
			t.Errorf("%s: got error %v, want %q", each.content, err, each.want)
		}
	}
}

func TestEveryFormatKeepsToTheLimits(t *testing.T) {
	// Each is a chain of three tasks.
	for _, content := range []string{
		`digraph { a -> b -> c }`,
		`{"edges": [[1, 2], [2, 3]]}`,
		`{"tasks": [{"task_id": 1}, {"task_id": 2}, {"task_id": 3}], "edges": [[1, 2], [2, 3]]}`,
		`{"nodes": [1, 2, 3], "edges": [[1, 2], [2, 3]]}`,
		`{"task_graph": {"tasks": [{"name": 1}, {"name": 2}, {"name": 3}],
			"dependencies": [{"source": 1, "target": 2}, {"source": 2, "target": 3}]}}`,
		`{"workflow": {"jobs": [{"name": 1}, {"name": 2, "parents": [1], "children": [3]}, {"name": 3}]}}`,
		`{"workflow": {"jobs": [{"name": 1, "children": [2]}, {"name": 2, "parents": [1], "children": [3]},
			{"name": 3, "parents": [2]}]}}`,
	} {
		if _, err := parseWithin(content, dag.Limits{Nodes: 3, Edges: 2}); err != nil {
			t.Errorf("%s: refused at the limits: %v", content, err)
		}
		for limits, want := range map[dag.Limits]string{
			{Nodes: 2, Edges: 2}: "more tasks than the limit of 2",
			{Nodes: 3, Edges: 1}: "more edges than the limit of 1",
		} {
			_, err := parseWithin(content, limits)
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: got error %v, want %q", content, err, want)
			}
		}
	}
}

package graphfile

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/lockstep/lockstep/internal/formats/dag"
	"github.com/lockstep/lockstep/internal/formats/textfile"
	"github.com/lockstep/lockstep/internal/formats/textfile/textfiletest"
	"github.com/lockstep/lockstep/internal/suite"
)

var usualLimits = dag.Limits{Nodes: dag.MaxNodes, Edges: dag.MaxEdges}

func parseText(content string) (*suite.Graph, error) { return parseWithin(content, usualLimits) }

func parseWithin(content string, limits dag.Limits) (*suite.Graph, error) {
	return parse(&textfile.File{Path: "g", Text: []byte(content)}, limits)
}

// spell gives a graph as "tasks in order | sorted edges".
func spell(graph *suite.Graph) string {
	var edges []string
	for _, edge := range graph.Edges {
		edges = append(edges, graph.Tasks[edge[0]]+">"+graph.Tasks[edge[1]])
	}
	slices.Sort(edges)
	return strings.Join(graph.Tasks, " ") + " | " + strings.Join(edges, " ")
}

type example struct{ name, content, want string }

var dagBenchExamples = []example{
	{"unordered, repeated", `{"task_graph": {"tasks": [{"name": "é", "cost": 1.5},
		{"name": "a"}], "dependencies": [{"source": "a", "target": "\u00e9"}, {"source": "a", "target": "é"}]}}`,
		"a é | a>é"},
	{"keys reordered, numbers", `{"edges": 1, "task_graph": {"dependencies": [{"target": "2", "source": 1.0}],
		"tasks": [{"name": 2}, {"name": "1"}]}}`, "1 2 | 1>2"},
	{"from Python", `{"task_graph": {"tasks": [{"name": "a", "cost": NaN}], "dependencies": null}, "speed": Infinity}`,
		"a | "},
}

var depsExamples = []example{
	{"exact ids, allocation, flags", `{"tasks": [{"task_id": "18446744073709551615"},
		{"task_id": 18446744073709551614}, {"task_id": 3}],
		"edges": [{"pred": 9, "succ": 3}, {"pred": 3, "succ": 18446744073709551614, "flags": ["retain"]},
		{"pred": 18446744073709551615, "succ": "3", "flags": ["retain", "wait"]}]}`,
		"18446744073709551615 18446744073709551614 3 | 18446744073709551615>3"},
	{"oldest", `{"edges": [[2, "1"], [2, 1]]}`, "2 1 | 2>1"},
	{"oldest, with a version", `{"version": 1, "tool": "x", "edges": [[1, 2]]}`, "1 2 | 1>2"},
	{"tasks named only by an edge with no order", `{"edges": [[1, 2], {"pred": 3, "succ": 4, "flags": []}]}`,
		"1 2 3 4 | 1>2"},
	{"no edges", `{"edges": [], "tasks": [{"task_id": 1}]}`, "1 | "},
}

var dotExamples = []example{
	{"chain", "strict DiGraph { a->b->c [w=1]; a -> \"b\"\n d }", "a b c d | a>b b>c"},
	{"comments", "# 1\n// x -> y\ndigraph g { /* p -> q */ a -> \"b//\" // r -> s\n}", "a b// | a>b//"},
	{"attributes", `digraph { rankdir=LR; node [shape=box; w=.5] edge [] a [label=<<b>x -- y</b>>][z] a:out:n -> b:w }`,
		"a b | a>b"},
	{"values like mistakes", "digraph { label=<-1>; color=\"#f00\" # red\na }", "a | "},
	{"comments beside names", "digraph { a -> b # c\n\"d\" # e\n}", "a b d | a>b"},
	{"subgraph ends", `digraph { {a b} -> subgraph s { c -> d } }`, "a b c d | a>c a>d b>c b>d c>d"},
	{"reopened subgraph", `digraph { subgraph s { a } b; subgraph s { c } -> d }`, "a b c d | a>d c>d"},
	{"node lists, numerals", `digraph { 1, -2.5 -> 3 }`, "1 -2.5 3 | -2.5>3 1>3"},
	{"strings", "digraph { \"a\\\nb\" -> \"c\" + \"\\\"\"; ab -> \"node\"; ü😀 }",
		`ab c" node ü😀 | ab>c" ab>node`},
	{"Taskflow", "digraph Taskflow {\nsubgraph cluster_p0x1 {\nlabel=\"Taskflow: p0x1\";\n" +
		"p0x2[label=\"A\" ];\np0x2 -> p0x3;\n}\n}",
		"A (p0x2) p0x3 | A (p0x2)>p0x3"},
}

var allExamples = slices.Concat(dagBenchExamples, depsExamples, nodeLinkExamples, wfCommonsExamples, dotExamples)

func wide(text string, order binary.AppendByteOrder) string {
	var content []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		content = order.AppendUint16(content, unit)
	}
	return string(content)
}

func TestReadsEveryFormatAsSaved(t *testing.T) {
	for _, each := range allExamples {
		crlf := strings.ReplaceAll(each.content, "\n", "\r\n")
		for form, content := range map[string]string{
			"plain":         each.content,
			"mark and CRLF": "\ufeff" + crlf,
			"CR":            strings.ReplaceAll(each.content, "\n", "\r"),
			"PowerShell":    wide("\ufeff"+crlf, binary.LittleEndian),
			"UTF-16BE":      wide("\ufeff"+each.content, binary.BigEndian),
			"gzip":          textfiletest.Gzip(t, each.content),
		} {
			path := filepath.Join(t.TempDir(), "graph.txt")
			if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
				t.Fatal(err)
			}
			if graph, err := Read(path); err != nil {
				t.Errorf("%s, %s: %v", each.name, form, err)
			} else if got := spell(graph); got != each.want {
				t.Errorf("%s, %s: got %q, want %q", each.name, form, got, each.want)
			}
		}
	}
}

func TestRefusalsGivePlaceAndCause(t *testing.T) {
	var nodes strings.Builder
	for node := range 8000 {
		fmt.Fprintf(&nodes, "n%d ", node)
	}
	for content, want := range map[string]string{
		"a,b\n1,2":                            "g:1:1: unknown format",
		"// note\n{}":                         "JSON allows no comment",
		`{"nodes": []}`:                       "unknown format",
		`[1]`:                                 "unknown format",
		`{"aicore_tasks": []}`:                "swimlane records, not a graph",
		"digraph {}":                          "no tasks",
		"digraph {\nx->a->b\r\nb->c\nc -> a}": `g:4:3: this edge closes a cycle: "a" -> "b" -> "c" -> "a"`,
		"digraph { a -> a }":                  `cycle: "a" -> "a"`,
		"graph { a -- b }":                    "undirected",
		"digraph { a -- b }":                  "g:1:13: the undirected edge",
		"digraph { task-1 -> b }":             `"task-1" needs double quotes`,
		"digraph { color=#f00; a -> b\nc }":   `g:1:17: a value that starts with "#" needs double quotes`,
		"digraph { a <- b\nc -> d }":          `g:1:13: DOT has no "<-"`,
		"digraph { a -> step#1 -> b\n}":       `a name with "#"`,
		"digraph { a -> #1\nb }":              `a name with "#"`,
		"digraph { http://a -> b\nc }":        `a name with "//"`,
		"digraph { a <= b\nc -> d }":          "swallows",
		"digraph { \x93a b\x94 }":             "straight double quotes",
		"digraph { 2nd }":                     `"2nd" needs double quotes`,
		"digraph { node -> b }":               "keyword",
		"digraph { a → b }":                   "unexpected character '→'",
		"digraph { “a b” }":                   "straight double quotes",
		"digraph { a } digraph { b }":         "after one graph",
		"digraph { a -> ; }":                  `expected a node or a subgraph, found ";"`,

		"digraph " + strings.Repeat("{", 100_000):                        "deeper than the limit of 200",
		strings.Repeat("[", 100_000):                                     "deeper than the limit of 200",
		"digraph { {" + nodes.String() + "} -> {" + nodes.String() + "}": "more edges than the limit",
	} {
		if _, err := parseText(content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60q: got error %v, want %q", content, err, want)
		}
	}
}

func TestNoPrefixOfAFileIsAGraph(t *testing.T) {
	for _, each := range allExamples {
		for length := range len(each.content) {
			if _, err := parseText(each.content[:length]); err == nil {
				t.Errorf("%s: accepted when cut to %d bytes", each.name, length)
			}
		}
	}
}

func fuzzReader(f *testing.F, seeds []example) {
	f.Helper()
	for _, seed := range seeds {
		f.Add(seed.content)
	}
	f.Fuzz(func(t *testing.T, content string) {
		graph, err := parseText(content)
		if err != nil {
			if !strings.HasPrefix(err.Error(), "g:") {
				t.Fatalf("the error does not name the file: %v", err)
			}
			return
		}
		seen := map[[2]int32]bool{}
		for _, edge := range graph.Edges {
			if seen[edge] || edge[0] < 0 || edge[0] >= edge[1] || int(edge[1]) >= len(graph.Tasks) {
				t.Fatalf("edge %v is repeated, backward or out of range", edge)
			}
			seen[edge] = true
		}
	})
}

func FuzzDAGBench(f *testing.F)  { fuzzReader(f, dagBenchExamples) }
func FuzzDepsGraph(f *testing.F) { fuzzReader(f, depsExamples) }
func FuzzNodeLink(f *testing.F)  { fuzzReader(f, nodeLinkExamples) }
func FuzzWfCommons(f *testing.F) { fuzzReader(f, wfCommonsExamples) }
func FuzzDOT(f *testing.F)       { fuzzReader(f, dotExamples) }

// ladder writes a graph in which task n waits for the two after it, so that it has to be reordered.
func ladder(format string, tasks int) string {
	layout := map[string][6]string{
		"dagbench": {`{"task_graph":{"tasks":[`, `{"name":"t%d","cost":1.5}`, `],"dependencies":[`,
			`{"source":"t%d","target":"t%d"}`, `]}}`, ","},
		"deps": {`{"tasks":[`, `{"task_id":"%d","kernel_ids":[1,-1,-1]}`, `],"edges":[`,
			`{"pred":"%d","succ":"%d"}`, `]}`, ","},
		"dot": {`digraph {`, `"t%d" [shape=box]`, "\n", `t%d -> t%d`, `}`, ";\n"},
	}[format]
	var nodes, edges []string
	for task := range tasks {
		nodes = append(nodes, fmt.Sprintf(layout[1], task))
		for from := task + 1; from < min(task+3, tasks); from++ {
			edges = append(edges, fmt.Sprintf(layout[3], from, task))
		}
	}
	return layout[0] + strings.Join(nodes, layout[5]) + layout[2] + strings.Join(edges, layout[5]) + layout[4]
}

func BenchmarkRead(b *testing.B) {
	for _, format := range []string{"dagbench", "deps", "dot"} {
		for _, tasks := range []int{100_000, 1_000_000} {
			b.Run(fmt.Sprint(format, "/", tasks), func(b *testing.B) {
				content := ladder(format, tasks)
				b.SetBytes(int64(len(content)))
				b.ReportAllocs()
				for b.Loop() {
					if graph, err := parseText(content); err != nil || len(graph.Edges) != 2*tasks-3 {
						b.Fatal("misread: ", err)
					}
				}
			})
		}
	}
}

func TestLatin1NamesStayApart(t *testing.T) {
	for _, content := range []string{
		"digraph { caf\xe9\xa0-> caf\xe8 }",
		"{\"nodes\": [\"caf\xe9\", \"caf\xe8\"], \"edges\": [[\"caf\xe9\", \"caf\xe8\"]]}",
	} {
		graph, err := parseText(content)
		if err != nil || spell(graph) != "caf\xe9 caf\xe8 | caf\xe9>caf\xe8" {
			t.Errorf("%q: got %v, %v", content, graph, err)
		}
	}
}

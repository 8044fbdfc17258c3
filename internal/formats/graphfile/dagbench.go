package graphfile

import (
	"github.com/lockstep/lockstep/internal/formats/dag"
	"github.com/lockstep/lockstep/internal/formats/textfile"
)

var (
	dagBenchGraphKeys = withStrayKeys("tasks", "dependencies")
	dagBenchTaskKeys  = withStrayKeys("name")
)

type dagBenchParser struct{ *namedGraph }

func readDAGBench(file *textfile.File, limits dag.Limits) (draft, error) {
	parser := dagBenchParser{newNamedGraph(file, limits)}
	for range parser.Object("task_graph") {
		parser.readTaskGraph()
	}
	return parser.finish(`in "tasks"`)
}

func (p dagBenchParser) readTaskGraph() {
	start := p.Offset()
	lists := 0
	for key := range p.Object(dagBenchGraphKeys...) {
		switch key {
		case "tasks":
			lists++
			for range p.Array() {
				p.readTaskObject(dagBenchTaskKeys, p.readName)
			}
		case "dependencies":
			lists++
			for range p.Array() {
				p.readSourceAndTarget(p.readName)
			}
		default:
			p.skipStray(key)
		}
	}
	if lists != 2 {
		p.Failf(start, `"task_graph" needs both "tasks" and "dependencies", even if there are no dependencies`)
	}
}

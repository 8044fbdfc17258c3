package graphfile

import (
	"github.com/lockstep/lockstep/internal/dag"
	"github.com/lockstep/lockstep/internal/jsonscan"
	"github.com/lockstep/lockstep/internal/textfile"
)

// dependency keeps its ends by name, since the tasks may come later in the file.
type dependency struct {
	source, target []byte
	offset         int
}

type dagBenchParser struct {
	*jsonscan.Scanner
	file         *textfile.File
	tasks        []string
	offsets      []int
	index        map[string]int32
	dependencies []dependency
}

func readDAGBench(file *textfile.File) (draft, error) {
	parser := dagBenchParser{Scanner: jsonscan.New(file), file: file, index: map[string]int32{}}
	for range parser.Object("task_graph") {
		parser.readTaskGraph()
	}
	edges := make([]dag.Edge, len(parser.dependencies))
	for i, each := range parser.dependencies {
		edges[i] = dag.Edge{From: parser.find(each.source, each.offset), To: parser.find(each.target, each.offset), Offset: each.offset}
	}
	return draft{parser.tasks, edges}, parser.Finish()
}

func (p *dagBenchParser) find(name []byte, offset int) int32 {
	task, known := p.index[string(name)]
	if !known {
		p.Failf(offset, `this dependency names the task %s, which is not in "tasks"`, textfile.Quote(string(name)))
	}
	return task
}

func (p *dagBenchParser) readTaskGraph() {
	start, found := p.Offset(), 0
	for key := range p.Object("tasks", "dependencies") {
		found++
		for range p.Array() {
			if key == "tasks" {
				p.readTask()
			} else {
				p.readDependency()
			}
		}
	}
	if found != 2 {
		p.Failf(start, `"task_graph" needs both "tasks" and "dependencies", even if there are no dependencies`)
	}
}

func (p *dagBenchParser) readTask() {
	start, name, named := p.Offset(), "", false
	for range p.Object("name") {
		name, named = string(p.Text("a task name")), true
	}
	switch first, repeated := p.index[name]; {
	case !named:
		p.Failf(start, `this task has no "name"`)
	case repeated:
		p.Failf(start, "duplicate task %s, first listed at %s", textfile.Quote(name), p.file.Place(p.offsets[first]))
	case len(p.tasks) == dag.MaxNodes:
		p.Failf(start, "more tasks than the limit of %d", dag.MaxNodes)
	}
	p.index[name] = int32(len(p.tasks))
	p.tasks, p.offsets = append(p.tasks, name), append(p.offsets, start)
}

func (p *dagBenchParser) readDependency() {
	read, ends := dependency{offset: p.Offset()}, 0
	for key := range p.Object("source", "target") {
		ends++
		if key == "source" {
			read.source = p.Text("a task name")
		} else {
			read.target = p.Text("a task name")
		}
	}
	if ends != 2 {
		p.Failf(read.offset, `a dependency needs both "source" and "target"`)
	}
	if len(p.dependencies) == dag.MaxEdges {
		p.Failf(read.offset, "more edges than the limit of %d", dag.MaxEdges)
	}
	p.dependencies = append(p.dependencies, read)
}

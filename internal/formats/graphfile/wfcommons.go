package graphfile

import (
	"github.com/lockstep/lockstep/internal/formats/dag"
	"github.com/lockstep/lockstep/internal/formats/textfile"
)

var (
	wfWorkflowKeys      = withStrayKeys("specification", "tasks", "jobs")
	wfSpecificationKeys = withStrayKeys("tasks")
)

// wfCommonsParser reads WfFormat. From version 1.5 the tasks are in
// workflow.specification.tasks, and refer to each other by id. Before that they
// are in workflow.tasks or workflow.jobs, and refer to each other by name.
type wfCommonsParser struct {
	*namedGraph
	// nameKey is the key by which tasks refer to each other. It is empty until the tasks are found.
	nameKey  string
	taskKeys []string
	// mentions counts the entries of all lists of "parents", and of "children". It lacks a key that no task has.
	mentions map[string]int
	// idHolders holds the tasks that have each id, in the versions that refer to tasks by name.
	idHolders map[string][]int32
}

func readWfCommons(file *textfile.File, limits dag.Limits) (draft, error) {
	parser := wfCommonsParser{
		namedGraph: newNamedGraph(file, limits),
		mentions:   map[string]int{},
		idHolders:  map[string][]int32{},
	}
	for range parser.Object("workflow") {
		parser.readWorkflow()
	}
	// Some older instances refer to tasks by id all the same, which is clear if only one task has it.
	for id, holders := range parser.idHolders {
		if len(holders) == 1 {
			parser.addAlias(id, holders[0])
		}
	}
	return parser.finish(`the "` + parser.nameKey + `" of any task`)
}

func (p *wfCommonsParser) readWorkflow() {
	start := p.Offset()
	for key := range p.Object(wfWorkflowKeys...) {
		switch key {
		case "specification":
			p.readSpecification()
		case "tasks", "jobs":
			p.readTasks("name")
		default:
			p.skipStray(key)
		}
	}
	switch {
	case p.nameKey == "":
		p.Failf(start, `unknown format: a WfCommons "workflow" has "specification.tasks", "tasks" or "jobs"`)
	case len(p.mentions) == 0 && len(p.tasks) > 1:
		p.Failf(start, `unknown format: no task has "parents" or "children", which give a WfCommons workflow its order`)
	}
}

func (p *wfCommonsParser) readSpecification() {
	for key := range p.Object(wfSpecificationKeys...) {
		if key == "tasks" {
			p.readTasks("id")
		} else {
			p.skipStray(key)
		}
	}
}

func (p *wfCommonsParser) readTasks(nameKey string) {
	if p.nameKey != "" {
		p.Failf(p.Offset(), `a second list of tasks: keep only one of "specification.tasks", "tasks" and "jobs"`)
	}
	p.nameKey = nameKey
	p.taskKeys = withStrayKeys(nameKey, "id", "parents", "children")
	for range p.Array() {
		p.readTask()
	}
}

// readTask takes an edge from either of its ends, since older instances give only parents.
func (p *wfCommonsParser) readTask() {
	start := p.Offset()
	var task name
	var parents, children []relative
	named := false
	for key := range p.Object(p.taskKeys...) {
		switch key {
		case p.nameKey:
			named = true
			task = p.readName()
		case "id":
			if !p.Null() {
				id := string(p.Text("a task id"))
				p.idHolders[id] = append(p.idHolders[id], int32(len(p.tasks)))
			}
		case "parents":
			parents = p.readRelatives(key)
		case "children":
			children = p.readRelatives(key)
		default:
			p.skipStray(key)
		}
	}
	if !named {
		p.Failf(start, "this task has no %q", p.nameKey)
	}
	p.addTask(task, start)
	for _, parent := range parents {
		p.storeEdge(namedEdge{parent.name, task, parent.offset})
	}
	for _, child := range children {
		p.storeEdge(namedEdge{task, child.name, child.offset})
	}
}

// relative is an entry of "parents" or "children".
type relative struct {
	name   name
	offset int
}

// readRelatives holds each kind to the limit separately, since parents and children repeat each other.
func (p *wfCommonsParser) readRelatives(kind string) []relative {
	var relatives []relative
	for range p.Array() {
		offset := p.Offset()
		relatives = append(relatives, relative{p.readName(), offset})
		p.Check(offset, p.limits.CheckEdges(p.mentions[kind]+len(relatives)))
	}
	p.mentions[kind] += len(relatives)
	return relatives
}

package capture

import (
	"bytes"
	"math"

	"github.com/lockstep/lockstep/internal/formats/dag"
	"github.com/lockstep/lockstep/internal/formats/jsonscan"
	"github.com/lockstep/lockstep/internal/formats/textfile"
)

// Deps is the content of a deps.json.
type Deps struct {
	File *textfile.File
	// Tasks holds the listed tasks in file order, then the ids that only edges name.
	Tasks []Task
	// Listed is how many of Tasks the file lists.
	Listed int
	// EdgesOnly marks the oldest layout, which lists no tasks.
	EdgesOnly bool
	// Index finds a task in Tasks by its id.
	Index map[uint64]int32
	// Repeats holds the listed tasks whose id an earlier one has. They are not in Tasks.
	Repeats []Task
	// Edges holds the edges that order their ends, with repeats, as indices of Tasks.
	Edges []dag.Edge
	// Accesses is in the order of Tasks.
	Accesses []Access
	// UnclearAccesses counts the arguments that name a tensor, but not all that an Access needs.
	UnclearAccesses int
	Creations       []Creation

	runtime string
}

// Task is one task of a deps.json.
type Task struct {
	ID     uint64
	Offset int
	// Name is the task's own, which the profiler writes. See [Capture.Name].
	Name string
	// Outer is the task that launched the graph of which this is node number Node, or NoTask.
	Outer int32
	Node  uint32
	// HasListedNodes marks the Outer of some task.
	HasListedNodes bool
	// Predicated marks a task whose kernel a predicate may skip.
	Predicated bool
	// HasShape tells whether the file gives kernel_ids.
	HasShape bool
	// Cores is how many cores of each type one block uses.
	Cores [coreTypeCount]uint8
	// Blocks is block_num, or 0 if the file does not say.
	Blocks  int32
	kernels [len(slotTypes)]int32
}

// slotTypes gives the type of core for each place of kernel_ids.
var slotTypes = [...]CoreType{AIC, AIV, AIV}

func newTask(id uint64, offset int) Task {
	return Task{ID: id, Offset: offset, Outer: NoTask, kernels: [...]int32{-1, -1, -1}}
}

// HasKernel reports whether the task is known to run on a core.
func (t Task) HasKernel() bool { return t.Cores[AIC]+t.Cores[AIV] > 0 }

// idEdge keeps its ends by id, since the tasks may come later in the file.
type idEdge struct {
	pred, succ uint64
	offset     int
	orders     bool
}

type depsParser struct {
	*jsonscan.Scanner
	deps   *Deps
	limits dag.Limits

	edges       []idEdge
	memberships []membership
	definitions map[uint64]definition
	shells      []shell
}

// ParseDeps reads a deps.json. Repeated ids and cycles are left for the caller to judge.
func ParseDeps(file *textfile.File, limits dag.Limits) (*Deps, error) {
	// Growing these step by step would touch several times their final size.
	tasks := min(bytes.Count(file.Text, []byte(`"task_id"`)), limits.Nodes)
	edges := make([]idEdge, 0, min(bytes.Count(file.Text, []byte(`"succ"`)), limits.Edges))
	deps := &Deps{File: file, Tasks: make([]Task, 0, tasks), Index: make(map[uint64]int32, tasks), EdgesOnly: true}
	parser := depsParser{Scanner: jsonscan.New(file), deps: deps, limits: limits, definitions: map[uint64]definition{}}
	hasEdges := false
	for key := range parser.Object("tasks", "edges", "runtime", "graph_definitions", "graph_shells") {
		switch key {
		case "tasks":
			deps.EdgesOnly = false
			parser.readTasks()
		case "edges":
			hasEdges = true
			parser.edges = parser.appendEdges(edges)
		case "runtime":
			deps.runtime = optionalText(parser.Scanner)
		case "graph_definitions":
			parser.readDefinitions()
		default:
			parser.readShells()
		}
	}
	parser.expandShells()
	parser.tieNodes()
	if err := parser.Finish(); err != nil {
		return nil, err
	}
	if !hasEdges {
		return nil, file.Errorf(0, `unknown format: a deps.json has an "edges" array, even if it is empty`)
	}
	deps.Listed = len(deps.Tasks)
	if err := deps.link(parser.edges, limits); err != nil {
		return nil, err
	}
	return deps, nil
}

// link fills d.Edges, and adds the ids that only edges name to d.Tasks.
func (d *Deps) link(edges []idEdge, limits dag.Limits) error {
	d.Edges = make([]dag.Edge, 0, len(edges))
	for _, edge := range edges {
		// With no list of tasks, even an edge that orders nothing is needed for the tasks that it names.
		if !edge.orders && !d.EdgesOnly {
			continue
		}
		from := d.intern(edge.pred, edge.offset)
		to := d.intern(edge.succ, edge.offset)
		if edge.orders {
			d.Edges = append(d.Edges, dag.Edge{From: from, To: to, Offset: edge.offset})
		}
		// Beside a list of tasks, the other ids are allocations, which the limit on edges bounds.
		if !d.EdgesOnly {
			continue
		}
		if err := limits.CheckNodes(len(d.Tasks)); err != nil {
			return d.File.Errorf(edge.offset, "%v", err)
		}
	}
	return nil
}

func (d *Deps) intern(id uint64, offset int) int32 {
	index, known := d.Index[id]
	if !known {
		index = d.add(newTask(id, offset))
	}
	return index
}

func (d *Deps) add(task Task) int32 {
	index := int32(len(d.Tasks))
	d.Index[task.ID] = index
	d.Tasks = append(d.Tasks, task)
	return index
}

// list adds a task that the file lists, and returns its index, or NoTask for a repeat.
func (p *depsParser) list(task Task) int32 {
	if _, repeated := p.deps.Index[task.ID]; repeated {
		p.deps.Repeats = append(p.deps.Repeats, task)
		return NoTask
	}
	return p.deps.add(task)
}

func (p *depsParser) readTasks() {
	for count := range p.Array() {
		p.Check(p.Offset(), p.limits.CheckNodes(count+1))
		p.readTask()
	}
}

var taskKeys = []string{"task_id", "kernel_ids", "block_num", "args", "predicated", "name", "outer_task", "node"}

func (p *depsParser) readTask() {
	task := newTask(0, p.Offset())
	earlierAccesses := len(p.deps.Accesses)
	var outer uint64
	var hasID, hasOuter, hasNumber bool
	for key := range p.Object(taskKeys...) {
		switch {
		case key == "task_id":
			hasID = true
			task.ID = p.Uint64("a task id")
		case p.Null():
		case key == "args":
			p.readArguments()
		case key == "outer_task":
			hasOuter = true
			outer = p.Uint64("a task id")
		case key == "node":
			// Without "outer_task", the key is not ours.
			hasNumber = tryRead(p.Scanner, func(value *jsonscan.Scanner) {
				task.Node = uint32(value.Int("a node's number", 0, math.MaxInt32))
			})
		default:
			p.readTaskField(key, &task)
		}
	}
	if !hasID {
		p.Failf(task.Offset, `this task has no "task_id"`)
	}
	if hasOuter && !hasNumber {
		p.Failf(task.Offset, `this task has an "outer_task", but no whole number as its "node"`)
	}
	if index := p.list(task); index == NoTask {
		p.deps.Accesses = p.deps.Accesses[:earlierAccesses]
	} else if hasOuter {
		p.memberships = append(p.memberships, membership{index, outer})
	}
}

func (p *depsParser) readTaskField(key string, task *Task) {
	switch {
	case p.Null():
	case key == "kernel_ids":
		p.readKernels(task)
	case key == "block_num":
		task.Blocks = int32(p.Int("block_num", 0, math.MaxInt32))
	case key == "predicated":
		task.Predicated = readBool(p.Scanner, key)
	default:
		task.Name = optionalText(p.Scanner)
	}
}

func (p *depsParser) readKernels(task *Task) {
	task.HasShape = true
	start, count := p.Offset(), 0
	for slot := range p.Array() {
		count++
		if kernel := p.Int("a kernel id", -1, math.MaxInt); kernel >= 0 && slot < len(slotTypes) {
			task.Cores[slotTypes[slot]]++
			task.kernels[slot] = int32(min(kernel, math.MaxInt32))
		}
	}
	if count != len(slotTypes) {
		p.Failf(start, "kernel_ids has %d entries, not the 3 of [AIC, AIV0, AIV1]", count)
	}
}

func (p *depsParser) appendEdges(edges []idEdge) []idEdge {
	for count := range p.Array() {
		p.Check(p.Offset(), p.limits.CheckEdges(count+1))
		if p.Peek() == '[' {
			edges = append(edges, readPair(p.Scanner))
		} else {
			edges = append(edges, p.readEdge())
		}
	}
	return edges
}

func readPair(scanner *jsonscan.Scanner) idEdge {
	start, count := scanner.Offset(), 0
	var ends [2]uint64
	for index := range scanner.Array() {
		ends[index%2] = scanner.Uint64("a task id")
		count++
	}
	if count != 2 {
		scanner.Failf(start, "this edge has %d entries, not the 2 of [pred, succ]", count)
	}
	return idEdge{pred: ends[0], succ: ends[1], offset: start, orders: true}
}

func (p *depsParser) readEdge() idEdge {
	edge := idEdge{offset: p.Offset(), orders: true}
	ends := 0
	var fromCreator, hasTensor bool
	var tensor uint64
	for key := range p.Object("pred", "succ", "flags", "source", "tensor_id") {
		switch {
		case key == "pred":
			edge.pred = p.Uint64("a task id")
			ends++
		case key == "succ":
			edge.succ = p.Uint64("a task id")
			ends++
		case p.Null():
		case key == "source":
			fromCreator = optionalText(p.Scanner) == "creator"
		case key == "tensor_id":
			hasTensor = tryRead(p.Scanner, func(value *jsonscan.Scanner) { tensor = value.Uint64("a tensor id") })
		default:
			edge.orders = hasWaitFlag(p.Scanner)
		}
	}
	if ends != 2 {
		p.Failf(edge.offset, `an edge needs both "pred" and "succ"`)
	}
	if fromCreator && hasTensor {
		p.deps.Creations = append(p.deps.Creations, Creation{Creator: edge.pred, User: edge.succ, Tensor: tensor})
	}
	return edge
}

func hasWaitFlag(scanner *jsonscan.Scanner) bool {
	waits := false
	for range scanner.Array() {
		if scanner.Peek() != '"' {
			scanner.Failf(scanner.Offset(), `expected a flag such as "wait" or "retain"`)
		}
		if bytes.EqualFold(scanner.Text("a flag"), []byte("wait")) {
			waits = true
		}
	}
	return waits
}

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
}

// Task is one task of a deps.json.
type Task struct {
	ID     uint64
	Offset int
	// HasShape tells whether the file gives kernel_ids.
	HasShape bool
	// Cores is how many cores of each type one block uses.
	Cores [coreTypeCount]uint8
	// Blocks is block_num, or 0 if the file does not say.
	Blocks int32
}

// HasKernel reports whether the task is known to run on a core.
func (t Task) HasKernel() bool { return t.Cores[AIC]+t.Cores[AIV] > 0 }

// idEdge keeps its ends by id, since the tasks may come later in the file.
type idEdge struct {
	pred, succ uint64
	offset     int
	orders     bool
}

// ParseDeps reads a deps.json. Repeated ids and cycles are left for the caller to judge.
func ParseDeps(file *textfile.File, limits dag.Limits) (*Deps, error) {
	// Growing these step by step would touch several times their final size.
	tasks := min(bytes.Count(file.Text, []byte(`"task_id"`)), limits.Nodes)
	edges := make([]idEdge, 0, min(bytes.Count(file.Text, []byte(`"succ"`)), limits.Edges))
	deps := &Deps{File: file, Tasks: make([]Task, 0, tasks), Index: make(map[uint64]int32, tasks), EdgesOnly: true}
	scanner := jsonscan.New(file)
	hasEdges := false
	for key := range scanner.Object("tasks", "edges") {
		if key == "tasks" {
			deps.EdgesOnly = false
			deps.readTasks(scanner, limits)
		} else {
			hasEdges = true
			edges = appendEdges(edges, scanner, limits)
		}
	}
	if err := scanner.Finish(); err != nil {
		return nil, err
	}
	if !hasEdges {
		return nil, file.Errorf(0, `unknown format: a deps.json has an "edges" array, even if it is empty`)
	}
	deps.Listed = len(deps.Tasks)
	if err := deps.link(edges, limits); err != nil {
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
		index = d.add(Task{ID: id, Offset: offset})
	}
	return index
}

func (d *Deps) add(task Task) int32 {
	index := int32(len(d.Tasks))
	d.Index[task.ID] = index
	d.Tasks = append(d.Tasks, task)
	return index
}

func (d *Deps) readTasks(scanner *jsonscan.Scanner, limits dag.Limits) {
	for count := range scanner.Array() {
		task := readTask(scanner)
		scanner.Check(task.Offset, limits.CheckNodes(count+1))
		if _, repeated := d.Index[task.ID]; repeated {
			d.Repeats = append(d.Repeats, task)
		} else {
			d.add(task)
		}
	}
}

func readTask(scanner *jsonscan.Scanner) Task {
	task := Task{Offset: scanner.Offset()}
	hasID := false
	for key := range scanner.Object("task_id", "kernel_ids", "block_num") {
		switch {
		case key == "task_id":
			hasID = true
			task.ID = scanner.Uint64("a task id")
		case scanner.Null():
		case key == "kernel_ids":
			task.HasShape = true
			task.Cores = readKernels(scanner)
		default:
			task.Blocks = int32(scanner.Int("block_num", 0, math.MaxInt32))
		}
	}
	if !hasID {
		scanner.Failf(task.Offset, `this task has no "task_id"`)
	}
	return task
}

func readKernels(scanner *jsonscan.Scanner) (cores [coreTypeCount]uint8) {
	slots := [...]CoreType{AIC, AIV, AIV}
	start, count := scanner.Offset(), 0
	for slot := range scanner.Array() {
		count++
		if scanner.Int("a kernel id", -1, math.MaxInt) >= 0 && slot < len(slots) {
			cores[slots[slot]]++
		}
	}
	if count != len(slots) {
		scanner.Failf(start, "kernel_ids has %d entries, not the 3 of [AIC, AIV0, AIV1]", count)
	}
	return cores
}

func appendEdges(edges []idEdge, scanner *jsonscan.Scanner, limits dag.Limits) []idEdge {
	for count := range scanner.Array() {
		scanner.Check(scanner.Offset(), limits.CheckEdges(count+1))
		if scanner.Peek() == '[' {
			edges = append(edges, readPair(scanner))
		} else {
			edges = append(edges, readEdge(scanner))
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

func readEdge(scanner *jsonscan.Scanner) idEdge {
	edge := idEdge{offset: scanner.Offset(), orders: true}
	ends := 0
	for key := range scanner.Object("pred", "succ", "flags") {
		switch {
		case key == "pred":
			edge.pred = scanner.Uint64("a task id")
			ends++
		case key == "succ":
			edge.succ = scanner.Uint64("a task id")
			ends++
		case !scanner.Null():
			edge.orders = hasWaitFlag(scanner)
		}
	}
	if ends != 2 {
		scanner.Failf(edge.offset, `an edge needs both "pred" and "succ"`)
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

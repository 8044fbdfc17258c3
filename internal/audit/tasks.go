package audit

import (
	"fmt"
	"maps"
	"slices"

	"github.com/lockstep/lockstep/internal/formats/capture"
)

// run sums up the rows of one task, with those of its nodes if it is a graph.
type run struct {
	// first starts earliest and last ends latest. Both are nil for a task with no rows.
	first, last *capture.Kernel
	// rows counts the task's own rows by core type.
	rows [2]int32
}

// A graph node's row has the id nodeFlag | outer<<nodeBits | node.
const (
	nodeFlag  = 1 << 32
	nodeBits  = 10
	nodeMask  = 1<<nodeBits - 1
	ambiguous = -1
)

// attributeRows finds the task of every row, and checks that its core is of a type that the task uses.
func (a *auditor) attributeRows() {
	a.runs = make([]run, len(a.deps.Tasks))
	outers := a.outerTasks()
	strangers := map[uint64]bool{}
	for index := range a.records.Kernels {
		row := &a.records.Kernels[index]
		task, known := a.deps.Index[row.Task]
		listed := known && int(task) < a.deps.Listed
		if outer, isNode := outers[row.Task&^nodeMask]; !listed && isNode && outer != ambiguous {
			a.runs[outer].include(row)
			continue
		}
		if known {
			a.runs[task].include(row)
			a.countRow(task, row)
		} else if !strangers[row.Task] && a.deps.EdgesOnly {
			a.result.Tasks++
		}
		if !listed && !strangers[row.Task] {
			strangers[row.Task] = true
			a.reportUnlisted(row.Task, rowsEvidence(row),
				fmt.Sprintf("ran on core %d at cycle %d", row.Core, row.Start))
		}
	}
	if len(a.records.Kernels) == 0 {
		a.incomplete("no-rows", evidence{}, "aicore_tasks is empty, so there is nothing to check")
	} else if a.deps.EdgesOnly && len(a.runs) > 0 && !slices.ContainsFunc(a.runs, run.hasRows) {
		// With no list of tasks, nothing else shows that the two files do not belong together.
		a.incomplete("no-rows", evidence{}, "no task that an edge of %s names has a row: are the files from one run?",
			a.deps.File.Path)
	}
	if a.deps.EdgesOnly {
		a.result.Tasks += len(a.deps.Tasks)
	}
}

func (a *auditor) reportUnlisted(id uint64, found evidence, sign string) {
	if !a.deps.EdgesOnly {
		a.incomplete("unlisted-task", found, "task %d %s, but %s does not list it", id, sign, a.deps.File.Path)
	}
}

// outerTasks finds the tasks that may be graphs by the id of their node 0.
// A node's id has no room for the upper half of its outer task's id, so a
// task with one is taken only where no other task fits.
func (a *auditor) outerTasks() map[uint64]int32 {
	narrow, wide := map[uint64]int32{}, map[uint64]int32{}
	claim := func(outers map[uint64]int32, id uint64, task int32) {
		key := nodeFlag | id<<nodeBits
		if holder, taken := outers[key]; taken && holder != task {
			task = ambiguous
		}
		outers[key] = task
	}
	for index, task := range a.deps.Tasks[:a.deps.Listed] {
		switch {
		case task.HasKernel():
		case task.ID < nodeFlag:
			claim(narrow, task.ID, int32(index))
		default:
			claim(wide, task.ID, int32(index))
			claim(wide, task.ID%nodeFlag, int32(index))
		}
	}
	maps.Copy(wide, narrow)
	return wide
}

func (r run) hasRows() bool { return r.first != nil }

func (r *run) include(row *capture.Kernel) {
	if r.first == nil || row.Start < r.first.Start {
		r.first = row
	}
	if r.last == nil || row.End > r.last.End {
		r.last = row
	}
}

func (a *auditor) countRow(index int32, row *capture.Kernel) {
	task, coreType := &a.deps.Tasks[index], a.records.CoreTypes[row.Core]
	a.runs[index].rows[coreType]++
	if task.HasShape && task.Cores[coreType] == 0 {
		a.violated("core-type", rowsEvidence(row), "task %d has no %s kernel, but ran on %s core %d at cycles %d-%d",
			task.ID, coreType, coreType, row.Core, row.Start, row.End)
	}
}

func (a *auditor) checkUniqueIDs() {
	for count, repeat := range a.deps.Repeats {
		place := "" // Finding a place reads the file, so only for what is printed.
		if count < printedPerCheck {
			place = ", again at " + a.deps.File.Place(repeat.Offset)
		}
		a.violated("duplicate-id", evidence{tasks: []uint64{repeat.ID}}, "duplicate task id %d: it is listed twice%s",
			repeat.ID, place)
	}
}

// checkShapes compares the number of each task's rows with its kernels and blocks.
func (a *auditor) checkShapes() {
	var shapeless int
	var short []uint64
	for index, task := range a.deps.Tasks[:a.deps.Listed] {
		switch run := &a.runs[index]; {
		case !task.HasShape:
			shapeless++
		case !task.HasKernel():
		case run.first == nil:
			a.incomplete("missing-rows", evidence{tasks: []uint64{task.ID}}, "task %d has a kernel but no row", task.ID)
		case a.checkRowCount(task, run):
			short = append(short, task.ID)
		}
	}
	if len(short) > 0 {
		a.notef("%d tasks have fewer rows than their blocks and kernels allow (the first is %d): rows may be lost",
			len(short), short[0])
	}
	if a.deps.EdgesOnly {
		a.notef("deps.json has only edges, so core types, row counts and tasks without rows were not checked")
	} else if shapeless > 0 {
		a.notef("%d tasks have no kernel_ids, so their core types and row counts were not checked", shapeless)
	}
}

func (a *auditor) checkRowCount(task capture.Task, run *run) (short bool) {
	for coreType, perBlock := range task.Cores {
		rows, allowed := int64(run.rows[coreType]), int64(max(task.Blocks, 1))*int64(perBlock)
		if task.Blocks > 0 && perBlock > 0 && rows > allowed {
			a.violated("row-count", rowsEvidence(run.first, run.last),
				"task %d has %d rows on %s cores in cycles %d-%d, but block_num %d allows %d",
				task.ID, rows, capture.CoreType(coreType), run.first.Start, run.last.End, task.Blocks, allowed)
		}
		short = short || rows < allowed
	}
	return short
}

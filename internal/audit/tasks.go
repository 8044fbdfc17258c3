package audit

import (
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/internal/formats/capture"
)

// A tally sums up the rows of one task, with those of its nodes if it is a graph.
type tally struct {
	// first starts earliest and last ends latest. Both are nil for a task with no rows.
	first, last *capture.Kernel
	// rows counts the task's own rows by core type.
	rows [2]int32
}

// attributeRows finds the task of every row, and checks that its core is of a type that the task uses.
func (a *auditor) attributeRows() {
	a.tallies = make([]tally, len(a.deps.Tasks))
	for index := range a.run.Kernels {
		row := &a.run.Kernels[index]
		identity := a.capture.Identify(row.Task)
		if identity.Task != capture.NoTask {
			a.tallies[identity.Task].include(row)
			a.countRow(identity.Task, row)
		}
		listed := identity.Task != capture.NoTask && int(identity.Task) < a.deps.Listed
		switch {
		case identity.Outer != capture.NoTask:
			a.tallies[identity.Outer].include(row)
			if !listed {
				a.opaqueGraphs[identity.Outer] = true
			}
		case !listed && !a.strangers[row.Task]:
			a.strangers[row.Task] = true
			a.reportUnlisted(row.Task, rowsEvidence(row),
				fmt.Sprintf("ran on core %d at cycle %d", row.Core, row.Start))
		}
	}
	if len(a.run.Kernels) == 0 {
		a.incomplete("no-rows", evidence{}, "aicore_tasks is empty, so there is nothing to check")
	} else if a.deps.EdgesOnly && len(a.tallies) > 0 && !slices.ContainsFunc(a.tallies, tally.hasRows) {
		// With no list of tasks, nothing else shows that the two files do not belong together.
		a.incomplete("no-rows", evidence{}, "no task that an edge of %s names has a row: are the files from one run?",
			a.deps.File.Path)
	}
}

// countTasks counts those that are listed or, with no list, those that an edge or a row names.
func (a *auditor) countTasks() int {
	if !a.deps.EdgesOnly {
		return a.deps.Listed
	}
	count := len(a.deps.Tasks)
	for id := range a.strangers {
		if _, named := a.deps.Index[id]; !named {
			count++
		}
	}
	return count
}

func (a *auditor) reportUnlisted(id uint64, found evidence, sign string) {
	if !a.deps.EdgesOnly {
		a.incomplete("unlisted-task", found, "task %d %s, but %s does not list it", id, sign, a.deps.File.Path)
	}
}

func (t tally) hasRows() bool { return t.first != nil }

func (t *tally) include(row *capture.Kernel) {
	if t.first == nil || row.Start < t.first.Start {
		t.first = row
	}
	if t.last == nil || row.End > t.last.End {
		t.last = row
	}
}

func (a *auditor) countRow(index int32, row *capture.Kernel) {
	task, coreType := &a.deps.Tasks[index], a.records.CoreTypes[row.Core]
	a.tallies[index].rows[coreType]++
	if task.HasShape && task.Cores[coreType] == 0 {
		a.violated("core-type", rowsEvidence(row), "%s has no %s kernel, but ran on %s core %d at cycles %d-%d",
			a.task(task.ID), coreType, coreType, row.Core, row.Start, row.End)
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
	var short, presumed []uint64
	for index := range a.deps.Listed {
		task, rows := &a.deps.Tasks[index], &a.tallies[index]
		switch {
		case !task.HasKernel():
		case rows.hasRows():
			if a.checkRowCount(task, rows) {
				short = append(short, task.ID)
			}
		case a.run.Skipped(task.ID):
		case task.Predicated:
			presumed = append(presumed, task.ID)
		default:
			a.incomplete("missing-rows", evidence{tasks: []uint64{task.ID}}, "%s has a kernel but no row",
				a.task(task.ID))
		}
	}
	if len(short) > 0 {
		a.notef("%d tasks have fewer rows than their blocks and kernels allow (the first is %s): rows may be lost",
			len(short), a.task(short[0]))
	}
	if len(presumed) > 0 {
		a.notef("%d predicated tasks have no rows, and count as skipped (the first is %s)",
			len(presumed), a.task(presumed[0]))
	}
}

// noteUncheckedTasks says what deps.json lacks the fields for.
func (a *auditor) noteUncheckedTasks() {
	shapeless := 0
	for index := range a.deps.Listed {
		if !a.deps.Tasks[index].HasShape {
			shapeless++
		}
	}
	if a.deps.EdgesOnly {
		a.notef("deps.json has only edges, so core types, row counts and tasks without rows were not checked")
	} else if shapeless > 0 {
		a.notef("%d tasks have no kernel_ids, so their core types and row counts were not checked", shapeless)
	}
	if len(a.opaqueGraphs) > 0 {
		a.notef("deps.json has no nodes or edges for %d graph launches, so order inside graphs was not checked",
			len(a.opaqueGraphs))
	}
}

func (a *auditor) checkRowCount(task *capture.Task, counted *tally) (short bool) {
	for coreType, perBlock := range task.Cores {
		rows, allowed := int64(counted.rows[coreType]), int64(max(task.Blocks, 1))*int64(perBlock)
		if task.Blocks > 0 && perBlock > 0 && rows > allowed {
			a.violated("row-count", rowsEvidence(counted.first, counted.last),
				"%s has %d rows on %s cores in cycles %d-%d, but block_num %d allows %d", a.task(task.ID),
				rows, capture.CoreType(coreType), counted.first.Start, counted.last.End, task.Blocks, allowed)
		}
		short = short || rows < allowed
	}
	return short
}

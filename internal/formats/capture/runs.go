package capture

import (
	"cmp"
	"maps"
	"slices"
)

// A Run holds the rows of one execution of the graph. Tokens restart and task ids repeat with each run.
type Run struct {
	Epoch      uint64
	Kernels    []Kernel
	Dispatches []Dispatch
	skipped    map[skip]bool // shared by all runs
}

// Skipped reports whether a scheduler phase says that the task's predicate was false in this run.
func (r Run) Skipped(task uint64) bool {
	return r.skipped[skip{task: task}] || r.skipped[skip{task: task, epoch: r.Epoch, hasEpoch: true}]
}

// runs groups the rows by epoch, in ascending order. It reorders them, and always returns a run.
func (r *Records) runs() []Run {
	skipped := map[skip]bool{}
	for _, phase := range r.skips {
		if !r.hasEpochs {
			phase = skip{task: phase.task}
		}
		skipped[phase] = true
	}
	kernels := byEpoch(r.Kernels, func(row Kernel) uint64 { return row.Epoch })
	dispatches := byEpoch(r.Dispatches, func(row Dispatch) uint64 { return row.Epoch })
	epochs := slices.AppendSeq(slices.Collect(maps.Keys(kernels)), maps.Keys(dispatches))
	if len(epochs) == 0 {
		return []Run{{skipped: skipped}}
	}
	slices.Sort(epochs)
	var runs []Run
	for _, epoch := range slices.Compact(epochs) {
		runs = append(runs, Run{epoch, kernels[epoch], dispatches[epoch], skipped})
	}
	return runs
}

func byEpoch[Row any](rows []Row, epochOf func(Row) uint64) map[uint64][]Row {
	compare := func(a, b Row) int { return cmp.Compare(epochOf(a), epochOf(b)) }
	if !slices.IsSortedFunc(rows, compare) {
		slices.SortStableFunc(rows, compare)
	}
	groups := map[uint64][]Row{}
	start := 0
	for index, row := range rows {
		if index+1 == len(rows) || compare(row, rows[index+1]) != 0 {
			groups[epochOf(row)] = rows[start : index+1]
			start = index + 1
		}
	}
	return groups
}

package audit

import (
	"fmt"
	"strconv"

	"github.com/lockstep/lockstep/internal/formats/capture"
	"github.com/lockstep/lockstep/internal/formats/dag"
)

// bound is the latest end that the successors of a task must wait for.
type bound struct {
	row      *capture.Kernel // nil if there is nothing to wait for
	producer int32           // the task of row
}

// checkCycles orders the graph, and reports whether it has no cycle.
func (a *auditor) checkCycles() (acyclic bool) {
	a.graph = dag.New(len(a.deps.Tasks), a.deps.Edges)
	order, cycle := a.graph.Order()
	a.order = order
	if cycle != nil {
		a.reportCycle(cycle)
	}
	return cycle == nil
}

// checkOrder checks that no task starts before its producers have
// ended. A task with no rows hands on its producers' bound.
func (a *auditor) checkOrder() {
	bounds := make([]bound, len(a.order))
	for _, task := range a.order {
		var latest bound
		var through int32
		for _, edge := range a.graph.Into(task) {
			each := bounds[edge.From]
			if each.row != nil && (latest.row == nil || each.row.End > latest.row.End) {
				latest, through = each, edge.From
			}
		}
		if rows := &a.tallies[task]; rows.hasRows() {
			bounds[task] = bound{rows.last, task}
			if latest.row != nil && a.exceeds(latest.row.End, rows.first.Start) {
				a.reportEarlyStart(latest, through, task)
			}
			continue
		}
		bounds[task] = latest
		if id := a.deps.Tasks[task].ID; int(task) >= a.deps.Listed && len(a.graph.Into(task)) > 0 {
			a.reportUnlisted(id, evidence{tasks: []uint64{id}}, "is the succ of an edge")
		}
	}
}

func (a *auditor) reportCycle(cycle dag.Cycle) {
	var found evidence
	for _, edge := range cycle[:min(len(cycle), listedPerCheck)] {
		found.tasks = append(found.tasks, a.deps.Tasks[edge.From].ID)
	}
	path := cycle.Describe(func(task int32) string { return strconv.FormatUint(a.deps.Tasks[task].ID, 10) })
	a.violated("cycle", found, "the edge at %s closes a cycle: %s", a.deps.File.Place(cycle.Offset()), path)
}

func (a *auditor) reportEarlyStart(latest bound, through, consumer int32) {
	end, start := latest.row, a.tallies[consumer].first
	route := ""
	if through != latest.producer {
		route = fmt.Sprintf(" (through %s, which has no rows)", a.listed(through))
	}
	found := evidence{
		tasks:  []uint64{a.deps.Tasks[latest.producer].ID, a.deps.Tasks[consumer].ID},
		cores:  []int{end.Core, start.Core},
		cycles: []uint64{end.End, start.Start},
	}
	a.violated("order", found,
		"%s starts on core %d at cycle %d, %d cycles before its producer, %s, ends on core %d at cycle %d%s",
		a.task(start.Task), start.Core, start.Start, end.End-start.Start, a.task(end.Task),
		end.Core, end.End, route)
}

package audit

import (
	"cmp"
	"slices"

	"github.com/lockstep/lockstep/internal/formats/capture"
)

// checkCores runs the checks that look at one core at a time.
func (a *auditor) checkCores() {
	cores := len(a.records.CoreTypes)
	kernels := byCore(a.run.Kernels, cores, func(row *capture.Kernel) int { return row.Core })
	dispatches := byCore(a.run.Dispatches, cores, func(row *capture.Dispatch) int { return row.Core })
	counted := !a.capture.TokensAreTaskIDs(*a.run)
	for core, rows := range kernels {
		slices.SortFunc(rows, func(x, y capture.Kernel) int {
			return cmp.Or(cmp.Compare(x.Start, y.Start), cmp.Compare(x.End, y.End), cmp.Compare(x.Token, y.Token))
		})
		a.checkIntervals(rows, counted)
		slices.SortStableFunc(rows, func(x, y capture.Kernel) int { return cmp.Compare(x.Token, y.Token) })
		a.checkTokens(rows, counted)
		if len(a.records.Dispatches) > 0 {
			a.checkDispatches(rows, dispatches[core])
		}
	}
}

// mustCount takes two tokens of a core that do not count up by one, and reports whether they should have.
func (a *auditor) mustCount(counted bool) bool {
	if !counted {
		a.notef("every token is its task's id, as on a5, so the order of tokens and gaps between them were not checked")
	}
	return counted
}

func byCore[Row any](rows []Row, cores int, coreOf func(*Row) int) [][]Row {
	counts := make([]int, cores)
	for index := range rows {
		counts[coreOf(&rows[index])]++
	}
	groups := make([][]Row, cores)
	for core, count := range counts {
		groups[core] = make([]Row, 0, count)
	}
	for index := range rows {
		core := coreOf(&rows[index])
		groups[core] = append(groups[core], rows[index])
	}
	return groups
}

// checkIntervals takes one core's rows in order of time. They share a clock, so skew excuses nothing.
func (a *auditor) checkIntervals(rows []capture.Kernel, counted bool) {
	var previous, latest *capture.Kernel
	for index := range rows {
		row := &rows[index]
		if row.End < row.Start {
			a.violated("times", rowsEvidence(row), "%s on core %d ends at cycle %d, before it starts at cycle %d",
				a.task(row.Task), row.Core, row.End, row.Start)
		}
		if latest != nil && row.Start < latest.End {
			a.violated("overlap", rowsEvidence(latest, row),
				"two kernels overlap on core %d: %s runs in cycles %d-%d, and %s in %d-%d",
				row.Core, a.task(latest.Task), latest.Start, latest.End, a.task(row.Task), row.Start, row.End)
		}
		if previous != nil && row.Token < previous.Token && a.mustCount(counted) {
			a.violated("tokens", rowsEvidence(previous, row),
				"core %d runs token %d (%s, cycle %d) after token %d (%s, cycle %d)",
				row.Core, row.Token, a.task(row.Task), row.Start,
				previous.Token, a.task(previous.Task), previous.Start)
		}
		previous = row
		if latest == nil || row.End > latest.End {
			latest = row
		}
	}
}

// checkTokens takes one core's rows in order of token. The first may have any
// token, since a core's count can go on from an earlier run.
func (a *auditor) checkTokens(rows []capture.Kernel, counted bool) {
	for index := 1; index < len(rows); index++ {
		previous, row := &rows[index-1], &rows[index]
		switch step := row.Token - previous.Token; {
		case step == 0:
			a.violated("tokens", rowsEvidence(previous, row),
				"core %d runs token %d twice: %s at cycle %d, and %s at cycle %d",
				row.Core, row.Token, a.task(previous.Task), previous.Start, a.task(row.Task), row.Start)
		case step > 1 && a.mustCount(counted):
			a.incomplete("token-gap", rowsEvidence(previous, row),
				"core %d has no rows between token %d (%s, ends at cycle %d) "+
					"and token %d (%s, starts at cycle %d)",
				row.Core, previous.Token, a.task(previous.Task), previous.End, row.Token, a.task(row.Task), row.Start)
		}
	}
}

// checkDispatches joins one core's rows, in order of token, with the scheduler's.
func (a *auditor) checkDispatches(rows []capture.Kernel, dispatches []capture.Dispatch) {
	slices.SortStableFunc(dispatches, func(x, y capture.Dispatch) int { return cmp.Compare(x.Token, y.Token) })
	for index, dispatch := range dispatches {
		found := func() evidence {
			return evidence{cores: []int{dispatch.Core}, cycles: []uint64{dispatch.Dispatched, dispatch.Finished}}
		}
		if index > 0 && dispatches[index-1].Token == dispatch.Token {
			a.violated("tokens", found(), "token %d is dispatched to core %d twice, at cycles %d and %d",
				dispatch.Token, dispatch.Core, dispatches[index-1].Dispatched, dispatch.Dispatched)
			continue
		}
		for ; len(rows) > 0 && rows[0].Token < dispatch.Token; rows = rows[1:] {
			a.reportUndispatched(&rows[0])
		}
		if len(rows) == 0 || rows[0].Token != dispatch.Token {
			a.incomplete("unjoined-row", found(),
				"token %d was dispatched to core %d at cycle %d, but has no row in aicore_tasks",
				dispatch.Token, dispatch.Core, dispatch.Dispatched)
		}
		for ; len(rows) > 0 && rows[0].Token == dispatch.Token; rows = rows[1:] {
			a.checkWindow(&rows[0], dispatch)
		}
	}
	for index := range rows {
		a.reportUndispatched(&rows[index])
	}
}

func (a *auditor) reportUndispatched(row *capture.Kernel) {
	a.incomplete("unjoined-row", rowsEvidence(row),
		"%s ran on core %d at cycle %d with token %d, for which the scheduler has no row",
		a.task(row.Task), row.Core, row.Start, row.Token)
}

func (a *auditor) checkWindow(row *capture.Kernel, dispatch capture.Dispatch) {
	outsideWindow := a.exceeds(dispatch.Dispatched, row.Start) || a.exceeds(row.End, dispatch.Finished)
	if outsideWindow || dispatch.Dispatched > dispatch.Finished {
		found := rowsEvidence(row)
		found.cycles = []uint64{dispatch.Dispatched, row.Start, row.End, dispatch.Finished}
		a.violated("times", found,
			"%s on core %d (token %d) has times out of order: dispatch %d, start %d, end %d, finish %d",
			a.task(row.Task), row.Core, row.Token, dispatch.Dispatched, row.Start, row.End, dispatch.Finished)
	}
}

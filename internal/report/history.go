package report

import (
	"cmp"
	"maps"
	"slices"

	"github.com/lockstep/lockstep/internal/history"
)

// A historyChart is a table with a row for each goroutine, and a column for each moment at which a call began
// or ended. So two calls share a column exactly if they overlapped.
type historyChart struct {
	Moments []int64
	Lanes   []lane
}

type lane struct {
	Label string
	Bars  []bar
}

// A bar is a call that spans so many columns, after a gap of so many.
type bar struct {
	history.Call
	Gap, Span int
}

// chartOf is nil for an empty history.
func chartOf(calls history.History) *historyChart {
	if len(calls) == 0 {
		return nil
	}
	chart, byGoroutine := new(historyChart), map[int]history.History{}
	const never = 1<<63 - 1
	for _, call := range calls {
		chart.Moments = append(chart.Moments, call.Began, cmp.Or(call.Ended, never))
		byGoroutine[call.Goroutine] = append(byGoroutine[call.Goroutine], call)
	}
	chart.Moments = slices.Compact(slices.Sorted(slices.Values(chart.Moments)))
	for _, goroutine := range slices.Sorted(maps.Keys(byGoroutine)) {
		row, own, filled := lane{Label: history.Label(goroutine)}, byGoroutine[goroutine], 0
		slices.SortFunc(own, func(a, b history.Call) int { return cmp.Compare(a.Began, b.Began) })
		for _, call := range own {
			first := slices.Index(chart.Moments, call.Began)
			end := slices.Index(chart.Moments, cmp.Or(call.Ended, never)) + 1
			row.Bars, filled = append(row.Bars, bar{call, first - filled, end - first}), end
		}
		chart.Lanes = append(chart.Lanes, row)
	}
	return chart
}

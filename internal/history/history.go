// Package history is the record of the calls that several goroutines made on one object.
package history

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
)

// A Call is one operation, from its beginning to its end.
type Call struct {
	// Goroutine counts from 1. It is 0 for a call that is made alone, before or after the others.
	Goroutine int    `json:"goroutine"`
	Text      string `json:"text"`
	Result    string `json:"result,omitempty"`
	// Began and Ended are moments in one order for all goroutines, from 1. Ended is 0 if the call never returned.
	Began int64 `json:"began"`
	Ended int64 `json:"ended,omitempty"`
}

// A History is calls in any order.
type History []Call

// WaitingHint follows the table of a history in which some call never returned.
const WaitingHint = "If an operation is meant to wait, say when with its WaitsWhile."

// Label names a Call's Goroutine.
func Label(goroutine int) string {
	if goroutine == 0 {
		return "alone"
	}
	return fmt.Sprint("goroutine ", goroutine)
}

// Table has a column for each goroutine, and time runs down it. A call takes one
// row if nothing happened during it, and otherwise one to begin and one to end.
func (h History) Table() string {
	var columns []int
	for _, call := range h {
		columns = append(columns, call.Goroutine)
	}
	columns = slices.Compact(slices.Sorted(slices.Values(columns)))
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 1, ' ', 0)
	cells := make([]string, len(columns))
	writeRow := func() { fmt.Fprintf(table, "| %s\t|\n", strings.Join(cells, "\t| ")) }
	for i, goroutine := range columns {
		cells[i] = Label(goroutine)
	}
	writeRow()
	clear(cells)
	for _, each := range h.entries() {
		cell := &cells[slices.Index(columns, each.goroutine)]
		*cell = oneLine(each.text)
		writeRow()
		*cell = ""
		if each.goesOn {
			*cell = "  :"
		}
	}
	_ = table.Flush() // a strings.Builder does not fail
	return strings.TrimSuffix(text.String(), "\n")
}

// An entry is what one row says.
type entry struct {
	moment    int64
	goroutine int
	text      string
	goesOn    bool
}

func (h History) entries() []entry {
	var entries []entry
	for _, call := range h {
		began := entry{moment: call.Began, goroutine: call.Goroutine, text: call.Text}
		switch {
		case call.Ended == 0:
			began.text, began.goesOn = call.Text+" has not returned", true
		case call.Ended > call.Began+1:
			began.text, began.goesOn = call.Text+" begins", true
			ended := strings.TrimSpace("returns " + call.Result)
			entries = append(entries, entry{moment: call.Ended, goroutine: call.Goroutine, text: ended})
		case call.Result != "":
			began.text += " = " + call.Result
		}
		entries = append(entries, began)
	}
	slices.SortFunc(entries, func(a, b entry) int { return cmp.Compare(a.moment, b.moment) })
	return entries
}

// oneLine keeps users' text from breaking the table.
func oneLine(text string) string {
	const widest = 100
	text = strings.Join(strings.Fields(text), " ")
	if runes := []rune(text); len(runes) > widest {
		return string(runes[:widest]) + "..."
	}
	return text
}

package audit

import (
	"errors"
	"fmt"
	"strings"

	"github.com/lockstep/lockstep/internal/formats/capture"
	"github.com/lockstep/lockstep/internal/search"
)

// Unreadable is the verdict on a capture that is damaged, lacks a file or has a
// layout that is not supported, and on a place that could not be searched.
const Unreadable search.Verdict = "unreadable"

// Report is the audit of one or more devices.
type Report struct {
	Verdict search.Verdict `json:"verdict"`
	Devices []Device       `json:"devices"`
	// Skipped holds what was passed over with no effect on the verdict.
	Skipped []capture.Skipped `json:"skipped,omitempty"`
}

// Device is the audit of one capture.
type Device struct {
	Verdict search.Verdict `json:"verdict"`
	// Path is RecordsFile if there is one, and otherwise the file or folder that Error is about.
	Path string `json:"path"`
	// Error says why the device is Unreadable.
	Error string `json:"error,omitempty"`

	DepsFile    string `json:"deps_file"`
	RecordsFile string `json:"records_file"`
	Tasks       int    `json:"tasks"`
	// Edges counts each ordered pair once.
	Edges int `json:"edges"`
	Rows  int `json:"rows"`
	Cores int `json:"cores"`
	// Runs counts the executions of the graph that the records hold. Rows is their sum.
	Runs int `json:"runs"`

	Violations []Finding `json:"violations"`
	// Incomplete holds the signs that records were lost.
	Incomplete []Finding `json:"incomplete"`
	// Counts gives the number of findings of each check, listed or not.
	Counts map[string]int `json:"counts"`
	// Notes say what this capture did not allow to be checked, and which conflicts no edges order.
	Notes []string `json:"notes"`
}

// newDevice returns a device whose lists are empty, not nil, so that JSON shows [] for them.
func newDevice(verdict search.Verdict) Device {
	return Device{
		Verdict:    verdict,
		Violations: []Finding{},
		Incomplete: []Finding{},
		Counts:     map[string]int{},
		Notes:      []string{},
	}
}

// Finding is one failure of one check.
type Finding struct {
	Check   string `json:"check"`
	Message string `json:"message"`
	// Tasks holds decimal ids as strings, because many JSON readers round large numbers.
	Tasks  []string `json:"tasks,omitempty"`
	Cores  []int    `json:"cores,omitempty"`
	Cycles []uint64 `json:"cycles,omitempty"`
}

// One wrong clock breaks every edge, so only the first findings of a check are kept, and fewer printed.
const (
	listedPerCheck  = 100
	printedPerCheck = 5
)

// String gives the report as text for a terminal.
func (r Report) String() string {
	var text strings.Builder
	verdicts := map[search.Verdict]int{}
	for _, device := range r.Devices {
		verdicts[device.Verdict]++
		device.print(&text)
	}
	for _, skipped := range r.Skipped {
		fmt.Fprintf(&text, "skipped %s\n", skipped.Message)
	}
	if len(r.Devices) > 1 {
		fmt.Fprintf(&text, "%s %d devices: %d held, %d violated, %d inconclusive",
			strings.ToUpper(string(r.Verdict)), len(r.Devices),
			verdicts[search.Held], verdicts[search.Violated], verdicts[search.Inconclusive])
		if verdicts[Unreadable] > 0 {
			fmt.Fprintf(&text, ", %d unreadable", verdicts[Unreadable])
		}
		text.WriteString("\n")
	}
	return text.String()
}

// Err returns why the first Unreadable device could not be read, or nil if there is none.
func (r Report) Err() error {
	for _, device := range r.Devices {
		if device.Verdict == Unreadable {
			return errors.New(device.Error)
		}
	}
	return nil
}

func (d *Device) print(text *strings.Builder) {
	verdict := strings.ToUpper(string(d.Verdict))
	if d.Verdict == Unreadable {
		fmt.Fprintf(text, "%s %s\n  %s\n", verdict, d.Path, d.Error)
		return
	}
	fmt.Fprintf(text, "%s %s: %d tasks, %d edges, %d rows, %d cores",
		verdict, d.RecordsFile, d.Tasks, d.Edges, d.Rows, d.Cores)
	if d.Runs > 1 {
		fmt.Fprintf(text, ", %d runs", d.Runs)
	}
	text.WriteString("\n")
	d.printFindings(text, "", d.Violations)
	d.printFindings(text, "incomplete, ", d.Incomplete)
	for _, note := range d.Notes {
		fmt.Fprintf(text, "  note: %s\n", note)
	}
}

func (d *Device) printFindings(text *strings.Builder, prefix string, findings []Finding) {
	printed := map[string]int{}
	for _, finding := range findings {
		printed[finding.Check]++
		switch {
		case printed[finding.Check] <= printedPerCheck:
			fmt.Fprintf(text, "  %s%s: %s\n", prefix, finding.Check, finding.Message)
		case printed[finding.Check] == printedPerCheck+1:
			fmt.Fprintf(text, "  %s%s: and %d more\n", prefix, finding.Check, d.Counts[finding.Check]-printedPerCheck)
		}
	}
}

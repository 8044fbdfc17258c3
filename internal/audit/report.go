package audit

import (
	"fmt"
	"strings"

	"github.com/lockstep/lockstep/internal/explorer"
)

// Report is the audit of one or more devices.
type Report struct {
	Verdict explorer.Verdict `json:"verdict"`
	Devices []Device         `json:"devices"`
}

// Device is the audit of one capture.
type Device struct {
	Verdict     explorer.Verdict `json:"verdict"`
	DepsFile    string           `json:"deps_file"`
	RecordsFile string           `json:"records_file"`
	Tasks       int              `json:"tasks"`
	// Edges counts each ordered pair once.
	Edges int `json:"edges"`
	Rows  int `json:"rows"`
	Cores int `json:"cores"`

	Violations []Finding `json:"violations"`
	// Incomplete holds the signs that records were lost.
	Incomplete []Finding `json:"incomplete"`
	// Counts gives the number of findings of each check, listed or not.
	Counts map[string]int `json:"counts"`
	// Notes say what this capture did not allow to be checked.
	Notes []string `json:"notes"`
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
	verdicts := map[explorer.Verdict]int{}
	for _, device := range r.Devices {
		verdicts[device.Verdict]++
		fmt.Fprintf(&text, "%s %s: %d tasks, %d edges, %d rows, %d cores\n",
			strings.ToUpper(string(device.Verdict)), device.RecordsFile, device.Tasks, device.Edges, device.Rows, device.Cores)
		device.printFindings(&text, "", device.Violations)
		device.printFindings(&text, "incomplete, ", device.Incomplete)
		for _, note := range device.Notes {
			fmt.Fprintf(&text, "  note: %s\n", note)
		}
	}
	if len(r.Devices) > 1 {
		fmt.Fprintf(&text, "%s %d devices: %d held, %d violated, %d inconclusive\n",
			strings.ToUpper(string(r.Verdict)), len(r.Devices), verdicts[explorer.Held], verdicts[explorer.Violated], verdicts[explorer.Inconclusive])
	}
	return text.String()
}

func (d *Device) printFindings(text *strings.Builder, prefix string, findings []Finding) {
	printed := map[string]int{}
	for _, finding := range findings {
		switch printed[finding.Check]++; {
		case printed[finding.Check] <= printedPerCheck:
			fmt.Fprintf(text, "  %s%s: %s\n", prefix, finding.Check, finding.Message)
		case printed[finding.Check] == printedPerCheck+1:
			fmt.Fprintf(text, "  %s%s: and %d more\n", prefix, finding.Check, d.Counts[finding.Check]-printedPerCheck)
		}
	}
}

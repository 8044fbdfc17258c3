// Package audit judges captures from real devices. Every check is sound: it
// fails only on what no correct runtime can record. Lost records make a
// capture inconclusive, never violated.
package audit

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/lockstep/lockstep/internal/formats/capture"
	"github.com/lockstep/lockstep/internal/search"
)

// Run audits the captures that paths name, one at a time, since each has its
// own ids and clock. Two clocks of one device may disagree by skew cycles.
// A device that cannot be read is reported as Unreadable, beside the others.
func Run(paths []string, skew uint64) Report {
	found := capture.Find(paths)
	report := Report{Verdict: search.Held, Skipped: found.Skipped}
	for _, location := range found.Locations {
		device := auditDevice(location, skew)
		report.Devices = append(report.Devices, device)
		if slices.Index(bySeverity, device.Verdict) > slices.Index(bySeverity, report.Verdict) {
			report.Verdict = device.Verdict
		}
	}
	return report
}

// bySeverity orders the verdicts. A violation comes last, so that damage elsewhere never hides it.
var bySeverity = []search.Verdict{search.Held, search.Inconclusive, Unreadable, search.Violated}

func auditDevice(location capture.Location, skew uint64) Device {
	var device Device
	deps, records, err := location.Read()
	if err != nil {
		device = newDevice(Unreadable)
		device.Error = err.Error()
	} else {
		device = judge(deps, records, skew)
	}
	device.Path = location.Path
	device.DepsFile = location.Deps
	device.RecordsFile = location.Records
	return device
}

type auditor struct {
	deps    *capture.Deps
	records *capture.Records
	skew    uint64
	// runs sums up the rows of each of deps.Tasks.
	runs   []run
	result Device
}

func judge(deps *capture.Deps, records *capture.Records, skew uint64) Device {
	a := auditor{deps: deps, records: records, skew: skew, result: newDevice(search.Held)}
	a.result.Tasks = deps.Listed
	a.result.Rows = len(records.Kernels)
	a.result.Cores = len(records.CoreTypes)
	a.attributeRows()
	a.checkUniqueIDs()
	a.checkOrder()
	a.checkShapes()
	a.checkCores()
	a.checkAssignment()
	if len(a.result.Violations) > 0 {
		a.result.Verdict = search.Violated
	} else if len(a.result.Incomplete) > 0 {
		a.result.Verdict = search.Inconclusive
	}
	return a.result
}

// exceeds reports whether a time on one clock is after a time on another, even allowing for skew.
func (a *auditor) exceeds(earlier, later uint64) bool {
	return earlier > later && earlier-later > a.skew
}

// evidence is what a finding points at.
type evidence struct {
	tasks  []uint64
	cores  []int
	cycles []uint64
}

func rowsEvidence(rows ...*capture.Kernel) (found evidence) {
	for _, row := range rows {
		found.tasks = append(found.tasks, row.Task)
		found.cores = append(found.cores, row.Core)
		found.cycles = append(found.cycles, row.Start, row.End)
	}
	return found
}

// full counts a finding of check, and reports whether enough of them are listed already.
func (a *auditor) full(check string) bool {
	a.result.Counts[check]++
	return a.result.Counts[check] > listedPerCheck
}

func (a *auditor) violated(check string, found evidence, format string, args ...any) {
	if !a.full(check) {
		a.result.Violations = append(a.result.Violations, found.finding(check, fmt.Sprintf(format, args...)))
	}
}

func (a *auditor) incomplete(check string, found evidence, format string, args ...any) {
	if !a.full(check) {
		a.result.Incomplete = append(a.result.Incomplete, found.finding(check, fmt.Sprintf(format, args...)))
	}
}

func (a *auditor) notef(format string, args ...any) {
	a.result.Notes = append(a.result.Notes, fmt.Sprintf(format, args...))
}

func (e evidence) finding(check, message string) Finding {
	finding := Finding{Check: check, Message: message, Cores: slices.Compact(e.cores), Cycles: e.cycles}
	for _, id := range slices.Compact(e.tasks) {
		finding.Tasks = append(finding.Tasks, strconv.FormatUint(id, 10))
	}
	return finding
}

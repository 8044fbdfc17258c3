// Package audit judges captures from real devices. Every check is sound: it
// fails only on what no correct runtime can record. Lost records make a
// capture inconclusive, never violated.
package audit

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/lockstep/lockstep/internal/formats/capture"
	"github.com/lockstep/lockstep/internal/formats/dag"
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
	read, err := location.Read()
	if err != nil {
		device = newDevice(Unreadable)
		device.Error = err.Error()
	} else {
		device = judge(read, skew)
	}
	device.Path = location.Path
	device.DepsFile = location.Deps
	device.RecordsFile = location.Records
	return device
}

type auditor struct {
	capture *capture.Capture
	deps    *capture.Deps
	records *capture.Records
	skew    uint64
	graph   *dag.Graph
	order   []int32 // topological
	// opaqueGraphs holds the outer tasks of nodes that have rows but are not listed.
	opaqueGraphs map[int32]bool
	// strangers holds the ids that have rows, and are neither listed nor nodes.
	strangers map[uint64]bool

	// run is the one in hand, or nil while the graph alone is checked.
	run *capture.Run
	// tallies sums up the run's rows for each of deps.Tasks.
	tallies []tally
	noted   map[string]bool // by format
	result  Device
}

func judge(read *capture.Capture, skew uint64) Device {
	a := auditor{
		capture: read, deps: read.Deps, records: read.Records, skew: skew, result: newDevice(search.Held),
		opaqueGraphs: map[int32]bool{}, strangers: map[uint64]bool{}, noted: map[string]bool{},
	}
	a.checkUniqueIDs()
	acyclic := a.checkCycles()
	for _, loss := range a.records.Losses {
		a.incomplete("lost-records", evidence{}, "the file reports a loss: %s", loss)
	}
	for index := range read.Runs {
		a.run = &read.Runs[index]
		a.attributeRows()
		a.checkOrder()
		a.checkShapes()
		a.checkCores()
	}
	a.run = nil
	a.noteUncheckedTasks()
	if len(a.records.Dispatches) == 0 {
		a.notef("there are no scheduler_tasks or aicpu_tasks, so dispatch and finish times were not checked")
	}
	a.checkAssignment()
	if acyclic {
		size := len(a.deps.Tasks) + a.graph.EdgeCount() + len(a.deps.Accesses)
		a.noteUnorderedConflicts(leastSteps + stepsPerItem*budget(size))
	}
	a.result.Notes = append(a.result.Notes, read.NameProblems...)
	a.result.Tasks = a.countTasks()
	a.result.Edges = a.graph.EdgeCount()
	a.result.Rows = len(a.records.Kernels)
	a.result.Cores = len(a.records.CoreTypes)
	a.result.Runs = len(read.Runs)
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
		a.result.Violations = append(a.result.Violations, found.finding(check, a.message(format, args...)))
	}
}

func (a *auditor) incomplete(check string, found evidence, format string, args ...any) {
	if !a.full(check) {
		a.result.Incomplete = append(a.result.Incomplete, found.finding(check, a.message(format, args...)))
	}
}

// notef adds a note. A kind of note that applies to several runs is given only for the first.
func (a *auditor) notef(format string, args ...any) {
	if a.run != nil && a.noted[format] {
		return
	}
	a.noted[format] = true
	a.result.Notes = append(a.result.Notes, a.message(format, args...))
}

// message says which run it is about, if there are several.
func (a *auditor) message(format string, args ...any) string {
	text := fmt.Sprintf(format, args...)
	if a.run == nil || len(a.capture.Runs) == 1 {
		return text
	}
	return fmt.Sprintf("in run %d, %s", a.run.Epoch, text)
}

func (e evidence) finding(check, message string) Finding {
	finding := Finding{Check: check, Message: message, Cores: slices.Compact(e.cores), Cycles: e.cycles}
	for _, id := range slices.Compact(e.tasks) {
		finding.Tasks = append(finding.Tasks, strconv.FormatUint(id, 10))
	}
	return finding
}

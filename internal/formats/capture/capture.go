// Package capture finds and reads what a device's profiler leaves behind: a
// deps.json, which holds the task graph, and the swimlane records, which say
// when each kernel ran on which core. It checks form only; package audit judges.
package capture

import (
	"cmp"
	"fmt"

	"github.com/lockstep/lockstep/internal/formats/textfile"
)

// The runtimes of simpler, which differ in what their ids mean.
const (
	hostBuildGraph = "host_build_graph"
	ringBuffer     = "tensormap_and_ringbuffer"
)

// maxRunWork bounds the runs of a file times the size of their graph, since each run is checked against all of it.
const maxRunWork = 1_000_000_000

// A Capture is one device's graph with its records.
type Capture struct {
	Deps    *Deps
	Records *Records
	// Runs has at least one entry.
	Runs []Run
	// NameProblems says why some name_map file was not used, or not all of it.
	NameProblems []string

	runtime     string // "" if neither file says
	kernelNames map[int32]string
	outers      outerTasks
}

// Join makes a capture of its two files, unless they show that they do not belong together.
func Join(deps *Deps, records *Records) (*Capture, error) {
	if deps.runtime != "" && records.runtime != "" && deps.runtime != records.runtime {
		return nil, fmt.Errorf("%s is from the runtime %s, but its records are from %s",
			deps.File.Path, textfile.Quote(deps.runtime), textfile.Quote(records.runtime))
	}
	joined := &Capture{Deps: deps, Records: records, Runs: records.runs()}
	if size := len(deps.Tasks) + len(deps.Edges); size > maxRunWork/len(joined.Runs) {
		return nil, fmt.Errorf("%s: %d runs of its %d tasks and edges are more than the limit of %d in all",
			deps.File.Path, len(joined.Runs), size, maxRunWork)
	}
	joined.runtime = cmp.Or(deps.runtime, records.runtime)
	joined.outers = findOuterTasks(deps, joined.runtime)
	return joined, nil
}

// TokensAreTaskIDs reports whether a run is from host_build_graph on a5, which writes a task's id in place of
// the core's count. No field says so, but every row shows it, and a capture from another runtime cannot be one.
func (c *Capture) TokensAreTaskIDs(run Run) bool {
	if c.runtime != "" && c.runtime != hostBuildGraph {
		return false
	}
	for index := range run.Kernels {
		if row := &run.Kernels[index]; row.Token != row.Task {
			return false
		}
	}
	return true
}

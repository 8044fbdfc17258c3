package profiler

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"os"
	"path/filepath"
	"slices"
)

// NoKernel fills the places of [Task.Kernels] that a task does not use.
const NoKernel = -1

// A Task describes one submitted task to a [Capture].
type Task struct {
	ID uint64
	// Kernels holds the kernel's number on AIC, AIV0 and AIV1. A task for either
	// AIV uses the AIV0 place. A dummy, or a graph's outer task, has [NoKernel] in all three.
	Kernels   [3]int32
	Blocks    int // 0 if unknown
	SyncStart bool
}

// An Edge says that task From ends before task To starts.
type Edge struct {
	From, To uint64
	Explicit bool // asked for, rather than found from overlapping arguments
}

// A Capture is one run on one device, in the form that `lockstep audit` checks.
type Capture struct {
	Clusters   int // cluster c has the cores c, Clusters+2c and Clusters+2c+1
	Schedulers int // cluster c belongs to scheduler c mod Schedulers
	Tasks      []Task
	Edges      []Edge
	Records    []Record // in any order
	// Names holds the names of tasks and nodes, by the numbers in [Task.Kernels]. It may be short or empty.
	Names []string
	// Launches describes the nodes of the tasks that ran a graph. Those are not in Tasks, nor their edges in Edges.
	Launches []Launch
}

const (
	maxClusters = 1 << 16
	clockHertz  = 1_000_000_000 // a record's times are nanoseconds
	// swimlaneLevel is simpler's level for kernels with dispatch and finish times, and no scheduler phases.
	swimlaneLevel = 2
)

// nameOf returns the name of a task's first kernel, or "".
func (c *Capture) nameOf(task Task) string {
	for _, kernel := range task.Kernels {
		if kernel >= 0 && int(kernel) < len(c.Names) {
			return c.Names[kernel]
		}
	}
	return ""
}

// Write saves deps.json and chip_swimlane_records.json in directory, which it
// creates if need be. Neither file is replaced until both are fully written.
func (c *Capture) Write(directory string) error {
	if err := c.validate(); err != nil {
		return err
	}
	if err := c.write(directory); err != nil {
		return fmt.Errorf("profiler: writing the capture: %w", err)
	}
	return nil
}

func (c *Capture) validate() error {
	if c.Clusters < 1 || c.Clusters > maxClusters {
		return fmt.Errorf("profiler: Clusters %d is outside 1 to %d", c.Clusters, maxClusters)
	}
	if c.Schedulers < 1 {
		return fmt.Errorf("profiler: Schedulers %d is less than 1", c.Schedulers)
	}
	for index, record := range c.Records {
		if record.Core < 0 || int(record.Core) >= 3*c.Clusters {
			return fmt.Errorf("profiler: record %d: Core %d is outside 0 to %d", index, record.Core, 3*c.Clusters-1)
		}
	}
	for index, launch := range c.Launches {
		if err := launch.validate(); err != nil {
			return fmt.Errorf("profiler: launch %d: %w", index, err)
		}
	}
	return nil
}

func (c *Capture) write(directory string) error {
	if err := os.MkdirAll(directory, 0o777); err != nil {
		return err
	}
	deps, err := stage(directory, c.encodeDeps)
	if err != nil {
		return err
	}
	swimlane, err := stage(directory, c.encodeSwimlane)
	if err == nil {
		err = os.Rename(deps, filepath.Join(directory, "deps.json"))
	}
	if err == nil {
		err = os.Rename(swimlane, filepath.Join(directory, "chip_swimlane_records.json"))
	}
	if err != nil {
		_, _ = os.Remove(deps), os.Remove(swimlane) // either may be gone already
	}
	return err
}

// stage writes a temporary file in directory through to the disk, and returns its path.
func stage(directory string, encode func(*bufio.Writer)) (string, error) {
	file, err := os.CreateTemp(directory, ".capture-*")
	if err != nil {
		return "", err
	}
	out := bufio.NewWriter(file)
	encode(out)
	if err := errors.Join(out.Flush(), file.Chmod(0o644), file.Sync(), file.Close()); err != nil {
		return "", errors.Join(err, os.Remove(file.Name()))
	}
	return file.Name(), nil
}

// encodeDeps writes ids as strings, because many readers round large JSON numbers.
func (c *Capture) encodeDeps(out *bufio.Writer) {
	fmt.Fprint(out, `{"tasks": `)
	encodeRows(out, c.allTasks(), func(task listedTask) {
		fmt.Fprintf(out, `{"task_id": "%d", "kernel_ids": [%d, %d, %d], `, task.ID, task.Kernels[0], task.Kernels[1], task.Kernels[2])
		if name := c.nameOf(task.Task); name != "" {
			quoted, _ := json.Marshal(name) // any string can be encoded
			fmt.Fprintf(out, `"name": %s, `, quoted)
		}
		if task.isNode {
			fmt.Fprintf(out, `"outer_task": "%d", "node": %d, `, task.outer, task.node)
		}
		if task.Blocks > 0 {
			fmt.Fprintf(out, `"block_num": %d, `, task.Blocks)
		}
		fmt.Fprintf(out, `"sync_start": %t, "args": []}`, task.SyncStart)
	})
	fmt.Fprint(out, `, "tensors": [], "edges": `)
	encodeRows(out, c.allEdges(), func(edge Edge) {
		source := "tensormap"
		if edge.Explicit {
			source = "explicit"
		}
		fmt.Fprintf(out, `{"pred": "%d", "succ": "%d", "source": %q}`, edge.From, edge.To, source)
	})
	fmt.Fprintln(out, "}")
}

func (c *Capture) encodeSwimlane(out *bufio.Writer) {
	types, threads := make([]string, 3*c.Clusters), make([]int, 3*c.Clusters)
	for cluster := range c.Clusters {
		aiv, thread := c.Clusters+2*cluster, cluster%c.Schedulers
		types[cluster], types[aiv], types[aiv+1] = "aic", "aiv", "aiv"
		threads[cluster], threads[aiv], threads[aiv+1] = thread, thread, thread
	}
	fmt.Fprintf(out, `{"chip_swimlane_level": %d, `, swimlaneLevel)
	fmt.Fprintf(out, `"metadata": {"clock_freq_hz": %d, "num_cores": %d, "core_types": `, clockHertz, len(types))
	encodeRows(out, slices.Values(types), func(name string) { fmt.Fprintf(out, "%q", name) })
	fmt.Fprint(out, `, "core_to_thread": `)
	encodeRows(out, slices.Values(threads), func(thread int) { fmt.Fprint(out, thread) })

	records := slices.Clone(c.Records)
	slices.SortFunc(records, func(a, b Record) int {
		return cmp.Or(cmp.Compare(a.Core, b.Core), cmp.Compare(a.Token, b.Token))
	})
	fmt.Fprint(out, `}, "aicore_tasks": `)
	encodeRows(out, slices.Values(records), func(r Record) {
		fmt.Fprintf(out, "[%d, %d, %d, %d, %d]", r.Core, r.Task, r.Token, r.Start, r.End)
	})
	fmt.Fprint(out, `, "aicpu_tasks": `)
	encodeRows(out, slices.Values(records), func(r Record) {
		fmt.Fprintf(out, "[%d, %d, %d, %d]", r.Core, r.Token, r.Dispatch, r.Finish)
	})
	fmt.Fprintln(out, "}")
}

// encodeRows writes a JSON array, one element a line. out keeps the first error for Flush.
func encodeRows[T any](out *bufio.Writer, rows iter.Seq[T], encode func(T)) {
	fmt.Fprint(out, "[")
	separator := "\n  "
	for row := range rows {
		fmt.Fprint(out, separator)
		encode(row)
		separator = ",\n  "
	}
	fmt.Fprint(out, "\n]")
}

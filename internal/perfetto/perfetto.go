// Package perfetto writes the kernels of a run as Chrome trace-event JSON, which
// Perfetto and chrome://tracing open. The profiler and "lockstep trace" share it,
// so it imports only the standard library.
package perfetto

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
)

// A Process is one run on one device. Its time starts with its first slice.
type Process struct {
	Name string
	// Hertz is the number of cycles in a second.
	Hertz uint64
	// CoreTypes has a name such as "AIC" for every core that a slice is on.
	CoreTypes []string
	Slices    []Slice
	// Edges may name tasks that have no slices, such as dummies and launches.
	Edges []Edge
	// Nodes holds the tasks that are nodes of a launched graph, each once.
	Nodes []Node
}

// A Slice is one block of a task on one core, with its times in cycles.
type Slice struct {
	Task       uint64
	Name       string // may be empty
	Core       int
	Start, End uint64
}

// An Edge says that task From ends before task To starts.
type Edge struct{ From, To uint64 }

// A Node says that Task is node number Index of the graph that the task Launch runs.
type Node struct {
	Task, Launch uint64
	Index        int
}

// A Writer writes one trace, a process at a time.
type Writer struct {
	out       *bufio.Writer // keeps the first error for Close
	separator string
	// Processes and tracks take ids from one series, since viewers take a
	// track whose id is that of a process for its main thread.
	lastID   int
	lastFlow uint64
}

// NewWriter begins a trace, which is complete once [Writer.Close] returns.
func NewWriter(out io.Writer) *Writer {
	w := &Writer{out: bufio.NewWriter(out), separator: "\n"}
	fmt.Fprint(w.out, `{"displayTimeUnit": "ns", "traceEvents": [`)
	return w
}

// Close ends the trace, and returns the first error of writing it.
func (w *Writer) Close() error {
	fmt.Fprint(w.out, "\n]}\n")
	return w.out.Flush()
}

// Add writes a process, with a track for each core. It fails only if the times cannot be shown.
func (w *Writer) Add(process *Process) error {
	times, err := newClock(process)
	if err != nil {
		return err
	}
	tracks := w.writeTracks(process, times)
	w.writeSlices(process, tracks, times)
	for _, each := range arrows(process) {
		w.writeArrow(&process.Slices[each.from], &process.Slices[each.to], tracks, times)
	}
	return nil
}

func (w *Writer) event(format string, args ...any) {
	fmt.Fprint(w.out, w.separator)
	fmt.Fprintf(w.out, format, args...)
	w.separator = ",\n"
}

// writeTracks names the process and its cores, and returns the fields that put an event on each core.
func (w *Writer) writeTracks(process *Process, times clock) (tracks []string) {
	w.lastID++
	pid := w.lastID
	w.event(`{"ph": "M", "name": "process_name", "pid": %d, "args": {"name": %s, "first_cycle": "%d"}}`,
		pid, quote(process.Name), times.origin)
	for core, coreType := range process.CoreTypes {
		w.lastID++
		track := fmt.Sprintf(`"pid": %d, "tid": %d`, pid, w.lastID)
		w.event(`{"ph": "M", "name": "thread_name", %s, "args": {"name": %s}}`,
			track, quote(fmt.Sprintf("core %d (%s)", core, coreType)))
		w.event(`{"ph": "M", "name": "thread_sort_index", %s, "args": {"sort_index": %d}}`, track, core)
		tracks = append(tracks, track)
	}
	return tracks
}

// writeSlices writes ids as strings, because viewers round large JSON numbers.
func (w *Writer) writeSlices(process *Process, tracks []string, times clock) {
	nodes := make(map[uint64]Node, len(process.Nodes))
	for _, node := range process.Nodes {
		nodes[node.Task] = node
	}
	for index := range process.Slices {
		slice := &process.Slices[index]
		name := "task " + strconv.FormatUint(slice.Task, 10)
		nodeFields := ""
		if node, isNode := nodes[slice.Task]; isNode {
			name = fmt.Sprintf("node %d of task %d", node.Index, node.Launch)
			nodeFields = fmt.Sprintf(`, "outer_task": "%d", "node": %d`, node.Launch, node.Index)
		}
		if slice.Name != "" {
			name = slice.Name
		}
		start, end := times.span(slice)
		w.event(`{"ph": "X", "cat": "kernel", "name": %s, %s, "ts": %s, "dur": %s, "args": {"task_id": "%d"%s}}`,
			quote(name), tracks[slice.Core], times.micros(start), times.micros(end-start), slice.Task, nodeFields)
	}
}

// writeArrow writes a flow. Viewers bind each of its ends to the slice that encloses
// the end's time, so that time is in the middle, away from any slice that touches.
func (w *Writer) writeArrow(from, to *Slice, tracks []string, times clock) {
	fromStart, fromEnd := times.span(from)
	toStart, toEnd := times.span(to)
	leaves := fromStart + (fromEnd-fromStart)/2
	arrives := toStart + (toEnd-toStart)/2
	if leaves > arrives {
		// The consumer ran too early. A flow cannot go back in time, so it needs a time within both slices.
		if fromStart >= toEnd {
			return
		}
		shared := max(fromStart, toStart)
		leaves = shared + (min(fromEnd, toEnd)-shared)/2
		arrives = leaves
	}
	w.lastFlow++
	w.event(`{"ph": "s", "cat": "edge", "name": "edge", "id": "%#x", %s, "ts": %s}`,
		w.lastFlow, tracks[from.Core], times.micros(leaves))
	w.event(`{"ph": "f", "bp": "e", "cat": "edge", "name": "edge", "id": "%#x", %s, "ts": %s}`,
		w.lastFlow, tracks[to.Core], times.micros(arrives))
}

func quote(text string) []byte {
	quoted, _ := json.Marshal(text) // any string can be encoded
	return quoted
}

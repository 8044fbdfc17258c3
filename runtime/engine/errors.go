package engine

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

// The engine's own errors. A submission can also be refused with those of package
// graph, and with ringheap.ErrTooLarge or ringheap.ErrPinned. A refusal changes
// nothing, and the run goes on.
var (
	// ErrConfig is a [Config] field out of range, or an [Engine] that [New] did not make.
	ErrConfig = errors.New("invalid configuration")
	// ErrBusy is a run that overlaps another, or the kernels that a stalled one left behind.
	ErrBusy = errors.New("engine: the previous run has not ended")
	// ErrRunOver is a [Run] used after its [Engine.Run] has returned.
	ErrRunOver = errors.New("engine: the run is over")
	// ErrConcurrent is a [Run] used by two goroutines at once, or from a kernel. It
	// fails the run. As with a map, not every such use is noticed.
	ErrConcurrent = errors.New("engine: only the body's goroutine may use its Run")
	// ErrNoScope is a fresh output outside [Run.Scope].
	ErrNoScope = errors.New("a fresh output needs a scope")
	// ErrGang is a SyncStart task with more blocks than the device can run at once.
	ErrGang = errors.New("the device has no room for all blocks of a SyncStart task")
	// ErrWroteRead, inside a [*TaskError], is a kernel that [Config.CheckAccess] has caught.
	ErrWroteRead = errors.New("the kernel changed what it declared as read")
	// ErrStalled matches a [*StallError].
	ErrStalled = errors.New("engine: stalled")
)

// A TaskError is a kernel's error or panic.
type TaskError struct {
	Task  uint64 // for a node, its launch
	Node  int    // -1 for a task submitted directly
	Block int
	Name  string
	Err   error
}

// Error names the task and the cause.
func (e *TaskError) Error() string {
	place := fmt.Sprintf("task %d", e.Task)
	if e.Node >= 0 {
		place += fmt.Sprintf(", node %d", e.Node)
	}
	if e.Name != "" {
		place += fmt.Sprintf(" (%s)", e.Name)
	}
	return fmt.Sprintf("engine: %s, block %d: %v", place, e.Block, e.Err)
}

// Unwrap returns the cause.
func (e *TaskError) Unwrap() error { return e.Err }

// A StallError reports the unfinished tasks of a run that stopped making
// progress, in the order of submission. A launch counts as one task.
type StallError struct {
	After   time.Duration // Config.Stall
	Running []TaskInfo    // some kernel has started
	Ready   []TaskInfo    // nothing to wait for, but no kernel has started
	Waiting []TaskInfo    // waiting for other tasks
	// Collecting says that a call of the profiler's Collect had not returned. Schedulers wait for it once their buffers are full.
	Collecting bool
}

// TaskInfo names a task in a report.
type TaskInfo struct {
	ID   uint64
	Name string
}

// Error counts the tasks in each state, and names the first few.
func (e *StallError) Error() string {
	text := fmt.Sprintf("%v: no progress for %v; %s; %s; %s", ErrStalled, e.After,
		listTasks("running", e.Running), listTasks("ready", e.Ready), listTasks("waiting", e.Waiting))
	if e.Collecting {
		text += "; Profiler.Collect has not returned"
	}
	return text
}

// Unwrap returns [ErrStalled].
func (e *StallError) Unwrap() error { return ErrStalled }

func listTasks(state string, tasks []TaskInfo) string {
	const shown = 5
	if len(tasks) == 0 {
		return "none " + state
	}
	var names []string
	for _, task := range tasks[:min(len(tasks), shown)] {
		name := fmt.Sprintf("task %d", task.ID)
		if task.Name != "" {
			name += fmt.Sprintf(" (%s)", task.Name)
		}
		names = append(names, name)
	}
	if len(tasks) > shown {
		names = append(names, "...")
	}
	return fmt.Sprintf("%d %s: %s", len(tasks), state, strings.Join(names, ", "))
}

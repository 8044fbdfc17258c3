package judge

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/suite"
	"github.com/lockstep/lockstep/properties/internal/tile"
	"github.com/lockstep/lockstep/runtime/engine"
	"github.com/lockstep/lockstep/runtime/graph"
)

// model checks what the model predicts exactly (addresses, affine hits, arguments
// and bytes) and what it bounds (the high-water mark, and which error wins).
type model struct {
	*facts
	want   engine.Stats
	latest *unit // placed

	faults []Event
	told   error // the run's error, as a submission or a wait reported it

	oldest, liveBytes int // as far as releases have been announced
}

func differs[T any](what string, model, runtime T) *search.Violation {
	violation := violated("model", what, "the runtime and the model disagree on %s", what)
	violation.Diff = suite.Diff(model, runtime)
	return violation
}

func (m *model) check(event *Event) *search.Violation {
	switch u := event.unit; event.Kind {
	case engine.Placed:
		return m.checkPlacement(event)
	case Answered, Waited:
		return m.checkAnswer(event)
	case KernelStarted:
		if m.VirtualTime && len(m.faults) > 0 && event.Time > m.faults[0].Time {
			return violated("model", "kernel after the failure", "%s starts although the run failed earlier: %v", m.name(u), m.faults[0].Err)
		}
		return m.checkCall(u, event.Call)
	case KernelEnded:
		if event.Busy && event.Digest != u.call().Digest {
			return violated("model", "wrong bytes read", "%s reads other bytes than it would if the tasks ran one by one; it uses %s",
				m.name(u), m.arguments(u))
		}
	case engine.Dispatched:
		if busy := len(m.cores[event.Core]) > 0; event.Pending != busy {
			return m.about(u, differs("whether a dispatch is pending", busy, event.Pending))
		}
	case engine.Finished:
		return m.checkFinish(u)
	case engine.DrainBegun:
		m.want.Drains++
	case Faulted:
		m.faults = append(m.faults, *event)
	case Ended:
		if m.result != nil {
			return cmp.Or(m.checkResult(), m.checkLeftovers(event.Outcome.Stats))
		}
		return cmp.Or(m.checkResult(), m.checkMemory(), m.checkStats(event.Outcome.Stats), m.checkProfile(event.Outcome.Profile))
	default:
	}
	return nil
}

func (m *model) checkPlacement(event *Event) *search.Violation {
	task := event.unit
	switch {
	case task.ID != m.want.Tasks:
		return differs("a task's id", m.want.Tasks, task.ID)
	case event.Offset != task.Offset:
		return m.about(task, differs("a block's address", task.Offset, event.Offset))
	case event.Affine != task.Affine && (task.Affine || !m.AfterAbort):
		return m.about(task, differs("whether a launch is affine", task.Affine, event.Affine))
	}
	m.latest = task
	m.want.Tasks++
	if task.Graph != nil {
		m.want.Launches++
	}
	if event.Affine {
		m.want.AffineHits++
	}
	for ; m.tasks[m.oldest].released; m.oldest++ {
		m.liveBytes -= m.tasks[m.oldest].Size
	}
	m.liveBytes += task.Size
	m.want.HighWater = max(m.want.HighWater, m.liveBytes)
	return nil
}

func (m *model) about(u *unit, violation *search.Violation) *search.Violation {
	violation.Message += ", for " + m.name(u)
	return violation
}

func (m *model) checkAnswer(event *Event) *search.Violation {
	switch {
	case m.told != nil && !errors.Is(event.Err, m.told):
		return differs("the answer of a run that has failed", m.told.Error(), fmt.Sprint(event.Err))
	case event.Err != nil && !IsRefusal(event.Err):
		m.told = event.Err
	case event.Err == nil && event.Kind == Answered && !m.Unobserved:
		if m.latest == nil || !m.latest.submitted || event.Task != uint64(m.latest.ID) {
			return differs("a handle's id", uint64(m.want.Tasks-1), event.Task)
		}
	}
	return nil
}

func (m *model) checkCall(u *unit, got *Call) *search.Violation {
	want := u.call()
	switch {
	case got.Blocks != u.Blocks || got.Parts != u.Shape.Parts():
		return m.about(u, differs("a call's blocks and parts", [2]int{u.Blocks, u.Shape.Parts()}, [2]int{got.Blocks, got.Parts}))
	case !slices.Equal(got.Scalars, want.Scalars):
		return m.about(u, differs("a call's scalars", want.Scalars, got.Scalars))
	case len(got.Arguments) != len(want.Arguments):
		return m.about(u, differs("a call's number of arguments", len(want.Arguments), len(got.Arguments)))
	case !slices.Equal(got.Layouts, tile.Layouts(&u.Task)):
		return m.about(u, differs("a call's layouts", tile.Layouts(&u.Task), got.Layouts))
	}
	for i, argument := range want.Arguments {
		if bytes := m.BytesOf(argument.View); !sameBytes(got.Arguments[i], bytes) {
			return violated("model", "wrong argument", "argument %d of %s is %s, not %s", i, m.name(u), m.locate(got.Arguments[i]), m.locate(bytes))
		}
		if spare := cap(got.Arguments[i]) - len(got.Arguments[i]); spare > 0 {
			return violated("model", "argument with spare capacity", "argument %d of %s can be extended over %d bytes that are not its own", i, m.name(u), spare)
		}
	}
	return nil
}

// checkFinish keeps a task whose kernel failed from releasing those that would read its results.
func (m *model) checkFinish(u *unit) *search.Violation {
	for i := range m.faults {
		if fault := &m.faults[i]; fault.Busy && fault.Task == uint64(u.task().ID) && (u.outer == nil || fault.Node == u.ID) {
			return violated("model", "failed task finished", "%s counts as finished, although its kernel failed", m.name(u))
		}
	}
	return nil
}

// checkResult accepts any error that was first in some order of the faults.
func (m *model) checkResult() *search.Violation {
	if m.told != nil && !errors.Is(m.result, m.told) {
		return differs("which error came first", m.told.Error(), fmt.Sprint(m.result))
	}
	if m.result == nil {
		for _, fault := range m.faults {
			// Another thread may lose the race with the last task, but not by any length of time.
			if !fault.Racing || m.VirtualTime && m.lastFinish > fault.Time {
				return violated("model", "error lost", "the run succeeds after: %v", fault.Err)
			}
		}
		return nil
	}
	if errors.Is(m.result, engine.ErrStalled) || errors.Is(m.result, ErrBodyPanic) {
		return nil // live judges a stall, and a panic is not in the race
	}
	winner := slices.IndexFunc(m.faults, func(fault Event) bool { return m.explains(&fault, m.result) })
	switch {
	case winner < 0:
		return violated("model", "unexplained error", "the run fails with an error that nothing caused: %v", m.result)
	case m.VirtualTime && m.faults[winner].Time > m.faults[0].Time:
		return differs("which error came first", m.faults[0].Err.Error(), m.result.Error())
	}
	return nil
}

// explains reports whether a result is that fault's. The fault of a kernel, marked
// Busy, must come back with its task, node, block and name.
func (m *model) explains(fault *Event, result error) bool {
	if !fault.Busy {
		return errors.Is(result, fault.Err)
	}
	failure, isTask := errors.AsType[*engine.TaskError](result)
	if !isTask || failure.Task != fault.Task || failure.Node != fault.Node || failure.Block != fault.Block ||
		!m.isNamed(int(fault.Task), fault.Node, failure.Name) {
		return false
	}
	if errors.Is(fault.Err, ErrGoexit) {
		return errors.Is(result, graph.ErrPanic)
	}
	if panicked, isPanic := errors.AsType[*graph.PanicError](result); isPanic {
		value, isError := panicked.Value.(error)
		return isError && errors.Is(value, fault.Err)
	}
	return errors.Is(result, fault.Err)
}

func (m *model) checkMemory() *search.Violation {
	for i, memory := range m.Memory {
		for at, want := range memory.Model.Bytes {
			if memory.Bytes[at] != want {
				end := min(at+16, len(memory.Bytes))
				violation := differs("the final bytes", memory.Model.Bytes[at:end], memory.Bytes[at:end])
				violation.Message += fmt.Sprintf(" of buffer %d, from byte %d", i, at)
				return violation
			}
		}
	}
	return nil
}

// checkLeftovers judges the statistics of a failed run. What is live is the newest tasks, at least from the first unreleased one on.
func (m *model) checkLeftovers(got engine.Stats) *search.Violation {
	if m.Unobserved {
		return nil
	}
	want, placed := m.want, m.tasks[:m.want.Tasks]
	oldest := min(max(len(placed)-got.LiveTasks, 0), len(placed))
	if unreleased := slices.IndexFunc(placed[:oldest], func(task unit) bool { return !task.released }); unreleased >= 0 {
		oldest = unreleased
	}
	want.HighWater, want.LiveTasks = max(want.HighWater, got.HighWater), len(placed)-oldest
	want.Drains = got.Drains // an abandoned scheduler may begin one later
	for _, task := range placed[oldest:] {
		want.LiveBytes += task.Size
	}
	if got != want {
		return differs("a failed run's statistics", want, got)
	}
	return nil
}

func (m *model) checkStats(got engine.Stats) *search.Violation {
	least, most, inWindow := max(m.want.HighWater, m.LeastHighWater), 0, 0
	for id, step := range m.Steps {
		inWindow += step.Size
		if id >= m.Window {
			inWindow -= m.Steps[id-m.Window].Size
		}
		most = max(most, min(inWindow, len(m.Heap.Bytes)))
	}
	if got.HighWater < least || got.HighWater > most {
		return violated("model", "the high-water mark", "the high-water mark is %d, but this schedule allows only %d to %d", got.HighWater, least, most)
	}
	want := m.want
	if m.Unobserved {
		want = m.unobservedStats(got)
	}
	want.HighWater = got.HighWater
	if got != want {
		return differs("the run's statistics", want, got)
	}
	return nil
}

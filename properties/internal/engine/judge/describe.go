package judge

import (
	"fmt"
	"strings"

	"github.com/lockstep/lockstep/internal/picture"
	"github.com/lockstep/lockstep/model/tasks"
	"github.com/lockstep/lockstep/runtime/engine"
)

// listed is the most arguments that a message spells out.
const listed = 4

func (f *facts) name(u *unit) string {
	text, node := fmt.Sprintf("task %d", u.ID), -1
	if u.outer != nil {
		text, node = fmt.Sprintf("node %d of launch %d", u.ID, u.outer.ID), u.ID
	} else if u.Graph != nil {
		text = fmt.Sprintf("launch %d", u.ID)
	}
	if f.Name != nil {
		if given := f.Name(u.task().ID, node); given != "" {
			text += fmt.Sprintf(" (%.60q)", given)
		}
	}
	return text
}

// isNamed reports whether an error names a task or node as it was submitted. A launch has no name of its own.
func (f *facts) isNamed(task, node int, name string) bool {
	return node < 0 && f.Steps[task].Graph != nil || name == f.SubmittedName(task, node)
}

// part names the kernel call that an event is about.
func (f *facts) part(event *Event) string {
	text := f.name(event.unit)
	if event.unit.Blocks > 1 {
		text = fmt.Sprintf("block %d of %s", event.Block, text)
	}
	if event.unit.Shape.Parts() > 1 {
		text = fmt.Sprintf("part %d of %s", event.Part, text)
	}
	return text
}

// locate says where real bytes lie, without an address that would differ between replays.
func (f *facts) locate(bytes []byte) string {
	within := func(region []byte) (int, bool) {
		offset := address(bytes) - address(region)
		return int(offset), offset < uintptr(len(region))
	}
	if len(bytes) == 0 {
		return "no bytes"
	}
	if offset, inside := within(f.Heap.Bytes); inside {
		return fmt.Sprintf("heap[%d:%d]", offset, offset+len(bytes))
	}
	for i, memory := range f.Memory {
		if offset, inside := within(memory.Bytes); inside {
			return fmt.Sprintf("buffer%d[%d:%d]", i, offset, offset+len(bytes))
		}
	}
	return fmt.Sprintf("%d bytes of unknown memory", len(bytes))
}

func (f *facts) arguments(u *unit) string {
	arguments := u.Arguments
	if u.outer != nil {
		arguments = u.call().Arguments
	}
	verbs := map[tasks.Access]string{tasks.Read: "read", tasks.Write: "write", tasks.ReadWrite: "read and write", tasks.Fresh: "output"}
	var texts []string
	for i, argument := range arguments[:min(len(arguments), listed)] {
		text := verbs[argument.Access] + " " + f.locate(f.BytesOf(argument.View))
		if grid := u.GridOf(i); grid.Stride > 0 {
			text += fmt.Sprintf(" in rows of %d every %d", grid.Width, grid.Stride)
		}
		texts = append(texts, text)
	}
	if len(arguments) > listed {
		texts = append(texts, fmt.Sprintf("%d more", len(arguments)-listed))
	}
	return "{" + strings.Join(texts, ", ") + "}"
}

func shapeName(shape tasks.Shape) string {
	return [...]string{"dummy", "aic", "aiv", "aic+aiv0", "aiv", "aic+aiv1", "aiv0+aiv1", "mix"}[shape]
}

func laneName(lane tasks.Shape) string {
	return [...]string{tasks.AIC: "aic", tasks.AIV0: "aiv0", tasks.AIV1: "aiv1"}[lane]
}

// Describe says what an event's thread does, or "" if that would only be noise. Call it before See.
func (j *Judge) Describe(event *Event) string {
	if j.identify(event) != nil {
		return ""
	}
	switch event.Kind {
	case Requested, KernelEnded, DeviceExited, engine.Exited, engine.RetiredPair, engine.Submitted:
		return ""
	case Answered:
		if event.Err == nil {
			return ""
		}
	default:
	}
	return j.describe(event)
}

func (f *facts) describe(event *Event) string {
	if event.unit != nil {
		return f.describeUnit(event)
	}
	switch event.Kind {
	case engine.DrainBegun:
		return fmt.Sprintf("begins drain %d", event.Attempt)
	case engine.DrainAcknowledged:
		return fmt.Sprintf("acknowledges drain %d", event.Attempt)
	case engine.DrainReopened:
		return fmt.Sprintf("reopens after drain %d", event.Attempt)
	case engine.Exited, DeviceExited:
		return fmt.Sprintf("sends EXIT to core %d", event.Core)
	case Answered:
		return fmt.Sprintf("is refused: %v", event.Err)
	case Waited:
		return fmt.Sprintf("returns from Wait with %v", event.Err)
	case ScopeClosing:
		return "closes a scope"
	case Faulted:
		return fmt.Sprintf("fails the run: %v", event.Err)
	case BodyReturned:
		return "returns from the body"
	case Returned:
		return fmt.Sprintf("returns from Run with %v", event.Err)
	default:
		return "polls a core"
	}
}

func (f *facts) describeUnit(event *Event) string {
	switch u := event.unit; event.Kind {
	case engine.Placed:
		text := "submits " + f.name(u)
		if len(u.Arguments) > 0 {
			text += " " + f.arguments(u)
		}
		if u.Size > 0 {
			text += fmt.Sprintf(" at heap[%d:%d]", event.Offset, event.Offset+u.Size)
		}
		if event.Affine {
			text += ", as an affine replay"
		}
		return text
	case engine.Edge:
		return fmt.Sprintf("makes %s wait for task %d", f.name(u), event.From)
	case engine.Activated:
		return "activates " + f.name(u)
	case engine.Dispatched:
		return fmt.Sprintf("dispatches %s to core %d", f.part(event), event.Core)
	case KernelStarted, KernelEnded:
		return fmt.Sprintf("runs %s on core %d", f.part(event), event.Core)
	case Unblocked:
		return "sees the run's context cancelled in " + f.name(u)
	case engine.Retired:
		return fmt.Sprintf("sees core %d done with %s", event.Core, f.part(event))
	case engine.Finished:
		return "finishes " + f.name(u)
	case engine.Released:
		return "releases " + f.name(u)
	default:
		return "has made the edges of " + f.name(u)
	}
}

// View pictures what an event is about to change: the heap or the cores. Call it before See.
func (j *Judge) View(event *Event) (view picture.View, changed bool) {
	if j.identify(event) != nil {
		return view, false
	}
	switch event.Kind {
	case engine.Placed, engine.Released:
		view.Heap = j.heapView(event)
	case engine.Dispatched, engine.Retired:
		view.Cores = j.coresView(event)
	default:
		return view, false
	}
	return view, true
}

// shownTasks keeps tracing a long run linear.
const shownTasks = 64

func (f *facts) heapView(event *Event) *picture.HeapView {
	view := &picture.HeapView{Bytes: len(f.Heap.Bytes)}
	show := func(owner string, bytes []byte) {
		if offset := address(bytes) - address(f.Heap.Bytes); len(bytes) > 0 && offset < uintptr(view.Bytes) {
			view.Blocks = append(view.Blocks, picture.HeapBlock{Owner: owner, Offset: int(offset), Bytes: len(bytes)})
		}
	}
	for id := max(event.unit.ID-shownTasks, 0); id < min(event.unit.ID+shownTasks, len(f.tasks)); id++ {
		switch task := &f.tasks[id]; {
		case task.Size == 0:
		case task == event.unit && event.Kind == engine.Placed:
			show(f.name(task), event.Outputs)
			show("storage of "+f.name(task), event.Storage)
		case task != event.unit && task.placed && !task.released:
			show(f.name(task), f.Heap.Bytes[task.Offset:][:task.OutputBytes])
			show("storage of "+f.name(task), f.StorageOf(task.Step))
		}
	}
	return view
}

func (f *facts) coresView(event *Event) *picture.CoresView {
	running, pending := picture.CoreMask{Name: "running"}, picture.CoreMask{Name: "pending"}
	for core, dispatches := range f.cores {
		held := len(dispatches)
		if core == event.Core && event.Kind == engine.Dispatched {
			held++
		} else if core == event.Core {
			held--
		}
		cluster, lane := f.cluster(core)
		bit := 3*cluster + int(lane/2)
		if held > 0 {
			running.Bits = append(running.Bits, bit)
		}
		if held > 1 {
			pending.Bits = append(pending.Bits, bit)
		}
	}
	return &picture.CoresView{Clusters: f.Clusters, Masks: []picture.CoreMask{running, pending}}
}

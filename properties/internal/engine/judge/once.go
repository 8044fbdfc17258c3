package judge

import (
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/model/tasks"
	"github.com/lockstep/lockstep/runtime/engine"
)

// once checks that each block runs exactly once, on cores of its shape, one at a
// time and in order on each core, and that each core gets one EXIT, from its
// owner, while idle. In a run that fails, blocks run at most once.
type once struct {
	*facts
	progress []progress // by unit
	exits    []exits    // by core
}

type progress struct {
	blocks  []placement // only between the first dispatch and the finish
	retired int
}

type placement struct {
	cluster int32
	parts   uint8 // a bit for each that was dispatched
}

type exits struct{ announced, delivered bool }

func newOnce(f *facts) *once {
	return &once{facts: f, progress: make([]progress, f.units), exits: make([]exits, len(f.cores))}
}

func (o *once) check(event *Event) *search.Violation {
	switch u := event.unit; event.Kind {
	case engine.Dispatched:
		if violation := o.checkCore(event); violation != nil {
			return violation
		}
		return o.checkBlock(event)
	case KernelStarted:
		return o.checkStart(event)
	case KernelEnded:
		if running := o.next(event.Core); running == nil || !running.started {
			return violated("once", "not the next dispatch", "core %d ends %s, which it is not running", event.Core, o.part(event))
		}
	case engine.Retired:
		return o.checkRetirement(event)
	case engine.Activated:
		if u.activated {
			return violated("once", "activated twice", "%s is activated twice", o.name(u))
		}
	case engine.Finished:
		return o.checkFinish(u)
	case engine.Exited, DeviceExited:
		return o.checkExit(event)
	case Ended:
		for core, exit := range o.exits {
			if got := exit.announced && exit.delivered == o.WatchedDevice; !got && (o.result == nil || o.exitsBegan()) {
				return violated("once", "no exit", "core %d never gets its EXIT", core)
			}
		}
	default:
	}
	return nil
}

// exitsBegan is false for a run that failed before it started the device.
func (o *once) exitsBegan() bool {
	for _, exit := range o.exits {
		if exit.announced || exit.delivered {
			return true
		}
	}
	return len(o.tasks) > 0 && o.tasks[0].placed
}

func (o *once) checkCore(event *Event) *search.Violation {
	switch core := event.Core; {
	case event.Scheduler != o.owner(core):
		return violated("once", "foreign core", "scheduler %d dispatches to core %d, which belongs to scheduler %d", event.Scheduler, core, o.owner(core))
	case o.exits[core].announced:
		return violated("once", "work after exit", "%s goes to core %d after its EXIT", o.part(event), core)
	case len(o.cores[core]) == 2:
		return violated("once", "core overfull", "%s goes to core %d, which already holds two dispatches", o.part(event), core)
	}
	return nil
}

func (o *once) checkBlock(event *Event) *search.Violation {
	u, progress := event.unit, &o.progress[event.unit.index]
	if violation := o.checkPlace(event); violation != nil {
		return violation
	}
	if progress.blocks == nil {
		progress.blocks = make([]placement, u.Blocks)
	}
	block := &progress.blocks[event.Block]
	cluster, _ := o.cluster(event.Core)
	switch {
	case u.finished || block.parts>>event.Part&1 != 0:
		return violated("once", "block dispatched twice", "%s is dispatched a second time, to core %d", o.part(event), event.Core)
	case block.parts != 0 && int(block.cluster) != cluster:
		return violated("once", "block split", "%s goes to cluster %d, and another part of it to cluster %d", o.part(event), cluster, block.cluster)
	}
	block.cluster, block.parts = int32(cluster), block.parts|1<<event.Part
	return nil
}

// checkPlace demands a part that exists, on a core of its shape.
func (f *facts) checkPlace(event *Event) *search.Violation {
	u := event.unit
	if event.Block < 0 || event.Block >= u.Blocks || event.Part < 0 || event.Part >= u.Shape.Parts() {
		return violated("once", "no such block", "block %d, part %d of %s is dispatched, but it has %d blocks of %d parts",
			event.Block, event.Part, f.name(u), u.Blocks, u.Shape.Parts())
	}
	if _, lane := f.cluster(event.Core); !fits(u.Shape, event.Part, lane) {
		return violated("once", "wrong core", "%s, of shape %s, goes to core %d, an %s", f.part(event), shapeName(u.Shape), event.Core, laneName(lane))
	}
	return nil
}

// fits reports whether a part of a shape may run on a lane.
func fits(shape tasks.Shape, part int, lane tasks.Shape) bool {
	if shape == tasks.AIV0 || shape == tasks.AIV1 {
		return lane != tasks.AIC
	}
	return shape&lane != 0 && (shape&(lane-1)).Parts() == part
}

func (d *dispatch) is(event *Event) bool {
	return d.unit == event.unit && d.block == event.Block && d.part == event.Part
}

func (o *once) checkStart(event *Event) *search.Violation {
	switch next := o.next(event.Core); {
	case o.exits[event.Core].announced:
		return violated("once", "work after exit", "core %d runs %s after its EXIT", event.Core, o.part(event))
	case next != nil && next.started:
		return violated("once", "two kernels on a core", "core %d starts %s while it runs %s", event.Core, o.part(event), o.name(next.unit))
	case next == nil || !next.is(event):
		return violated("once", "not the next dispatch", "core %d runs %s, which is not the next that it was given", event.Core, o.part(event))
	}
	return nil
}

func (o *once) checkRetirement(event *Event) *search.Violation {
	switch held := o.cores[event.Core]; {
	case len(held) == 0 || !held[0].is(event):
		return violated("once", "completion out of turn", "%s is retired from core %d, but is not the oldest dispatch there", o.part(event), event.Core)
	case held[0].ended:
		o.progress[event.unit.index].retired++
	case held[0].started:
		return violated("once", "retired unfinished", "%s is retired from core %d before its kernel has returned", o.part(event), event.Core)
	}
	return nil // a failing run skips kernels, and their tasks then must not finish
}

func (o *once) checkFinish(u *unit) *search.Violation {
	progress := &o.progress[u.index]
	progress.blocks = nil
	switch {
	case u.finished:
		return violated("once", "finished twice", "%s finishes twice", o.name(u))
	case progress.retired != u.calls():
		return violated("once", "blocks missing", "%s finishes after %d of its %d kernel calls", o.name(u), progress.retired, u.calls())
	}
	return nil
}

func (o *once) checkExit(event *Event) *search.Violation {
	core := event.Core
	seen := &o.exits[core].delivered
	if event.Kind == engine.Exited {
		seen = &o.exits[core].announced
	}
	switch {
	case *seen:
		return violated("once", "second exit", "core %d gets a second EXIT", core)
	case event.Kind == engine.Exited && event.Scheduler != o.owner(core):
		return violated("once", "foreign exit", "scheduler %d sends EXIT to core %d, which belongs to scheduler %d", event.Scheduler, core, o.owner(core))
	case len(o.cores[core]) > 0:
		return violated("once", "exit while busy", "core %d gets its EXIT while it holds %s", core, o.name(o.cores[core][0].unit))
	}
	*seen = true
	return nil
}

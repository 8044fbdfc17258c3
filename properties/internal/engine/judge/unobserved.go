package judge

import (
	"slices"

	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/runtime/engine"
	"github.com/lockstep/lockstep/runtime/profiler"
)

// unobserved stands in for order, once and no-lost-buffer on an engine without an
// Observer. It has only the kernel calls to go by, and marks units finished from them.
type unobserved struct {
	*facts
	accepted  int
	waitedFor int     // the tasks before this are finished
	progress  []calls // by unit
	occupied  []bool  // by core
	ended     int     // kernel calls in all
}

type calls struct {
	started []bool // by block, then by part
	ended   int
}

func newUnobserved(f *facts) *unobserved {
	return &unobserved{facts: f, progress: make([]calls, f.units), occupied: make([]bool, len(f.cores))}
}

func (o *unobserved) check(event *Event) *search.Violation {
	switch event.Kind {
	case Answered:
		if event.Err != nil {
			return nil
		}
		if o.accepted++; event.Task != uint64(o.accepted-1) {
			return differs("a handle's id", uint64(o.accepted-1), event.Task)
		}
	case KernelStarted:
		return o.checkStart(event)
	case KernelEnded:
		o.occupied[event.Core] = false
		o.progress[event.unit.index].ended++
		o.ended++
	case Waited, Returned:
		if event.Err == nil {
			return o.checkWait()
		}
	case Ended:
		if o.result == nil && o.Profiled {
			return o.checkRecords(event.Outcome.Profile)
		}
	default:
	}
	return nil
}

func (o *unobserved) checkStart(event *Event) *search.Violation {
	u, own := event.unit, &o.progress[event.unit.index]
	if violation := o.checkPlace(event); violation != nil {
		return violation
	}
	if own.started == nil {
		if !o.mayStart(u) {
			return violated("order", "started early", "%s starts before all that it follows has finished", o.name(u))
		}
		own.started = make([]bool, u.calls())
	}
	switch call := event.Block*u.Shape.Parts() + event.Part; {
	case own.started[call]:
		return violated("once", "block dispatched twice", "%s runs a second time, on core %d", o.part(event), event.Core)
	case o.occupied[event.Core]:
		return violated("once", "two kernels on a core", "core %d starts %s while it runs another kernel", event.Core, o.part(event))
	default:
		own.started[call], o.occupied[event.Core] = true, true
		return nil
	}
}

func (o *unobserved) mayStart(u *unit) bool {
	siblings := o.siblings(u)
	if slices.ContainsFunc(u.Required, func(id int) bool { return !o.hasFinished(&siblings[id]) }) {
		return false
	}
	if u.outer != nil && !u.outer.activated {
		u.outer.activated = o.mayStart(u.outer)
	}
	return u.outer == nil || u.outer.activated
}

// hasFinished takes a dummy to finish as soon as it can.
func (o *unobserved) hasFinished(u *unit) bool {
	if u.finished {
		return true
	}
	for i := range u.nodes {
		if !o.hasFinished(&u.nodes[i]) {
			return false
		}
	}
	u.finished = o.progress[u.index].ended == u.calls() && o.mayStart(u)
	return u.finished
}

func (o *unobserved) checkWait() *search.Violation {
	for ; o.waitedFor < o.accepted; o.waitedFor++ {
		if task := &o.tasks[o.waitedFor]; !o.hasFinished(task) {
			return violated("order", "wait returned early", "a wait returns before %s has finished", o.name(task))
		}
	}
	return nil
}

func (o *unobserved) checkRecords(profile *profiler.Capture) *search.Violation {
	if profile == nil || len(profile.Records) != o.ended {
		return violated("no-lost-buffer", "record lost", "the profile does not have one record for each of the %d kernel calls", o.ended)
	}
	return nil
}

// unobservedStats predicts what it can of a run's statistics, and takes the rest from got.
func (f *facts) unobservedStats(got engine.Stats) engine.Stats {
	want := engine.Stats{Tasks: len(f.Steps), Drains: got.Drains}
	for _, step := range f.Steps {
		if step.Graph != nil {
			want.Launches++
		}
		if step.Affine {
			want.AffineHits++
		}
	}
	if f.AfterAbort {
		want.AffineHits = max(want.AffineHits, got.AffineHits)
	}
	return want
}

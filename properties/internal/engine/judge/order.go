package judge

import (
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/runtime/engine"
)

// order checks that nothing starts before all that it depends on has finished.
// The required edges are enough: every other conflict follows from them.
type order struct {
	*facts
	waitedFor int // the tasks before this were finished at the last Wait
}

func (o *order) check(event *Event) *search.Violation {
	switch u := event.unit; event.Kind {
	case engine.Dispatched, engine.Activated:
		return o.checkStart(u)
	case engine.Finished:
		for i := range u.nodes {
			if node := &u.nodes[i]; !node.finished {
				return violated("order", "launch finished early", "%s finishes before %s", o.name(u), o.name(node))
			}
		}
		return o.checkStart(u)
	case Waited:
		if event.Err == nil {
			return o.checkWait()
		}
	default:
	}
	return nil
}

func (o *order) checkStart(u *unit) *search.Violation {
	switch {
	case u.started:
		return nil
	case u.outer != nil && !u.outer.activated:
		return violated("order", "started early", "%s starts before its launch is activated", o.name(u))
	case u.outer == nil && !u.submitted:
		return violated("order", "started early", "%s starts before its edges are all made", o.name(u))
	}
	siblings := o.siblings(u)
	for _, id := range u.Required {
		if earlier := &siblings[id]; !earlier.finished {
			return violated("order", "started early", "%s starts before %s has finished", o.name(u), o.name(earlier))
		}
	}
	return nil
}

func (o *order) checkWait() *search.Violation {
	for ; o.waitedFor < len(o.tasks) && o.tasks[o.waitedFor].submitted; o.waitedFor++ {
		if task := &o.tasks[o.waitedFor]; !task.finished {
			return violated("order", "wait returned early", "Wait returns before %s has finished", o.name(task))
		}
	}
	return nil
}

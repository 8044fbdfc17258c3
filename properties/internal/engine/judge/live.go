package judge

import (
	"errors"
	"slices"

	"github.com/lockstep/lockstep/internal/explorer"
	"github.com/lockstep/lockstep/runtime/engine"
)

// live checks that a run which succeeds has finished every task, and that a stall
// is reported when a kernel holds the run up, and only then. Otherwise the stall
// report would hide a lost wake-up. The explorer itself finds runs that never end.
type live struct {
	*facts
	blocked []*unit // kernels that waited until the run failed
}

func (l *live) check(event *Event) *explorer.Violation {
	switch event.Kind {
	case Unblocked:
		l.blocked = append(l.blocked, event.unit.task())
	case Returned:
		if l.VirtualTime && l.Stall > 0 && event.Err != nil && l.closingSilence >= 3*l.Stall {
			return violated("live", "held up by a stuck kernel", "Run waited %v for a kernel, with a stall limit of %v", l.closingSilence, l.Stall)
		}
	case Ended:
		if report, stalled := errors.AsType[*engine.StallError](l.result); stalled {
			return l.checkStall(report)
		}
		if l.result == nil {
			return l.checkSuccess()
		}
	default:
	}
	return nil
}

func (l *live) checkSuccess() *explorer.Violation {
	for i := range l.tasks {
		if task := &l.tasks[i]; !task.finished {
			return violated("live", "task never finished", "the run succeeds, but %s never finished", l.name(task))
		}
	}
	if l.VirtualTime && l.Stall > 0 && l.longestSilence >= 2*l.Stall {
		return violated("live", "stall not reported", "nothing happened for %v, and the limit is %v, but the run succeeds", l.longestSilence, l.Stall)
	}
	return nil
}

func (l *live) checkStall(report *engine.StallError) *explorer.Violation {
	if l.Stall == 0 || l.VirtualTime && l.longestWait < l.Stall {
		return violated("live", "stalled", "the run stalls, though no kernel holds it up: %v", report)
	}
	states := make([]string, len(l.tasks))
	for i, list := range [][]engine.TaskInfo{report.Running, report.Ready, report.Waiting} {
		for _, task := range list {
			if task.ID >= uint64(len(states)) || states[task.ID] != "" {
				return violated("live", "wrong stall report", "task %d is unknown or listed twice in: %v", task.ID, report)
			}
			states[task.ID] = [...]string{running, ready, waiting}[i]
		}
	}
	for id, state := range states {
		if want := l.certainState(&l.tasks[id]); want != "" && want != state && (want != unfinished || state == "") {
			return violated("live", "wrong stall report", "%s is %s, but the report is: %v", l.name(&l.tasks[id]), want, report)
		}
	}
	return nil
}

// The states of a task in a stall report.
const (
	running    = "running"
	ready      = "ready"
	waiting    = "waiting"
	unfinished = "unfinished" // any of the three
)

// certainState returns what a task must have been when the report was written, or "" if that cannot be told.
func (l *live) certainState(task *unit) string {
	switch {
	case !task.submitted || task.finished:
		return ""
	case slices.Contains(l.blocked, task):
		return running
	case slices.ContainsFunc(task.Required, func(id int) bool { return !l.tasks[id].finished }):
		return waiting
	}
	return unfinished
}

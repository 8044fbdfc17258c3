package judge

import (
	"errors"
	"slices"

	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/runtime/engine"
)

// live checks that a run which succeeds has finished every task, and that a stall
// is reported when a kernel holds the run up, and only then. Otherwise the stall
// report would hide a lost wake-up. The explorer itself finds runs that never end.
type live struct {
	*facts
	histories []history // by task
}

// history is what a task has done, and what it is sure to have done before any stall.
type history struct{ ran, ranBefore, finishedBefore bool }

func newLive(f *facts) *live { return &live{facts: f, histories: make([]history, len(f.tasks))} }

func (l *live) check(event *Event) *search.Violation {
	switch event.Kind {
	case KernelStarted, Unblocked:
		if l.overdue() > 0 {
			return l.notReported()
		}
		known := &l.histories[event.Task]
		known.ran, known.ranBefore = true, known.ranBefore || event.Kind == Unblocked || !l.mayHaveStalled()
	case engine.Finished:
		l.histories[event.Task].finishedBefore = event.unit.outer == nil && !l.mayHaveStalled()
	case Returned:
		if event.Err == nil && l.overdue() > 0 {
			return l.notReported()
		}
		if l.overdue() > l.Stall && event.Time > l.bodyReturned {
			return violated("live", "held up by a stuck kernel",
				"Run returns %v after the run must have stalled, with a stall limit of %v", l.overdue(), l.Stall)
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

func (l *live) checkSuccess() *search.Violation {
	for i := range l.tasks {
		if task := &l.tasks[i]; !task.finished {
			return violated("live", "task never finished", "the run succeeds, but %s never finished", l.name(task))
		}
	}
	return nil
}

func (l *live) notReported() *search.Violation {
	return violated("live", "stall not reported",
		"the run goes on %v after it must have stalled, with a stall limit of %v", l.overdue(), l.Stall)
}

func (l *live) checkStall(report *engine.StallError) *search.Violation {
	if !l.mayHaveStalled() {
		return violated("live", "stalled", "the run stalls, though no kernel holds it up: %v", report)
	}
	if report.After != l.Stall {
		return violated("live", "wrong stall report", "the limit is %v, but the report is: %v", l.Stall, report)
	}
	states := slices.Repeat([]state{unlisted}, len(l.tasks))
	for i, list := range [][]engine.TaskInfo{report.Running, report.Ready, report.Waiting} {
		for _, task := range list {
			if task.ID >= uint64(len(states)) || states[task.ID] != unlisted || !l.isNamed(int(task.ID), -1, task.Name) {
				return violated("live", "wrong stall report", "task %d is unknown, misnamed or listed twice in: %v", task.ID, report)
			}
			states[task.ID] = running << i
		}
	}
	for id, state := range states {
		if task := &l.tasks[id]; state&l.possibleStates(task) == 0 {
			return violated("live", "wrong stall report", "%s is in the wrong list, or in none, of: %v", l.name(task), report)
		}
	}
	return nil
}

// A state is a set of the places that a task can have in a stall report.
type state uint8

const (
	unlisted state = 1 << iota
	running
	ready
	waiting
)

// possibleStates returns what a task can have been when the report was written.
func (l *live) possibleStates(task *unit) state {
	possible, known := running|ready|waiting, l.histories[task.ID]
	switch {
	case !task.submitted:
		return possible | unlisted
	case known.finishedBefore:
		return unlisted
	case task.finished:
		return possible | unlisted
	case known.ranBefore:
		return running
	case slices.ContainsFunc(task.Required, func(id int) bool { return !l.tasks[id].finished }):
		return waiting
	}
	if !known.ran {
		possible &^= running
	}
	if !slices.ContainsFunc(task.Required, func(id int) bool { return !l.histories[id].finishedBefore }) {
		possible &^= waiting
	}
	return possible
}

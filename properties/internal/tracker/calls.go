package tracker

import (
	"iter"

	model "github.com/lockstep/lockstep/model/tracker"
)

// call is one call on a tracker, with every choice resolved. A call of kind
// Place only announces the dispatches that follow it.
type call struct {
	kind  Kind
	index int
	token uint64
	fin   bool
}

// calls resolves an operation against the model. The caller applies each call
// to that model before it takes the next.
func calls(tracker *model.Tracker, step Operation) iter.Seq[call] {
	return func(yield func(call) bool) {
		switch step.Kind {
		case Place:
			placements(tracker, step, yield)
		case Report:
			reports(tracker, step, yield)
		case Cycle:
			cycles(tracker, step, yield)
		default:
			yield(call{step.Kind, step.Index, uint64(step.Token), step.Fin})
		}
	}
}

func placements(tracker *model.Tracker, step Operation, yield func(call) bool) {
	class := model.RunNow
	if step.Pending {
		class = model.Pending
	}
	// Candidates share no core, so taking one leaves the others as they were.
	for _, candidate := range chosen(tracker.Candidates(step.Shape.model(), class), step) {
		if !yield(call{kind: Place, index: candidate}) {
			return
		}
		for _, bit := range model.Takes(step.Shape.model(), candidate) {
			if !yield(call{kind: Dispatch, index: bit}) {
				return
			}
		}
	}
}

func reports(tracker *model.Tracker, step Operation, yield func(call) bool) {
	for _, bit := range chosen(tracker.Running(), step) {
		core := tracker.Cores[bit]
		token := core.Running
		if step.Pending && core.Pending != 0 {
			token = core.Pending
		}
		if !yield(call{Status, bit, token, step.Fin}) {
			return
		}
	}
}

func cycles(tracker *model.Tracker, step Operation, yield func(call) bool) {
	core, err := tracker.Core(step.Index)
	if err != nil {
		return
	}
	for range 1 + step.Repeats {
		if !yield(call{kind: Dispatch, index: step.Index}) || !yield(call{Status, step.Index, core.Issued, true}) {
			return
		}
	}
}

// chosen returns choice number Index and the Repeats that follow it, wrapping around.
func chosen(choices []int, step Operation) []int {
	if len(choices) == 0 {
		return nil
	}
	first := step.Index % len(choices)
	return append(choices[first:], choices[:first]...)[:min(1+step.Repeats, len(choices))]
}

func (a Assignment) model(limits model.Limits) (*model.Tracker, error) {
	return model.Assign(limits, a.Clusters, a.Schedulers, a.index())
}

package handoff

import (
	"slices"

	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/suite"
	"github.com/lockstep/lockstep/model/ring"
)

// outcome is all that one operation shows of a ring.
type outcome struct {
	Status ring.Status
	Pushed int
	Popped []int
	Length int
}

// reference is the model, with the numbering of items.
type reference struct {
	ring.Ring
	pushed int // the number of the latest item that went in
}

// applies reports whether one thread alone can make the call: it must not wait for ever.
func (r *reference) applies(operation Operation) bool {
	switch {
	case operation.Kind == Pause:
		return false
	case !operation.Kind.blocks() || r.Closed || operation.Size() == 0:
		return true
	case operation.Kind.Pushes():
		return len(r.Items)+operation.Size() <= r.Capacity
	}
	return len(r.Items) > 0
}

func (r *reference) apply(operation Operation) outcome {
	result := outcome{Status: ring.OK}
	switch {
	case operation.Kind.Pushes():
		result.Pushed, result.Status = r.Push(numbered(r.pushed, operation.Size())...)
		r.pushed += result.Pushed
	case operation.Kind.Pops():
		result.Popped, result.Status = r.Pop(operation.Size())
	default:
		r.Close()
	}
	if operation.Kind.timed() && (result.Status == ring.Full || result.Status == ring.Empty) {
		result.Status = ring.TimedOut
	}
	result.Length = len(r.Items)
	return result
}

// RunSequence makes each call on an empty queue of the given capacity and on
// the model, and fails at the first difference. It skips pauses, and blocking
// calls that would wait. What is left in the queue is then popped and compared too.
func RunSequence(env *seamrun.Env, queue Queue, capacity int, sequence []Operation) {
	model := runSequence(env, queue, capacity, sequence)
	for len(model.Items) > 0 {
		compare(env, queue, model, Operation{Kind: TryPop})
	}
}

func runSequence(env *seamrun.Env, queue Queue, capacity int, sequence []Operation) *reference {
	model := &reference{Ring: ring.Ring{Capacity: capacity}}
	for _, operation := range sequence {
		if model.applies(operation) {
			compare(env, queue, model, operation)
		}
	}
	return model
}

func compare(env *seamrun.Env, queue Queue, model *reference, operation Operation) {
	got := outcome{Status: ring.OK}
	switch {
	case operation.Kind.Pushes():
		got.Pushed, got.Status = queue.Push(operation, numbered(model.pushed, operation.Size()))
	case operation.Kind.Pops():
		got.Popped, got.Status = queue.Pop(operation)
	default:
		queue.Close()
	}
	got.Length = queue.Len()
	want := model.apply(operation)
	if env.Tracing() {
		env.Notef("%v: %s, pushed %d, popped %v", operation, got.Status, got.Pushed, got.Popped)
	}
	env.Progress() // each call is progress, however long the sequence
	sameCounts := got.Status == want.Status && got.Pushed == want.Pushed && got.Length == want.Length && len(got.Popped) == len(want.Popped)
	if !sameCounts {
		suite.Mismatch(env, "outcome", want, got)
	}
	if !slices.Equal(got.Popped, want.Popped) {
		env.Failf("fifo", "wrong item", "%v gave %v, but the oldest items are %v", operation, got.Popped, want.Popped)
	}
	reachSequential(env, model, operation, want)
}

func reachSequential(env *seamrun.Env, model *reference, operation Operation, result outcome) {
	if result.Status == ring.Full {
		env.Reach(goalFull)
	}
	if result.Pushed > 0 && result.Pushed < operation.Size() {
		env.Reach(goalPartialBatch)
	}
	if result.Pushed > 0 && (model.pushed-result.Pushed)%model.Capacity+result.Pushed > model.Capacity {
		env.Reach(goalWrappedBatch)
	}
	if model.Closed && len(result.Popped) > 0 {
		env.Reach(goalDrainAfterClose)
	}
}

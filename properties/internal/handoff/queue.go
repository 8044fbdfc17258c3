package handoff

import (
	"errors"

	"github.com/lockstep/lockstep/model/ring"
	"github.com/lockstep/lockstep/runtime/handoff"
)

// A Queue is what the suite judges: the runtime's ring, or another program's.
type Queue interface {
	// Push makes one call of a push form, and returns how many of items went in.
	Push(form Operation, items []int) (int, ring.Status)
	// Pop makes one call of a pop form.
	Pop(form Operation) ([]int, ring.Status)
	Close()
	Len() int
}

// runtimeQueue is the runtime's ring as a [Queue].
type runtimeQueue struct{ *handoff.Ring[int] }

func newRuntimeQueue(capacity, spins int) (Queue, error) {
	queue, err := handoff.New[int](capacity, handoff.WithSpins(spins))
	return runtimeQueue{queue}, err
}

func (q runtimeQueue) Push(form Operation, items []int) (count int, _ ring.Status) {
	var err error
	switch form.Kind {
	case PushBatch:
		count, err = q.PushBatch(items)
	case TryPushBatch:
		count, err = q.TryPushBatch(items)
	case TryPush:
		err = q.TryPush(items[0])
	case PushFor:
		err = q.PushFor(items[0], form.duration())
	default:
		err = q.Ring.Push(items[0])
	}
	return moved(form, count, err), statusOf(err)
}

func (q runtimeQueue) Pop(form Operation) ([]int, ring.Status) {
	var count int
	var err error
	items := make([]int, form.Size())
	switch form.Kind {
	case PopBatch:
		count, err = q.PopBatch(items)
	case TryPopBatch:
		count, err = q.TryPopBatch(items)
	case TryPop:
		items[0], err = q.TryPop()
	case PopFor:
		items[0], err = q.PopFor(form.duration())
	default:
		items[0], err = q.Ring.Pop()
	}
	return items[:moved(form, count, err)], statusOf(err)
}

// moved gives single-item forms the count that batch forms return.
func moved(form Operation, count int, err error) int {
	if !form.Kind.batch() && err == nil {
		return 1
	}
	return count
}

func statusOf(err error) ring.Status {
	switch {
	case err == nil:
		return ring.OK
	case errors.Is(err, handoff.ErrFull):
		return ring.Full
	case errors.Is(err, handoff.ErrEmpty):
		return ring.Empty
	case errors.Is(err, handoff.ErrClosed):
		return ring.Closed
	case errors.Is(err, handoff.ErrTimeout):
		return ring.TimedOut
	}
	return ring.Status(err.Error())
}

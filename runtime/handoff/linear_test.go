package handoff_test

import (
	"fmt"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/lockstep/lockstep/model/ring"
	"github.com/lockstep/lockstep/properties/linear"
	"github.com/lockstep/lockstep/runtime/handoff"
)

// A queue has the methods of a Ring that take effect at one instant. The batches do not: each
// sees how much there is at one instant, and moves that at another. Suite handoff checks those.
type queue interface {
	Push(int) error
	PushFor(int, time.Duration) error
	TryPush(int) error
	Pop() (int, error)
	PopFor(time.Duration) (int, error)
	TryPop() (int, error)
	Close()
	Len() int
}

// modelQueue gives the model a Ring's methods. Those that wait are called only when they need not.
type modelQueue struct{ ring.Ring }

var errorOf = map[ring.Status]error{
	ring.Full: handoff.ErrFull, ring.Empty: handoff.ErrEmpty, ring.Closed: handoff.ErrClosed,
}

func timedOut(err error) error {
	if err == handoff.ErrFull || err == handoff.ErrEmpty { //nolint:errorlint // they are never wrapped
		return handoff.ErrTimeout
	}
	return err
}

func (m *modelQueue) TryPush(item int) error {
	_, status := m.Ring.Push(item)
	return errorOf[status]
}

func (m *modelQueue) TryPop() (int, error) {
	items, status := m.Ring.Pop(1)
	if status != ring.OK {
		return 0, errorOf[status]
	}
	return items[0], nil
}

func (m *modelQueue) PopFor(time.Duration) (int, error) {
	item, err := m.TryPop()
	return item, timedOut(err)
}

func (m *modelQueue) PushFor(item int, _ time.Duration) error { return timedOut(m.TryPush(item)) }
func (m *modelQueue) Push(item int) error                     { return m.TryPush(item) }
func (m *modelQueue) Pop() (int, error)                       { return m.TryPop() }
func (m *modelQueue) Len() int                                { return len(m.Items) }

func producerOperations() []linear.Operation[queue] {
	item, timeout := rapid.IntRange(1, 9), rapid.Just(time.Microsecond)
	isFull := func(q queue) bool {
		model := q.(*modelQueue)
		return len(model.Items) == model.Capacity && !model.Closed
	}
	return []linear.Operation[queue]{
		linear.Op1("Push", queue.Push, item).WaitsWhile(isFull),
		linear.Op2("PushFor", queue.PushFor, item, timeout),
		linear.Op1("TryPush", queue.TryPush, item),
		linear.Op("Len", queue.Len),
	}
}

func consumerOperations() []linear.Operation[queue] {
	isEmpty := func(q queue) bool { return q.Len() == 0 && !q.(*modelQueue).Closed }
	return []linear.Operation[queue]{
		linear.Op("Pop", func(q queue) string { return fmt.Sprint(q.Pop()) }).WaitsWhile(isEmpty),
		linear.Op("PopFor", func(q queue) string { return fmt.Sprint(q.PopFor(time.Microsecond)) }),
		linear.Op("TryPop", func(q queue) string { return fmt.Sprint(q.TryPop()) }),
		linear.Op("Len", queue.Len),
	}
}

// Under "lockstep test", this gets controlled schedules.
func TestRingIsLinearizable(t *testing.T) {
	operations := []linear.Operation[queue]{linear.Do("Close", queue.Close)}
	for _, each := range producerOperations() {
		operations = append(operations, each.By("producer"))
	}
	for _, each := range consumerOperations() {
		operations = append(operations, each.By("consumer"))
	}
	for spins, capacity := range []int{1, 3} {
		t.Run(fmt.Sprint("capacity ", capacity), func(t *testing.T) {
			linear.Check(t, linear.Spec[queue]{
				New: func() queue {
					made, err := handoff.New[int](capacity, handoff.WithSpins(spins))
					if err != nil {
						t.Fatal(err)
					}
					return made
				},
				Reference:  func() queue { return &modelQueue{ring.Ring{Capacity: capacity}} },
				Operations: operations,
			})
		})
	}
}

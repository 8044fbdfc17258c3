package handoff

import (
	"errors"
	"slices"
	"strings"
	"testing"
)

func mustNew[T any](t testing.TB, capacity int) *Ring[T] {
	t.Helper()
	ring, err := New[T](capacity)
	if err != nil {
		t.Fatal(err)
	}
	return ring
}

func TestNewNamesWhatIsOutOfRange(t *testing.T) {
	for _, test := range []struct {
		capacity, spins int
		want            string
	}{
		{0, 0, "capacity 0"},
		{-1, 0, "capacity -1"},
		{MaxCapacity + 1, 0, "capacity 268435457"},
		{1, -1, "spins -1"},
	} {
		if _, err := New[int](test.capacity, WithSpins(test.spins)); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("got %v, want an error about %s", err, test.want)
		}
	}
}

func TestRingKeepsNothingAliveThatHasLeftIt(t *testing.T) {
	ring, item := mustNew[*int](t, 3), new(int)
	_, pushed := ring.PushBatch([]*int{item, item, item})
	_, popped := ring.Pop()
	wrapped := ring.Push(item)
	_, drained := ring.PopBatch(make([]*int, 3))
	if err := errors.Join(pushed, popped, wrapped, drained); err != nil {
		t.Fatal(err)
	}
	ring.Close()
	if err := ring.Push(item); !errors.Is(err, ErrClosed) {
		t.Fatalf("a push after Close returned %v", err)
	}
	if slices.Contains(ring.slots, item) {
		t.Errorf("the empty ring still holds %v", ring.slots)
	}
}

func TestMovingItemsAllocatesNothing(t *testing.T) {
	ring, batch := mustNew[int](t, 4), make([]int, 3)
	allocations := testing.AllocsPerRun(100, func() {
		_ = ring.Push(1)
		_, _ = ring.PushBatch(batch)
		_, _ = ring.Pop()
		_, _ = ring.PopBatch(batch)
	})
	if allocations != 0 || ring.Len() != 0 {
		t.Errorf("%v allocations a round, %d items left", allocations, ring.Len())
	}
}

// Two goroutines would be a data race as well, so the second producer or consumer is played with an old cursor.
func TestASecondProducerOrConsumerIsNamed(t *testing.T) {
	ring := mustNew[int](t, 4)
	first := ring.producer
	_ = ring.Push(1)
	ring.producer = first
	if err := ring.Push(2); !errors.Is(err, ErrConcurrent) {
		t.Errorf("a second producer gets %v", err)
	}
	_, _ = ring.Pop()
	if _, err := ring.Pop(); !errors.Is(err, ErrConcurrent) {
		t.Errorf("the consumer of two producers gets %v", err)
	}

	ring = mustNew[int](t, 4)
	_, _ = ring.PushBatch([]int{1, 2})
	first = ring.consumer
	_, _ = ring.PopBatch(make([]int, 2))
	ring.consumer = first
	_, _ = ring.Pop()
	if err := ring.Push(3); !errors.Is(err, ErrConcurrent) {
		t.Errorf("the producer of two consumers gets %v", err)
	}
}

// Two goroutines can both find the last slot free, and then take turns so that each count follows the one before.
func TestASideThatOverrunsItsLimitIsNamed(t *testing.T) {
	ring := mustNew[int](t, 2)
	_ = ring.Push(1)
	_, _ = ring.Pop()
	ring.release(1)
	_, err := ring.TryPop()
	if _, batchErr := ring.TryPopBatch(make([]int, 2)); !errors.Is(err, ErrConcurrent) || !errors.Is(batchErr, ErrConcurrent) {
		t.Errorf("consumers that took one item twice get %v and %v", err, batchErr)
	}

	ring = mustNew[int](t, 2)
	_, _ = ring.PushBatch([]int{1, 2})
	_ = ring.publish(1)
	err = ring.TryPush(3)
	if _, batchErr := ring.TryPushBatch([]int{4}); !errors.Is(err, ErrConcurrent) || !errors.Is(batchErr, ErrConcurrent) {
		t.Errorf("producers that overfilled the ring get %v and %v", err, batchErr)
	}
}

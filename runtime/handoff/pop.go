package handoff

import "time"

// TryPop removes the oldest item without waiting. If there is none, it returns
// [ErrEmpty], or [ErrClosed] once the ring is closed.
func (r *Ring[T]) TryPop() (T, error) {
	var zero T
	if r.consumer.count >= r.consumer.limit {
		if err := r.findItems(); err != nil {
			return zero, err
		}
	}
	item := r.slots[r.consumer.index]
	r.slots[r.consumer.index] = zero
	r.release(1)
	return item, nil
}

// Pop removes the oldest item, waiting while the ring is empty. Used rightly, its
// only error is [ErrClosed], once the ring is both closed and empty.
func (r *Ring[T]) Pop() (T, error) {
	if r.consumer.count == r.consumer.limit && r.looks > 0 {
		r.keepSlack(&r.consumer, r.findItems)
	}
	for {
		if item, err := r.TryPop(); err != ErrEmpty { //nolint:errorlint // never wrapped, and this path is hot
			return item, err
		}
		r.notEmpty.wait()
	}
}

// PopFor is like [Ring.Pop], but returns [ErrTimeout] if the ring stays empty
// for the whole timeout.
func (r *Ring[T]) PopFor(timeout time.Duration) (T, error) {
	if r.consumer.count == r.consumer.limit && r.looks > 0 && timeout > 0 {
		r.keepSlack(&r.consumer, r.findItems)
	}
	for {
		item, err := r.TryPop()
		if err != ErrEmpty { //nolint:errorlint // never wrapped
			return item, err
		}
		if !r.notEmpty.waitFor(timeout) {
			return item, ErrTimeout
		}
	}
}

// TryPopBatch moves the oldest items to the start of into, as many as there are
// and fit, and returns how many. On an empty ring it fails as [Ring.TryPop] does.
// If into is empty it does nothing.
func (r *Ring[T]) TryPopBatch(into []T) (int, error) {
	if len(into) == 0 {
		return 0, nil
	}
	if r.consumer.count+uint64(len(into)) > r.consumer.limit {
		if err := r.findItems(); err != nil {
			return 0, err
		}
	}
	count := min(len(into), int(r.consumer.ahead()))
	front, back := r.span(r.consumer.index, count)
	copy(into[copy(into, front):], back)
	r.forget(r.consumer.index, count)
	r.release(count)
	return count, nil
}

// PopBatch is like [Ring.TryPopBatch], but waits until there is at least one item.
func (r *Ring[T]) PopBatch(into []T) (int, error) {
	for {
		if count, err := r.TryPopBatch(into); err != ErrEmpty { //nolint:errorlint // never wrapped
			return count, err
		}
		r.notEmpty.wait()
	}
}

// findItems refreshes the consumer's limit, and says why if there is still no item.
func (r *Ring[T]) findItems() error {
	pushed := r.pushed.Load()
	r.consumer.limit = pushed &^ flagBits
	if r.consumer.count != r.consumer.limit {
		return r.checkLimit(&r.consumer)
	}
	return closedError(pushed, ErrEmpty)
}

// release gives the producer back the next count slots, which are already read.
func (r *Ring[T]) release(count int) {
	r.consumer.advance(count, len(r.slots))
	if before := r.popped.Swap(r.consumer.count); before+uint64(count) != r.consumer.count { // a Swap costs what a Store does
		r.closeWith(flagBits)
		r.consumer.limit = r.consumer.count
	}
	r.notFull.wake()
}

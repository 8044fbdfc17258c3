// Package ring is the reference model of the hand-off: a bounded first-in,
// first-out queue that can be closed.
//
// The model never waits. Where it answers [Full] or [Empty], a blocking call
// waits, and a timed call waits and then gives up.
package ring

import "slices"

// Status says how a push or a pop ended.
type Status string

// The statuses. The model itself never answers TimedOut.
const (
	OK       Status = "ok"
	Full     Status = "full"
	Empty    Status = "empty"
	Closed   Status = "closed"
	TimedOut Status = "timed out"
)

// A Ring holds at most Capacity items, the oldest first.
type Ring struct {
	Capacity int
	Items    []int
	Closed   bool
}

// Push adds as many leading items as fit, and returns how many. The rest stay
// with the caller. Pushing nothing always succeeds.
func (r *Ring) Push(items ...int) (int, Status) {
	for count, item := range items {
		if r.Closed {
			return count, Closed
		}
		if len(r.Items) == r.Capacity {
			return count, Full
		}
		r.Items = append(r.Items, item)
	}
	return len(items), OK
}

// Pop removes the oldest items, no more than most. A closed ring still gives up
// what it holds. Asking for nothing always succeeds.
func (r *Ring) Pop(most int) ([]int, Status) {
	if most > 0 && len(r.Items) == 0 {
		if r.Closed {
			return nil, Closed
		}
		return nil, Empty
	}
	count := min(most, len(r.Items))
	items := slices.Clone(r.Items[:count])
	r.Items = r.Items[count:]
	return items, OK
}

// Close refuses all later pushes.
func (r *Ring) Close() { r.Closed = true }

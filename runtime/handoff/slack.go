package handoff

import (
	"runtime"

	"github.com/lockstep/lockstep/runtime/seam"
)

// When one side runs just behind the other, both work on the same cache lines,
// and every item costs a transfer between processors. So a blocking call that
// finds the other side close ahead drops back for a moment, and the next items
// move without one.
const (
	// maxSlack is the most slots that the sides try to keep between them.
	maxSlack = 256
	// turnsPerSlot is about as long as the other side takes to move an item.
	turnsPerSlot = 32
)

// slackFor returns the distance to keep, which is none in a ring too small to gain from it.
func slackFor(capacity, spins int) uint64 {
	if spins == 0 || capacity < 16 {
		return 0
	}
	return uint64(min(capacity/4, maxSlack))
}

// keepSlack refreshes a side that has reached its limit, and drops back if it gained little.
func (r *Ring[T]) keepSlack(side *cursor, refresh func() error) {
	if refresh() != nil || side.limit-side.count >= r.slack {
		return
	}
	// It keeps the processor: a yield could put off work that is ready for a whole time slice.
	seam.Spin()
	for range r.slack * turnsPerSlot {
		runtime.KeepAlive(side)
	}
	_ = refresh() // cannot fail: the first one found something to move
}

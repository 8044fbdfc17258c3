package gotest

import "time"

const (
	// leastReserve lets a small budget still see a hang or a stuck goroutine through.
	leastReserve = 10 * time.Second
	// leastScheduleLimit keeps quick tests conclusive after slow ones have used up the reserve.
	leastScheduleLimit = 2 * time.Second
)

// An allowance divides a budget among tests, in rounds. A schedule that has begun cannot be
// cut short without a verdict being lost, so tests overrun their shares. That
// comes out of a reserve rather than the shares of the others, and as the
// reserve shrinks, so does the time that a schedule may take.
type allowance struct {
	reserve time.Duration
	// left is of this round and later of the rest, for each worker on average. No share is more than longest.
	left, later, longest time.Duration
	workers              time.Duration
}

func newAllowance(budget time.Duration, workers int) *allowance {
	return &allowance{reserve: max(budget, leastReserve), later: budget, workers: time.Duration(workers)}
}

// beginRound gives the next round at most so much of what remains.
func (a *allowance) beginRound(length time.Duration) {
	remaining := a.left + a.later
	a.left, a.longest = min(length, remaining), length
	a.later = remaining - a.left
}

// offer is the share of a test that deserves that part of what the round has left.
func (a *allowance) offer(part float64) time.Duration {
	if share := float64(a.left) * part * float64(a.workers); share < float64(a.longest) {
		return time.Duration(share)
	}
	return a.longest
}

// draw takes a share, and returns the limit on each of its schedules.
func (a *allowance) draw(share time.Duration) (scheduleLimit time.Duration) {
	a.left -= share / a.workers
	return max(share, a.reserve, leastScheduleLimit).Round(time.Second)
}

// settle accounts for the time that a test took.
func (a *allowance) settle(share, spent time.Duration) {
	a.left += max(0, share-spent) / a.workers
	a.reserve -= max(0, spent-share) / a.workers
}

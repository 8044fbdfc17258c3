package gotest

import "time"

const (
	// leastReserve lets a small budget still see a hang or a stuck goroutine through.
	leastReserve = 10 * time.Second
	// leastScheduleLimit keeps quick tests conclusive after slow ones have used up the reserve.
	leastScheduleLimit = 2 * time.Second
)

// An allowance divides a budget among tests. A schedule that has begun cannot be
// cut short without a verdict being lost, so tests overrun their shares. That
// comes out of a reserve rather than the shares of the others, and as the
// reserve shrinks, so does the time that a schedule may take.
type allowance struct {
	budget, reserve time.Duration
	left            time.Duration // of each worker, on average
	workers         time.Duration
}

func newAllowance(budget time.Duration, workers int) *allowance {
	return &allowance{budget: budget, reserve: max(budget, leastReserve), left: budget, workers: time.Duration(workers)}
}

// draw returns the share of the next of so many tests, and the limit on each of its schedules.
func (a *allowance) draw(tests int) (share, scheduleLimit time.Duration) {
	share = a.budget
	if each := a.left / time.Duration(tests); each <= a.budget/a.workers {
		share = each * a.workers
	}
	a.left -= share / a.workers
	return share, max(share, a.reserve, leastScheduleLimit).Round(time.Second)
}

// settle accounts for the time that a test took.
func (a *allowance) settle(share, spent time.Duration) {
	a.left += max(0, share-spent) / a.workers
	a.reserve -= max(0, spent-share) / a.workers
}

package execute

import (
	"fmt"
	"time"

	"github.com/lockstep/lockstep/internal/gotest/handover"
	"github.com/lockstep/lockstep/internal/opcode"
	"github.com/lockstep/lockstep/internal/search"
)

const (
	// lateness is how long after its time a timer fires, since tests assume that a sleep runs over.
	lateness = time.Microsecond
	// While threads stay busy, each busyOperations take firstSkip, which doubles until all are blocked.
	busyOperations = 20_000
	firstSkip      = time.Millisecond
	// yieldOperations is what a yield counts as when it lets no other thread run.
	yieldOperations = 64
	// operationTime is what an operation takes on a real clock, with the work around it.
	operationTime = 100 * time.Nanosecond
	// A timer that is due later than never will not fire.
	never = 100 * 365 * 24 * time.Hour

	// forGood is how long all tests must be blocked, while only timers keep others busy,
	// to count as blocked for good. It is go test's own timeout.
	forGood = 10 * time.Minute
	// forGoodOperations is how many the others must do meanwhile.
	forGoodOperations = 50_000
	// livelockOperations that only spin are a hang.
	livelockOperations = 2_000_000
	mostOperations     = 20_000_000
)

const blockedForGood = "blocked for good"

// clock is the state behind virtual time and the verdicts on hangs.
type clock struct {
	// delayLeft is how long the run may still hold its threads up, and delayed how long it has.
	delayLeft, delayed time.Duration
	paced              bool
	skip               time.Duration
	lastMoved          int           // the operation at which the clock last moved
	jumps              int           // to a timer, while no thread could run
	idleSpins          int           // yields since then that let no other thread run
	busyTime           time.Duration // how far it has moved while threads could run

	nextReview  int
	lastChanges int
	changedAt   int
	yields      int // since changedAt
}

// review says whether the clock moves before the next step, and to when. It may end the run instead.
func (r *run) review() (until int64, moves bool) {
	event := r.event
	if event.Reason == handover.Stepping && event.Kind == opcode.Yield {
		r.yields++
		if len(r.state.Enabled) == 1 {
			r.idleSpins++
		}
	}
	if event.Operations >= r.nextReview {
		r.nextReview = event.Operations + busyOperations/8
		r.applyLimits()
	}
	hasTimer := event.NextTimer != 0 && event.NextTimer < int64(never)
	if len(r.held) > 0 {
		r.lastMoved = event.Operations // only a delay may let time pass for a thread that is kept waiting
	}
	operations := event.Operations - r.lastMoved
	switch {
	case hasTimer && event.NextTimer <= event.Now:
		return event.Now, true
	case r.exited && r.hasRunOut(hasTimer):
		r.judgeLeftovers()
		return 0, false
	case len(r.state.Enabled) == 0 && !hasTimer:
		r.hang("deadlock", "no thread can run")
		return 0, false
	case len(r.state.Enabled) == 0:
		r.skip, r.lastMoved, r.idleSpins = 0, event.Operations, 0
		r.jumps++
		return event.NextTimer + int64(lateness), true
	case operations+r.idleSpins*yieldOperations < busyOperations:
		return 0, false
	}
	r.skip = min(max(2*r.skip, firstSkip), forGood)
	passes, elapsed := r.skip, time.Duration(operations)*operationTime
	if r.paced {
		passes = elapsed
	}
	if due := time.Duration(event.NextTimer - event.Now); hasTimer && passes >= due {
		passes = due + lateness
	}
	r.result.ClockRanAhead = r.result.ClockRanAhead || passes > elapsed+lateness
	r.busyTime += passes
	r.lastMoved, r.idleSpins = event.Operations, 0
	return event.Now + int64(passes), true
}

// nextDelay is how long a delay would be now, or 0 if there can be none. It goes as far as the next
// timer. If that is too far, and the program reads the clock, it doubles the delay so far.
func (r *run) nextDelay() (delay time.Duration, toTimer bool) {
	const leastDelay = 16 * time.Microsecond
	event := r.event
	next := event.NextTimer
	if next == 0 || event.NextUnwatched != 0 && event.NextUnwatched < next {
		next = event.NextUnwatched
	}
	due := time.Duration(next - event.Now)
	if next != 0 && due <= r.delayLeft-lateness {
		return due + lateness, true
	}
	if !event.ReadsClock {
		return 0, false
	}
	delay = min(max(r.delayed, leastDelay), r.delayLeft)
	if next != 0 && delay >= due {
		return 0, false // the timer would fire without its lateness
	}
	return delay, false
}

// delay holds up the enabled threads.
func (r *run) delay(delay time.Duration) handover.Command {
	r.record(search.DelayStep(r.state.Last.Thread, delay))
	r.tracer.delayed(r, delay)
	r.delayLeft -= delay
	r.delayed += delay
	r.state.Delayed = true
	r.ordering += uint64(r.state.Last.Site)
	return handover.Command{Thread: handover.Clock, Until: r.event.Now + int64(delay)}
}

func (r *run) applyLimits() {
	event := r.event
	if event.Changes != r.lastChanges || event.NextTimer != 0 {
		r.lastChanges, r.changedAt, r.yields = event.Changes, event.Operations, 0
	}
	switch spun := event.Operations - r.changedAt; {
	case r.ctx.Err() != nil:
		r.end(search.Stopped)
	case r.exited:
	case spun >= livelockOperations && r.yields >= spun/rereadsPerSpin:
		r.hang("livelock", fmt.Sprintf("%d fair steps made no progress", livelockOperations))
	case event.Operations >= mostOperations:
		r.giveUp(fmt.Sprintf("the run had not ended after %d steps", mostOperations), ", the last")
	case time.Duration(event.Now)-r.busyTime >= forGood:
		r.judgeTests()
	}
}

// judgeTests keeps an endless ticker from hiding that the tests are blocked for good.
func (r *run) judgeTests() {
	var latest *thread
	for id := range r.threads {
		each, state := &r.threads[id], &r.state.Threads[id]
		switch {
		case state.Done || id != 0 && !each.isTest:
		case state.Next.Kind == opcode.Sleep || each.at.reason != handover.Blocked:
			return
		case latest == nil || each.lastOperation > latest.lastOperation:
			latest = each
		}
	}
	if latest == nil || r.event.Operations-latest.lastOperation < forGoodOperations {
		return
	}
	if waited := time.Duration(r.event.Now - latest.lastRan); waited-r.busyTime >= forGood {
		r.hang(blockedForGood, fmt.Sprintf("the test has been blocked for %v of virtual time, "+
			"while others only ran on timers", waited.Round(time.Second)))
	}
}

// The run's clock. Timers are Go's own, in a heap of the run's. A synctest bubble keeps its own clock as usual.

package runtime

import (
	"internal/lockstep/gotest/handover"
	"internal/lockstep/opcode"
)

const (
	// lockstepEpoch is the monotonic clock as a run begins.
	lockstepEpoch = 1_000_000
	// lockstepFirstDay is 2030-01-01, in nanoseconds since 1970.
	lockstepFirstDay = 1893456000 * 1e9
	// lockstepUnwatchedTimers is how many of the earliest are remembered.
	lockstepUnwatchedTimers = 8
)

// LockstepNow is the run's monotonic clock, also inside a bubble.
func LockstepNow() int64 { return lockstep.now }

// lockstepNanotime is the clock of a timer.
func lockstepNanotime(controlled bool) int64 {
	if controlled {
		return lockstep.now
	}
	return nanotime()
}

// lockstepReadClock gains a nanosecond, so that no interval is empty. A timer's own reading does
// not, or a ticker of one nanosecond would always be due.
func lockstepReadClock() int64 {
	if lockstepCanSwitch() {
		lockstep.now++
		if lockstep.setup.Footprints {
			lockstepOrdersReadings()
		}
		lockstep.event.Operations++
		lockstep.event.Changes++
		lockstepUnseen()
	}
	return lockstep.now
}

func lockstepTimeOfDay() (seconds int64, nanoseconds int32, monotonic int64) {
	if !lockstep.event.ReadsClock && lockstepCanSwitch() {
		role, _, _ := lockstepCaller(opcode.Sleep)
		lockstepUsesSeed(role)
		lockstep.event.ReadsClock = role == handover.User && lockstep.testing
	}
	monotonic = lockstepReadClock()
	wall := LockstepWall(monotonic)
	return wall / 1e9, int32(wall % 1e9), monotonic
}

// lockstepUsesSeed notes that other seeds may lead elsewhere. Library code that only initializes itself does not count.
func lockstepUsesSeed(role handover.Role) {
	if role == handover.User || role == handover.Library && lockstep.testing {
		lockstep.event.Random = true
	}
}

func lockstepFireTimers(until int64) {
	lockstep.now = max(lockstep.now, lockstepEpoch+until)
	lockstepLevelDueTimers()
	driver := getg()
	systemstack(func() {
		// As under the scheduler, what a timer does is no goroutine's doing.
		driver.m.curg = nil
		lockstep.timers.check(lockstep.now, nil)
		driver.m.curg = driver
	})
}

// lockstepSetsTimer lets the driver decide again, since the timer may be due soon. Go puts a
// channel's timer in the heap only while someone waits for it, but a delay may make it fire before that.
func lockstepSetsTimer(t *timer, when int64) {
	if t.isFake {
		return
	}
	lockstep.slice = 0
	if !t.isChan || when <= lockstep.now {
		return
	}
	lockstepNextUnwatched()
	for i := 0; i < len(lockstep.unwatched) && when != 0; i++ {
		if known := &lockstep.unwatched[i]; *known == 0 || when < *known {
			*known, when = when, *known
		}
	}
}

// lockstepNextUnwatched is 0 if there is none. It may be one that has been stopped.
func lockstepNextUnwatched() int64 {
	times := &lockstep.unwatched
	for times[0] != 0 && times[0] <= lockstep.now {
		times[copy(times[:], times[1:])] = 0
	}
	return times[0]
}

// lockstepNextTimer leaves out stopped timers, so that the clock does not move for them.
func lockstepNextTimer() int64 {
	timers := &lockstep.timers
	// While threads can run, a time that is too early does no harm, and an exact one is slow to find.
	if lockstep.runnable == 0 && (timers.minWhenModified.Load() != 0 || timers.zombies.Load() > 0) {
		timers.lock()
		timers.adjust(lockstep.now, true)
		timers.unlock()
	}
	return timers.wakeTime()
}

// lockstepLevelDueTimers lets the timers that are due fire in any order, as those of different processors do.
func lockstepLevelDueTimers() {
	timers := &lockstep.timers
	timers.lock()
	timers.adjust(lockstep.now, false)
	if lockstepLevel(timers.heap, 0) > 1 {
		lockstep.event.Random = true
		timers.initHeap()
	}
	timers.unlock()
}

// lockstepLevel gives one key to the due timers at and below a node of the heap, and counts them.
func lockstepLevel(heap []timerWhen, node int) int {
	if node >= len(heap) || heap[node].when > lockstep.now {
		return 0
	}
	heap[node].when = lockstep.now
	count := 1
	for child := range timerHeapN {
		count += lockstepLevel(heap, node*timerHeapN+child+1)
	}
	return count
}

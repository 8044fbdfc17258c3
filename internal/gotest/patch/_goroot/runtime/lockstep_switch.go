// Passing control between the driver and the threads. Most of this runs on the system stack, and some
// of it where write barriers are forbidden, so goroutines are held by number or by guintptr.

package runtime

import (
	"internal/lockstep/gotest/handover"
	"internal/lockstep/opcode"
	"unsafe"
)

const lockstepFewGoroutines, lockstepRoomyStack = 256, 16 << 10

// lockstepCanSwitch reports whether the caller may give up the processor here.
//
//go:nosplit
func lockstepCanSwitch() bool {
	gp := getg()
	return gp.lockstep && gp == gp.m.curg && gp.m.locks == 0
}

// lockstepHandOver returns once the driver has resumed the calling thread.
func lockstepHandOver(reason handover.Reason) {
	lockstep.event.Reason = reason
	mcall(lockstepToDriver)
}

func lockstepToDriver(gp *g) {
	lockstep.threads[lockstep.current].g.set(gp)
	casgstatus(gp, _Grunning, _Grunnable)
	dropg()
	lockstepExecute(lockstep.driver.ptr())
}

func lockstepToThread(driver *g) {
	casgstatus(driver, _Grunning, _Grunnable)
	dropg()
	lockstepExecute(lockstep.threads[lockstep.current].g.ptr())
}

// lockstepExecute does not return. Only the scheduler can move between the system's threads.
func lockstepExecute(next *g) {
	mp := getg().m
	if next.lockedm == 0 && mp.lockedg == 0 {
		execute(next, true)
	}
	runqput(mp.p.ptr(), next, true)
	schedule()
}

// lockstepBorn takes in a goroutine that one of the run has started.
func lockstepBorn(gp *g, coroutine bool) {
	lockstep.spawnedThread = !isSystemGoroutine(gp, false)
	if !lockstep.spawnedThread {
		return
	}
	lockstep.goroutines++
	// Each run would grow the same few stacks again. With many goroutines, memory matters more.
	debug.adaptivestackstart, startingStackSize = 0, fixedStack
	if lockstep.goroutines < lockstepFewGoroutines {
		startingStackSize = lockstepRoomyStack
	}
	lockstep.lastGoid++
	gp.lockstep, gp.goid = true, lockstep.lastGoid
	if coroutine {
		return
	}
	// A timer's function is started by the driver, and is no child of the thread that ran last.
	muted := len(lockstep.threads) > 0 && lockstep.threads[lockstep.current].muted && !lockstep.ticking
	lockstep.threads = append(lockstep.threads,
		lockstepThread{entry: startPCForTrace(gp.startpc), muted: muted, bornMuted: muted})
	lockstep.threads[len(lockstep.threads)-1].g.set(gp)
	gp.lockstepWaiter = int32(len(lockstep.threads))
	lockstep.event.Born++
}

// lockstepWake takes the place of a run queue, for a goroutine with lockstepWaiter set.
func lockstepWake(gp *g) {
	woken := gp.lockstepWaiter
	gp.lockstepWaiter = 0
	lockstep.threads[woken-1].nextWoken = 0
	if lockstep.lastWoken == 0 {
		lockstep.firstWoken = woken
	} else {
		lockstep.threads[lockstep.lastWoken-1].nextWoken = woken
	}
	lockstep.lastWoken = woken
	lockstep.runnable++
	lockstep.event.Changes++
	lockstep.slice = 0
}

// lockstepParks reports whether a goroutine that is parking gives control to the driver. In
// the runtime's own waits, as for the collector, it stays the current thread.
func lockstepParks(gp *g) bool {
	if !gp.lockstep {
		return false
	}
	thread := &lockstep.threads[lockstep.current]
	switch gp.waitreason {
	case waitReasonChanReceive, waitReasonChanSend, waitReasonSelect, waitReasonChanReceiveNilChan,
		waitReasonChanSendNilChan, waitReasonSelectNoCases, waitReasonSleep, waitReasonSyncCondWait, waitReasonIOWait,
		waitReasonSynctestChanReceive, waitReasonSynctestChanSend, waitReasonSynctestSelect,
		waitReasonSynctestWait, waitReasonSynctestRun:
	default:
		if thread.semaphore == 0 {
			return false
		}
	}
	thread.g.set(gp)
	gp.lockstepWaiter = lockstep.current + 1
	return true
}

// lockstepParked does not return.
func lockstepParked() {
	lockstep.threads[lockstep.current].blocked = true
	lockstep.runnable--
	lockstep.event.Operations++
	lockstep.event.Reason = handover.Blocked
	lockstepExecute(lockstep.driver.ptr())
}

// lockstepAwaitsSemaphore comes before a goroutine acquires one for another package. The lock of a Lasting
// package may be held by a goroutine outside the run, so the thread keeps control while it waits for that.
func lockstepAwaitsSemaphore(semaphore *uint32) {
	if role, _, _ := lockstepCaller(opcode.Lock); role != handover.Lasting {
		lockstep.threads[lockstep.current].semaphore = uintptr(unsafe.Pointer(semaphore))
	}
}

func lockstepHasSemaphore() { lockstep.threads[lockstep.current].semaphore = 0 }

// lockstepEnds is goexit0 for a thread. It returns only if the system's thread has to end too.
func lockstepEnds(gp *g) {
	lockstep.event.Reason = handover.Ended
	lockstep.threads[lockstep.current].g = 0
	lockstep.runnable--
	if gp.lockedm != 0 {
		runqput(getg().m.p.ptr(), lockstep.driver.ptr(), true)
		return
	}
	gdestroy(gp)
	lockstepExecute(lockstep.driver.ptr())
}

// A LockstepQueue holds threads that wait for input or output. The zero value is empty.
type LockstepQueue struct{ first int32 }

// Wait blocks until WakeAll is called, or until LockstepNow reaches deadline, unless that is 0.
func (q *LockstepQueue) Wait(deadline int64) {
	lockstep.threads[lockstep.current].nextInQueue = q.first
	q.first = lockstep.current + 1
	if deadline != 0 {
		alarm := new(timer)
		alarm.init(lockstepQueueExpires, q)
		if raceenabled {
			racerelease(unsafe.Pointer(alarm))
		}
		alarm.reset(deadline, 0)
		defer alarm.stop()
	}
	// Leak detectors know a goroutine that waits for the network by this function. It calls lockstepPollWait.
	poll_runtime_pollWait(nil, 0)
}

// lockstepPollWait reports whether it has done the waiting.
func lockstepPollWait(descriptor *pollDesc) bool {
	if descriptor != nil {
		LockstepEscape("waits for a device, a terminal or a named pipe")
		return false
	}
	gopark(nil, nil, waitReasonIOWait, traceBlockNet, 1)
	return true
}

func lockstepQueueExpires(queue any, _ uintptr, _ int64) { queue.(*LockstepQueue).WakeAll() }

// WakeAll lets every waiter look again at what it waits for.
func (q *LockstepQueue) WakeAll() {
	for q.first != 0 {
		thread := &lockstep.threads[q.first-1]
		q.first = thread.nextInQueue
		goready(thread.g.ptr(), 0)
	}
}

// LockstepPipes is the queue of all threads that wait for an os.Pipe.
func LockstepPipes() *LockstepQueue { return &lockstep.pipes }

// LockstepDeadline turns a time from now into a deadline for Wait. 0 stands for none in both.
func LockstepDeadline(wait int64) int64 {
	if wait == 0 {
		return 0
	}
	return lockstep.now + min(max(wait, 0), maxWhen-lockstep.now)
}

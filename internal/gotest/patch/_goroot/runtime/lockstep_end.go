// Removing what a run has left in the runtime.

package runtime

import (
	"internal/abi"
	"internal/runtime/sys"
	"unsafe"
)

// LockstepUsesSystem notes that a run may have left something outside its memory.
//
//go:nosplit
func LockstepUsesSystem() {
	if getg().lockstep {
		lockstep.usedSystem, lockstep.justUsedSystem = true, true
	}
}

// LockstepEnd removes the goroutines and timers that a run has left. It reports whether the run used the system.
func LockstepEnd() (usedSystem bool) {
	lockstep.timers = timers{}
	for i := range lockstep.threads {
		lockstepEmptySemaphore((*uint32)(unsafe.Pointer(lockstep.threads[i].semaphore)))
	}
	all, count := atomicAllG()
	for i := uintptr(0); i < count && lockstep.goroutines > 0; i++ {
		if gp := atomicAllGIndex(all, i); gp.lockstep {
			systemstack(func() { lockstepDoom(gp) })
			lockstep.current = 0
			lockstep.threads[0].g.set(gp)
			mcall(lockstepToThread)
		}
	}
	if raceenabled {
		lockstepRaceAcquireRun()
	}
	clear(lockstep.threads)
	lockstep.threads = lockstep.threads[:0]
	lockstep.objects.forget()
	lockstep.sites.forget()
	lockstep.objects.last, lockstep.sites.last, lockstep.visits = 0, 0, lockstep.visits[:0]
	// Threads never leave the processor to the collector, so a cycle would drag on, and slow all writes meanwhile.
	if gcphase != _GCoff {
		gcWaitOnMark(work.cycles.Load())
	}
	return lockstep.usedSystem
}

// LockstepLeaked lists the threads that wait for something that no live goroutine or variable can reach. That is
// for the collector to say, as for Go's goroutineleak profile. The run cannot go on afterwards.
func LockstepLeaked() (leaked []int32) {
	lockstep.objects.forget()
	lockstep.keys.forget()
	for i := range lockstep.threads {
		lockstep.threads[i].address = nil
	}
	lockstep.timers.lock()
	lockstep.timers.adjust(lockstep.now, true)
	lockstep.timers.unlock()
	goroutineLeakGC()
	for i := range lockstep.threads {
		if gp := lockstep.threads[i].g.ptr(); gp != nil && gp.atomicstatus.CompareAndSwap(_Gleaked, _Gwaiting) {
			leaked = append(leaked, int32(i))
		}
	}
	return leaked
}

// lockstepEmptySemaphore takes the run's waiters out of the runtime's table.
func lockstepEmptySemaphore(semaphore *uint32) {
	if semaphore == nil {
		return
	}
	root := semtable.rootFor(semaphore)
	lockWithRank(&root.lock, lockRankRoot)
	for waiter, _, _ := root.dequeue(semaphore); waiter != nil; waiter, _, _ = root.dequeue(semaphore) {
		root.nwait.Add(-1)
	}
	unlock(&root.lock)
}

// lockstepDoom makes a goroutine forget its stack, and end without its deferred calls when it next runs.
// It has to run, since it may be locked to a thread of the system.
func lockstepDoom(gp *g) {
	// The channels are garbage by now, but must not point into a stack that is used again.
	for waiting := gp.waiting; waiting != nil; waiting = waiting.waitlink {
		waiting.elem.set(nil)
		waiting.g = nil
	}
	gp.waiting, gp.activeStackChans, gp.lockstepWaiter = nil, false, 0
	gp.selectDone.Store(0)
	gp._defer, gp._panic, gp.bubble, gp.coroarg = nil, nil, nil, nil
	gp.sched.sp, gp.sched.bp, gp.sched.lr = gp.stktopsp, 0, 0
	gp.sched.pc = abi.FuncPCABI0(goexit) + sys.PCQuantum
	last := lockstepLastWords
	gostartcallfn(&gp.sched, *(**funcval)(unsafe.Pointer(&last)))
	if readgstatus(gp) == _Gwaiting {
		casgstatus(gp, _Gwaiting, _Grunnable)
	}
}

func lockstepLastWords() {
	if raceenabled {
		lockstepRaceHeed()
	}
}

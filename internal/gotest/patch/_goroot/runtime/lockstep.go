// The files named lockstep*.go put a program's goroutines under an executor's control.
//
// A goroutine with g.lockstep set belongs to the run. Only one of those executes at a time. The others
// wait as usual or are runnable, but on no run queue. The driver is the goroutine that calls
// LockstepResume. The process has one P, so none of this needs a lock.

package runtime

import (
	"internal/lockstep/gotest/handover"
	"internal/lockstep/opcode"
	"internal/stringslite"
	"unsafe"
)

// A lockstepThread is a goroutine, together with the coroutines that it switches to.
type lockstepThread struct {
	g              guintptr
	entry, started uintptr // see LockstepOrigin

	// The operation that the thread has come to.
	kind    opcode.Kind
	address unsafe.Pointer
	site    uintptr
	noun    string
	number  int64
	several bool
	stepped bool // it was a step
	blocked bool // it had to wait

	muted, bornMuted bool // see handover.Mutes and handover.Calls

	semaphore   uintptr // that it is queued on; a pointer would hide a leak
	nextWoken   int32   // threads are linked by their number plus 1
	nextInQueue int32
}

// lockstepRun is the state that each run begins afresh.
type lockstepRun struct {
	setup handover.Setup
	event handover.Event

	current    int32
	slice      int32
	answer     int64
	runnable   int // threads, with the current one
	goroutines int
	lastGoid   uint64
	firstWoken int32
	lastWoken  int32
	unseen     int // operations since the last step
	testing    bool
	pipes      LockstepQueue

	now, wallOffset int64
	unwatched       [lockstepUnwatchedTimers]int64 // in order, and then zeros
	processors      int
	random          [lockstepStreams]uint64
	mapSeed         uint64
	keys            lockstepNumbering
	selects         uint64
	selected        []int32 // see lockstepListCases

	spawnedThread  bool
	ticking        bool
	racesBefore    int
	stamps         []lockstepStamp
	lastStamp      int64
	weak           bool // the program has made a weak pointer
	collections    int
	finalizers     bool
	calledC        bool
	usedSystem     bool
	justUsedSystem bool // since the last event
	strayCall      bool
}

var lockstep struct {
	lockstepRun
	serve   func()
	booting bool
	driver  guintptr
	run     uint64 // counts from 1
	threads []lockstepThread
	objects lockstepNumbering
	// visits counts the steps at each of the sites, up to lockstepRareVisits.
	sites  lockstepNumbering
	visits []uint8
	timers timers
	output []byte
	// ended is an address at which the race detector learns that one run comes before the next.
	ended byte
}

// LockstepServe names the function that runs in place of main.main.
func LockstepServe(serve func()) { lockstep.serve = serve }

// lockstepInitKept initializes only the packages that all runs share.
func lockstepInitKept(tasks []*initTask) {
	kept := gogetenv(handover.KeptVariable)
	if kept == "" {
		print("this test binary runs only under lockstep test\n")
		exit(2)
	}
	lockstep.booting = true
	for _, task := range tasks {
		// The addresses of a task's functions follow its two counts.
		first := *(*uintptr)(add(unsafe.Pointer(task), 8))
		if stringslite.Index(kept, ","+funcpkgpath(findfunc(first))+",") >= 0 {
			doInit1(task)
		}
	}
	lockstep.booting = false
}

// LockstepMain is the program: the initializers that are left, and then main.
func LockstepMain() {
	doInit(firstmoduledata.inittasks)
	main := main_main
	main()
	lockstepExitProgram(0)
}

// LockstepBegin starts a run whose thread 0 will call program, which must not be a function of this package.
func LockstepBegin(setup *handover.Setup, program func()) *handover.Event {
	woken := lockstep.event.Woken[:0]
	lockstep.lockstepRun = lockstepRun{setup: *setup, processors: lockstepProcessors, now: lockstepEpoch}
	lockstep.event.Woken = woken
	lockstep.run++
	lockstep.driver.set(getg())
	lockstep.output = lockstep.output[:0]
	lockstep.racesBefore = lockstepRaces()
	lockstepSeed(setup.Seed)
	systemstack(func() {
		g0 := getg()
		g0.lockstep = true
		first := newproc1(*(**funcval)(unsafe.Pointer(&program)), g0, 0, false, waitReasonZero)
		g0.lockstep = false
		lockstepWake(first)
	})
	return lockstepReport()
}

// LockstepResume carries out a command. The event lasts until the next call.
func LockstepResume(command handover.Command) *handover.Event {
	event := &lockstep.event
	event.Reason, event.Born, event.Woken = handover.Ticked, 0, event.Woken[:0]
	event.Swapped, event.Rare, event.Outcome = false, false, ""
	event.Touched, event.SeesAll, event.Covered = event.Touched[:0], false, nil
	if command.Thread == handover.Clock {
		lockstep.ticking = true
		lockstepFireTimers(command.Until)
		lockstep.ticking = false
		return lockstepReport()
	}
	lockstep.current, lockstep.answer = command.Thread, command.Answer
	if !command.Continue {
		lockstep.slice = command.Slice
	}
	mcall(lockstepToThread)
	if thread := &lockstep.threads[command.Thread]; event.Reason == handover.Blocked {
		// The thread could not do this itself, since it held locks of the runtime.
		lockstepDescribe(thread, lockstepObject(thread.address))
		event.Unseen = !thread.stepped
	}
	return lockstepReport()
}

func lockstepReport() *handover.Event {
	event := &lockstep.event
	for next := lockstep.firstWoken; next != 0; next = lockstep.threads[next-1].nextWoken {
		event.Woken = append(event.Woken, next-1)
	}
	lockstep.firstWoken, lockstep.lastWoken = 0, 0
	event.Now, event.NextTimer = lockstep.now-lockstepEpoch, 0
	if when := lockstepNextTimer(); when != 0 {
		event.NextTimer = max(when-lockstepEpoch, 1)
	}
	event.NextUnwatched = max(0, lockstepNextUnwatched()-lockstepEpoch)
	if lockstep.setup.Footprints && lockstep.justUsedSystem {
		lockstep.justUsedSystem = false
		lockstepTouches(lockstepWorld())
	}
	if lockstep.setup.Tracing {
		event.Printed = lockstepTakePrinted()
	}
	event.Raced = lockstepRaces() > lockstep.racesBefore
	if lockstep.strayCall {
		event.Reason, event.Text = handover.Escaped, "is called back by C on a thread of C's own"
	}
	return event
}

// LockstepOn reports whether the caller is part of a run.
//
//go:nosplit
func LockstepOn() bool { return getg().lockstep }

// LockstepRun numbers the run that the caller is part of, or is 0.
func LockstepRun() uint64 {
	if !getg().lockstep {
		return 0
	}
	return lockstep.run
}

// LockstepSetup is the current run's.
func LockstepSetup() *handover.Setup { return &lockstep.setup }

// LockstepProgress returns numbers that change as long as runs go on.
func LockstepProgress() (run uint64, operations int) { return lockstep.run, lockstep.event.Operations }

// LockstepCallers is Callers for a thread other than the caller.
func LockstepCallers(thread int32, callers []uintptr) (count int) {
	if int(thread) >= len(lockstep.threads) {
		return 0
	}
	gp := lockstep.threads[thread].g.ptr()
	if gp != nil {
		systemstack(func() { count = gcallers(gp, 0, callers) })
	}
	return count
}

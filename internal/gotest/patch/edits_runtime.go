package patch

// An edit that goes before a statement ends with a semicolon, or with an else that takes the statement in.

var runtimeEdits = []edit{
	field("g", "lockstep bool; lockstepWaiter int32"),
	replace("main", "doInit(m.inittasks)", "lockstepInitKept(m.inittasks)"),
	insertAfter("main", "fn := main_main", "if lockstep.serve != nil { fn = lockstep.serve }"),
	// Runnable threads are on no queue, which would look like a fault.
	start("checkdead", "if lockstep.run > 0 { return }"),

	// One thread at a time.
	insertBefore("newproc1", "return newg", "if callergp.lockstep { lockstepBorn(newg, parked) };"),
	insertAfter("newproc", "systemstack(", "if getg().lockstep { lockstepSpawned() }"),
	start("runqput", "if $2.lockstepWaiter != 0 { lockstepWake($2); return }"),
	start("park_m", "lockstepLeaves := lockstepParks($1)"),
	insertBefore("park_m", "execute(gp, true)", "gp.lockstepWaiter = 0;"),
	insertBefore("park_m", "schedule()", "if lockstepLeaves { lockstepParked() };"),
	start("goexit1", "if raceenabled && getg().lockstep { racereleasemerge(unsafe.Pointer(&lockstep.ended)) }"),
	start("goexit0", "if $1.lockstep { lockstepEnds($1) }"),
	start("gdestroy", "if $1.lockstep { $1.lockstep = false; lockstep.goroutines-- }"),
	start("Gosched", "if getg().lockstep && lockstepYields(sys.GetCallerPC()) { return }"),
	start("internal_sync_runtime_canSpin", "if getg().lockstep { return false }"),
	start("sync_runtime_Semacquire", awaitsSemaphore),
	start("poll_runtime_Semacquire", `LockstepWaitsOn(opcode.Lock, nil, "a file"); `+awaitsSemaphore),
	start("internal_sync_runtime_SemacquireMutex", awaitsSemaphore),
	start("sync_runtime_SemacquireRWMutexR", awaitsSemaphore),
	start("sync_runtime_SemacquireRWMutex", awaitsSemaphore),
	start("sync_runtime_SemacquireWaitGroup", awaitsSemaphore),
	insertBefore("synctestRun", "gopark(", `LockstepWaitsOn(opcode.Park, nil, "its synctest bubble");`),
	insertBefore("synctestWait", "gopark(", `LockstepWaitsOn(opcode.Park, nil, "synctest.Wait");`),

	// Channels.
	field("hchan", "lockstepMadeAt uintptr"),
	insertBefore("makechan", "return c", "c.lockstepMadeAt = sys.GetCallerPC();"),
	start("chansend", "if lockstepSends($1) { defer LockstepAfter() }"),
	start("chanrecv", "if lockstepReceives($1) { defer LockstepAfter() }"),
	start("closechan", "if LockstepBefore(opcode.Close, unsafe.Pointer($1)) { defer LockstepAfter() }"),
	start("chanlen", `LockstepBeforeOn(opcode.Read, unsafe.Pointer($1), "the length of channel")`),
	start("block", "LockstepWaitsOn(opcode.Select, nil, \"\")"),
	insertAfter("selectgo", "scases := ", "lockstepStepped := getg().lockstep && lockstepSelects(scases)"),
	insertAfter("selectgo", "pollorder = pollorder[:norder]",
		"if getg().lockstep && lockstepOrderCases(scases, pollorder, nsends) && lockstepStepped "+
			"{ defer LockstepAfter() }"),
	insertBefore("selectgo", "return casi, recvOK",
		"if getg().lockstep { lockstepSelected(scases, casi, nsends, recvOK) };"),

	// Time.
	field("timer", "lockstep bool; lockstepTie uint64"),
	start("timer.init", "if getg().lockstep { $0.lockstep, $0.lockstepTie = true, lockstepDraw(lockstepTimerStream) }"),
	insertBefore("time_runtimeNow", "return time_now()", "if getg().lockstep { return lockstepTimeOfDay() };"),
	insertBefore("time_runtimeNano", "return nanotime()",
		"if getg().lockstep { return lockstepReadClock() }; if lockstep.booting { return lockstepEpoch };"),
	start("internal_sync_nanotime", "if getg().lockstep { return lockstep.now }"),
	start("timeSleep", "lockstepSleeps($1)"),
	replace("timeSleep", "nanotime()", "lockstepNanotime(t.lockstep)"),
	replace("timer.maybeRunChan", "nanotime()", "lockstepNanotime($0.lockstep)"),
	replace("timer.maybeRunAsync", "nanotime()", "lockstepNanotime($0.lockstep)").when(olderThan("go1.27")),
	start("timer.modify", "if $0.lockstep { lockstepSetsTimer($0, $1) }"),
	start("stopTimer", `LockstepBeforeOn(opcode.Write, unsafe.Pointer($1), "timer")`),
	start("resetTimer", `LockstepBeforeOn(opcode.Write, unsafe.Pointer($1), "timer")`),
	insertAfter("timer.maybeAdd", "ts = &mp.p.ptr().timers", "if $0.lockstep { ts = &lockstep.timers }"),
	insertBefore("timer.maybeAdd", "ts.addHeap(",
		"if $0.lockstep { $0.rand = uint32(lockstepMix($0.lockstepTie ^ uint64($0.when))) };"),
	insertBefore("timer.unlockAndRun", "f(arg, seq, delay)", "getg().lockstep = $0.lockstep;"),
	insertAfter("timer.unlockAndRun", "f(arg, seq, delay)", "getg().lockstep = false"),

	// Randomness. A fixed seed for the process gives all processes the same hash keys.
	insertBefore("randinit", "globalRand.state.Init(", "clear(seed[:]);"),
	start("rand", "if getg().lockstep { return lockstepRandom() }"),
	// These are the runtime's own, but libraries reach them with go:linkname.
	start("cheaprand", "if lockstepIsProgram(sys.GetCallerPC()) { return uint32(lockstepRandom()) }"),
	start("cheaprand64", "if lockstepIsProgram(sys.GetCallerPC()) { return int64(lockstepRandom() >> 1) }"),
	start("cheaprandn",
		"if lockstepIsProgram(sys.GetCallerPC()) { return uint32(lockstepRandom() >> 32 * uint64($1) >> 32) }"),

	insertBefore("gwrite", "writeErr(b)", "if gp != nil && gp.lockstep { lockstepTracePrint(b) };"),

	// What a program sees of the runtime.
	start("NumCPU", "if getg().lockstep { return lockstepProcessors }"),
	start("GOMAXPROCS", "if getg().lockstep { return lockstepSetProcessors($1) }"),
	start("SetDefaultGOMAXPROCS", "if getg().lockstep { lockstepSetProcessors(lockstepProcessors); return }"),
	start("NumGoroutine", "if getg().lockstep { lockstep.event.SeesAll = true; return lockstep.goroutines }"),
	insertBefore("tracebacksomeothers", "if !showf(gp)", "if me != nil && me.lockstep && !gp.lockstep { return };"),
	start("Stack", "if $2 && getg().lockstep { lockstep.event.SeesAll = true }"),
	start("RaceErrors", "if getg().lockstep { return 0 }").when(func(t Target) bool { return t.Race }),

	// The allocator packs tiny objects together, and then a lock that only its waiters know could look reachable.
	unpacked("off+size <= maxTinySize && c.tiny != 0"),
	unpacked("!raceenabled && (size < c.tinyoffset || c.tiny == 0)"),

	// The ends of a run, and what is outside it.
	start("os_beforeExit", "lockstepExitProgram($1)"),
	start("syscall_Exit", "lockstepExitProgram($1)"),
	insertBefore("gopanic", "preprintpanics(", "LockstepPanics(e);"),
	start("fatal", `if getg().lockstep { LockstepTell(handover.Panicked, $1, "") }`),
	start("SetFinalizer", "if lockstepDropsFinalizer() { return }"),
	start("AddCleanup", "if lockstepDropsFinalizer() { return Cleanup{} }"),
	start("internal_weak_runtime_registerWeakPointer", "lockstepMakesWeak()"),
	start("GC", "if getg().lockstep { lockstepCollects() }"),
	start("ReadMemStats", `LockstepDoubt("reads memory statistics, which include lockstep's own allocations")`),
	start("reentersyscall", "LockstepUsesSystem()"),
	start("cgocall", "if getg().lockstep && iscgo && GOOS != \"windows\" { lockstepCallsC() }"),
	start("cgocallbackg1",
		"if lockstep.run > 0 && !getg().lockstep && GOOS != \"windows\" { lockstep.strayCall = true }"),
	start("poll_runtime_pollWait", "if getg().lockstep && lockstepPollWait($1) { return pollNoError }"),
	start("SetCPUProfileRate", `LockstepEscape("starts a CPU profile")`),
	start("StartTrace", `LockstepEscape("starts an execution trace")`),
}

func unpacked(condition string) edit { return replace("", condition, condition+" && !getg().lockstep") }

const awaitsSemaphore = "if getg().lockstep { lockstepAwaitsSemaphore($1); defer lockstepHasSemaphore() }"

var mapEdits = []edit{
	replace("", "uintptr(rand())", "uintptr(lockstepSeed())"),
	// A method value would allocate, so the type is passed beside the key.
	replace("", "typ.Hasher(key, m.seed)", "lockstepHash(typ, key, m.seed)"),
	replace("", "typ.Hasher(abi.NoEscape(unsafe.Pointer(&k)), m.seed)",
		"lockstepHash(typ, abi.NoEscape(unsafe.Pointer(&k)), m.seed)").when(olderThan("go1.27")),
	hashPointerKey("runtime_mapaccess2_fast64").when(since("go1.27")),
	hashPointerKey("runtime_mapassign_fast64ptr").when(since("go1.27")),
}

// hashPointerKey is for functions that hash a word themselves.
func hashPointerKey(function string) edit {
	return insertBefore(function, "if memHashAESImplemented",
		"if k := key; typ.Key.Pointers() { hash = lockstepHash(typ, abi.NoEscape(unsafe.Pointer(&k)), m.seed) } else")
}

package patch

import "slices"

// step announces an operation on the receiver.
func step(kind string) string {
	return "runtime.LockstepBefore(opcode." + kind + ", unsafe.Pointer($0))"
}

// write is a step that other threads may run after.
func write(kind string) string { return "if " + step(kind) + " { defer runtime.LockstepAfter() }" }

func waitsOn(kind string) string {
	return "runtime.LockstepWaitsOn(opcode." + kind + `, unsafe.Pointer($0), "");`
}

func escape(what string) string { return `runtime.LockstepEscape("` + what + `")` }

// each makes the same edit at the start of several functions.
func each(code string, functions ...string) []edit {
	var edits []edit
	for _, function := range functions {
		edits = append(edits, start(function, code))
	}
	return edits
}

const usesPool = "runtime.LockstepUsesPool(unsafe.Pointer($0), sys.GetCallerPC()); "

var syncEdits = slices.Concat([]edit{
	start("Mutex.Lock", step("Lock")),
	start("Mutex.TryLock", step("TryLock")),
	start("Mutex.Unlock", write("Unlock")),
	start("RWMutex.Lock", step("Lock")),
	start("RWMutex.TryLock", step("TryLock")),
	start("RWMutex.Unlock", write("Unlock")),
	start("RWMutex.RLock", step("ReadLock")),
	start("RWMutex.TryRLock", step("TryReadLock")),
	start("RWMutex.RUnlock", write("ReadUnlock")),
	// The writers' mutex is part of those steps.
	replace("", "rw.w.Lock", "rw.w.mu.Lock"),
	replace("", "rw.w.TryLock", "rw.w.mu.TryLock"),
	replace("", "rw.w.Unlock", "rw.w.mu.Unlock"),
	insertBefore("RWMutex.Lock", "runtime_SemacquireRWMutex(", waitsOn("AwaitReaders")),
	start("WaitGroup.Add", "if "+step("GroupAdd")+" && $1 < 0 { defer runtime.LockstepAfter() }"),
	start("WaitGroup.Wait", step("GroupWait")),
	start("Cond.Wait", step("CondEnlist")),
	insertBefore("Cond.Wait", "runtime_notifyListWait(", waitsOn("CondWait")),
	start("Cond.Signal", write("Signal")),
	start("Cond.Broadcast", write("Broadcast")),
	start("Once.Do", `runtime.LockstepBeforeOn(opcode.Read, unsafe.Pointer($0), "sync.Once")`),
	field("Pool", "lockstep lockstepPool"),
	start("Pool.Put", "if $1 != nil && runtime.LockstepOn() { "+usesPool+"$0.lockstepPut($1); return }"),
	start("Pool.Get", "if runtime.LockstepOn() { "+usesPool+"return $0.lockstepGet() }"),
	start("Map.Range", "lockstepVisit := $1; $1 = func(key, value any) bool { return lockstepVisit(key, value) && "+
		"(runtime.LockstepBeforeOn(opcode.Read, unsafe.Pointer($0), \"sync.Map\") || true) }"),
},
	each(`runtime.LockstepBeforeOn(opcode.Read, unsafe.Pointer($0), "sync.Map")`, "Map.Load", "Map.Range"),
	each(`if runtime.LockstepBeforeOn(opcode.Write, unsafe.Pointer($0), "sync.Map") { defer runtime.LockstepAfter() }`,
		"Map.Store", "Map.Clear", "Map.LoadOrStore", "Map.LoadAndDelete", "Map.Delete", "Map.Swap",
		"Map.CompareAndSwap", "Map.CompareAndDelete"),
)

var hashTrieEdits = []edit{
	insertAfter("HashTrieMap.initSlow", "ht.keyHash = ", "if runtime.LockstepOwnsMap() { ht.keyHash = "+
		"func(key unsafe.Pointer, seed uintptr) uintptr { return runtime.LockstepHash(mapType, key, seed) } }"),
}

var maphashEdits = []edit{
	replace("comparableHash", "(*abi.MapType)(unsafe.Pointer(mTyp)).Hasher",
		"func(key unsafe.Pointer, seed uintptr) uintptr { "+
			"return runtime.LockstepHash((*abi.MapType)(unsafe.Pointer(mTyp)), key, seed) }"),
}

// This function has no body but the compiler's, and may be inlined where NoIntrinsics applies.
var constantTimeEdits = []edit{start("boolToUint8", "if $1 { return 1 } else { return 0 }")}

// A context makes its channel for the first goroutine that asks. Each order of those would be a class of its own.
var contextEdits = []edit{
	start("cancelCtx.propagateCancel", "if runtime.LockstepOn() && runtime.LockstepSetup().Footprints { $0.Done() }"),
}

var systemRandomEdits = []edit{start("Read", "if runtime.LockstepOn() { runtime.LockstepFill($1); return }")}

// Package testing defines three dozen flags in each run, and a map that grows to that size is slow.
var flagEdits = []edit{replace("FlagSet.Var", "make(map[string]*Flag)", "make(map[string]*Flag, 48)")}

var testingEdits = []edit{
	start("MainStart", "$2, $3, $4, $5 = lockstepSelect($2), nil, lockstepSelectFuzz($4), nil"),
	insertAfter("T.Run", "testName, ok, _ := ", "ok = ok && !lockstepOmits(testName)"),
	start("tRunner", "$1.lockstepTell(handover.TestBegan, $1.name)"),
	// Go fails the test first, which would hide the panic.
	insertBefore("tRunner", "t.Fail()", "runtime.LockstepPanics(err);"),
	insertAfter("common.log", "s = n.callSite(", "$0.lockstepTell(handover.Logged, s)"),
	// Under -v, these would print each line of the log again, and lines that say what is running.
	start("chattyPrinter.Printf", "if runtime.LockstepOn() { return }"),
	start("chattyPrinter.Updatef", "if runtime.LockstepOn() { return }"),
	start("common.Fail", "$0.lockstepFails()"),
	// Without a step here, a short test would end before the next began, and the race detector would order them.
	start("T.Parallel", `if $0.level == 1 { $0.lockstepTell(handover.Parallel, "") }; defer runtime.LockstepPause()`),
	start("common.SkipNow", `if $0.level == 1 || $0.lockstepIsFuzzed() { $0.lockstepTell(handover.Skipped, "") }`),
	insertAfter("M.Run", "testRan, testOk := ", `if testRan { runtime.LockstepTell(handover.TestsRan, "", "") }`),

	start("fRunner", "$1.lockstepTell(handover.TestBegan, $1.name)"),
	insertAfter("fRunner", "err := recover()", "if err != nil { runtime.LockstepPanics(err) }"),
	replace("F.Fuzz", "f.fstate.deps.ReadCorpus", "$0.lockstepReadCorpus"),
	insertBefore("F.Fuzz", "switch f.fstate.mode", "$0.lockstepPickArguments(types);"),
	insertAfter("M.Run", "fuzzTargetsRan, fuzzTargetsOk := ",
		`if fuzzTargetsRan { runtime.LockstepTell(handover.TestsRan, "", "") }`),
}

// comparisonEdits are for the calls that the compiler adds to code that is built for fuzzing.
var comparisonEdits = slices.Concat(
	each("runtime.LockstepComparedNumber(uint64($1), unsafe.Sizeof($1))",
		"libfuzzerTraceConstCmp1", "libfuzzerTraceConstCmp2", "libfuzzerTraceConstCmp4", "libfuzzerTraceConstCmp8"),
	each("runtime.LockstepComparedStrings($1, $2, $3)", "libfuzzerHookStrCmp", "libfuzzerHookEqualFold"),
)

// splitPipeRead is for both io.Pipe and net.Pipe.
var splitPipeRead = replace("pipe.read", "copy(b, bw)", "copy(b[:runtime.LockstepSplit(min(len(b), len(bw)))], bw)")

const changesFile = "if $0.lockstepChanges() { defer runtime.LockstepAfter() }"

var osEdits = slices.Concat([]edit{
	start("File.read", "if $0.lockstepIsStandard() { return 0, io.EOF }; lockstepReads()"),
	start("File.write", "if $0.lockstepIsStandard() { runtime.LockstepPrint($1); return len($1), nil }; "+
		changesFile),
	start("File.pread", "lockstepReads()"),
	start("File.pwrite", changesFile),
	start("File.Truncate", changesFile),
	start("File.Seek", "lockstepWrites()"),
	start("File.Stat", "lockstepReads()"),
	start("File.Close", "if $0.lockstepIsStandard() { return nil }; lockstepWrites()"),
	// The system's ways of copying would go round the lines above.
	start("File.readFrom", "if runtime.LockstepOn() { return 0, false, nil }").when(on("linux")),
	start("File.writeTo", "if runtime.LockstepOn() { return 0, false, nil }").when(on("linux")),
	start("fillFileStatFromSys", "defer lockstepRestamp(&$1.modTime, $2)").when(onUnix),
	start("Rename", "defer lockstepMoveStamp($2, runtime.LockstepStampOf(lockstepName($1)))"),
	start("OpenFile", "lockstepOpens($1, $2)"),
	replace("nextRandom", "runtime_rand()", "lockstepRandomName()"),
	start("StartProcess", escape("starts a process")),
	start("Process.Signal", escape("sends a signal")),
	start("Process.Kill", escape("sends a signal")),
	insertBefore("newFile", "if pollErr := ",
		"if kind == kindPipe && runtime.LockstepOn() { f.pfd.LockstepIsPipe() };").when(onUnix),
},
	each(`runtime.LockstepBeforeOn(opcode.Read, unsafe.Pointer(&lockstepEnvironment), "the environment")`,
		"Getenv", "LookupEnv", "Environ"),
	each(`runtime.LockstepBeforeOn(opcode.Write, unsafe.Pointer(&lockstepEnvironment), "the environment")`,
		"Setenv", "Unsetenv", "Clearenv"),
	each("lockstepReads()", "Stat", "Lstat", "ReadDir", "Readlink"),
	each("lockstepReads()", "File.ReadDir", "File.Readdir", "File.Readdirnames"),
	each("lockstepChanges($1)", "Mkdir", "Remove", "RemoveAll", "Truncate", "Chmod", "Chtimes"),
	each("lockstepWrites()", "File.Chmod", "Chdir"),
	each("lockstepChanges($2)", "Rename", "Link", "Symlink"),
)

var pollEdits = []edit{
	field("pollDesc", "lockstep *lockstepPipe").when(onUnix),
	start("pollDesc.init", "if $0.lockstep != nil { return nil }").when(onUnix),
	start("pollDesc.pollable", "if $0.lockstep != nil { return true }").when(onUnix),
	start("pollDesc.prepare", "if $0.lockstep != nil { return $0.lockstep.check($1) }").when(onUnix),
	start("pollDesc.wait", "if $0.lockstep != nil { return $0.lockstep.wait($1) }").when(onUnix),
	start("pollDesc.evict", "if $0.lockstep != nil { $0.lockstep.evict() }").when(onUnix),
	start("FD.Read", "if $0.pd.lockstep != nil { $1 = $1[:runtime.LockstepSplit(len($1))] }").when(onUnix),
	start("FD.destroy", "defer lockstepPipesChange()").when(onUnix),
	insertBefore("ignoringEINTRIO", "return n, err", "if n > 0 { lockstepPipesChange() };").when(onUnix),
	insertBefore("setDeadlineImpl", "if fd.pd.runtimeCtx == 0",
		"if fd.pd.lockstep != nil { fd.pd.lockstep.setDeadline(d, mode); return nil };").when(onUnix),
}

// transfer hides the buffer from escape analysis, which must find Read and Write as it does in Go.
const transfer = "if lockstepIsSocket(uintptr($1)) { return LockstepTransfer($1, lockstepHide($2), "

var syscallEdits = []edit{
	start("Setenv", "runtime.LockstepUsesSystem()").when(onUnix),
	start("Unsetenv", "runtime.LockstepUsesSystem()").when(onUnix),
	start("Clearenv", "runtime.LockstepUsesSystem()").when(onUnix),
	start("Syscall", "lockstepGuard($1, $2)").when(on("linux")),
	start("Syscall6", "lockstepGuard($1, $2)").when(on("linux")),
	start("RawSyscall6", "lockstepGuard($1, $2)").when(on("linux")),
	start("Read", transfer+"false) }").when(onUnix),
	start("Write", transfer+"true) }").when(onUnix),
	start("forkExec", escape("starts a process")).when(onUnix),
	start("Exec", escape("starts a process")).when(onUnix),
	start("Kill", escape("sends a signal")).when(onUnix),
	start("Socket",
		"if $1 == AF_INET || $1 == AF_INET6 || $1 == AF_UNIX { "+escape("opens a socket by a system call")+" }"),
}

// No signal ever reaches a run, so asking for some changes nothing.
var signalEdits = each("if runtime.LockstepOn() { return }", "Notify", "Stop", "Ignore", "Reset")

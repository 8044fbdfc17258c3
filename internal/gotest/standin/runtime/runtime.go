// Package runtime stands in for the parts of the standard runtime that depend on
// its scheduler, its collector or the machine.
package runtime

import (
	"runtime"
	"unsafe"

	"github.com/lockstep/lockstep/internal/gotest/standin"
	"github.com/lockstep/lockstep/internal/opcode"
)

// processors is the same everywhere, so that a case replays on another machine.
const processors = 4

type state struct {
	maxProcs   int
	finalizers bool
}

// Gosched is runtime.Gosched.
func Gosched() { standin.Self().Step(opcode.Yield, nil, 0) }

// NumCPU is runtime.NumCPU.
func NumCPU() int { return processors }

// GOMAXPROCS is runtime.GOMAXPROCS. The setting has no effect on the schedule.
func GOMAXPROCS(n int) int {
	return standin.Observe(func() int {
		run := standin.Local[state]()
		previous := run.maxProcs
		if n > 0 {
			run.maxProcs = n
		}
		if previous == 0 {
			return processors
		}
		return previous
	})
}

// NumGoroutine is runtime.NumGoroutine.
func NumGoroutine() int {
	standin.Self().Step(opcode.Load, unsafe.Pointer(standin.Observe(standin.Local[state])), 0)
	return standin.Goroutines()
}

// LockOSThread does nothing: the explorer moves threads between goroutines.
func LockOSThread() {}

// UnlockOSThread does nothing.
func UnlockOSThread() {}

// SetFinalizer never runs the finalizer, which Go allows.
func SetFinalizer(_, _ any) {
	standin.Self().Do(func() { standin.Local[state]().finalizers = true })
}

// AddCleanup never runs the cleanup, which Go allows.
func AddCleanup[T, S any](*T, func(S), S) runtime.Cleanup {
	SetFinalizer(nil, nil)
	return runtime.Cleanup{}
}

// GC is runtime.GC. A program that has set finalizers calls it to have them run.
func GC() {
	if standin.Observe(func() bool { return standin.Local[state]().finalizers }) {
		standin.Escape("has the collector run finalizers")
	}
	runtime.GC()
}

// ReadMemStats is runtime.ReadMemStats.
func ReadMemStats(stats *runtime.MemStats) {
	standin.Distrust("reads memory statistics, which count the explorer's allocations too")
	runtime.ReadMemStats(stats)
}

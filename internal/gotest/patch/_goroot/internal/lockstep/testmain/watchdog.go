package testmain

import (
	"fmt"
	"runtime"
	"time"
)

const (
	stuckAfter = 5 * time.Second
	// Counting ticks rather than time keeps a suspended process from looking stuck.
	tick = 250 * time.Millisecond
)

// The place follows each of these.
const (
	stuck   = "is stuck for %v in a loop with no synchronization, in a system call or in C,"
	overran = "one schedule took more than %v (raise --budget, or select the test with -run), and was"
)

// A watchdog ends a run that takes no step, or too long. It takes no lock, which would order the program's accesses.
type watchdog struct{ running bool }

//go:norace
func (w *watchdog) setRunning(running bool) { w.running = running }

//go:norace
func (w *watchdog) watch(limit time.Duration, abandon func(what string)) {
	var lastRun uint64
	var lastOperations int
	var spent, still time.Duration
	for {
		time.Sleep(tick)
		run, operations := runtime.LockstepProgress()
		spent += tick
		still += tick
		if run != lastRun || !w.running {
			spent, still = 0, 0
		} else if operations != lastOperations {
			still = 0
		}
		lastRun, lastOperations = run, operations
		if still >= stuckAfter {
			abandon(fmt.Sprintf(stuck, stuckAfter))
			return
		}
		if spent >= limit {
			abandon(fmt.Sprintf(overran, limit))
			return
		}
	}
}

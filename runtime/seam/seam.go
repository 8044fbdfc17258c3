// Package seam is how code under test reaches goroutines, time and
// cancellation. With its subpackages sync and atomic, it lets one source run in
// two ways: on real goroutines, at the cost of one predictable branch per
// operation, or as threads whose every step the explorer picks and records.
package seam

import (
	"runtime"
	"time"

	"github.com/lockstep/lockstep/internal/hook"
	"github.com/lockstep/lockstep/internal/opcode"
)

// Go runs body on a new goroutine. Explanations call it by name.
func Go(name string, body func()) { hook.Go(name, body) }

// Yield gives up the processor, as runtime.Gosched does. Every spin loop should
// call Yield or Spin, which tells the explorer to prefer other threads.
func Yield() {
	if thread := hook.Current(); thread != nil {
		thread.Step(opcode.Yield, nil, 0)
		return
	}
	runtime.Gosched()
}

// Spin marks one turn of a short busy wait that keeps the processor.
func Spin() {
	if thread := hook.Current(); thread != nil {
		thread.Step(opcode.Yield, nil, 0)
	}
}

// Choose lets the explorer pick a number in [0, n), where any would be correct.
// On real goroutines, and for n below 2, it returns 0.
func Choose(n int) int {
	if thread := hook.Current(); thread != nil {
		return thread.Choose(n)
	}
	return 0
}

// Sleep pauses for d. Under the explorer time is virtual: it moves only when no
// thread can run, or all that can are spinning to no effect.
func Sleep(d time.Duration) {
	if thread := hook.Current(); thread != nil {
		thread.Await(hook.Wait{Kind: opcode.Sleep, Timeout: max(d, 0)})
		return
	}
	time.Sleep(d)
}

var (
	virtualEpoch = time.Date(2000, time.January, 1, 0, 0, 0, 0, time.UTC)
	realEpoch    = time.Now()
)

// Now returns the current time. Under the explorer every run begins at midnight
// UTC on 1 January 2000.
func Now() time.Time {
	if thread := hook.Current(); thread != nil {
		return virtualEpoch.Add(thread.Now())
	}
	return time.Now()
}

// Nanotime reads a monotonic clock, in nanoseconds from an arbitrary start. It
// costs about half of Now.
func Nanotime() int64 {
	if thread := hook.Current(); thread != nil {
		return int64(thread.Now())
	}
	return int64(time.Since(realEpoch))
}

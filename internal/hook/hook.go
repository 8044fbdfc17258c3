// Package hook joins the seam to the explorer. The seam asks it whether the
// calling goroutine is a controlled thread, and if so announces each operation
// to that thread before performing it.
package hook

import (
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/lockstep/lockstep/internal/opcode"
)

// Active counts running simulations. While it is zero the seam goes straight
// to the standard library. It is a bare int32 because the seam's wrappers have
// to stay within the compiler's inlining budget.
var Active int32

// A Thread is one goroutine under the explorer's control. Only that goroutine
// may call its methods, except for Escape.
type Thread interface {
	// Step announces an operation on the object at address and returns once the
	// explorer has picked it. The meaning of argument and result depends on kind.
	Step(kind opcode.Kind, address unsafe.Pointer, argument int64) int64
	// Await announces an operation that may block, and returns false if it timed out.
	Await(wait Wait) bool
	// Go starts a thread.
	Go(name string, body func())
	// Spawn is Go without the step that follows it, for a caller about to wait.
	Spawn(name string, body func())
	// Choose returns a recorded choice in [0, n).
	Choose(n int) int
	// Now returns the virtual time since the run began.
	Now() time.Duration
	// Do runs f on the goroutine that owns the explorer's state, without a
	// scheduling step. Seam operations inside f go to the standard library.
	Do(f func())
	// Escape makes the run inconclusive, because something left the explorer's control.
	Escape(reason string)
}

// A Wait describes a blocking operation. Ready runs as under Thread.Do.
type Wait struct {
	Kind    opcode.Kind
	Address unsafe.Pointer
	// Name is what explanations call the object.
	Name    string
	Timeout time.Duration
	// Ready, if not nil, says whether the operation can proceed. For Park it is
	// instead the condition waited for, which must not hold when the wait expires.
	Ready func() bool
}

// Current returns the thread that the calling goroutine is, or nil.
func Current() Thread {
	if atomic.LoadInt32(&Active) == 0 {
		return nil
	}
	return boundThread()
}

// Before announces an operation if the caller is controlled, and returns its
// thread, or nil, for After.
func Before(kind opcode.Kind, address unsafe.Pointer) Thread {
	thread := boundThread()
	if thread != nil {
		thread.Step(kind, address, 0)
	}
	return thread
}

// After lets other threads run once a write has taken effect. Without it, code
// that publishes a slot and then fills it would look atomic.
func After(thread Thread) {
	if thread != nil {
		thread.Step(opcode.Resume, nil, 0)
	}
}

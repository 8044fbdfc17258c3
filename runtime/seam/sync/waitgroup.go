package sync

import (
	"sync"
	"unsafe"

	"github.com/lockstep/lockstep/internal/hook"
	"github.com/lockstep/lockstep/internal/opcode"
)

// WaitGroup waits for a count of tasks to reach zero. It must not be copied
// after first use.
type WaitGroup struct{ real sync.WaitGroup }

// Add adds delta to the count, and panics if that makes it negative.
func (g *WaitGroup) Add(delta int) {
	thread := hook.Current()
	if thread == nil {
		// A stray goroutine's Done would panic, as its Add went to the run, which is now inconclusive.
		if delta >= 0 || !hook.Stray() {
			g.real.Add(delta)
		}
		return
	}
	if thread.Step(opcode.GroupAdd, unsafe.Pointer(g), int64(delta)) < 0 {
		panic("sync: negative WaitGroup counter")
	}
	if delta < 0 {
		hook.Release(unsafe.Pointer(g))
		hook.After(thread)
	}
}

// Done subtracts one from the count.
func (g *WaitGroup) Done() { g.Add(-1) }

// Wait returns once the count is zero.
func (g *WaitGroup) Wait() {
	if thread := hook.Current(); thread != nil {
		thread.Step(opcode.GroupWait, unsafe.Pointer(g), 0)
		hook.Acquire(unsafe.Pointer(g))
		return
	}
	g.real.Wait()
}

// Go runs f on a new goroutine, and counts it until it ends.
func (g *WaitGroup) Go(f func()) {
	g.Add(1)
	hook.Go("", func() {
		defer func() {
			// A panic must end the program before Wait can return.
			if cause := recover(); cause != nil {
				panic(cause)
			}
			g.Done()
		}()
		f()
	})
}

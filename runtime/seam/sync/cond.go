package sync

import (
	"sync"
	"unsafe"

	"github.com/lockstep/lockstep/internal/hook"
	"github.com/lockstep/lockstep/internal/opcode"
)

// Cond is a condition variable over the lock L. It wakes waiters in the order
// they came, and never without a signal. It must not be copied after first use.
type Cond sync.Cond

// NewCond returns a Cond over l.
func NewCond(l Locker) *Cond { return &Cond{L: l} }

// Wait unlocks L, sleeps until it is signalled, and locks L again.
func (c *Cond) Wait() {
	thread := hook.Current()
	if thread == nil {
		(*sync.Cond)(c).Wait()
		return
	}
	thread.Step(opcode.CondEnlist, unsafe.Pointer(c), 0)
	c.L.Unlock()
	thread.Step(opcode.CondWait, unsafe.Pointer(c), 0)
	hook.Acquire(unsafe.Pointer(c))
	c.L.Lock()
}

// Signal wakes one waiter, if there is one.
func (c *Cond) Signal() {
	if thread := hook.Current(); thread != nil {
		c.wake(thread, opcode.Signal)
		return
	}
	(*sync.Cond)(c).Signal()
}

// Broadcast wakes every waiter.
func (c *Cond) Broadcast() {
	if thread := hook.Current(); thread != nil {
		c.wake(thread, opcode.Broadcast)
		return
	}
	(*sync.Cond)(c).Broadcast()
}

func (c *Cond) wake(thread hook.Thread, kind opcode.Kind) {
	thread.Step(kind, unsafe.Pointer(c), 0)
	hook.Release(unsafe.Pointer(c))
	hook.After(thread)
}

// Package sync mirrors the locks and waits of the standard sync package. Under
// the explorer each operation is a scheduling step, and the state of each object
// lives in the run, so an aborted run leaves nothing locked.
package sync

import (
	"sync"
	"unsafe"

	"github.com/lockstep/lockstep/internal/hook"
	"github.com/lockstep/lockstep/internal/opcode"
)

// Locker is the standard sync.Locker.
type Locker = sync.Locker

// Mutex is a mutual exclusion lock. The zero value is unlocked. It must not be
// copied after first use.
type Mutex struct{ real sync.Mutex }

// Lock waits until the mutex is free and takes it.
func (m *Mutex) Lock() {
	if thread := hook.Current(); thread != nil {
		lock(thread, opcode.Lock, unsafe.Pointer(m))
		return
	}
	m.real.Lock()
}

// TryLock takes the mutex if it is free, and reports whether it did.
func (m *Mutex) TryLock() bool {
	if thread := hook.Current(); thread != nil {
		return lock(thread, opcode.TryLock, unsafe.Pointer(m))
	}
	return m.real.TryLock()
}

// Unlock frees the mutex, which must be locked.
func (m *Mutex) Unlock() {
	if thread := hook.Current(); thread != nil {
		unlock(thread, opcode.Unlock, unsafe.Pointer(m), unsafe.Pointer(m))
		return
	}
	m.real.Unlock()
}

func lock(thread hook.Thread, kind opcode.Kind, address unsafe.Pointer) bool {
	taken := thread.Step(kind, address, 0) != 0
	if taken {
		hook.Acquire(address)
	}
	return taken
}

func unlock(thread hook.Thread, kind opcode.Kind, address, edge unsafe.Pointer) {
	if thread.Step(kind, address, 0) == 0 {
		panic("sync: unlock of unlocked mutex")
	}
	hook.Release(edge)
	hook.After(thread)
}

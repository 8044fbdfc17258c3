package sync

import (
	"sync"
	"unsafe"

	"github.com/lockstep/lockstep/internal/hook"
	"github.com/lockstep/lockstep/internal/opcode"
)

// RWMutex is held by one writer or by any number of readers. A waiting writer
// blocks new readers. The zero value is unlocked. It must not be copied after
// first use.
type RWMutex struct{ real sync.RWMutex }

// readersEdge is a second address for the race detector: readers are ordered
// before the next writer, but not before each other.
func (m *RWMutex) readersEdge() unsafe.Pointer { return unsafe.Add(unsafe.Pointer(m), 8) }

// Lock takes the lock for writing.
func (m *RWMutex) Lock() {
	if thread := hook.Current(); thread != nil {
		lock(thread, opcode.Lock, unsafe.Pointer(m))
		thread.Step(opcode.AwaitReaders, unsafe.Pointer(m), 0)
		hook.Acquire(m.readersEdge())
		return
	}
	m.real.Lock()
}

// TryLock takes the lock for writing if no one holds it, and reports whether it did.
func (m *RWMutex) TryLock() bool {
	thread := hook.Current()
	if thread == nil {
		return m.real.TryLock()
	}
	taken := lock(thread, opcode.TryLock, unsafe.Pointer(m))
	if taken {
		hook.Acquire(m.readersEdge())
	}
	return taken
}

// Unlock undoes Lock.
func (m *RWMutex) Unlock() {
	if thread := hook.Current(); thread != nil {
		unlock(thread, opcode.Unlock, unsafe.Pointer(m), unsafe.Pointer(m))
		return
	}
	m.real.Unlock()
}

// RLock takes the lock for reading.
func (m *RWMutex) RLock() {
	if thread := hook.Current(); thread != nil {
		lock(thread, opcode.ReadLock, unsafe.Pointer(m))
		return
	}
	m.real.RLock()
}

// TryRLock takes the lock for reading if no writer holds or awaits it, and
// reports whether it did.
func (m *RWMutex) TryRLock() bool {
	if thread := hook.Current(); thread != nil {
		return lock(thread, opcode.TryReadLock, unsafe.Pointer(m))
	}
	return m.real.TryRLock()
}

// RUnlock undoes one RLock.
func (m *RWMutex) RUnlock() {
	if thread := hook.Current(); thread != nil {
		unlock(thread, opcode.ReadUnlock, unsafe.Pointer(m), m.readersEdge())
		return
	}
	m.real.RUnlock()
}

// RLocker returns a Locker whose Lock and Unlock are RLock and RUnlock.
func (m *RWMutex) RLocker() Locker { return (*readLocker)(m) }

type readLocker RWMutex

func (r *readLocker) Lock()   { (*RWMutex)(r).RLock() }
func (r *readLocker) Unlock() { (*RWMutex)(r).RUnlock() }

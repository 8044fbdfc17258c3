// Package sync stands in for the standard sync.
package sync

import (
	"unsafe"

	"github.com/lockstep/lockstep/internal/gotest/standin"
	"github.com/lockstep/lockstep/internal/hook"
	"github.com/lockstep/lockstep/internal/opcode"
	"github.com/lockstep/lockstep/runtime/seam/sync"
)

// The seam has these already.
type (
	// Mutex is sync.Mutex.
	Mutex = sync.Mutex
	// RWMutex is sync.RWMutex.
	RWMutex = sync.RWMutex
	// Cond is sync.Cond.
	Cond = sync.Cond
	// Once is sync.Once.
	Once = sync.Once
)

// NewCond is sync.NewCond.
func NewCond(l sync.Locker) *Cond { return sync.NewCond(l) }

// OnceFunc is sync.OnceFunc.
func OnceFunc(f func()) func() {
	once := OnceValue(func() bool { f(); return true })
	return func() { once() }
}

// OnceValue is sync.OnceValue.
func OnceValue[T any](f func() T) func() T {
	var (
		once     Once
		result   T
		returned bool
		cause    any
	)
	return func() T {
		once.Do(func() {
			defer func() {
				if cause = recover(); cause != nil {
					panic(cause)
				}
			}()
			result, returned = f(), true
		})
		if !returned {
			panic(cause)
		}
		return result
	}
}

// OnceValues is sync.OnceValues.
func OnceValues[A, B any](f func() (A, B)) func() (A, B) {
	var first A
	var second B
	once := OnceFunc(func() { first, second = f() })
	return func() (A, B) {
		once()
		return first, second
	}
}

// Pool is sync.Pool. It always hands out what was put last, which is the
// behaviour that shows up a use after Put.
type Pool struct {
	top *pooled
	New func() any
}

type pooled struct {
	value any
	next  *pooled
}

// Put is sync.Pool.Put.
//
//go:norace
func (p *Pool) Put(value any) {
	if value == nil {
		return
	}
	thread := standin.Self()
	thread.Step(opcode.Update, unsafe.Pointer(p), 0)
	p.top = &pooled{value, p.top}
	hook.Release(unsafe.Pointer(p.top))
	hook.After(thread)
}

// Get is sync.Pool.Get.
//
//go:norace
func (p *Pool) Get() any {
	standin.Self().Step(opcode.Update, unsafe.Pointer(p), 0)
	if top := p.top; top != nil {
		p.top = top.next
		hook.Acquire(unsafe.Pointer(top))
		return top.value
	}
	if p.New == nil {
		return nil
	}
	return p.New()
}

// Package atomic mirrors the types of sync/atomic, with the same methods, size
// and layout. Under the explorer each operation is a scheduling step.
package atomic

import (
	"sync/atomic"
	"unsafe"

	"github.com/lockstep/lockstep/internal/hook"
	"github.com/lockstep/lockstep/internal/opcode"
)

//go:generate go run generate.go

//go:noinline
func beforeLoad(address unsafe.Pointer) { hook.Before(opcode.Load, address) }

// afterSwap yields only after a swap that wrote, which is how the explorer
// knows that a failed one was a read.
func afterSwap(thread hook.Thread, swapped bool) bool {
	if swapped {
		hook.After(thread)
	}
	return swapped
}

// Bool is an atomic bool. The zero value is false. It must not be copied after first use.
type Bool struct{ v Uint32 }

// Load returns the value.
func (x *Bool) Load() bool {
	if atomic.LoadInt32(&hook.Active) != 0 {
		beforeLoad(unsafe.Pointer(x))
	}
	return atomic.LoadUint32(&x.v.v) != 0
}

// Store sets the value.
func (x *Bool) Store(value bool) { x.v.Store(word(value)) }

// Swap sets the value and returns the old one.
func (x *Bool) Swap(value bool) bool { return x.v.Swap(word(value)) != 0 }

// CompareAndSwap sets the value to next if it is old, and reports whether it did.
func (x *Bool) CompareAndSwap(old, next bool) bool { return x.v.CompareAndSwap(word(old), word(next)) }

func word(value bool) uint32 {
	if value {
		return 1
	}
	return 0
}

// Pointer is an atomic *T. The zero value is nil. It must not be copied after first use.
type Pointer[T any] struct {
	_ [0]atomic.Pointer[T] // its ban on copying and on conversion between element types
	v unsafe.Pointer
}

// Load returns the pointer.
func (x *Pointer[T]) Load() *T {
	if atomic.LoadInt32(&hook.Active) != 0 {
		beforeLoad(unsafe.Pointer(x))
	}
	return (*T)(atomic.LoadPointer(&x.v))
}

// Store sets the pointer.
func (x *Pointer[T]) Store(value *T) {
	thread := announce(opcode.Store, unsafe.Pointer(x))
	atomic.StorePointer(&x.v, unsafe.Pointer(value))
	hook.After(thread)
}

// Swap sets the pointer and returns the old one.
func (x *Pointer[T]) Swap(value *T) *T {
	thread := announce(opcode.Update, unsafe.Pointer(x))
	old := atomic.SwapPointer(&x.v, unsafe.Pointer(value))
	hook.After(thread)
	return (*T)(old)
}

// CompareAndSwap sets the pointer to next if it is old, and reports whether it did.
func (x *Pointer[T]) CompareAndSwap(old, next *T) bool {
	thread := announce(opcode.CompareAndSwap, unsafe.Pointer(x))
	return afterSwap(thread, atomic.CompareAndSwapPointer(&x.v, unsafe.Pointer(old), unsafe.Pointer(next)))
}

// Value holds values of one concrete type. It must not be copied after first use.
type Value struct{ v atomic.Value }

// Load returns the value, or nil before the first Store.
func (x *Value) Load() any {
	announce(opcode.Load, unsafe.Pointer(x))
	return x.v.Load()
}

// Store sets the value. It panics on nil and on a change of type.
func (x *Value) Store(value any) {
	thread := announce(opcode.Store, unsafe.Pointer(x))
	x.v.Store(value)
	hook.After(thread)
}

// Swap sets the value and returns the old one.
func (x *Value) Swap(value any) any {
	thread := announce(opcode.Update, unsafe.Pointer(x))
	old := x.v.Swap(value)
	hook.After(thread)
	return old
}

// CompareAndSwap sets the value to next if it is old, and reports whether it did.
func (x *Value) CompareAndSwap(old, next any) bool {
	thread := announce(opcode.CompareAndSwap, unsafe.Pointer(x))
	return afterSwap(thread, x.v.CompareAndSwap(old, next))
}

func announce(kind opcode.Kind, address unsafe.Pointer) hook.Thread {
	if atomic.LoadInt32(&hook.Active) == 0 {
		return nil
	}
	return hook.Before(kind, address)
}

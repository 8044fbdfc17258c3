// Package atomic stands in for sync/atomic. Its functions lay the seam's types
// over the program's words.
package atomic

import (
	"unsafe"

	"github.com/lockstep/lockstep/runtime/seam/atomic"
)

// The seam has the types already.
type (
	// Bool is atomic.Bool.
	Bool = atomic.Bool
	// Int32 is atomic.Int32.
	Int32 = atomic.Int32
	// Int64 is atomic.Int64.
	Int64 = atomic.Int64
	// Uint32 is atomic.Uint32.
	Uint32 = atomic.Uint32
	// Uint64 is atomic.Uint64.
	Uint64 = atomic.Uint64
	// Uintptr is atomic.Uintptr.
	Uintptr = atomic.Uintptr
	// Value is atomic.Value.
	Value = atomic.Value
	// Pointer is atomic.Pointer.
	Pointer[T any] = atomic.Pointer[T]
)

func as[A, W any](word *W) *A { return (*A)(unsafe.Pointer(word)) }

// LoadInt32 is atomic.LoadInt32.
func LoadInt32(word *int32) int32 { return as[Int32](word).Load() }

// StoreInt32 is atomic.StoreInt32.
func StoreInt32(word *int32, value int32) { as[Int32](word).Store(value) }

// SwapInt32 is atomic.SwapInt32.
func SwapInt32(word *int32, value int32) int32 { return as[Int32](word).Swap(value) }

// AddInt32 is atomic.AddInt32.
func AddInt32(word *int32, delta int32) int32 { return as[Int32](word).Add(delta) }

// AndInt32 is atomic.AndInt32.
func AndInt32(word *int32, mask int32) int32 { return as[Int32](word).And(mask) }

// OrInt32 is atomic.OrInt32.
func OrInt32(word *int32, mask int32) int32 { return as[Int32](word).Or(mask) }

// CompareAndSwapInt32 is atomic.CompareAndSwapInt32.
func CompareAndSwapInt32(word *int32, old, next int32) bool {
	return as[Int32](word).CompareAndSwap(old, next)
}

// LoadInt64 is atomic.LoadInt64.
func LoadInt64(word *int64) int64 { return as[Int64](word).Load() }

// StoreInt64 is atomic.StoreInt64.
func StoreInt64(word *int64, value int64) { as[Int64](word).Store(value) }

// SwapInt64 is atomic.SwapInt64.
func SwapInt64(word *int64, value int64) int64 { return as[Int64](word).Swap(value) }

// AddInt64 is atomic.AddInt64.
func AddInt64(word *int64, delta int64) int64 { return as[Int64](word).Add(delta) }

// AndInt64 is atomic.AndInt64.
func AndInt64(word *int64, mask int64) int64 { return as[Int64](word).And(mask) }

// OrInt64 is atomic.OrInt64.
func OrInt64(word *int64, mask int64) int64 { return as[Int64](word).Or(mask) }

// CompareAndSwapInt64 is atomic.CompareAndSwapInt64.
func CompareAndSwapInt64(word *int64, old, next int64) bool {
	return as[Int64](word).CompareAndSwap(old, next)
}

// LoadUint32 is atomic.LoadUint32.
func LoadUint32(word *uint32) uint32 { return as[Uint32](word).Load() }

// StoreUint32 is atomic.StoreUint32.
func StoreUint32(word *uint32, value uint32) { as[Uint32](word).Store(value) }

// SwapUint32 is atomic.SwapUint32.
func SwapUint32(word *uint32, value uint32) uint32 { return as[Uint32](word).Swap(value) }

// AddUint32 is atomic.AddUint32.
func AddUint32(word *uint32, delta uint32) uint32 { return as[Uint32](word).Add(delta) }

// AndUint32 is atomic.AndUint32.
func AndUint32(word *uint32, mask uint32) uint32 { return as[Uint32](word).And(mask) }

// OrUint32 is atomic.OrUint32.
func OrUint32(word *uint32, mask uint32) uint32 { return as[Uint32](word).Or(mask) }

// CompareAndSwapUint32 is atomic.CompareAndSwapUint32.
func CompareAndSwapUint32(word *uint32, old, next uint32) bool {
	return as[Uint32](word).CompareAndSwap(old, next)
}

// LoadUint64 is atomic.LoadUint64.
func LoadUint64(word *uint64) uint64 { return as[Uint64](word).Load() }

// StoreUint64 is atomic.StoreUint64.
func StoreUint64(word *uint64, value uint64) { as[Uint64](word).Store(value) }

// SwapUint64 is atomic.SwapUint64.
func SwapUint64(word *uint64, value uint64) uint64 { return as[Uint64](word).Swap(value) }

// AddUint64 is atomic.AddUint64.
func AddUint64(word *uint64, delta uint64) uint64 { return as[Uint64](word).Add(delta) }

// AndUint64 is atomic.AndUint64.
func AndUint64(word *uint64, mask uint64) uint64 { return as[Uint64](word).And(mask) }

// OrUint64 is atomic.OrUint64.
func OrUint64(word *uint64, mask uint64) uint64 { return as[Uint64](word).Or(mask) }

// CompareAndSwapUint64 is atomic.CompareAndSwapUint64.
func CompareAndSwapUint64(word *uint64, old, next uint64) bool {
	return as[Uint64](word).CompareAndSwap(old, next)
}

// LoadUintptr is atomic.LoadUintptr.
func LoadUintptr(word *uintptr) uintptr { return as[Uintptr](word).Load() }

// StoreUintptr is atomic.StoreUintptr.
func StoreUintptr(word *uintptr, value uintptr) { as[Uintptr](word).Store(value) }

// SwapUintptr is atomic.SwapUintptr.
func SwapUintptr(word *uintptr, value uintptr) uintptr { return as[Uintptr](word).Swap(value) }

// AddUintptr is atomic.AddUintptr.
func AddUintptr(word *uintptr, delta uintptr) uintptr { return as[Uintptr](word).Add(delta) }

// AndUintptr is atomic.AndUintptr.
func AndUintptr(word *uintptr, mask uintptr) uintptr { return as[Uintptr](word).And(mask) }

// OrUintptr is atomic.OrUintptr.
func OrUintptr(word *uintptr, mask uintptr) uintptr { return as[Uintptr](word).Or(mask) }

// CompareAndSwapUintptr is atomic.CompareAndSwapUintptr.
func CompareAndSwapUintptr(word *uintptr, old, next uintptr) bool {
	return as[Uintptr](word).CompareAndSwap(old, next)
}

// LoadPointer is atomic.LoadPointer.
func LoadPointer(word *unsafe.Pointer) unsafe.Pointer {
	return unsafe.Pointer(as[Pointer[opaque]](word).Load())
}

// StorePointer is atomic.StorePointer.
func StorePointer(word *unsafe.Pointer, value unsafe.Pointer) {
	as[Pointer[opaque]](word).Store((*opaque)(value))
}

// SwapPointer is atomic.SwapPointer.
func SwapPointer(word *unsafe.Pointer, value unsafe.Pointer) unsafe.Pointer {
	return unsafe.Pointer(as[Pointer[opaque]](word).Swap((*opaque)(value)))
}

// CompareAndSwapPointer is atomic.CompareAndSwapPointer.
func CompareAndSwapPointer(word *unsafe.Pointer, old, next unsafe.Pointer) bool {
	return as[Pointer[opaque]](word).CompareAndSwap((*opaque)(old), (*opaque)(next))
}

// opaque is whatever an unsafe.Pointer points to.
type opaque struct{}

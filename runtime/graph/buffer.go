package graph

import (
	"math"
	"math/bits"
	"unsafe"

	"github.com/lockstep/lockstep/runtime/internal/operand"
)

// Access is what a task does with a range of bytes.
type Access uint8

// The accesses.
const (
	Read      Access = operand.Read
	Write     Access = operand.Write
	ReadWrite        = Read | Write
)

// Number is an element type whose slices can be seen as bytes.
type Number interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 |
		~float32 | ~float64 | ~complex64 | ~complex128
}

// A Buffer is a view of bytes: the caller's memory, a task's fresh output, or a
// recording's parameter. The zero value is empty.
type Buffer operand.Sealed[operand.View]

// Wrap returns a view of data. Conflicts go by address, so views of the same
// memory are ordered however they were made. The caller must leave the data
// alone while tasks that name it are unfinished.
func Wrap[T Number](data []T) Buffer {
	size := len(data) * sizeOf[T]()
	bytes := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(data))), size)
	return Buffer(operand.Seal(operand.View{Data: bytes, Length: size}))
}

// As returns a kernel's argument as elements, without copying, and leaves out a
// trailing partial one. It panics if the bytes are not aligned for T.
func As[T Number](bytes []byte) []T {
	var element T
	count, first := len(bytes)/int(unsafe.Sizeof(element)), unsafe.Pointer(unsafe.SliceData(bytes))
	if count == 0 {
		return nil
	}
	if uintptr(first)%unsafe.Alignof(element) != 0 {
		panic("graph.As: the bytes are not aligned for the element type")
	}
	return unsafe.Slice((*T)(first), count)
}

// Range narrows the view to length bytes from offset: both count bytes, whatever
// the wrapped elements are. If they lie outside the view, the task that names
// the result is refused with [ErrRange].
func (b Buffer) Range(offset, length int) Buffer {
	view := operand.Open(b)
	size := view.Length
	if size == operand.Whole {
		size = math.MaxInt
	}
	if offset < 0 || length < 0 || offset > size || length > size-offset {
		view.OutOfRange = true
	}
	view.Offset, view.Length = view.Offset+offset, length
	return Buffer(operand.Seal(view))
}

// Slice is [Buffer.Range] in elements: it narrows a view to the Ts from first up to end.
func Slice[T Number](buffer Buffer, first, end int) Buffer {
	if first < 0 || end < first {
		return buffer.Range(-1, 0)
	}
	return buffer.Range(times(first, sizeOf[T]()), times(end-first, sizeOf[T]()))
}

func sizeOf[T Number]() int { return int(unsafe.Sizeof(T(0))) }

// times multiplies sizes. It returns -1, which no view accepts, if either is negative or the product overflows.
func times(a, b int) int {
	high, product := bits.Mul(uint(a), uint(b))
	if a < 0 || b < 0 || high != 0 || product > math.MaxInt {
		return -1
	}
	return int(product)
}

// An Arg is a task's argument: a view with an access, or a fresh [Output].
type Arg operand.Sealed[operand.Arg]

// As returns the view as an argument with that access.
func (b Buffer) As(access Access) Arg {
	return Arg(operand.Seal(operand.Arg{View: operand.Open(b), Access: uint8(access)}))
}

// Read returns the view as an argument that the task only reads.
func (b Buffer) Read() Arg { return b.As(Read) }

// Write returns the view as an argument that the task only writes.
func (b Buffer) Write() Arg { return b.As(Write) }

// ReadWrite returns the view as an argument that the task reads and writes.
func (b Buffer) ReadWrite() Arg { return b.As(ReadWrite) }

// Output returns an argument of size new bytes from the heap, aligned to 64 and
// not cleared. Later tasks name it through [Handle.Output].
func Output(size int) Arg {
	return Buffer(operand.Seal(operand.View{Kind: operand.Fresh, Length: size})).Write()
}

// A Handle names a submitted task, within its own run or recording.
type Handle operand.Sealed[operand.Handle]

// ID returns the task's place in its run or recording, from 0.
func (h Handle) ID() uint64 { return operand.Open(h).ID }

// Output returns one of the task's fresh outputs. Only they are counted, from 0.
func (h Handle) Output(index int) Buffer {
	return Buffer(operand.Seal(operand.View{Kind: operand.Output, Source: operand.Open(h), Index: index, Length: operand.Whole}))
}

// A Scalar is a number passed to a kernel: a [Value], or a [Recorder.Scalar].
type Scalar operand.Sealed[operand.Scalar]

// Value returns a constant scalar.
func Value(value uint64) Scalar { return Scalar(operand.Seal(operand.Scalar{Value: value})) }

// Package operand holds the insides of package graph's opaque values, which the
// engine must read and users must not.
package operand

import (
	"unsafe"

	"github.com/lockstep/lockstep/runtime/cores"
	"github.com/lockstep/lockstep/runtime/internal/hazard"
)

// Sealed hides a value from every package that cannot import this one.
type Sealed[T any] struct{ value T }

// Seal hides a value.
func Seal[T any](value T) Sealed[T] { return Sealed[T]{value} }

// Open returns the value inside a type that is defined as a [Sealed].
func Open[T any, S ~struct{ value T }](sealed S) T { return Sealed[T](sealed).value }

// At is [Open] without the copy.
func At[T any, S ~struct{ value T }](sealed *S) *T { return (*T)(unsafe.Pointer(sealed)) }

// An Origin identifies a run or a recording by its address.
type Origin struct{ _ byte }

// A Handle names a task of one run, or a node of one recording.
type Handle struct {
	Origin *Origin
	ID     uint64
}

// Kind says where a view's bytes are.
type Kind uint8

// The kinds of view.
const (
	Memory    Kind = iota // the caller's Data
	Output                // fresh output number Index of the task Source
	Parameter             // boundary buffer number Index of the recording Source.Origin
	Fresh                 // a new output of Length bytes
)

// Whole is the Length of a view of all of an output, whose size is not yet known.
const Whole = -1

// A View is a byte range of a buffer or, if it has a Grid, some rows within that range.
type View struct {
	Data           []byte
	Source         Handle
	Index          int
	Offset, Length int
	Grid           Grid
	Kind           Kind
	OutOfRange     bool // some narrowing on the way here did not fit
}

// A Grid lays a view's range out as Rows rows of RowBytes each, which start Stride bytes
// apart. The range ends with the last row. The zero value stands for all of the range.
type Grid struct{ Rows, RowBytes, Stride int }

// Region returns the grid's bytes within a view's addresses.
func (g Grid) Region(span hazard.Span) hazard.Region {
	return hazard.Region{Span: span, Width: uint64(g.RowBytes), Stride: uint64(g.Stride)}
}

// Within returns the view's length in a buffer of that size, and whether it fits.
func (v *View) Within(size int) (length int, fits bool) {
	if v.Length == Whole {
		return size, !v.OutOfRange
	}
	return v.Length, !v.OutOfRange && v.Offset <= size && v.Length <= size-v.Offset
}

// An Arg is a view with the bits of an access.
type Arg struct {
	View
	Access uint8
}

// A Scalar is a constant or, with an Origin, the index of a recording's scalar parameter.
type Scalar struct {
	Origin *Origin
	Value  uint64
}

// An Extent is a fresh output's place among packed outputs.
type Extent struct{ Offset, Size int }

// Addresses returns where bytes lie in memory. Go does not move what has escaped to its heap.
func Addresses(bytes []byte) hazard.Span {
	start := uint64(uintptr(unsafe.Pointer(unsafe.SliceData(bytes))))
	return hazard.Span{Start: start, End: start + uint64(len(bytes))}
}

// Parts returns how many cores one block of the shape takes.
func Parts(shape cores.Shape) int { return int(shape&1 + shape>>1&1 + shape>>2) }

package graph

import (
	"fmt"

	"github.com/lockstep/lockstep/runtime/internal/operand"
)

// A Matrix is a view of Ts in rows, which need not be next to each other. Tasks conflict
// only if their views have an element in common, so tiles that lie side by side do not.
// The zero value is empty.
type Matrix[T Number] struct {
	view operand.View // from the first element to the last
}

// NewMatrix views the start of a buffer as a matrix in row-major order. A task
// that names elements beyond the buffer is refused with [ErrRange].
func NewMatrix[T Number](buffer Buffer, rows, columns int) Matrix[T] {
	rowBytes := times(columns, sizeOf[T]())
	view := operand.Open(buffer.Range(0, times(rows, rowBytes)))
	view.Grid = operand.Grid{Rows: rows, RowBytes: rowBytes, Stride: rowBytes}
	return Matrix[T]{view}
}

// Tile narrows the view to rows by columns elements, from that row and column of it.
// If they lie outside the view, the task that names the result is refused with [ErrRange].
func (m Matrix[T]) Tile(row, column, rows, columns int) Matrix[T] {
	view, size := &m.view, sizeOf[T]()
	grid := &view.Grid
	if min(row, column, rows, columns) < 0 || rows > grid.Rows-row || columns > grid.RowBytes/size-column {
		view.OutOfRange = true
		return m
	}
	grid.Rows, grid.RowBytes = rows, columns*size
	if rows == 0 || columns == 0 {
		view.Length = 0
		return m
	}
	view.Offset += row*grid.Stride + column*size
	view.Length = (rows-1)*grid.Stride + grid.RowBytes
	return m
}

// As returns the view as an argument with that access. A kernel gets it from [AsTile].
func (m Matrix[T]) As(access Access) Arg {
	return Arg(operand.Seal(operand.Arg{View: m.view, Access: uint8(access)}))
}

// Read returns the view as an argument that the task only reads.
func (m Matrix[T]) Read() Arg { return m.As(Read) }

// Write returns the view as an argument that the task only writes.
func (m Matrix[T]) Write() Arg { return m.As(Write) }

// ReadWrite returns the view as an argument that the task reads and writes.
func (m Matrix[T]) ReadWrite() Arg { return m.As(ReadWrite) }

// A Layout says which of an argument's bytes are the task's: Rows rows of RowBytes
// each, which start Stride bytes apart. The zero value stands for all of them.
type Layout struct{ Rows, RowBytes, Stride int }

// A Tile is a [Matrix] as a kernel sees it.
type Tile[T Number] struct {
	// Data runs from the first element to the last. What lies between two rows is not the task's to touch.
	Data                  []T
	Rows, Columns, Stride int // in elements
}

// AsTile returns a kernel's argument with that index, without copying. One that is no [Matrix] has
// one row. It panics if the bytes are not aligned for T, or the rows are not whole Ts.
func AsTile[T Number](call *Call, argument int) Tile[T] {
	data, size := As[T](call.Args[argument]), sizeOf[T]()
	if len(call.Layouts) == 0 || call.Layouts[argument] == (Layout{}) {
		return Tile[T]{Data: data, Rows: min(len(data), 1), Columns: len(data), Stride: len(data)}
	}
	layout := call.Layouts[argument]
	if layout.RowBytes%size != 0 || layout.Stride%size != 0 {
		panic(fmt.Sprintf("graph.AsTile: argument %d is not a matrix of %T", argument, T(0)))
	}
	return Tile[T]{Data: data, Rows: layout.Rows, Columns: layout.RowBytes / size, Stride: layout.Stride / size}
}

// Row returns one row, with no capacity beyond it. It panics, as indexing does, if there is no such row.
func (t Tile[T]) Row(row int) []T {
	if uint(row) >= uint(t.Rows) {
		panic("graph.Tile: no such row")
	}
	if t.Columns == 0 {
		return nil
	}
	start := row * t.Stride
	return t.Data[start : start+t.Columns : start+t.Columns]
}

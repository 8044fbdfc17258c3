package engine

import (
	"bytes"
	"fmt"
	"iter"
	"slices"

	"github.com/lockstep/lockstep/runtime/graph"
	"github.com/lockstep/lockstep/runtime/internal/operand"
	"github.com/lockstep/lockstep/runtime/seam/sync"
)

// An accessChecker notices a kernel that changes an argument which it declared as read.
// Kernels with such arguments take turns, or a change could be any reader's.
type accessChecker struct {
	mutex  sync.Mutex
	before []byte // the rows that the running kernel may only read
}

// call runs a kernel under the check.
func (c *accessChecker) call(w *Work) error {
	if w.node == itself {
		w.accesses = append(w.accesses[:0], w.task.accesses...)
	} else {
		w.accesses = w.task.definition.Accesses(w.accesses[:0], int(w.node))
	}
	if !slices.Contains(w.accesses, graph.Read) {
		return w.kernel(&w.call)
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if w.run.stopping.Load() {
		return nil // as for any kernel that has not started
	}
	c.before = c.before[:0]
	for _, row := range w.readRows() {
		c.before = append(c.before, row...)
	}
	if err := w.kernel(&w.call); err != nil {
		return err
	}
	return w.compareReadRows(c.before)
}

func (w *Work) compareReadRows(before []byte) error {
	for argument, row := range w.readRows() {
		was := before[:len(row)]
		before = before[len(row):]
		if bytes.Equal(was, row) {
			continue
		}
		for at := range row {
			if address := operand.Addresses(row).Start + uint64(at); row[at] != was[at] && !w.mayWrite(address) {
				offset := address - operand.Addresses(w.call.Args[argument]).Start
				return fmt.Errorf("%w: argument %d, at byte %d", ErrWroteRead, argument, offset)
			}
		}
	}
	return nil
}

// readRows yields the rows of the arguments that are only read, each with its argument's index.
func (w *Work) readRows() iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		for argument, data := range w.call.Args {
			if w.accesses[argument] != graph.Read || len(data) == 0 {
				continue
			}
			layout := w.layoutOf(argument)
			for row := range layout.Rows {
				if !yield(argument, data[row*layout.Stride:][:layout.RowBytes]) {
					return
				}
			}
		}
	}
}

// mayWrite reports whether a byte is in an argument that the task writes, as where a tile lies inside its halo.
func (w *Work) mayWrite(address uint64) bool {
	for argument, data := range w.call.Args {
		span, layout := operand.Addresses(data), w.layoutOf(argument)
		if w.accesses[argument]&graph.Write != 0 && span.Start <= address && address < span.End &&
			int(address-span.Start)%layout.Stride < layout.RowBytes {
			return true
		}
	}
	return false
}

func (w *Work) layoutOf(argument int) graph.Layout {
	if layouts := w.call.Layouts; len(layouts) > 0 && layouts[argument] != (graph.Layout{}) {
		return layouts[argument]
	}
	size := len(w.call.Args[argument])
	return graph.Layout{Rows: 1, RowBytes: size, Stride: size}
}

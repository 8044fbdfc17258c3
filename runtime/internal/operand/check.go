package operand

import (
	"errors"
	"fmt"

	"github.com/lockstep/lockstep/runtime/ringheap"
)

// The refusals that recording and direct submission share. Package graph documents them.
var (
	ErrTask  = errors.New("invalid task")
	ErrRange = errors.New("out of range")
	ErrStale = errors.New("stale or foreign reference")
)

// The bits of an access.
const (
	Read = 1 << iota
	Write
)

// Check refuses an access that is neither a read nor a write, and a negative output size.
func (a *Arg) Check() error {
	switch {
	case a.Access == 0 || a.Access > Read|Write:
		return fmt.Errorf("%w: access %d, need Read, Write or ReadWrite", ErrTask, a.Access)
	case a.Kind == Fresh && a.Length < 0:
		return fmt.Errorf("%w: an output of %d bytes", ErrTask, a.Length)
	}
	return nil
}

// Pack returns where packed outputs end once one of size bytes follows offset.
// It saturates above the largest heap, so no sum overflows.
func Pack(offset, size int) int {
	const beyond = ringheap.MaxBytes + ringheap.Alignment
	return min(offset+Align(min(size, beyond)), beyond)
}

// Align rounds a size up to the heap's alignment.
func Align(size int) int { return (size + ringheap.Alignment - 1) &^ (ringheap.Alignment - 1) }

// Locate returns the part of a buffer that the view covers, or [ErrRange].
func (v *View) Locate(buffer Extent) (Extent, error) {
	length, fits := v.Within(buffer.Size)
	if !fits {
		return Extent{}, fmt.Errorf("%w: %d bytes at offset %d are outside the buffer of %d bytes, or the view of it",
			ErrRange, v.Length, v.Offset, buffer.Size)
	}
	return Extent{buffer.Offset + v.Offset, length}, nil
}

// LocateOutput is [View.Locate] in whichever of a task's outputs the view names.
func (v *View) LocateOutput(outputs []Extent) (Extent, error) {
	if v.Index < 0 || v.Index >= len(outputs) {
		return Extent{}, fmt.Errorf("%w: output %d of task %d, which has %d", ErrRange, v.Index, v.Source.ID, len(outputs))
	}
	return v.Locate(outputs[v.Index])
}

// Of returns the extent's bytes, with no capacity beyond them.
func (e Extent) Of(bytes []byte) []byte { return bytes[e.Offset : e.Offset+e.Size : e.Offset+e.Size] }

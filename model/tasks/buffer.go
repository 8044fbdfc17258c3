package tasks

import (
	"slices"
	"sort"
)

// Buffer is the caller's memory, a fresh output, or a graph's parameter.
type Buffer struct {
	Size    int
	Bytes   []byte // nil in a graph, which only has contents when launched
	Defined []bool // which bytes have been written
	Creator *Step  // nil unless it is a fresh output
	Offset  int    // of a fresh output, within its creator's block

	owner  *sequence
	closed bool
	spans  []span
}

// Whole returns a view of all of the buffer.
func (b *Buffer) Whole() View { return View{Buffer: b, Length: b.Size} }

// materialize gives the buffer contents, all undefined.
func (b *Buffer) materialize() {
	b.Bytes, b.Defined = make([]byte, b.Size), make([]bool, b.Size)
}

// View is a range of a buffer's bytes.
type View struct {
	Buffer         *Buffer
	Offset, Length int
}

func (v View) inBounds() bool {
	return v.Offset >= 0 && v.Length >= 0 && v.Offset <= v.Buffer.Size && v.Length <= v.Buffer.Size-v.Offset
}

func (v View) end() int { return v.Offset + v.Length }

func (v View) overlaps(other View) bool {
	return v.Buffer == other.Buffer && max(v.Offset, other.Offset) < min(v.end(), other.end())
}

// span is a run of bytes with one history. It ends where the next begins.
type span struct {
	start   int
	writer  *Step   // the last, if any
	readers []*Step // since then
}

// history returns the spans that make up the view, to be changed in place.
func (v View) history() []span {
	if v.Length == 0 {
		return nil
	}
	first := v.Buffer.cut(v.Offset)
	last := v.Buffer.cut(v.end())
	return v.Buffer.spans[first:last]
}

// cut makes a span start at offset, and returns its index.
func (b *Buffer) cut(offset int) int {
	if b.spans == nil {
		b.spans = []span{{}}
	}
	next := sort.Search(len(b.spans), func(i int) bool { return b.spans[i].start > offset })
	around := b.spans[next-1]
	if around.start == offset {
		return next - 1
	}
	b.spans = slices.Insert(b.spans, next, span{offset, around.writer, slices.Clip(around.readers)})
	return next
}

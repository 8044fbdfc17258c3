package hazard

// A Region is the bytes of a Span or, if it has a Stride, only its rows: the first Width bytes
// of every Stride. Then Width is at most Stride, and the last row ends at End.
type Region struct {
	Span
	Width, Stride uint64
}

func rowsFrom(start, count, width, stride uint64) Region {
	return Region{Span{start, start + (count-1)*stride + width}, width, stride}
}

// solid reports whether the region has no gaps.
func (r *Region) solid() bool { return r.Width == r.Stride || r.Width == r.End-r.Start }

// overlaps reports whether two regions whose spans overlap have a byte in common.
func (r *Region) overlaps(other *Region) bool {
	switch {
	case r.solid():
		return other.solid() || other.meets(r.Span)
	case other.solid():
		return r.meets(other.Span)
	case r.Stride < other.Stride:
		r, other = other, r // which has fewer rows to try
	}
	for start := r.rowReaching(other.Start); start < min(r.End, other.End); start += r.Stride {
		// With equal strides each later row falls where this one does, or past the end.
		if met := other.meets(Span{start, start + r.Width}); met || r.Stride == other.Stride {
			return met
		}
	}
	return false
}

// rowReaching returns the start of the first row that ends after address. There may be no such row.
func (r *Region) rowReaching(address uint64) uint64 {
	if address < r.Start+r.Width {
		return r.Start
	}
	return r.Start + ((address-r.Start-r.Width)/r.Stride+1)*r.Stride
}

func (r *Region) meets(span Span) bool { return r.rowReaching(span.Start) < min(r.End, span.End) }

// without appends regions that hold all of r's bytes outside cut, and no byte outside r.
// They hold none of cut's either, unless both have gaps and their strides differ.
func (r Region) without(cut Region, pieces []Region) []Region {
	switch {
	case r.Start >= cut.End || cut.Start >= r.End || !r.overlaps(&cut):
		return append(pieces, r)
	case r.solid() && cut.solid():
		if r.Start < cut.Start {
			pieces = append(pieces, Region{Span: Span{r.Start, cut.Start}})
		}
		if r.End > cut.End {
			pieces = append(pieces, Region{Span: Span{cut.End, r.End}})
		}
		return pieces
	case r.Stride == cut.Stride:
		return r.withoutRectangle(cut, pieces)
	case r.solid():
		whole, rest := r.fold(cut.Stride)
		return rest.withoutIfAny(cut, whole.withoutIfAny(cut, pieces))
	case cut.solid():
		whole, rest := cut.fold(r.Stride)
		first := len(pieces)
		pieces = r.without(whole, pieces)
		end := len(pieces)
		for _, piece := range pieces[first:end] {
			pieces = piece.without(rest, pieces)
		}
		return append(pieces[:first], pieces[end:]...)
	}
	return append(pieces, r)
}

func (r Region) withoutIfAny(cut Region, pieces []Region) []Region {
	if r.Start == r.End {
		return pieces
	}
	return r.without(cut, pieces)
}

// fold lays a solid region out in rows of a stride: the whole rows, and what is left. Either may be the zero Region.
func (r Region) fold(stride uint64) (whole, rest Region) {
	count, left := (r.End-r.Start)/stride, (r.End-r.Start)%stride
	if count > 0 {
		whole = rowsFrom(r.Start, count, stride, stride)
	}
	if left > 0 {
		rest = rowsFrom(r.End-left, 1, left, stride)
	}
	return whole, rest
}

// withoutRectangle is without for regions of one stride that overlap. Seen from r's first byte, cut is a
// rectangle that may run off the right edge and come back a row lower. This takes out one part that meets r.
func (r Region) withoutRectangle(cut Region, pieces []Region) []Region {
	stride, width := int64(r.Stride), int64(r.Width)
	rows, cutRows := int64(r.End-r.Start-r.Width)/stride+1, int64(cut.End-cut.Start-cut.Width)/stride+1
	offset := int64(cut.Start - r.Start)
	left := (offset%stride + stride) % stride
	top := (offset - left) / stride
	if left >= width || top >= rows || top+cutRows <= 0 {
		top, left = top+1, left-stride
	}
	bottom, right := min(top+cutRows, rows), min(left+int64(cut.Width), width)
	top, left = max(top, 0), max(left, 0)
	for _, part := range [...]struct{ top, bottom, left, right int64 }{
		{0, top, 0, width}, {top, bottom, 0, left}, {top, bottom, right, width}, {bottom, rows, 0, width},
	} {
		if part.top < part.bottom && part.left < part.right {
			start := r.Start + uint64(part.top*stride+part.left)
			pieces = rowsFrom(start, uint64(part.bottom-part.top), uint64(part.right-part.left), r.Stride).without(cut, pieces)
		}
	}
	return pieces
}

// columns bounds where some regions of one stride lie within their rows, as addresses modulo
// that stride. A row may wrap, so high may pass the stride. With a stride of 0 it says nothing.
type columns struct{ low, high, stride uint64 }

func (r *Region) columns() columns {
	if r.Stride == 0 {
		return columns{}
	}
	low := r.Start % r.Stride
	return columns{low, low + r.Width, r.Stride}
}

func (c *columns) include(other *columns) {
	if c.stride != other.stride {
		c.stride = 0
	}
	c.low, c.high = min(c.low, other.low), max(c.high, other.high)
}

func (c *columns) mayMeet(other *columns) bool {
	return c.stride != other.stride || c.low < other.high && other.low < c.high ||
		other.low+c.stride <= c.high || c.low+c.stride <= other.high
}

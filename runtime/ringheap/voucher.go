package ringheap

import "slices"

// Tag names the owner of a block's contents, for [Block.Vouched]. It must
// identify the owner outright: a hash could collide.
type Tag uint64

// NoTag marks a block that is never vouched for.
const NoTag Tag = 0

// voucher records a tagged block that no later block has been placed over.
type voucher struct {
	tag          Tag
	id           ID
	offset, size int
	settled      bool // released in an earlier run, so id means nothing now
}

// vouchers holds the records in two stacks that meet at the cursor. Each record
// is pushed, moved and popped once, so a request costs amortized constant time.
// The heap's bytes are never consulted: an old header can outlive its body.
type vouchers struct {
	behind []voucher // placed in this lap, the highest offset on top
	ahead  []voucher // from earlier laps, the lowest offset on top
}

// Forget stops the heap from vouching for any block granted so far. Call it if
// blocks were released although their work was cut short.
func (h *Heap) Forget() {
	h.vouchers.behind, h.vouchers.ahead = h.vouchers.behind[:0], h.vouchers.ahead[:0]
}

// place drops the records that a new block covers, and reports whether one of
// them was its twin. They are all complete: a live block would have been in the way.
func (v *vouchers) place(block Block, tag Tag) (vouched bool) {
	for top := len(v.ahead) - 1; top >= 0 && v.ahead[top].offset < block.Offset+block.Size; top-- {
		old := &v.ahead[top]
		vouched = old.tag == tag && old.offset == block.Offset && old.size == block.Size
		v.ahead = v.ahead[:top]
	}
	if tag != NoTag {
		v.behind = append(v.behind, voucher{tag: tag, id: block.ID, offset: block.Offset, size: block.Size})
	}
	return vouched
}

// wrap moves the cursor back to offset 0.
func (v *vouchers) wrap() {
	slices.Reverse(v.behind)
	v.ahead = append(v.ahead, v.behind...)
	v.behind = v.behind[:0]
}

// endRun wraps, and keeps only the records of completed blocks.
func (v *vouchers) endRun(completed func(ID) bool) {
	v.wrap()
	v.ahead = slices.DeleteFunc(v.ahead, func(old voucher) bool { return !old.settled && !completed(old.id) })
	for i := range v.ahead {
		v.ahead[i].settled = true
	}
}

package ringheap

import "fmt"

// TryAllocate grants a slot and size bytes, or returns [ErrFull] if that needs
// a release first. Size may be zero. A request that no release could satisfy
// fails with [ErrNegative], [ErrTooLarge] or [ErrPinned].
func (h *Heap) TryAllocate(size int, tag Tag) (Block, error) {
	if size < 0 || size > len(h.memory) {
		return Block{}, h.badSize(size)
	}
	size = (size + Alignment - 1) &^ (Alignment - 1)
	offset, lap := h.cursor, h.lap
	if offset+size > len(h.memory) {
		offset, lap = 0, lap+uint64(len(h.memory))
	}
	start := lap + uint64(offset)

	// Reclaiming reads what releasers write, so it is put off until it could
	// change the answer or the high-water mark.
	if h.live+size > h.highWater || !h.fits(h.oldest, &h.oldestSized, start, size) {
		h.Reclaim()
		if !h.fits(h.oldest, &h.oldestSized, start, size) {
			return Block{}, h.noRoom(start, size)
		}
	}

	block := Block{ID: h.next, Offset: offset, Size: size}
	if lap != h.lap {
		h.vouchers.wrap()
	}
	if size > 0 {
		block.Vouched = h.vouchers.place(block, tag)
	}
	held := h.slot(block.ID)
	held.mark, held.start, held.size = uint64(block.ID)+1, start, size
	h.next++
	h.lap, h.cursor = lap, offset+size
	h.live += size
	h.highWater = max(h.highWater, h.live)
	return block, nil
}

// Allocate is [Heap.TryAllocate], but waits for releases instead of returning
// [ErrFull]. After [Heap.Interrupt] it returns [ErrInterrupted] instead of waiting.
func (h *Heap) Allocate(size int, tag Tag) (Block, error) {
	for {
		block, err := h.TryAllocate(size, tag)
		if err != ErrFull { //nolint:errorlint // ErrFull is never wrapped, and this is the fast path.
			return block, err
		}
		if !h.await(h.oldest) {
			return Block{}, ErrInterrupted
		}
	}
}

// fits reports whether a request fits while the blocks from first on are live.
// sized remembers how far the search for a block with bytes has come.
func (h *Heap) fits(first ID, sized *ID, start uint64, size int) bool {
	if h.next-first >= ID(len(h.slots)) {
		return false
	}
	if size == 0 {
		return true
	}
	id := max(first, *sized)
	for id < h.next && h.slot(id).size == 0 {
		id++
	}
	*sized = id
	return id == h.next || start+uint64(size)-h.slot(id).start <= uint64(len(h.memory))
}

// noRoom tells a request that must wait from one that would wait for ever.
func (h *Heap) noRoom(start uint64, size int) error {
	if h.pin == noPin || h.fits(h.pin, &h.pinSized, start, size) {
		return ErrFull
	}
	return fmt.Errorf("%w: %d bytes and a slot requested, with %d blocks pinned in a heap of %d bytes and %d slots",
		ErrPinned, size, h.next-h.pin, len(h.memory), len(h.slots))
}

func (h *Heap) badSize(size int) error {
	if size < 0 {
		return fmt.Errorf("%w: %d", ErrNegative, size)
	}
	return fmt.Errorf("%w: %d bytes of %d", ErrTooLarge, size, len(h.memory))
}

// Pin keeps a live block and every later one from being reclaimed, released or
// not, until [Heap.Unpin] or the next Pin. Only the owner can lift a pin, so a
// request that needs pinned bytes or slots is refused rather than left waiting.
func (h *Heap) Pin(id ID) error {
	if id < h.Reclaim() || id >= h.next {
		return notLive(id)
	}
	h.pin, h.pinSized = id, id
	return nil
}

// Unpin lifts the pin, if there is one.
func (h *Heap) Unpin() { h.pin = noPin }

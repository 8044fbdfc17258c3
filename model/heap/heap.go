// Package heap is the reference for the ring heap. It keeps every block it
// ever placed in a list, and answers each question by reading that list.
package heap

import (
	"errors"
	"slices"
)

// Alignment is the unit that requests round up to.
const Alignment = 64

// The refusals. A refused call changes nothing.
var (
	ErrNegative = errors.New("negative size")
	ErrTooLarge = errors.New("larger than the heap")
	ErrPinned   = errors.New("meets a pinned block")
	ErrFull     = errors.New("must wait for a release")
	ErrNotLive  = errors.New("block is not live")
)

// Block is a granted request.
type Block struct {
	ID       int // from 0 in each run
	Offset   int
	Size     int    // rounded up
	Tag      uint64 // 0 for none
	Vouched  bool   // its bytes are as a released block with the same tag left them
	Released bool
}

// Overlaps reports whether two blocks share a byte.
func (b Block) Overlaps(other Block) bool {
	return max(b.Offset, other.Offset) < min(b.Offset+b.Size, other.Offset+other.Size)
}

// Heap is a ring of bytes with a window of slots.
type Heap struct {
	bytes, window int
	earlier       []Block // the blocks of earlier runs, oldest first
	blocks        []Block // the blocks of this run, by ID
	reclaimed     int     // how many of them are reclaimed
	pinned        bool
	pin           int
	liveBytes     int
	highWater     int
	released      int // every block before this one is released
}

// New returns an empty heap of that many bytes and slots.
func New(bytes, window int) *Heap { return &Heap{bytes: bytes, window: window} }

// Live returns the blocks that are not reclaimed, oldest first. Do not change them.
func (h *Heap) Live() []Block { return h.blocks[h.reclaimed:] }

// Next returns the ID that the next grant will have.
func (h *Heap) Next() int { return len(h.blocks) }

// LiveBytes returns the total size of the live blocks.
func (h *Heap) LiveBytes() int {
	return h.liveBytes
}

// HighWater returns the peak of LiveBytes in this run.
func (h *Heap) HighWater() int { return h.highWater }

// Cursor returns the offset where the latest block of this run ends.
func (h *Heap) Cursor() int {
	if len(h.blocks) == 0 {
		return 0
	}
	latest := h.blocks[len(h.blocks)-1]
	return latest.Offset + latest.Size
}

// Plan returns the block that a request would get, and how many of the live
// blocks must be reclaimed first. It changes nothing.
func (h *Heap) Plan(size int, tag uint64) (block Block, waitsFor int, err error) {
	if size < 0 {
		return Block{}, 0, ErrNegative
	}
	if size > h.bytes {
		return Block{}, 0, ErrTooLarge
	}
	block = Block{ID: h.Next(), Offset: h.Cursor(), Size: (size + Alignment - 1) / Alignment * Alignment, Tag: tag}
	if block.Offset+block.Size > h.bytes {
		block.Offset = 0
	}
	live := h.Live()
	for i := range live {
		sharesSlot := live[i].ID+h.window == block.ID
		// This is Overlaps written out: copying two blocks each time is slow with a window of thousands.
		if sharesSlot || max(live[i].Offset, block.Offset) < min(live[i].Offset+live[i].Size, block.Offset+block.Size) {
			if h.isPinned(live[i]) {
				return Block{}, 0, ErrPinned
			}
			waitsFor = i + 1
		}
	}
	return block, waitsFor, nil
}

// TryAllocate grants a request, unless it would have to wait.
func (h *Heap) TryAllocate(size int, tag uint64) (Block, error) {
	if _, waitsFor, _ := h.Plan(size, tag); waitsFor > 0 {
		return Block{}, ErrFull
	}
	return h.Allocate(size, tag)
}

// Allocate grants a request as a caller that waits sees it: the blocks it waits
// for are taken to be released. So it predicts addresses, refusals and
// vouching without being told of releases. HighWater is then an upper bound.
func (h *Heap) Allocate(size int, tag uint64) (Block, error) {
	block, waitsFor, err := h.Plan(size, tag)
	if err != nil {
		return Block{}, err
	}
	for i := range waitsFor {
		h.Live()[i].Released = true
	}
	h.reclaim()
	block.Vouched = h.vouches(block)
	h.blocks = append(h.blocks, block)
	h.liveBytes += block.Size
	h.highWater = max(h.highWater, h.liveBytes)
	return block, nil
}

// vouches asks whether the latest block over any of a new block's bytes was its completed twin.
func (h *Heap) vouches(block Block) bool {
	if block.Tag == 0 {
		return false
	}
	for _, history := range [][]Block{h.blocks, h.earlier} {
		for _, old := range slices.Backward(history) {
			if old.Overlaps(block) {
				return old.Released && old.Tag == block.Tag && old.Offset == block.Offset && old.Size == block.Size
			}
		}
	}
	return false
}

// Release marks a live block complete, once.
func (h *Heap) Release(id int) error {
	if !h.isLive(id) || h.blocks[id].Released {
		return ErrNotLive
	}
	h.blocks[id].Released = true
	h.reclaim()
	return nil
}

// ReleaseAll marks every block complete, as the end of a successful run does.
func (h *Heap) ReleaseAll() {
	for ; h.released < len(h.blocks); h.released++ {
		h.blocks[h.released].Released = true
	}
	h.reclaim()
}

// Pin keeps a live block and every later one from being reclaimed.
func (h *Heap) Pin(id int) error {
	if !h.isLive(id) {
		return ErrNotLive
	}
	h.pinned, h.pin = true, id
	h.reclaim()
	return nil
}

// Unpin lifts the pin.
func (h *Heap) Unpin() {
	h.pinned = false
	h.reclaim()
}

// Forget withdraws the tags of all blocks so far.
func (h *Heap) Forget() {
	h.earlier = nil
	for i := range h.blocks {
		h.blocks[i].Tag = 0
	}
}

// Reset starts a new run on the same bytes.
func (h *Heap) Reset() {
	*h = Heap{bytes: h.bytes, window: h.window, earlier: append(h.earlier, h.blocks...)}
}

func (h *Heap) reclaim() {
	for _, block := range h.Live() {
		if !block.Released || h.isPinned(block) {
			return
		}
		h.reclaimed++
		h.liveBytes -= block.Size
	}
}

func (h *Heap) isLive(id int) bool { return id >= h.reclaimed && id < len(h.blocks) }

func (h *Heap) isPinned(block Block) bool { return h.pinned && block.ID >= h.pin }

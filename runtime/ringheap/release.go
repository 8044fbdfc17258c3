package ringheap

import (
	"fmt"
	"math"

	"github.com/lockstep/lockstep/runtime/seam"
)

// awaited is the state of a slot whose release the owner is parked on. Sharing
// the word with the release mark leaves no gap in which to lose a wake-up.
const awaited = math.MaxUint64

// Release says that a block's work is complete and its bytes have had their
// last access. Any goroutine may call it, once per block. An ID that is not
// live gets [ErrNotLive], provided that the owner is not granting meanwhile.
func (h *Heap) Release(id ID) error {
	held, mark := h.slot(id), uint64(id)+1
	if held.mark != mark || mark == 0 {
		return notLive(id)
	}
	switch held.state.Swap(mark) {
	case mark:
		return notLive(id)
	case awaited:
		h.parker.Unpark()
	}
	return nil
}

// Reclaim frees released blocks in order, up to the first that is pinned or
// not released, and returns that block's ID: every earlier one is reclaimed.
// Requests call it as they need to.
func (h *Heap) Reclaim() ID {
	for end := min(h.next, h.pin); h.oldest < end && h.released(h.oldest); h.oldest++ {
		h.live -= h.slot(h.oldest).size
	}
	return h.oldest
}

// Interrupt ends a blocked request, and any that would block until
// [Heap.Reset], with [ErrInterrupted]. Any goroutine may call it.
func (h *Heap) Interrupt() {
	h.interrupted.Store(true)
	h.parker.Unpark()
}

func (h *Heap) released(id ID) bool { return h.slot(id).state.Load() == uint64(id)+1 }

// await waits until a live block is released, and returns false if interrupted first.
func (h *Heap) await(id ID) bool {
	state := &h.slot(id).state
	for spins := h.spins; ; {
		seen := state.Load()
		switch {
		case seen == uint64(id)+1:
			return true
		case h.interrupted.Load():
			return false
		case spins > 0:
			spins--
			seam.Spin()
		case state.CompareAndSwap(seen, awaited):
			h.parker.Park()
		}
	}
}

func notLive(id ID) error { return fmt.Errorf("%w: %d", ErrNotLive, id) }

package heap

import (
	"encoding/binary"
	"fmt"
	"slices"
	"unsafe"

	"github.com/lockstep/lockstep/internal/picture"
	"github.com/lockstep/lockstep/internal/seamrun"
	model "github.com/lockstep/lockstep/model/heap"
	"github.com/lockstep/lockstep/runtime/ringheap"
)

// ledger judges no-overlap from the grants and releases that really happened,
// whatever the model expected. It is oracle state.
type ledger struct {
	env   *seamrun.Env
	bytes int
	// inOrder keeps a released block live until all earlier ones are released.
	inOrder bool
	live    []entry
}

// entry is a live block, with the window slot that it holds.
type entry struct {
	model.Block
	slot int
}

func (l *ledger) grant(block model.Block, slot, alignment int) {
	earlier := l.live
	l.live = append(l.live, entry{block, slot})
	l.show()
	if block.Offset < 0 || block.Size < 0 || block.Offset > l.bytes-block.Size {
		l.env.Failf("no-overlap", "out of bounds", "block %d has %d bytes at offset %d, outside the heap of %d",
			block.ID, block.Size, block.Offset, l.bytes)
	}
	if block.Offset%alignment != 0 {
		l.env.Failf("no-overlap", "misaligned", "block %d is at offset %d, not a multiple of %d", block.ID, block.Offset, alignment)
	}
	for _, other := range earlier {
		if other.Overlaps(block) {
			l.env.Failf("no-overlap", "blocks overlap", "new block %d [%d, %d) and live block %d [%d, %d) share bytes [%d, %d)",
				block.ID, block.Offset, block.Offset+block.Size, other.ID, other.Offset, other.Offset+other.Size,
				max(block.Offset, other.Offset), min(block.Offset+block.Size, other.Offset+other.Size))
		}
		if other.slot == slot {
			l.env.Failf("generation", "slot shared", "new block %d and live block %d share window slot %d", block.ID, other.ID, slot)
		}
	}
}

func (l *ledger) release(id int) {
	at := slices.IndexFunc(l.live, func(live entry) bool { return live.ID == id })
	l.live[at].Released = true
	if !l.inOrder {
		l.live = slices.Delete(l.live, at, at+1)
	}
	for len(l.live) > 0 && l.live[0].Released {
		l.live = l.live[1:]
	}
	l.show()
}

func (l *ledger) clear() {
	l.live = nil
	l.show()
}

func (l *ledger) show() {
	if !l.env.Tracing() {
		return
	}
	view := &picture.HeapView{Bytes: l.bytes}
	for _, live := range l.live {
		owner := fmt.Sprint("block ", live.ID)
		if live.Released {
			owner += " (released)"
		}
		view.Blocks = append(view.Blocks, picture.HeapBlock{Owner: owner, Offset: live.Offset, Bytes: live.Size})
	}
	l.env.Show(picture.View{Heap: view})
}

// admit enters a grant in the ledger.
func (r *runner) admit(block model.Block) {
	slot := r.heap.Slot(ringheap.ID(block.ID))
	if slot < 0 || slot >= r.input.Window {
		r.env.Failf("bounds", "slot out of range", "block %d has slot %d in a window of %d", block.ID, slot, r.input.Window)
	}
	r.env.Observe(func() { r.ledger.grant(block, slot, model.Alignment) })
}

// stamp writes a block's ID through it. Under -race, these writes and the reads
// of checkStamp also show that a release happens before the next grant.
func (r *runner) stamp(block model.Block) {
	bytes := r.heap.Bytes(block.Offset, block.Size)
	if len(bytes) != block.Size || cap(bytes) != block.Size {
		r.env.Failf("no-overlap", "wrong length", "block %d has %d bytes, but its slice has length %d and capacity %d",
			block.ID, block.Size, len(bytes), cap(bytes))
	}
	if len(bytes) > 0 && uintptr(unsafe.Pointer(&bytes[0]))%model.Alignment != 0 {
		r.env.Failf("no-overlap", "misaligned", "the address of block %d is not a multiple of %d", block.ID, model.Alignment)
	}
	for at := 0; at < len(bytes); at += model.Alignment {
		binary.LittleEndian.PutUint64(bytes[at:], ^uint64(block.ID))
	}
}

func (r *runner) checkStamp(block model.Block) {
	bytes := r.heap.Bytes(block.Offset, block.Size)
	for at := 0; at < len(bytes); at += model.Alignment {
		if found := binary.LittleEndian.Uint64(bytes[at:]); found != ^uint64(block.ID) {
			r.env.Failf("no-overlap", "block overwritten", "live block %d [%d, %d) was overwritten at byte %d",
				block.ID, block.Offset, block.Offset+block.Size, block.Offset+at)
		}
	}
}

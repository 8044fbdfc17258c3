// Package ringheap allocates a task's window slot and bytes together from a ring.
//
// A block goes right after the previous one if it fits before the end, and
// otherwise at offset 0; the request waits until no live block is in the way.
// So addresses depend on the requests alone, never on timing. Blocks may be
// released in any order, and are reclaimed in the order they were granted.
//
// One goroutine, the owner, calls the methods of a [Heap]. The exceptions are
// [Heap.Release], [Heap.Interrupt], [Heap.Bytes] and [Heap.Slot], which any
// goroutine may call. Only the owner reclaims, so granting takes no lock and
// releasing is one atomic swap.
package ringheap

import (
	"errors"
	"fmt"
	"math"
	"unsafe"

	"github.com/lockstep/lockstep/runtime/seam"
	"github.com/lockstep/lockstep/runtime/seam/atomic"
)

const (
	// Alignment is the unit of block sizes, offsets and addresses.
	Alignment = 64
	// DefaultBytes is a heap size that suits real workloads.
	DefaultBytes = 256 << 20
	// DefaultWindow is a window that suits real workloads.
	DefaultWindow = 16384
	// MaxBytes is the largest heap.
	MaxBytes = min(64<<30, math.MaxInt/4+1)
	// MaxWindow is the largest window.
	MaxWindow = 1 << 24
)

// The causes of a refusal. A refused call changes nothing.
var (
	ErrConfig      = errors.New("invalid heap configuration")
	ErrNegative    = errors.New("negative request size")
	ErrTooLarge    = errors.New("request is larger than the heap")
	ErrPinned      = errors.New("request can never fit while an open scope pins the heap")
	ErrFull        = errors.New("heap or window is full")
	ErrInterrupted = errors.New("request was interrupted")
	ErrNotLive     = errors.New("block is not live")
)

// Config sizes a heap.
type Config struct {
	Bytes  int // a positive multiple of Alignment
	Window int // the most blocks live at once: a power of two
	Spins  int // how often a blocked request polls before it parks
	// Memory, if not nil, is used instead of fresh memory. It must hold Bytes
	// bytes from its first aligned address on: Bytes+Alignment always do.
	Memory []byte
}

// validate reports the first field that is out of range.
func (c Config) validate() error {
	switch {
	case c.Bytes < Alignment || c.Bytes > MaxBytes || c.Bytes%Alignment != 0:
		return fmt.Errorf("%w: %d bytes, need a multiple of %d from %[3]d to %d", ErrConfig, c.Bytes, Alignment, MaxBytes)
	case c.Window < 1 || c.Window > MaxWindow || c.Window&(c.Window-1) != 0:
		return fmt.Errorf("%w: window %d, need a power of two from 1 to %d", ErrConfig, c.Window, MaxWindow)
	case c.Spins < 0:
		return fmt.Errorf("%w: %d spins, need 0 or more", ErrConfig, c.Spins)
	case c.Memory != nil && len(aligned(c.Memory)) < c.Bytes:
		return fmt.Errorf("%w: memory holds %d aligned bytes, need %d", ErrConfig, len(aligned(c.Memory)), c.Bytes)
	}
	return nil
}

// aligned returns memory from its first aligned address on.
func aligned(memory []byte) []byte {
	skip := int(-uintptr(unsafe.Pointer(unsafe.SliceData(memory))) % Alignment)
	return memory[min(skip, len(memory)):]
}

// ID numbers the blocks of a run in the order they were granted, from 0.
type ID uint64

// noPin lies past every block.
const noPin = ID(math.MaxUint64)

// Block is a granted request.
type Block struct {
	ID     ID
	Offset int
	Size   int // rounded up to Alignment
	// Vouched says that the latest block placed over any of these bytes had
	// the same tag, offset and size and was released, so they are as it left them.
	Vouched bool
}

// slot describes the block that holds, or last held, a place in the window.
type slot struct {
	// state is the holder's mark once it is released. Marks never repeat
	// within a run, so granting the slot again needs no atomic store.
	state atomic.Uint64
	mark  uint64 // the holder's ID plus one
	start uint64 // where its bytes begin, as a position
	size  int
}

// Heap is a ring of bytes and a window of slots.
//
// A position counts bytes from the start of the run without wrapping, skipped
// tails included. Unlike offsets, positions tell a full ring from an empty one.
type Heap struct {
	memory      []byte
	slots       []slot
	spins       int
	parker      *seam.Parker
	interrupted atomic.Bool
	_           [64]byte // keeps the owner's writes off the cache lines that releasers read

	next      ID // the next block to grant
	oldest    ID // the reclaim mark: every earlier block is reclaimed
	pin       ID
	lap       uint64 // the position of offset 0
	cursor    int    // the offset where the latest block ends
	live      int
	highWater int
	// The first blocks with any bytes from oldest and from pin on. Both only
	// move forward, which keeps runs of empty blocks at constant cost each.
	oldestSized, pinSized ID
	vouchers              vouchers
}

// New returns an empty heap.
func New(config Config) (*Heap, error) {
	if err := config.validate(); err != nil {
		return nil, err
	}
	if config.Memory == nil {
		config.Memory = make([]byte, config.Bytes+Alignment)
	}
	return &Heap{
		memory: aligned(config.Memory)[:config.Bytes:config.Bytes],
		slots:  make([]slot, config.Window),
		spins:  config.Spins,
		parker: seam.NewParker("heap space"),
		pin:    noPin,
	}, nil
}

// Bytes returns size bytes of the heap from an offset. They are never cleared.
// Like slicing, it panics if the range lies outside the heap.
func (h *Heap) Bytes(offset, size int) []byte {
	return h.memory[offset : offset+size : offset+size]
}

// Slot returns a block's place in the window, which no other live block has.
func (h *Heap) Slot(id ID) int { return int(id) & (len(h.slots) - 1) }

func (h *Heap) slot(id ID) *slot { return &h.slots[h.Slot(id)] }

// Next returns the ID that the next grant will have.
func (h *Heap) Next() ID { return h.next }

// Live reclaims what it can, and returns the blocks and bytes that remain.
func (h *Heap) Live() (blocks, bytes int) {
	oldest := h.Reclaim()
	return int(h.next - oldest), h.live
}

// HighWater returns the peak of live bytes in this run.
func (h *Heap) HighWater() int { return h.highWater }

// Reset starts a new run: no live block, pin or interrupt, and ID and offset 0
// next. Blocks that were released can still be vouched for; the others cannot.
// No other goroutine may be using the heap.
func (h *Heap) Reset() {
	h.vouchers.endRun(func(id ID) bool { return id < h.oldest || h.released(id) })
	clear(h.slots[:min(h.next, ID(len(h.slots)))])
	h.next, h.oldest, h.oldestSized, h.pin = 0, 0, 0, noPin
	h.lap, h.cursor, h.live, h.highWater = 0, 0, 0, 0
	h.interrupted.Store(false)
}

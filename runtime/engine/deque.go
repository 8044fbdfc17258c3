package engine

import (
	"github.com/lockstep/lockstep/runtime/seam/atomic"
	"github.com/lockstep/lockstep/runtime/seam/sync"
)

// A deque holds one scheduler's spare tickets. The owner pushes and pops the
// newest, whose data is likeliest to be in its cache, at one atomic store each.
// Thieves take the oldest, under the lock.
//
// It follows the THE protocol of Cilk-5: each side moves its own end first and
// then reads the other's, so if they reach for one ticket at least one notices.
type deque struct {
	// tail holds the end in its low half, and counts the owner's moves in its high half.
	tail    atomic.Uint64
	head    atomic.Int64
	mutex   sync.Mutex // guards head's stores, and the replacement of tickets
	tickets []ticket
	_       cacheLine

	// The owner's copies of the halves of tail.
	end   int
	moves uint32
}

func (d *deque) setEnd(end int) {
	d.end = end
	d.moves++
	d.tail.Store(uint64(d.moves)<<32 | uint64(end))
}

// countMoves lets work that takes no tickets count towards the owner's pace.
func (d *deque) countMoves(count uint32) {
	d.moves += count - 1
	d.setEnd(d.end)
}

func (d *deque) push(tickets []ticket) {
	if d.end+len(tickets) > len(d.tickets) {
		d.makeRoom(len(tickets))
	}
	copy(d.tickets[d.end:], tickets)
	d.setEnd(d.end + len(tickets))
}

// makeRoom moves the tickets to the front, of a larger slice if they and count more would fill over half.
func (d *deque) makeRoom(count int) {
	d.mutex.Lock()
	kept := d.tickets[d.head.Load():d.end]
	if size := 2 * (len(kept) + count); size > len(d.tickets) {
		d.tickets = make([]ticket, size)
	}
	d.head.Store(0)
	d.setEnd(copy(d.tickets, kept))
	d.mutex.Unlock()
}

// pop takes the newest ticket. Its task is nil if there was none.
func (d *deque) pop() ticket {
	if d.end == 0 {
		return ticket{}
	}
	if d.setEnd(d.end - 1); int(d.head.Load()) <= d.end {
		return d.tickets[d.end]
	}
	// A thief has it, or is about to give it back.
	var newest ticket
	d.mutex.Lock()
	if int(d.head.Load()) <= d.end {
		newest = d.tickets[d.end]
	} else {
		d.head.Store(0)
		d.setEnd(0)
	}
	d.mutex.Unlock()
	return newest
}

// glance returns the owner's count of moves, and whether there seems to be
// anything to steal. It can miss tickets only while the owner is moving them.
func (d *deque) glance() (moves uint32, stocked bool) {
	tail := d.tail.Load()
	end := int64(uint32(tail))
	return uint32(tail >> 32), end > 0 && end > d.head.Load()
}

// steal appends the older half of the tickets, rounded up, and reports whether more remain.
func (d *deque) steal(to []ticket) (_ []ticket, more bool) {
	d.mutex.Lock()
	head, end := d.head.Load(), int64(uint32(d.tail.Load()))
	for head < end {
		wanted := (head + end + 1) / 2
		d.head.Store(wanted)
		if end = int64(uint32(d.tail.Load())); wanted <= end {
			to, more = append(to, d.tickets[head:wanted]...), wanted < end
			break
		}
		d.head.Store(head)
	}
	d.mutex.Unlock()
	return to, more
}

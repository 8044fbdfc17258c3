package handoff

import (
	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/model/ring"
)

// A ledger judges calls that overlap. A call may take effect at any moment
// between its beginning and its end, so the ledger holds it to what was certain
// when it began, and to what was possible when it ended.
//
// All counts are of items since the ring was made. Use it only inside Env.Observe.
type ledger struct {
	env      *seamrun.Env
	capacity int

	accepted, offered   int // pushes that have ended; and those, with the push in progress
	received, requested int // the same for pops
	closing, closed     bool

	push, pop certainty // of the calls in progress
	drained   bool      // the consumer has been told that the ring is closed and empty
}

// certainty is what was known when a call began.
type certainty struct {
	available int // room for a push, or items for a pop
	closed    bool
}

func (l *ledger) beginPush(operation Operation) {
	l.offered = l.accepted + operation.Size()
	l.push = certainty{available: l.capacity - (l.accepted - l.received), closed: l.closed}
	if operation.Kind.blocks() && l.offered-l.requested > l.capacity {
		l.env.Reach(goalProducerWaits)
	}
}

func (l *ledger) endPush(operation Operation, count int, status ring.Status) {
	size := operation.Size()
	l.accepted += count
	l.offered = l.accepted
	l.checkStatus(operation, status, ring.Full)
	switch {
	case count < 0 || count > size || (status == ring.OK) != (count == size):
		l.env.Failf("model", "wrong count", "%v placed %d items and answered %q", operation, count, status)
	case l.push.closed && size > 0 && (count > 0 || status != ring.Closed):
		l.env.Failf("model", "push after close", "%v on a closed ring placed %d items and answered %q", operation, count, status)
	case status != ring.Closed && count < min(size, l.push.available):
		l.env.Failf("model", "room refused", "%v placed %d items, though there was room for %d", operation, count, l.push.available)
	case l.accepted-l.requested > l.capacity:
		l.env.Failf("bounds", "overfull", "a ring of capacity %d holds at least %d items", l.capacity, l.accepted-l.requested)
	}
	if status == ring.TimedOut {
		l.env.Reach(goalPushTimeout)
	}
	if status == ring.Closed && !l.push.closed {
		l.env.Reach(goalCloseDuringPush)
	}
	l.checkNothingStranded()
}

func (l *ledger) beginPop(operation Operation) {
	l.requested = l.received + operation.Size()
	l.pop = certainty{available: l.accepted - l.received, closed: l.closed}
	if operation.Kind.blocks() && l.offered == l.received {
		l.env.Reach(goalConsumerWaits)
	}
}

func (l *ledger) endPop(operation Operation, items []int, status ring.Status) {
	for _, item := range items {
		l.received++
		if l.received > l.offered {
			l.env.Failf("fifo", "wrong item", "%v gave item %d, but every item pushed was already popped", operation, item)
		} else if item != l.received {
			l.env.Failf("fifo", "wrong item", "%v gave item %d, but the oldest is item %d", operation, item, l.received)
		}
	}
	l.requested = l.received
	l.checkStatus(operation, status, ring.Empty)
	size := operation.Size()
	switch {
	case len(items) > size || (status == ring.OK) != (len(items) > 0 || size == 0):
		l.env.Failf("model", "wrong count", "%v gave %d items and answered %q", operation, len(items), status)
	case len(items) < min(size, l.pop.available):
		l.env.Failf("model", "items withheld", "%v gave %d items and answered %q, though the ring held %d", operation, len(items), status, l.pop.available)
	case l.pop.closed && status != ring.OK && status != ring.Closed:
		l.env.Failf("model", "close unseen", "%v on a closed ring answered %q", operation, status)
	}
	if status == ring.TimedOut {
		l.env.Reach(goalPopTimeout)
	}
	if status == ring.Closed && !l.pop.closed {
		l.env.Reach(goalCloseDuringPop)
	}
	l.drained = l.drained || status == ring.Closed
	l.checkNothingStranded()
}

// checkStatus allows each form its own way of giving up, and no other.
func (l *ledger) checkStatus(operation Operation, status, wouldWait ring.Status) {
	switch {
	case status == ring.OK:
	case status == ring.Closed && l.closing:
	case status == ring.TimedOut && operation.Kind.timed():
	case status == wouldWait && !operation.Kind.timed() && !operation.Kind.blocks():
	default:
		l.env.Failf("model", "wrong status", "%v answered %q, which it may not do here", operation, status)
	}
}

func (l *ledger) checkNothingStranded() {
	if l.drained && l.accepted > l.received {
		l.env.Failf("no-lost-buffer", "stranded item", "item %d went in, but the consumer was told that the ring is closed and empty", l.received+1)
	}
}

package exhaustive

import (
	"slices"

	"github.com/lockstep/lockstep/internal/opcode"
	"github.com/lockstep/lockstep/internal/search"
)

// This file keeps the happens-before order of the current run.

type thread struct {
	// clock holds what happens before the thread's next event, whatever its object.
	clock clock
	// waker is the signal that ended its wait on a condition variable.
	waker position
	spin  spin
}

type object struct {
	last, lastExclusive position
	waiters             []search.ThreadID // of a condition variable
	unmatched           int64             // of a wait group's count before there were two threads
}

func (r *reduced) adopt(parent search.ThreadID) {
	r.threads = slices.Grow(r.threads, 1)[:len(r.threads)+1]
	child := &r.threads[len(r.threads)-1]
	child.clock, child.waker = child.clock[:0], 0
	child.spin.reset()
	if parent != search.NoThread {
		child.clock = child.clock.join(r.threads[parent].clock)
	}
}

func (r *reduced) object(id search.ObjectID) *object {
	for len(r.objects) <= int(id) {
		r.objects = append(r.objects, object{})
	}
	return &r.objects[id]
}

// record adds the event at p to the order, after looking for its races.
func (r *reduced) record(p position) {
	n := r.at(p)
	actor := &r.threads[n.thread]
	if n.object != 0 {
		if p >= r.fresh {
			r.findRaces(&n.event, p-1)
		}
		n.links = n.links[:0]
		for id := range n.objects() {
			r.access(n, id, p)
		}
	} else if n.kind == opcode.CondWait && actor.waker != 0 {
		actor.clock = actor.clock.join(r.at(actor.waker).clock)
	}
	actor.clock = actor.clock.with(n.thread, p)
	n.clock = append(n.clock[:0], actor.clock...)
}

func (r *reduced) access(n *node, id search.ObjectID, p position) {
	actor, object := &r.threads[n.thread], r.object(id)
	n.links = append(n.links, link{object.last, object.lastExclusive})
	if object.lastExclusive != 0 {
		actor.clock = actor.clock.join(r.at(object.lastExclusive).clock)
	}
	if !n.shared {
		for earlier := object.last; earlier > object.lastExclusive; earlier = r.at(earlier).linkOn(id).previous {
			actor.clock = actor.clock.join(r.at(earlier).clock)
		}
		object.lastExclusive = p
	}
	if object.last == 0 {
		object.unmatched = n.count
	}
	object.last = p
	switch n.kind {
	case opcode.CondEnlist:
		object.waiters = append(object.waiters, n.thread)
	case opcode.Signal:
		r.wake(object, min(1, len(object.waiters)), p)
	case opcode.Broadcast:
		r.wake(object, len(object.waiters), p)
	case opcode.GroupAdd:
		r.matchDone(n, object)
	default:
	}
}

func (r *reduced) wake(object *object, count int, signal position) {
	for _, waiter := range object.waiters[:count] {
		r.threads[waiter].waker = signal
	}
	object.waiters = object.waiters[count:]
}

// matchDone checks half of what lets a wait group's adds commute, which saves a
// factorial: each Done follows an Add of its own, so no order makes the count
// negative. findRaces checks the other half, that each Add precedes the Wait.
func (r *reduced) matchDone(n *node, group *object) {
	n.unmatched = max(n.delta, 0)
	owed := max(-n.delta, 0)
	for p := n.links[0].previous; p != 0 && owed > 0; p = r.at(p).linkOn(n.object).previous {
		if add := r.at(p); add.kind == opcode.GroupAdd &&
			(p <= r.floor || r.threads[n.thread].clock.includes(add.thread, p)) {
			taken := min(owed, add.unmatched)
			owed, add.unmatched = owed-taken, add.unmatched-taken
		}
	}
	group.unmatched -= owed
	if group.unmatched < 0 {
		r.orderGroups()
	}
}

func (r *reduced) orderGroups() {
	if !r.orderedGroups {
		r.orderedGroups, r.restart = true, true
	}
}

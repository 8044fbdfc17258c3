package seamrun

import (
	"math/bits"
	"slices"
	"time"
	"unsafe"

	"github.com/lockstep/lockstep/internal/opcode"
	"github.com/lockstep/lockstep/internal/search"
)

// An object is the run's record of one lock, condition variable, wait group,
// parker or atomic. The program's own memory holds none of this state.
type object struct {
	address unsafe.Pointer // also keeps the address from being reused during the run
	count   int64          // readers of a lock, a group's count, or a parker's permit
	holder  *thread        // of a lock, for writing
	queue   []*thread      // of a condition variable
	waiters int32          // threads that have announced an operation on it that may block
	reader  *thread        // the last to read an atomic since it was written

	signaller    *thread // the last to do what could release a waiter
	signalledAt  int
	slotInLookup uint32
}

// objectTable numbers objects by first use. It is an open-addressed table
// because a Go map would be a third of the cost of a step.
type objectTable struct {
	objects []object // index 0 stands for "no object"
	lookup  []search.ObjectID
	shift   uint
}

func (t *objectTable) reset() {
	if t.lookup == nil {
		t.resize(256)
	}
	for i := 1; i < len(t.objects); i++ {
		t.lookup[t.objects[i].slotInLookup] = 0
	}
	clear(t.objects)
	t.objects = append(t.objects[:0], object{})
}

func (t *objectTable) resize(size int) {
	t.lookup = make([]search.ObjectID, size)
	t.shift = uint(64 - bits.TrailingZeros(uint(size)))
	for id := 1; id < len(t.objects); id++ {
		slot := t.find(t.objects[id].address)
		t.lookup[slot], t.objects[id].slotInLookup = search.ObjectID(id), slot
	}
}

func (t *objectTable) find(address unsafe.Pointer) uint32 {
	slot := uint32(uint64(uintptr(address)) * 0x9e3779b97f4a7c15 >> (t.shift & 63))
	for t.lookup[slot] != 0 && t.objects[t.lookup[slot]].address != address {
		slot = (slot + 1) & uint32(len(t.lookup)-1)
	}
	return slot
}

func (t *objectTable) number(address unsafe.Pointer) search.ObjectID {
	slot := t.find(address)
	if id := t.lookup[slot]; id != 0 {
		return id
	}
	id := search.ObjectID(len(t.objects))
	t.objects = append(t.objects, object{address: address, slotInLookup: slot})
	t.lookup[slot] = id
	if 2*len(t.objects) > len(t.lookup) {
		t.resize(4 * len(t.lookup))
	}
	return id
}

// perform applies t's announced operation to its object, and returns its result.
func (r *run) perform(t *thread) int64 {
	object := &r.table.objects[t.object]
	r.touch(t, object)
	switch t.kind {
	case opcode.Start, opcode.Resume, opcode.Yield, opcode.AwaitReaders, opcode.CondWait, opcode.GroupWait:
	case opcode.Load, opcode.CompareAndSwap: // a swap that succeeds is accounted for at its Resume
		object.read(t)
	case opcode.Store, opcode.Update:
		r.signal(t, object)
	case opcode.Lock, opcode.TryLock, opcode.Unlock, opcode.ReadLock, opcode.TryReadLock, opcode.ReadUnlock:
		return truth(object.performOnLock(t, r.steps))
	case opcode.CondEnlist:
		object.queue, t.enlisted = append(object.queue, t), true
	case opcode.Signal:
		return r.wake(t, object, min(1, len(object.queue)))
	case opcode.Broadcast:
		return r.wake(t, object, len(object.queue))
	case opcode.GroupAdd:
		r.signal(t, object)
		object.count += t.argument
		return object.count
	case opcode.Park:
		woken := object.count
		object.count, t.idleRereads = 0, 0
		return woken
	case opcode.Unpark:
		r.signal(t, object)
		object.count = 1
	default:
		return truth(r.performWait(t, object))
	}
	return 1
}

func (r *run) performWait(t *thread, object *object) bool {
	if t.deadline != opcode.Forever && !r.ready(t) {
		return false
	}
	r.signal(t, object)
	return true
}

func (o *object) read(t *thread) {
	if o.reader == t {
		t.rereads++
	}
	o.reader = t
}

func (o *object) performOnLock(t *thread, step int) bool {
	switch {
	case t.kind == opcode.Lock, t.kind == opcode.TryLock && o.holder == nil && o.count == 0:
		o.holder = t
	case t.kind == opcode.ReadLock, t.kind == opcode.TryReadLock && o.holder == nil:
		o.count++
	case t.kind == opcode.Unlock && o.holder != nil:
		o.holder = nil
	case t.kind == opcode.ReadUnlock && o.count > 0:
		o.count--
	default:
		return false
	}
	o.signaller, o.signalledAt = t, step
	return true
}

func (r *run) wake(t *thread, object *object, count int) int64 {
	r.signal(t, object)
	for _, waiter := range object.queue[:count] {
		waiter.enlisted = false
	}
	object.queue = slices.Delete(object.queue, 0, count)
	return int64(count)
}

// signal records a change that another thread could be waiting or spinning for.
func (r *run) signal(t *thread, object *object) {
	object.reader, object.signaller, object.signalledAt = nil, t, r.steps
	r.lastChange = r.steps
}

func truth(value bool) int64 {
	if value {
		return 1
	}
	return 0
}

// Object implements search.Objects.
func (r *run) Object(id search.ObjectID) (held bool, count int64) {
	object := &r.table.objects[id]
	return object.holder != nil, object.count
}

// Operands implements search.Objects.
func (r *run) Operands(thread search.ThreadID) (delta int64, deadline time.Duration) {
	return r.threads[thread].argument, r.threads[thread].deadline
}

// OtherObjects implements search.Objects. Each operation of the seam has one object at most.
func (*run) OtherObjects(search.ThreadID) []search.ObjectID { return nil }

package exhaustive

import (
	"iter"
	"slices"
	"time"

	"github.com/lockstep/lockstep/internal/opcode"
	"github.com/lockstep/lockstep/internal/search"
)

// An event is an operation, with what reduction needs to know of it. Two events
// conflict if they have an object in common and are not both shared.
type event struct {
	thread search.ThreadID
	kind   opcode.Kind
	// object is 0 for a local event, which conflicts with nothing.
	object search.ObjectID
	// others is the rest of the objects of an event that has several. Such an event is never shared.
	others []search.ObjectID
	shared bool
	// expired marks a wait whose time is up, and which therefore cannot block.
	expired bool
	// held and count are the state of the object just before.
	held  bool
	count int64
	delta int64 // of a opcode.GroupAdd
}

// announced returns the event that thread would perform at the time now. Whether
// a compare-and-swap is shared is known only afterwards.
func announced(state *search.State, thread search.ThreadID, now time.Duration, orderedGroups bool) event {
	op := state.Threads[thread].Next
	e := event{thread: thread, kind: op.Kind, object: objectOf(op)}
	if e.object == 0 {
		return e
	}
	if op.Several {
		e.others = slices.Clone(state.OtherObjects(thread))
		return e
	}
	delta, deadline := state.Operands(thread)
	e.expired = deadline != opcode.Forever && deadline <= now
	e.held, e.count = state.Object(op.Object)
	switch op.Kind {
	case opcode.Load, opcode.ReadLock, opcode.TryReadLock, opcode.ReadUnlock:
		e.shared = true
	case opcode.TryLock:
		e.shared = e.held
	case opcode.GroupAdd:
		e.shared, e.delta = !orderedGroups, delta
	default:
	}
	return e
}

func objectOf(op search.Op) search.ObjectID {
	if op.Kind == opcode.CondWait {
		return 0 // it changes nothing, and only follows the signal that woke it
	}
	return op.Object
}

// supported excludes the operations that may wait on objects which they do not name.
func supported(op search.Op) bool { return op.Kind <= opcode.AwaitCancel || op.Several }

func (e *event) objects() iter.Seq[search.ObjectID] {
	return func(yield func(search.ObjectID) bool) {
		more := yield(e.object)
		for index := 0; more && index < len(e.others); index++ {
			more = yield(e.others[index])
		}
	}
}

func (e *event) touches(object search.ObjectID) bool {
	return object != 0 && (e.object == object || slices.Contains(e.others, object))
}

// overlaps reports whether the event touches object or any of others.
func (e *event) overlaps(object search.ObjectID, others []search.ObjectID) bool {
	return e.touches(object) || slices.ContainsFunc(others, e.touches)
}

// onlyReads reports whether the event leaves nothing behind that another turn
// of a spin loop would add to.
func (e *event) onlyReads() bool { return e.shared && e.kind != opcode.GroupAdd }

type answer uint8

const (
	no answer = iota
	yes
	perhaps
)

// couldPrecede says whether e would have been enabled in place of earlier, an
// event that conflicts with it.
func (e *event) couldPrecede(earlier *event) answer {
	if len(e.others) > 0 || len(earlier.others) > 0 || e.kind > opcode.AwaitCancel {
		return perhaps
	}
	enabled := true
	switch e.kind {
	case opcode.Lock, opcode.ReadLock:
		enabled = !earlier.held
	case opcode.GroupWait:
		enabled = earlier.count == 0 && !earlier.shared
	case opcode.Park:
		enabled = earlier.count > 0 || e.expired
	case opcode.AwaitReaders:
		if earlier.kind == opcode.ReadUnlock {
			return no
		}
		return perhaps
	case opcode.AwaitCancel:
		return perhaps
	default:
	}
	if enabled {
		return yes
	}
	return no
}

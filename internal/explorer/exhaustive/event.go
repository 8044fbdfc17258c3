package exhaustive

import (
	"time"

	"github.com/lockstep/lockstep/internal/explorer"
	"github.com/lockstep/lockstep/internal/explorer/hook"
)

// An event is an operation, with what reduction needs to know of it. Two events
// conflict if they have one object and are not both shared.
type event struct {
	thread explorer.ThreadID
	kind   hook.Kind
	// object is 0 for a local event, which conflicts with nothing.
	object explorer.ObjectID
	shared bool
	// expired marks a wait whose time is up, and which therefore cannot block.
	expired bool
	// held and count are the state of the object just before.
	held  bool
	count int64
	delta int64 // of a hook.GroupAdd
}

// announced returns the event that thread would perform at the time now. Whether
// a compare-and-swap is shared is known only afterwards.
func announced(state *explorer.State, thread explorer.ThreadID, now time.Duration, orderedGroups bool) event {
	op := state.Threads[thread].Next
	e := event{thread: thread, kind: op.Kind, object: objectOf(op)}
	if e.object == 0 {
		return e
	}
	delta, deadline := state.Operands(thread)
	e.expired = deadline != hook.Forever && deadline <= now
	e.held, e.count = state.Object(op.Object)
	switch op.Kind {
	case hook.Load, hook.ReadLock, hook.TryReadLock, hook.ReadUnlock:
		e.shared = true
	case hook.TryLock:
		e.shared = e.held
	case hook.GroupAdd:
		e.shared, e.delta = !orderedGroups, delta
	default:
	}
	return e
}

func objectOf(op explorer.Op) explorer.ObjectID {
	if op.Kind == hook.CondWait {
		return 0 // it changes nothing, and only follows the signal that woke it
	}
	return op.Object
}

// supported excludes the operations whose readiness involves other objects.
func supported(kind hook.Kind) bool { return kind <= hook.AwaitCancel }

// onlyReads reports whether the event leaves nothing behind that another turn
// of a spin loop would add to.
func (e *event) onlyReads() bool { return e.shared && e.kind != hook.GroupAdd }

type answer uint8

const (
	no answer = iota
	yes
	perhaps
)

// couldPrecede says whether e would have been enabled in place of earlier, an
// event that conflicts with it.
func (e *event) couldPrecede(earlier *event) answer {
	enabled := true
	switch e.kind {
	case hook.Lock, hook.ReadLock:
		enabled = !earlier.held
	case hook.GroupWait:
		enabled = earlier.count == 0 && !earlier.shared
	case hook.Park:
		enabled = earlier.count > 0 || e.expired
	case hook.AwaitReaders:
		if earlier.kind == hook.ReadUnlock {
			return no
		}
		return perhaps
	case hook.AwaitCancel:
		return perhaps
	default:
	}
	if enabled {
		return yes
	}
	return no
}

package explain

import (
	"fmt"

	"github.com/lockstep/lockstep/internal/opcode"
	"github.com/lockstep/lockstep/internal/search"
)

// The words in which every executor's trace tells of steps.

// ObjectName names an object that has no name of its own, by the kind of a step on it.
func ObjectName(kind opcode.Kind, object search.ObjectID) string {
	noun := "object"
	switch kind {
	case opcode.Load, opcode.Store, opcode.Update, opcode.CompareAndSwap:
		noun = "atomic"
	case opcode.Lock, opcode.TryLock, opcode.AwaitReaders, opcode.Unlock, opcode.ReadLock, opcode.TryReadLock,
		opcode.ReadUnlock:
		noun = "mutex"
	case opcode.CondEnlist, opcode.CondWait, opcode.Signal, opcode.Broadcast:
		noun = "condition"
	case opcode.GroupAdd, opcode.GroupWait:
		noun = "wait group"
	case opcode.Send, opcode.Receive, opcode.Close:
		noun = "channel"
	case opcode.Select:
		return "a select"
	case opcode.Cancel, opcode.AwaitCancel:
		return "a context"
	default:
	}
	return fmt.Sprintf("%s %d", noun, object)
}

var verbs = map[opcode.Kind]string{
	opcode.Load: "loads", opcode.Store: "stores to", opcode.Update: "updates", opcode.CompareAndSwap: "fails to swap",
	opcode.Lock: "locks", opcode.TryLock: "locks", opcode.Unlock: "unlocks",
	opcode.ReadLock: "read-locks", opcode.TryReadLock: "read-locks",
	opcode.ReadUnlock: "read-unlocks", opcode.AwaitReaders: "finds no readers of",
	opcode.CondEnlist: "begins to wait on", opcode.CondWait: "is woken from",
	opcode.Signal: "signals", opcode.Broadcast: "broadcasts on",
	opcode.GroupAdd: "counts", opcode.GroupWait: "passes", opcode.Park: "is woken from", opcode.Unpark: "signals",
	opcode.Cancel: "cancels or leaves", opcode.AwaitCancel: "stops watching",
	opcode.Send: "sends on", opcode.Receive: "receives from", opcode.Close: "closes", opcode.Select: "passes",
	opcode.Read: "reads", opcode.Write: "writes to",
}

// Does says what a step does, unless it turns out otherwise.
func Does(kind opcode.Kind, object string) string {
	switch kind {
	case opcode.Start:
		return "starts"
	case opcode.Resume:
		return "goes on"
	case opcode.Yield:
		return "spins"
	default:
		return verbs[kind] + " " + object
	}
}

// History follows what a thread waits on, and says who could have woken it. exitedAt is 0 if that thread lives.
func History(thread string, holds bool, step, exitedAt int) string {
	history := fmt.Sprintf("last signalled by %s at step %d", thread, step)
	if holds {
		history = fmt.Sprintf("held by %s since step %d", thread, step)
	}
	if exitedAt > 0 {
		history += fmt.Sprintf(", which exited after step %d", exitedAt)
	}
	return " (" + history + ")"
}

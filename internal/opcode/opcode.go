// Package opcode names the kinds of step. It is all that the seam and the search have in common.
package opcode

// Forever is the timeout of a wait that has none. It has no type, since Go's patched runtime imports this package.
const Forever = -1

// A Kind is the kind of operation that a thread announces.
type Kind uint8

// The kinds. Case files store their names, so names never change.
const (
	Start          Kind = iota // a thread's first step
	Resume                     // going on after a write or a spawn
	Choose                     // a recorded choice; not a scheduling point
	Yield                      // one turn of a spin loop
	Sleep                      // waiting for time to pass
	Load                       // atomic read
	Store                      // atomic write
	Update                     // atomic read and write
	CompareAndSwap             // a write if Resume follows it, else a read
	Lock                       // exclude other writers and new readers
	TryLock                    // the result is 1 on success
	AwaitReaders               // a writer that holds Lock waits for readers to leave
	Unlock                     // the result is 0 if the lock was not held
	ReadLock                   // take a read lock
	TryReadLock                // the result is 1 on success
	ReadUnlock                 // the result is 0 if the lock was not held
	CondEnlist                 // join a condition variable's queue
	CondWait                   // sleep until signalled
	Signal                     // wake the first in the queue
	Broadcast                  // wake the whole queue
	GroupAdd                   // add the argument; the result is the new count
	GroupWait                  // wait for a zero count
	Park                       // take a parker's permit
	Unpark                     // give a parker its permit
	Cancel                     // cancel a context
	AwaitCancel                // wait for a context to be cancelled
	Send                       // send on a channel
	Receive                    // receive from a channel
	Close                      // close a channel
	Select                     // wait on several channels
	Read                       // look at a file, a socket or the like
	Write                      // change one
	Delay                      // time passes while threads could run; no thread announces it
	kindCount
)

var kindNames = [kindCount]string{
	"start", "resume", "choose", "yield", "sleep", "load", "store", "update", "cas",
	"lock", "trylock", "await-readers", "unlock", "rlock", "tryrlock", "runlock",
	"enlist", "wait", "signal", "broadcast", "add", "join", "park", "unpark",
	"cancel", "await-cancel", "send", "receive", "close", "select", "read", "write", "delay",
}

func (k Kind) String() string { return kindNames[k] }

// ParseKind is the inverse of Kind.String.
func ParseKind(name string) (Kind, bool) {
	for kind, known := range kindNames {
		if known == name {
			return Kind(kind), true
		}
	}
	return 0, false
}

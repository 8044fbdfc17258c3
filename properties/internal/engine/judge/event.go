package judge

import (
	"errors"

	"github.com/lockstep/lockstep/model/tasks"
	"github.com/lockstep/lockstep/runtime/engine"
	"github.com/lockstep/lockstep/runtime/graph"
	"github.com/lockstep/lockstep/runtime/profiler"
)

// The events that the harness adds to the engine's own.
const (
	// Requested comes before a submission, with the model's refusal, if any, in Err.
	Requested engine.EventKind = 100 + iota
	// Answered comes after it, with the runtime's Err, or else the handle's Task.
	Answered
	// Waited says that Run.Wait returned Err.
	Waited
	// ScopeClosing comes just before the scope that holds Held closes.
	ScopeClosing
	// KernelStarted carries the call's place and its Call.
	KernelStarted
	// KernelEnded carries the same place, and a Digest if the call was Busy.
	KernelEnded
	// Faulted says that the run now has Err as a reason to fail. If it is Racing, that may come too late to count.
	Faulted
	// Unblocked says that a kernel which waited for its context, while time passed, was woken.
	Unblocked
	// DeviceExited says that Core really got an EXIT.
	DeviceExited
	// BodyReturned says that from now on only the engine keeps Engine.Run from returning.
	BodyReturned
	// Returned says that Engine.Run returned Err.
	Returned
	// Ended comes last, with the Outcome, once kernels that outlived the run have returned.
	Ended
)

// The faults that do not come back from a run as the error that was planned.
var (
	// ErrGoexit is a kernel that ends its goroutine. The run fails with graph.ErrPanic.
	ErrGoexit = errors.New("the kernel's planned Goexit")
	// ErrBodyPanic is what a body panics with. It goes on through Run, whichever error came first.
	ErrBodyPanic = errors.New("the body's planned panic")
)

// ErrDevice is what a device fails a run with.
var ErrDevice = errors.New("the device's planned error")

// Event is something that happened in a run. Of the slices that point into the
// run's memory, checkers use only the address and the length until Ended.
type Event struct {
	engine.Event
	Time int64 // in nanoseconds
	Err  error

	// Contents is a copy: of a launch's storage when it is Finished, and of a task's outputs when it is Released.
	Contents []byte
	Held     []*tasks.Step
	Call     *Call
	Racing   bool
	Busy     bool
	Digest   uint64
	Outcome  *Outcome

	unit *unit // what Task and Node name
}

// Call is what a kernel was given.
type Call struct {
	Blocks, Parts int
	Arguments     [][]byte
	Scalars       []uint64
	Layouts       []graph.Layout
}

// Outcome is what an engine says of a run that is over.
type Outcome struct {
	Stats   engine.Stats
	Profile *profiler.Capture
}

// namesUnit reports whether the event is about one task or node.
func (e *Event) namesUnit() bool {
	switch e.Kind {
	case engine.Placed, engine.Edge, engine.Submitted, engine.Activated, engine.Dispatched, engine.Retired,
		engine.Finished, engine.Released, KernelStarted, KernelEnded, Unblocked:
		return true
	default:
		return false
	}
}

// namesCore reports whether the event is about one core.
func (e *Event) namesCore() bool {
	switch e.Kind {
	case engine.Dispatched, engine.Retired, engine.Exited, KernelStarted, KernelEnded, DeviceExited:
		return true
	default:
		return false
	}
}

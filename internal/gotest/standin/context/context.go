// Package context stands in for the parts of the standard context that cancel.
// A cancellation reaches the whole tree below it in one step.
package context

import (
	"context"
	"fmt"
	"time"
	"unsafe"

	"github.com/lockstep/lockstep/internal/gotest/standin"
	"github.com/lockstep/lockstep/internal/hook"
	"github.com/lockstep/lockstep/internal/opcode"
	"github.com/lockstep/lockstep/runtime/seam/atomic"
)

// A node is a context that can be cancelled.
type node struct {
	context.Context
	done     chan struct{}
	deadline time.Time
	timer    *standin.Timer // nil without a deadline of its own

	// The explorer's goroutine owns these.
	ending   *ending
	children []*node
}

// An ending is why a context was cancelled. The thread that cancels releases it.
type ending struct{ err, cause error }

// nodeKey finds the nearest node through Value.
type nodeKey struct{}

func newNode(parent context.Context) *node {
	if parent == nil {
		panic("cannot create context from nil parent")
	}
	return &node{Context: parent, done: standin.MakeSignal("context")}
}

// follow arranges for n to be cancelled when its parent is.
func (n *node) follow() {
	done := n.Context.Done()
	if done == nil {
		return
	}
	if parent, ok := n.Context.Value(nodeKey{}).(*node); ok && parent.done == done {
		standin.Self().Do(func() {
			if parent.ending != nil {
				n.end(parent.ending)
			} else {
				parent.children = append(parent.children, n)
			}
		})
		return
	}
	// The parent is of the program's own making, and can only be watched.
	inherit := func() { n.cancel(n.Context.Err(), Cause(n.Context)) }
	if standin.Select(true, &standin.Receiving(done).Case) == 0 {
		inherit()
		return
	}
	standin.Go("a context's watcher", func() {
		if standin.Select(false, &standin.Receiving(done).Case, &standin.Receiving(n.done).Case) == 0 {
			inherit()
		}
	})
}

func (n *node) cancel(err, cause error) {
	if cause == nil {
		cause = err
	}
	thread, reason := standin.Self(), &ending{err, cause}
	hook.Release(unsafe.Pointer(reason))
	thread.Await(hook.Wait{
		Kind: opcode.Cancel, Address: n.address(), Timeout: opcode.Forever,
		Effect:   func() { n.end(reason) },
		Describe: func() string { return "cancels a context" },
	})
	hook.After(thread)
}

// address is that of the channel, so that strategies see a cancellation and a
// receive from Done as steps on one object.
func (n *node) address() unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(&n.done)) }

func (n *node) end(reason *ending) {
	if n.ending != nil {
		return
	}
	n.ending = reason
	standin.CloseSignal(n.done, unsafe.Pointer(reason))
	if n.timer != nil {
		n.timer.Disarm()
	}
	for _, child := range n.children {
		child.end(reason)
	}
	n.children = nil
}

func (n *node) Err() error {
	standin.Self().Await(hook.Wait{
		Kind: opcode.AwaitCancel, Address: n.address(), Timeout: opcode.Forever,
		Try: func() bool { return false },
		Describe: func() string {
			if n.ending == nil {
				return "finds a context live"
			}
			return "finds a context cancelled"
		},
	})
	return n.state().err
}

func (n *node) state() ending {
	reason := standin.Peek(&n.ending)
	if reason == nil {
		return ending{}
	}
	hook.Acquire(unsafe.Pointer(reason))
	return *reason
}

func (n *node) Done() <-chan struct{} { return n.done }

func (n *node) Deadline() (time.Time, bool) {
	if n.timer != nil {
		return n.deadline, true
	}
	return n.Context.Deadline()
}

func (n *node) Value(key any) any {
	if key == (nodeKey{}) {
		return n
	}
	return n.Context.Value(key)
}

func (n *node) String() string {
	if parent, ok := n.Context.(fmt.Stringer); ok {
		return parent.String() + ".WithCancel"
	}
	return fmt.Sprintf("%T.WithCancel", n.Context)
}

// WithCancel is context.WithCancel.
func WithCancel(parent context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := WithCancelCause(parent)
	return ctx, func() { cancel(nil) }
}

// WithCancelCause is context.WithCancelCause.
func WithCancelCause(parent context.Context) (context.Context, context.CancelCauseFunc) {
	n := newNode(parent)
	n.follow()
	return n, func(cause error) { n.cancel(context.Canceled, cause) }
}

// WithDeadline is context.WithDeadline.
func WithDeadline(parent context.Context, deadline time.Time) (context.Context, context.CancelFunc) {
	return WithDeadlineCause(parent, deadline, nil)
}

// WithDeadlineCause is context.WithDeadlineCause.
func WithDeadlineCause(parent context.Context, deadline time.Time, cause error) (context.Context, context.CancelFunc) {
	return expiring(parent, deadline, deadline.Sub(standin.Now()), cause)
}

// WithTimeout is context.WithTimeout.
func WithTimeout(parent context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	return WithTimeoutCause(parent, timeout, nil)
}

// WithTimeoutCause is context.WithTimeoutCause.
func WithTimeoutCause(parent context.Context, timeout time.Duration, cause error) (context.Context, context.CancelFunc) {
	return expiring(parent, standin.Now().Add(timeout), timeout, cause)
}

func expiring(parent context.Context, deadline time.Time, timeout time.Duration, cause error) (context.Context, context.CancelFunc) {
	n := newNode(parent)
	if inherited, ok := parent.Deadline(); ok && inherited.Before(deadline) {
		return WithCancel(parent)
	}
	expire := func() { n.cancel(context.DeadlineExceeded, cause) }
	n.deadline, n.timer = deadline, standin.NewCallTimer("the deadline", expire)
	n.follow()
	// No real clock would let the shortest timeouts outlast this call.
	if timeout <= time.Nanosecond {
		expire()
	} else if standin.Peek(&n.ending) == nil {
		n.timer.Reset(timeout, 0)
	}
	return n, func() { n.cancel(context.Canceled, nil) }
}

// Cause is context.Cause.
func Cause(ctx context.Context) error {
	err := ctx.Err()
	if n, ok := ctx.Value(nodeKey{}).(*node); ok && err != nil {
		if cause := n.state().cause; cause != nil {
			return cause
		}
	}
	return err
}

// WithoutCancel is context.WithoutCancel.
func WithoutCancel(parent context.Context) context.Context {
	return context.WithValue(context.WithoutCancel(parent), nodeKey{}, nil)
}

// AfterFunc is context.AfterFunc.
func AfterFunc(ctx context.Context, f func()) (stop func() bool) {
	var stopped atomic.Bool
	watched, cancel := WithCancelCause(ctx)
	mine := fmt.Errorf("stopped: %w", context.Canceled)
	wasStopped := func() bool { return Cause(watched) == mine } //nolint:errorlint // only this very error will do
	f = standin.Later(f)
	standin.Self().Go("the context's AfterFunc", func() {
		if standin.Receive(watched.Done()); !wasStopped() {
			f()
		}
	})
	return func() bool {
		cancel(mine)
		return wasStopped() && stopped.CompareAndSwap(false, true)
	}
}

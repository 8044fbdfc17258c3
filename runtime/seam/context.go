package seam

import (
	"context"
	"sync/atomic"
	"unsafe"

	"github.com/lockstep/lockstep/internal/hook"
	"github.com/lockstep/lockstep/internal/opcode"
)

// contexts stands for every context in the explorer's records. One cancellation
// reaches a whole tree of them, so no two are known to be independent.
var contexts byte

// WithCancel is context.WithCancel, with cancellation as a step of the explorer.
func WithCancel(parent context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(parent)
	return ctx, func() {
		thread := hook.Before(opcode.Cancel, unsafe.Pointer(&contexts))
		cancel()
		hook.After(thread)
	}
}

// Err is ctx.Err, as a step of the explorer.
func Err(ctx context.Context) error {
	if thread := hook.Current(); thread != nil && ctx.Done() != nil {
		refuseRealDeadline(ctx, thread)
		thread.Step(opcode.Load, unsafe.Pointer(&contexts), 0)
	}
	return ctx.Err()
}

// AfterCancel is context.AfterFunc: it runs f on its own goroutine once ctx is
// cancelled, unless stop is called first. stop reports whether it prevented f,
// and does not wait for it.
func AfterCancel(ctx context.Context, f func()) (stop func() bool) {
	thread := hook.Current()
	if thread == nil || ctx.Done() == nil {
		return context.AfterFunc(ctx, f)
	}
	refuseRealDeadline(ctx, thread)
	var decided atomic.Bool
	done := ctx.Done()
	thread.Go("cancellation", func() {
		hook.Current().Await(hook.Wait{
			Kind: opcode.AwaitCancel, Address: unsafe.Pointer(&contexts), Name: "a context", Timeout: opcode.Forever,
			Ready: func() bool {
				select {
				case <-done:
					return true
				default:
					return decided.Load()
				}
			},
		})
		if ctx.Err() != nil && decided.CompareAndSwap(false, true) {
			f()
		}
	})
	return func() bool {
		caller := hook.Before(opcode.Cancel, unsafe.Pointer(&contexts))
		stopped := ctx.Err() == nil && decided.CompareAndSwap(false, true)
		hook.After(caller)
		return stopped
	}
}

func refuseRealDeadline(ctx context.Context, thread hook.Thread) {
	if _, timed := ctx.Deadline(); timed {
		thread.Escape("a context has a deadline on the real clock")
	}
}

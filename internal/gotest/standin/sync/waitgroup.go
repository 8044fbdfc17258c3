package sync

import (
	"unsafe"

	"github.com/lockstep/lockstep/internal/gotest/standin"
	"github.com/lockstep/lockstep/internal/hook"
	"github.com/lockstep/lockstep/internal/opcode"
)

// WaitGroup is sync.WaitGroup. Unlike the seam's it holds its own state, since
// programs copy and overwrite groups, and it has Go's checks on reuse.
type WaitGroup struct {
	// Only uninstrumented functions touch these.
	count, waiters, released int32
	// Go's race detector wants the first Add of a round ordered with its first
	// Wait. Here the one reads this and the other writes it.
	round int32
}

// Add is sync.WaitGroup.Add.
func (g *WaitGroup) Add(delta int) {
	thread := standin.Self()
	thread.Step(opcode.GroupAdd, unsafe.Pointer(g), int64(delta))
	switch count := g.add(int32(delta)); {
	case count < 0:
		panic("sync: negative WaitGroup counter")
	case delta < 0:
		hook.Release(unsafe.Pointer(g))
		hook.After(thread)
	case delta > 0 && count == int32(delta):
		g.readRound()
	}
}

//go:norace
func (g *WaitGroup) add(delta int32) int32 {
	if g.count += delta; g.count == 0 {
		g.released, g.waiters = g.released+g.waiters, 0
	}
	return g.count
}

//go:noinline
func (g *WaitGroup) readRound() int32 { return g.round }

// Done is sync.WaitGroup.Done.
func (g *WaitGroup) Done() { g.Add(-1) }

// Wait is sync.WaitGroup.Wait. Arriving and waking are separate steps, because
// an Add may come between a waiter's release and its return.
func (g *WaitGroup) Wait() {
	thread, ahead := standin.Self(), new(int32)
	wait := hook.Wait{
		Kind: opcode.Receive, Address: unsafe.Pointer(g), Name: "a wait group", Timeout: opcode.Forever,
		Try: func() bool { *ahead = g.enlist(); return false }, // it releases nobody
		Describe: func() string {
			if *ahead < 0 {
				return "passes a wait group"
			}
			return "begins to wait on a wait group"
		},
	}
	if thread.Await(wait); standin.Peek(ahead) >= 0 {
		if standin.Peek(ahead) == 0 {
			g.round = 0
		}
		wait.Ready, wait.Try, wait.Describe = g.isReleased, nil, func() string { return "is woken from a wait group" }
		if thread.Await(wait); !g.leave() {
			panic("sync: WaitGroup is reused before previous Wait has returned")
		}
	}
	hook.Acquire(unsafe.Pointer(g))
}

// enlist returns the number of earlier waiters, or -1 if there is nothing to wait for.
//
//go:norace
func (g *WaitGroup) enlist() int32 {
	if g.count == 0 {
		return -1
	}
	g.waiters++
	return g.waiters - 1
}

//go:norace
func (g *WaitGroup) isReleased() bool { return g.released > 0 }

// leave reports whether the group is still at rest.
//
//go:norace
func (g *WaitGroup) leave() bool {
	g.released--
	return g.count == 0
}

// Go is sync.WaitGroup.Go.
func (g *WaitGroup) Go(f func()) {
	g.Add(1)
	standin.Go("", func() {
		defer func() {
			// A panic must end the run before Wait can return.
			if cause := recover(); cause != nil {
				panic(cause)
			}
			g.Done()
		}()
		f()
	})
}

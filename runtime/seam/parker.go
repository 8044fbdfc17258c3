package seam

import (
	"time"
	"unsafe"

	"github.com/lockstep/lockstep/internal/hook"
	"github.com/lockstep/lockstep/internal/opcode"
)

// A Parker puts one goroutine at a time to sleep until another wakes it. It
// holds at most one permit, so an Unpark that comes first is not lost, and
// several count as one. Waiters recheck their condition in a loop.
type Parker struct {
	name   string
	permit chan struct{}
	timer  *time.Timer // the waiter's, kept so that a timed wait allocates once
}

// NewParker returns a Parker without a permit. Explanations call it by name.
func NewParker(name string) *Parker {
	return &Parker{name: name, permit: make(chan struct{}, 1)}
}

// Park waits for the permit and takes it.
func (p *Parker) Park() {
	if thread := hook.Current(); thread != nil {
		p.parkControlled(thread, opcode.Forever, nil)
		return
	}
	<-p.permit
}

// ParkFor is Park with a timeout, and reports whether it took the permit.
//
// ready, which may be nil, is the condition that the caller waits for. It may
// only load atomics. The explorer alone calls it, so that a timeout cannot hide
// a lost wake-up: a wait that expires while ready holds is a violation.
func (p *Parker) ParkFor(timeout time.Duration, ready func() bool) (woken bool) {
	if thread := hook.Current(); thread != nil {
		return p.parkControlled(thread, max(timeout, 0), ready)
	}
	if p.timer == nil {
		p.timer = time.NewTimer(timeout)
	} else {
		p.timer.Reset(timeout)
	}
	select {
	case <-p.permit:
		p.timer.Stop()
		return true
	case <-p.timer.C:
	}
	// select picks at random when both are ready, and the permit comes first.
	select {
	case <-p.permit:
		return true
	default:
		return false
	}
}

func (p *Parker) parkControlled(thread hook.Thread, timeout time.Duration, ready func() bool) bool {
	address := unsafe.Pointer(p)
	woken := thread.Await(hook.Wait{Kind: opcode.Park, Address: address, Name: p.name, Timeout: timeout, Ready: ready})
	if woken {
		hook.Acquire(address)
	}
	return woken
}

// Unpark gives the permit. It never blocks, and any goroutine may call it.
func (p *Parker) Unpark() {
	if thread := hook.Current(); thread != nil {
		thread.Await(hook.Wait{Kind: opcode.Unpark, Address: unsafe.Pointer(p), Name: p.name, Timeout: opcode.Forever})
		hook.Release(unsafe.Pointer(p))
		hook.After(thread)
		return
	}
	select {
	case p.permit <- struct{}{}:
	default:
	}
}

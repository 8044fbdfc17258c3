package handoff

import (
	"time"

	"github.com/lockstep/lockstep/runtime/seam"
	"github.com/lockstep/lockstep/runtime/seam/atomic"
)

const defaultSpins = 4

// A waiter lets one side of a ring sleep until the other has made ready true.
//
// The sleeper announces itself and then tests ready; the waker makes ready true
// and then looks for an announcement. Whatever the interleaving, at least one
// of them sees the other.
type waiter struct {
	announced atomic.Bool
	parker    *seam.Parker
	ready     func() bool // only the sleeping side can make it false again
	spins     int
}

func (w *waiter) init(name string, spins int, ready func() bool) {
	w.parker, w.spins, w.ready = seam.NewParker(name), spins, ready
}

// wait returns once ready holds, or earlier on a permit left from a past wait.
func (w *waiter) wait() {
	if !w.spin() && w.announce() {
		w.parker.Park()
	}
}

// waitFor waits until ready holds, and reports whether it did so in time.
func (w *waiter) waitFor(timeout time.Duration) bool {
	if timeout <= 0 {
		return false
	}
	start := seam.Nanotime()
	if w.spin() {
		return true
	}
	for w.announce() {
		left := timeout - time.Duration(seam.Nanotime()-start)
		if left <= 0 || !w.parker.ParkFor(left, w.ready) {
			w.announced.Store(false)
			return false
		}
	}
	return true
}

// spin reports whether ready came true within the configured number of looks.
//
// It yields between them. A busy wait would keep the other side off this
// processor, and would pull the counters' cache lines across for every item;
// a yield lets several items gather.
func (w *waiter) spin() bool {
	for range w.spins {
		seam.Yield()
		if w.ready() {
			return true
		}
	}
	return false
}

// announce asks to be woken, and reports whether there is still cause to sleep.
func (w *waiter) announce() bool {
	w.announced.Store(true)
	if w.ready() {
		w.announced.Store(false)
		return false
	}
	return true
}

// wake follows every change that can make ready true.
func (w *waiter) wake() {
	if w.announced.Load() {
		w.unpark()
	}
}

// unpark withdraws the announcement first, so that one sleep costs one signal.
func (w *waiter) unpark() {
	w.announced.Store(false)
	w.parker.Unpark()
}

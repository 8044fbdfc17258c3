// Package iter stands in for iter.Pull, whose coroutine would be a goroutine
// outside the explorer's control.
package iter

import (
	"iter"
	"runtime"

	"github.com/lockstep/lockstep/internal/gotest/standin"
)

// A puller runs a sequence on a thread that takes turns with its caller.
type puller[K, V any] struct {
	sequence iter.Seq2[K, V]
	turn     chan struct{}
	key      K
	value    V

	stopped, done bool
	rethrow       func() // passes on the sequence's panic or Goexit
}

func (p *puller[K, V]) run() {
	p.rethrow = runtime.Goexit
	defer func() {
		if cause := recover(); cause != nil {
			p.rethrow = func() { panic(cause) }
		}
		p.done = true
		standin.Close(p.turn)
	}()
	p.sequence(func(key K, value V) bool {
		if !p.stopped {
			p.key, p.value = key, value
			standin.To(p.turn).Send(struct{}{})
			standin.Receive(p.turn)
		}
		return !p.stopped
	})
	p.rethrow = nil
}

func (p *puller[K, V]) next() (key K, value V, ok bool) {
	switch {
	case p.done:
		return key, value, false
	case p.turn == nil:
		p.turn = standin.MakeSignal("iterator")
		standin.Go("iter.Pull", p.run)
	default:
		standin.To(p.turn).Send(struct{}{})
	}
	if standin.Receive(p.turn); !p.done {
		return p.key, p.value, true
	}
	if p.rethrow != nil {
		p.rethrow()
	}
	return key, value, false
}

func (p *puller[K, V]) stop() {
	p.stopped, p.done = true, p.done || p.turn == nil
	p.next()
}

// Pull2 is iter.Pull2.
func Pull2[K, V any](sequence iter.Seq2[K, V]) (next func() (K, V, bool), stop func()) {
	p := &puller[K, V]{sequence: sequence}
	return p.next, p.stop
}

// Pull is iter.Pull.
func Pull[V any](sequence iter.Seq[V]) (next func() (V, bool), stop func()) {
	nextPair, stop := Pull2(func(yield func(V, struct{}) bool) {
		sequence(func(value V) bool { return yield(value, struct{}{}) })
	})
	return func() (V, bool) {
		value, _, ok := nextPair()
		return value, ok
	}, stop
}

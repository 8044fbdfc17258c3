package sync

import "github.com/lockstep/lockstep/runtime/seam/atomic"

// Once runs one function, once. It must not be copied after first use.
type Once struct {
	done  atomic.Bool
	mutex Mutex
}

// Do calls f if no Do has before. No call returns until that f has returned or panicked.
func (o *Once) Do(f func()) {
	if o.done.Load() {
		return
	}
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if !o.done.Load() {
		defer o.done.Store(true)
		f()
	}
}

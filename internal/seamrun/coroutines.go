package seamrun

import "iter"

// The coroutine back end. The running thread does the explorer's work itself,
// and switches only when the strategy picks another thread. It resumes that one
// itself, so the coroutines form a chain from the driver to the running thread.
// One that is in the chain already is reached by yielding back to it.

// A coroutine runs one thread after another, since making one costs as much as
// twenty steps.
type coroutine struct {
	thread *thread
	resume func() (struct{}, bool)
	stop   func()
	yield  func(struct{}) bool
	// inChain says that it is waiting for a coroutine that it has resumed.
	inChain bool
}

func (r *run) idleCoroutine() *coroutine {
	if last := len(r.idle) - 1; last >= 0 {
		idle := r.idle[last]
		r.idle = r.idle[:last]
		return idle
	}
	c := &coroutine{}
	c.resume, c.stop = iter.Pull(func(yield func(struct{}) bool) {
		c.yield = yield
		for running := true; running; running = yield(struct{}{}) {
			c.thread.main(exitCoroutine)
			r.idle = append(r.idle, c)
		}
	})
	return c
}

func (r *run) coroutineOf(t *thread) *coroutine {
	if t.coroutine == nil {
		t.coroutine = r.idleCoroutine()
		t.coroutine.thread = t
	}
	return t.coroutine
}

// switchAway lets other threads run, and returns when it is t's turn to go on or to unwind.
func (r *run) switchAway(t *thread) {
	own := t.coroutine
	for r.next != t || r.exiting != nil {
		if r.next == nil || r.exiting != nil || r.coroutineOf(r.next).inChain {
			own.yield(struct{}{})
			return
		}
		own.inChain = true
		r.next.coroutine.resume()
		own.inChain = false
	}
}

func exitCoroutine(t *thread) {
	t.run.next = t.run.serve(t)
	// Goexit in a coroutine ends the goroutine that resumed it too, so that must be the driver's.
	if !t.returned {
		t.run.exiting = t.coroutine
		t.coroutine.yield(struct{}{})
	}
}

// driveCoroutines resumes threads until the run has ended and all have unwound.
func (r *run) driveCoroutines() {
	finished := false
	defer func() {
		if value := recover(); value != nil {
			panic(value)
		}
		if !finished { // see exitCoroutine
			go r.driveCoroutines()
		}
	}()
	for {
		if exiting := r.exiting; exiting != nil {
			r.exiting = nil
			exiting.resume()
		}
		t := r.next
		if t == nil {
			t = r.nextToUnwind()
		}
		if t == nil {
			if !r.beginAgain() {
				break
			}
			t = r.next
		}
		r.coroutineOf(t).resume()
	}
	finished = true
	r.finished <- struct{}{}
}

// beginAgain begins the next run of a Runner.repeat, and reports whether there is one.
func (r *run) beginAgain() bool {
	if r.again == nil || r.abandoned {
		return false
	}
	r.result = r.conclude()
	strategy := r.again(&r.result)
	if strategy != nil {
		r.begin(r.config, strategy)
	}
	return strategy != nil
}

package seamrun

import "iter"

// The coroutine back end. The running thread does the explorer's work itself,
// and switches only when the strategy picks another thread.

// A coroutine runs one thread after another, since making one costs as much as
// twenty steps.
type coroutine struct {
	thread *thread
	resume func() (struct{}, bool)
	stop   func()
	yield  func(struct{}) bool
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

func exitCoroutine(t *thread) { t.run.next = t.run.serve(t) }

// driveCoroutines resumes threads until the run has ended and all have unwound.
func (r *run) driveCoroutines() {
	finished := false
	defer func() {
		if value := recover(); value != nil {
			panic(value)
		}
		// Goexit in a coroutine ends the goroutine that resumed it, too.
		if !finished {
			go r.driveCoroutines()
		}
	}()
	for {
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
		if t.coroutine == nil {
			t.coroutine = r.idleCoroutine()
			t.coroutine.thread = t
		}
		t.coroutine.resume()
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

package objects

import (
	"sync"
	"sync/atomic"
	"testing"

	"pgregory.net/rapid"

	"github.com/lockstep/lockstep/properties/linear"
)

var item = rapid.IntRange(1, 9)

func TestLostUpdate(t *testing.T) {
	type counter = *atomic.Int32
	linear.Check(t, linear.Spec[counter]{ // want violated: scenario: {Next() | Next()}
		New: func() counter { return new(atomic.Int32) },
		Operations: []linear.Operation[counter]{linear.Op("Next", func(c counter) int32 {
			old := c.Load()
			c.Store(old + 1)
			return old
		})},
	})
}

func TestWrongEvenAlone(t *testing.T) {
	type adder = func(int) int
	linear.Check(t, linear.Spec[adder]{ // want violated: Double(7) = 0
		New:        func() adder { return func(n int) int { return n % 7 * 2 } },
		Reference:  func() adder { return func(n int) int { return n * 2 } },
		Operations: []linear.Operation[adder]{linear.Op1("Double", func(f adder, n int) int { return f(n) }, item)},
	})
}

// A queue holds two items.
type queue struct {
	mutex   sync.Mutex
	changed sync.Cond
	items   []int
	wake    func(*sync.Cond)
}

func (q *queue) Put(item int) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	for len(q.items) == 2 {
		q.changed.Wait()
	}
	q.items = append(q.items, item)
	q.wake(&q.changed)
}

func (q *queue) Take() int {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	for len(q.items) == 0 {
		q.changed.Wait() // want TestLostWakeUp violated: Take() has not returned
	}
	item := q.items[0]
	q.items = q.items[1:]
	q.changed.Broadcast()
	return item
}

func queues(wake func(*sync.Cond)) linear.Spec[*queue] {
	return linear.Spec[*queue]{
		New: func() *queue {
			q := &queue{wake: wake}
			q.changed.L = &q.mutex
			return q
		},
		Operations: []linear.Operation[*queue]{
			linear.Do1("Put", (*queue).Put, item).WaitsWhile(func(q *queue) bool { return len(q.items) == 2 }),
			linear.Op("Take", (*queue).Take).WaitsWhile(func(q *queue) bool { return len(q.items) == 0 }),
		},
	}
}

func TestQueue(t *testing.T) { linear.Check(t, queues((*sync.Cond).Broadcast)) }

func TestLostWakeUp(t *testing.T) { linear.Check(t, queues(func(*sync.Cond) {})) }

func TestReturnsWhenItShouldWait(t *testing.T) {
	channels := func(size int) func() chan int { return func() chan int { return make(chan int, size) } }
	linear.Check(t, linear.Spec[chan int]{ // want violated: not linearizable
		New: channels(2), Reference: channels(1),
		Operations: []linear.Operation[chan int]{
			linear.Do("send", func(c chan int) { c <- 1 }).WaitsWhile(func(c chan int) bool { return len(c) == 1 }),
			linear.Do("receive", func(c chan int) { <-c }).WaitsWhile(func(c chan int) bool { return len(c) == 0 }),
		},
	})
}

func TestPanics(t *testing.T) {
	type slot = *atomic.Pointer[int]
	linear.Check(t, linear.Spec[slot]{
		New: func() slot { return new(atomic.Pointer[int]) },
		Operations: []linear.Operation[slot]{
			linear.Do("Fill", func(s slot) { s.Store(new(1)) }),
			linear.Do("Clear", func(s slot) { s.Store(nil) }),
			linear.Op("Get", func(s slot) int {
				if s.Load() == nil {
					return 0
				}
				return *s.Load() // want violated: Get() has not returned
			}),
		},
	})
}

// Each of the counts has one writer, and would lose updates if it had two.
func TestRoles(t *testing.T) {
	type counts = *[2]atomic.Int32
	next := func(index int) func(counts) int32 {
		return func(c counts) int32 {
			c[index].Store(c[index].Load() + 1)
			return c[index].Load()
		}
	}
	linear.Check(t, linear.Spec[counts]{
		New: func() counts { return new([2]atomic.Int32) },
		Operations: []linear.Operation[counts]{
			linear.Op("Left", next(0)).By("left"), linear.Op("Right", next(1)).By("right"),
			linear.Op("Read", func(c counts) int32 { return c[0].Load() }),
		},
	})
}

func TestObjectWithAGoroutine(t *testing.T) {
	type server = chan chan int
	linear.Check(t, linear.Spec[server]{
		New: func() server {
			requests := make(server)
			go func() {
				count := 0
				for reply := range requests {
					count++
					reply <- count
				}
			}()
			return requests
		},
		Close: func(s server) { close(s) },
		Operations: []linear.Operation[server]{linear.Op("Next", func(s server) int {
			reply := make(chan int)
			s <- reply
			return <-reply
		})},
	})
}

func TestReferenceThatVaries(t *testing.T) {
	var shared atomic.Int32
	linear.Check(t, linear.Spec[int]{ // want violated: the reference is not deterministic
		New:        func() int { return 0 },
		Operations: []linear.Operation[int]{linear.Op("Next", func(int) int32 { return shared.Add(1) })},
	})
}

// The pool's workers are first started for a reference, to learn which calls wait.
func TestWorkersSharedWithTheReference(t *testing.T) {
	pool := sync.OnceValue(func() chan func() {
		jobs := make(chan func())
		for range 2 {
			go func() {
				for job := range jobs {
					job()
				}
			}()
		}
		t.Cleanup(func() { close(jobs) })
		return jobs
	})
	type counter = *atomic.Int32
	next := linear.Op("Next", func(c counter) int32 {
		result := make(chan int32)
		pool() <- func() {
			old := c.Load()
			c.Store(old + 1)
			result <- old
		}
		return <-result
	})
	linear.Check(t, linear.Spec[counter]{ // want violated: not linearizable
		New:        func() counter { return new(atomic.Int32) },
		Operations: []linear.Operation[counter]{next.WaitsWhile(func(counter) bool { return false })},
	})
}

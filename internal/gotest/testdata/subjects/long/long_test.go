// Package long has bugs that come after more steps than a strategy can decide.
package long

import (
	"sync"
	"sync/atomic"
	"testing"
)

const rounds = 100_000

type counter struct {
	mutex sync.Mutex
	count int
}

func (c *counter) get() int {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.count
}

func (c *counter) set(count int) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.count = count
}

func twice(f func()) {
	var group sync.WaitGroup
	group.Go(f)
	group.Go(f)
	group.Wait()
}

func TestAfterAWarmUp(t *testing.T) {
	var shared counter
	go func() {}()
	for range rounds {
		shared.set(shared.get() + 1)
	}
	twice(func() { shared.set(shared.get() + 1) })
	if shared.get() != rounds+2 {
		t.Fatal("lost an update") // want violated: lost an update
	}
}

func TestAfterTwoLoops(t *testing.T) {
	var shared atomic.Int32
	twice(func() {
		var own counter
		for range rounds {
			own.set(1)
			sink = &own
		}
		shared.Store(shared.Load() + 1)
	})
	if shared.Load() != 2 {
		t.Fatal("lost an update") // want violated: lost an update
	}
}

// sink keeps a counter off the stack, where its locks would be no steps.
var sink *counter

func TestAfterAConversation(t *testing.T) {
	var shared atomic.Int32
	words := make(chan int)
	var speaker atomic.Bool
	twice(func() {
		speaks := speaker.CompareAndSwap(false, true)
		for i := range rounds {
			if speaks {
				words <- i
			} else {
				<-words
			}
		}
		shared.Store(shared.Load() + 1)
	})
	if shared.Load() != 2 {
		t.Fatal("lost an update") // want violated: lost an update
	}
}

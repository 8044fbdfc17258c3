// Package races has data races that only -race can show.
package races

import (
	"sync"
	"testing"
	"time"
)

func TestSleepOrdersNothing(t *testing.T) {
	shared := 0
	go func() { shared++ }() // want violated: data race
	time.Sleep(time.Second)
	t.Log(shared)
}

func TestARoomyChannelIsNoLock(t *testing.T) {
	shared, slots, done := 0, make(chan bool, 2), make(chan bool)
	for range 2 {
		go func() {
			slots <- true
			shared++ // want violated: data race
			done <- <-slots
		}()
	}
	<-done
	<-done
}

func TestAddMustComeBeforeWait(t *testing.T) {
	var group sync.WaitGroup
	go group.Go(func() { time.Sleep(time.Hour) })
	time.Sleep(time.Second)
	group.Wait() // want violated: data race
}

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

func TestCloseAgainstSend(t *testing.T) {
	c := make(chan int, 1)
	var group sync.WaitGroup
	group.Go(func() {
		defer func() { recover() }()
		c <- 1
	})
	group.Go(func() { close(c) }) // want violated: data race
	group.Wait()
}

func TestMutexOverwritten(t *testing.T) {
	mutex := new(sync.Mutex)
	var group sync.WaitGroup
	group.Go(func() { mutex.TryLock() })
	group.Go(func() { *mutex = sync.Mutex{} }) // want violated: data race
	group.Wait()
}

var setting = 10

// The write is by a goroutine that has ended, many goroutines ago.
func TestASettingRestoredEarly(t *testing.T) {
	go func() { setting++ }() // want violated: data race
	for range 40 {
		done := make(chan bool)
		go close(done)
		<-done
	}
	time.Sleep(time.Second)
	t.Log(setting)
}

var parallel int

func TestParallelOne(t *testing.T) {
	t.Parallel()
	parallel++
}

func TestParallelTwo(t *testing.T) {
	t.Parallel()
	parallel++
}

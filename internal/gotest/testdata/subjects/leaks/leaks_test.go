// Package leaks has tests that all pass under go test. The "want" comments are for --leaks.
package leaks

import (
	"context"
	"net"
	"sync"
	"testing"
	"time"
)

// first leaves its worker blocked for ever if the context wins and there is no room.
func first(room int) {
	ctx, cancel := context.WithCancel(context.Background())
	go cancel()
	result := make(chan int, room)
	go func() { result <- 1 }() // want TestAbandonedSender violated: nobody could wake it after step
	select {
	case <-result:
	case <-ctx.Done():
	}
}

func TestAbandonedSender(*testing.T) { first(0) }

func TestHasRoom(*testing.T) { first(1) }

func TestLockOrderAfterTheTest(*testing.T) {
	one, other := new(sync.Mutex), new(sync.Mutex)
	both := func(outer, inner *sync.Mutex) {
		time.Sleep(time.Second)
		outer.Lock()
		defer outer.Unlock()
		inner.Lock() // want violated: holds for 1 more goroutine
		defer inner.Unlock()
	}
	go both(one, other)
	go both(other, one)
}

func TestMissedSignal(*testing.T) {
	changed := sync.NewCond(new(sync.Mutex))
	go func() {
		changed.L.Lock()
		changed.Wait() // want violated: started at leaks_test.go:43
		changed.L.Unlock()
	}()
	changed.Signal()
}

func TestBesideATicker(*testing.T) {
	go func() {
		for range time.Tick(time.Millisecond) {
		}
	}()
	var group sync.WaitGroup
	group.Add(1)
	go group.Wait() // want violated: nothing can ever wake it
}

func TestEndsLater(*testing.T) { go time.Sleep(time.Minute) }

func TestSleepsForEver(*testing.T) { go time.Sleep(1 << 62) }

func TestWokenByATimer(*testing.T) {
	done := make(chan bool)
	go func() { <-done }()
	time.AfterFunc(24*time.Hour, func() { close(done) })
}

// A real process would be gone by then.
func TestLogsLongAfter(t *testing.T) {
	go func() {
		time.Sleep(time.Minute)
		t.Log("too late")
	}()
}

func TestAServerLeftListening(*testing.T) {
	listener, _ := net.Listen("tcp", "127.0.0.1:0")
	go listener.Accept()
}

var jobs = make(chan int)

// A later caller can still reach this worker.
func TestSharedWorker(*testing.T) {
	go func() {
		for range jobs {
		}
	}()
	jobs <- 1
}

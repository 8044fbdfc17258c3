package explained

import (
	"sync"
	"sync/atomic"
	"testing"

	"go.uber.org/goleak"
)

func fetch(cancelled chan struct{}) {
	result := make(chan int)
	go func() { result <- 1 }()
	select {
	case <-result:
	case <-cancelled:
	}
}

func TestGoleak(t *testing.T) {
	defer goleak.VerifyNone(t)
	cancelled := make(chan struct{})
	go close(cancelled)
	fetch(cancelled)
}

type account struct{ mu sync.Mutex }

func transfer(from, to *account, done chan bool) {
	from.mu.Lock()
	defer from.mu.Unlock()
	to.mu.Lock()
	defer to.mu.Unlock()
	done <- true
}

func TestDeadlock(t *testing.T) {
	var alice, bob account
	done := make(chan bool, 2)
	go transfer(&alice, &bob, done)
	go transfer(&bob, &alice, done)
	<-done
	<-done
}

func TestWithBystanders(t *testing.T) {
	var aside atomic.Int32
	for range 2 {
		go func() {
			for range 30 {
				aside.Add(1)
			}
		}()
	}
	ready := make(chan bool)
	go func() { ready <- true }()
	if <-ready {
		t.Log("about to fail")
		t.Fail()
	}
}

package timers

import (
	"runtime"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestAShortSleepIsNoWait(t *testing.T) {
	var done atomic.Bool
	go done.Store(true)
	time.Sleep(time.Millisecond)
	if !done.Load() {
		t.Fatal("not yet")
	}
}

// Nobody waits on the timer while it becomes due.
func TestATimerBeatsReadyWork(t *testing.T) {
	work := make(chan int, 1)
	timer := time.NewTimer(100 * time.Microsecond)
	work <- 1
	select {
	case <-work:
	case <-timer.C:
		t.Fatal("timed out")
	}
}

func TestAnExpiryByTheClockAlone(t *testing.T) {
	var used atomic.Bool
	began := time.Now()
	go used.Store(true)
	if used.Load(); time.Since(began) > 100*time.Microsecond {
		t.Fatal("expired")
	}
}

func TestSafeALongerSleep(t *testing.T) {
	var done atomic.Bool
	go func() {
		for range 4 {
			time.Sleep(time.Millisecond)
		}
		done.Store(true)
	}()
	time.Sleep(6500 * time.Microsecond)
	if !done.Load() {
		t.Fatal("the delays added up to more than 2 ms")
	}
}

func TestSafeInABubble(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var done atomic.Bool
		go done.Store(true)
		time.Sleep(time.Microsecond)
		if !done.Load() {
			t.Fatal("the bubble's clock moved while a goroutine could run")
		}
	})
}

// A goroutine that is kept waiting through a long loop must not miss its time by that.
func TestSafeBesideABusyGoroutine(t *testing.T) {
	var stop, done atomic.Bool
	var work atomic.Int64
	go func() {
		for !stop.Load() {
			work.Add(1)
		}
	}()
	go done.Store(true)
	time.Sleep(10 * time.Millisecond)
	if stop.Store(true); !done.Load() {
		t.Fatal("starved")
	}
}

// A real sleep always runs over, whatever moves the clock to its end: a delay, or a busy thread.
func TestSafeASleepRunsOver(t *testing.T) {
	var done atomic.Bool
	defer done.Store(true)
	go func() {
		for !done.Load() {
			runtime.Gosched()
		}
	}()
	start := time.Now()
	time.Sleep(time.Millisecond)
	if took := time.Since(start).Microseconds(); took <= 1000 {
		t.Errorf("the sleep took %d µs", took)
	}
}

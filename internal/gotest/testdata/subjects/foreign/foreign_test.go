// Package foreign has tests that end in ways that are slow to detect.
package foreign

import (
	"runtime"
	"runtime/debug"
	"sync/atomic"
	"testing"
	"time"
)

func TestEndlessLoop(t *testing.T) {
	ready := false
	time.AfterFunc(time.Second, func() { ready = true })
	for !ready { // want inconclusive: stuck
	}
}

func TestLivelock(t *testing.T) {
	var flag atomic.Bool
	for !flag.Load() {
		runtime.Gosched() // want violated: livelock
	}
}

func TestWatchingTheClockIsNoLivelock(t *testing.T) {
	began := time.Now()
	for time.Since(began) < 300*time.Millisecond {
		runtime.Gosched()
	}
	if time.Since(began) > 400*time.Millisecond {
		t.Fatal("overslept")
	}
}

func TestEndlessWork(t *testing.T) {
	var count atomic.Int64
	for {
		count.Add(1) // want inconclusive: had not ended
	}
}

func TestFastTickerHidesNothing(t *testing.T) {
	go func() {
		for range time.Tick(time.Millisecond) {
		}
	}()
	select {} // want violated: blocked for good
}

func recurse(n int) int { return recurse(n+1) + 1 }

func TestStackOverflow(t *testing.T) { // want unplaced inconclusive: stack overflow
	debug.SetMaxStack(1 << 20)
	recurse(0)
}

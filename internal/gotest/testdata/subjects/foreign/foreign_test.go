package foreign

import (
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"strings"
	"sync/atomic"
	"testing"
	"text/template"
	"time"
)

func TestC(t *testing.T) { answer(make(chan int, 1), true) }

func TestNoC(t *testing.T) { answer(make(chan int, 1), false) }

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

func TestRealChannel(t *testing.T) {
	c := make(chan int)
	close(c)
	_ = template.Must(template.New("").Parse("{{range .}}{{end}}")).Execute(nil, c) // want inconclusive: stuck
}

func recurse(n int) int { return recurse(n+1) + 1 }

func TestStackOverflow(t *testing.T) { // want unplaced inconclusive: stack overflow
	debug.SetMaxStack(1 << 20)
	recurse(0)
}

// A method that is reached through an interface is on no list.
func TestLibraryGoroutine(t *testing.T) { // want unplaced inconclusive: the standard library starts a goroutine
	var command interface{ Run() error } = &exec.Cmd{Path: os.Args[0], Stdout: new(strings.Builder), Env: []string{}}
	_ = command.Run()
}

package foreign

import (
	"net/http"
	"net/http/httptest"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"testing"
	"text/template"
	"time"
)

func TestC(t *testing.T) { answer(make(chan int, 1), true) }

func TestNoC(t *testing.T) { answer(make(chan int, 1), false) }

func TestEndlessLoop(t *testing.T) {
	for { // want inconclusive: stuck
	}
}

func TestLivelock(t *testing.T) {
	var flag atomic.Bool
	for !flag.Load() {
		runtime.Gosched() // want violated: livelock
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

func TestLibraryGoroutine(t *testing.T) {
	var lock sync.Mutex
	handler := http.HandlerFunc(func(http.ResponseWriter, *http.Request) { lock.Lock() })
	http.TimeoutHandler(handler, time.Hour, "").ServeHTTP(httptest.NewRecorder(), &http.Request{}) // want inconclusive: TimeoutHandler
}

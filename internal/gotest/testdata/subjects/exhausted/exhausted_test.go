package exhausted

import (
	"context"
	"io"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

func TestOneOrderOfMany(t *testing.T) {
	letters := make(chan byte, 12)
	var group sync.WaitGroup
	for _, letter := range []byte("ab") {
		group.Go(func() {
			for range 6 {
				letters <- letter
			}
		})
	}
	group.Wait()
	var order []byte
	for range 12 {
		order = append(order, <-letters)
	}
	if string(order) == "abbabaababba" {
		t.Fatal("that order") // want violated: that order
	}
}

func TestLocksAndContexts(t *testing.T) {
	parent, cancel := context.WithTimeout(t.Context(), time.Second)
	child, stop := context.WithCancel(parent)
	defer stop()
	var mutex sync.RWMutex
	var once sync.Once
	var group sync.WaitGroup
	group.Go(func() {
		mutex.Lock()
		defer mutex.Unlock()
		once.Do(cancel)
	})
	group.Go(func() {
		<-child.Done()
		mutex.RLock()
		defer mutex.RUnlock()
		once.Do(cancel)
	})
	group.Wait()
}

func TestPipe(t *testing.T) {
	reader, writer := io.Pipe()
	go func() {
		writer.Write([]byte("x"))
		writer.Close()
	}()
	if text, _ := io.ReadAll(reader); string(text) != "x" {
		t.Fatal(text)
	}
}

func TestSpins(t *testing.T) {
	var ready atomic.Bool
	go ready.Store(true)
	for !ready.Load() { // want unplaced inconclusive: needs --preemptions
		runtime.Gosched()
	}
}

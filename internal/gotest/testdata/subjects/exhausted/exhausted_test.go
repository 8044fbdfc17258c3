package exhausted

import (
	"context"
	"io"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"
	"syscall"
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

// Each of the tests below fails only if one goroutine looks just after the other's 27th turn. Nothing but what it
// looks at orders the two.
func atTurn27(turn func(number int), isAt27 func() bool) (seen bool) {
	var steps atomic.Int32
	var group sync.WaitGroup
	group.Go(func() {
		for number := range 40 {
			steps.Add(1)
			turn(number)
		}
	})
	group.Go(func() { seen = isAt27() })
	group.Wait()
	return seen
}

func TestPool(t *testing.T) {
	var pool sync.Pool
	if atTurn27(func(number int) { pool.Put(number) }, func() bool { return pool.Get() == 27 }) {
		t.Fatal("seen") // want violated: seen
	}
}

func TestSystemCall(t *testing.T) {
	folder := t.TempDir() + "/"
	create := func(number int) { syscall.Mkdir(folder+strconv.Itoa(number), 0o700) }
	if atTurn27(create, func() bool { return syscall.Rmdir(folder+"27") == nil && syscall.Rmdir(folder+"28") != nil }) {
		t.Fatal("seen") // want violated: seen
	}
}

func TestClock(t *testing.T) {
	var turns [40]time.Time
	var looked time.Time
	atTurn27(func(number int) { turns[number] = time.Now() }, func() bool {
		looked = time.Now()
		return false
	})
	if looked.After(turns[27]) && looked.Before(turns[28]) {
		t.Fatal("seen") // want violated: seen
	}
}

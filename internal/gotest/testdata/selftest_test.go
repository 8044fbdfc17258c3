// Package selftest is explored once on a Go that is newer than any that lockstep was tested with. It looks
// for changes that leave the patch's anchors in place. Tests whose names begin with TestFails must be violated.
package selftest

import (
	"context"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func twice(f func()) {
	var group sync.WaitGroup
	group.Go(f)
	group.Go(f)
	group.Wait()
}

func TestFailsByAtomicMethods(t *testing.T) {
	var count atomic.Int32
	twice(func() { count.Store(count.Load() + 1) })
	if count.Load() != 2 {
		t.Fatal("lost an update")
	}
}

func TestFailsByAtomicFunctions(t *testing.T) {
	var count int64
	twice(func() { atomic.StoreInt64(&count, atomic.LoadInt64(&count)+1) })
	if count != 2 {
		t.Fatal("lost an update")
	}
}

func TestFailsByLockOrder(*testing.T) {
	var first sync.Mutex
	var second sync.RWMutex
	go func() {
		first.Lock()
		second.Lock()
		second.Unlock()
		first.Unlock()
	}()
	second.RLock()
	first.Lock()
	first.Unlock()
	second.RUnlock()
}

func TestFailsBySelect(*testing.T) {
	closed := make(chan bool)
	close(closed)
	select {
	case <-closed:
	case closed <- true:
	}
}

var runs = new(int)

func TestEachRunIsFresh(t *testing.T) {
	*runs++
	twice(func() {})
	if *runs != 1 {
		t.Fatal("state was left over")
	}
}

// The steps depend on everything that must repeat in a replay.
func TestRunsRepeat(*testing.T) {
	var counts [16]atomic.Int32
	byPointer, byValue, byName := map[*int]int{}, map[any]int{}, map[string]int{}
	var shared sync.Map
	for i := range counts {
		counts[i].Store(0)
		byPointer[new(int)], byValue[make(chan int)], byName[string(rune('a'+i))] = i, i, i
		shared.Store(new(int), i)
	}
	twice(func() {
		for _, i := range byPointer {
			counts[i].Add(1)
		}
		for _, i := range byValue {
			counts[i].Add(1)
		}
		for _, i := range byName {
			counts[i].Add(1)
		}
		for _, i := range shared.Range {
			counts[i.(int)].Add(1)
		}
		counts[rand.IntN(len(counts))].Add(1)
		counts[time.Now().Nanosecond()%len(counts)].Add(1)
	})
}

func TestTimeIsVirtual(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
	defer cancel()
	began := time.Now()
	<-ctx.Done()
	synctest.Test(t, func(*testing.T) { twice(func() { time.Sleep(time.Hour) }) })
	if waited := time.Since(began); waited < time.Hour-time.Second || waited > time.Hour+time.Second {
		t.Fatal(waited)
	}
}

func TestFilesAndSockets(t *testing.T) {
	listener, err := net.Listen("tcp", "localhost:0")
	if err != nil {
		t.Fatal(err)
	}
	go func() {
		accepted, _ := listener.Accept()
		accepted.Write([]byte("hello"))
		accepted.Close()
	}()
	connection, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	text, _ := io.ReadAll(connection)
	file := filepath.Join(t.TempDir(), "file")
	os.WriteFile(file, text, 0o600)
	if text, _ = os.ReadFile(file); string(text) != "hello" {
		t.Fatal(string(text))
	}
}

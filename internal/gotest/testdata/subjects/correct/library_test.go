package correct

import (
	"context"
	"crypto/subtle"
	"math/bits"
	"math/rand"
	randv2 "math/rand/v2"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
	"unsafe"
)

func TestAWaitingWriterBlocksNewReaders(t *testing.T) {
	var lock sync.RWMutex
	lock.RLock()
	done := make(chan bool)
	go func() {
		lock.Lock()
		defer close(done)
		lock.Unlock()
	}()
	for lock.TryRLock() {
		lock.RUnlock()
		runtime.Gosched()
	}
	lock.RUnlock()
	<-done
}

func TestCond(t *testing.T) {
	var state guarded
	changed := sync.NewCond(&state)
	for range 2 {
		go func() {
			state.Lock()
			defer state.Unlock()
			state.count++
			changed.Signal()
		}()
	}
	state.Lock()
	defer state.Unlock()
	for state.count < 2 {
		changed.Wait()
	}
}

func TestOnceFunctions(t *testing.T) {
	calls := 0
	values := sync.OnceValues(func() (int, error) { calls++; return calls, errSentinel })
	var group sync.WaitGroup
	for range 2 {
		group.Go(func() {
			value, err := values()
			equal(t, value == 1 && err == errSentinel, true)
		})
	}
	group.Wait()
	failing := sync.OnceFunc(func() { panic("once") })
	panics(t, "once", failing)
	panics(t, "once", failing)
	panics(t, "sync: negative WaitGroup counter", new(sync.WaitGroup).Done)
}

func TestMapAndPool(t *testing.T) {
	var m sync.Map
	var stored atomic.Int32
	var group sync.WaitGroup
	pool := sync.Pool{New: func() any { return new(int) }}
	for i := range 3 {
		group.Go(func() {
			buffer := pool.Get().(*int)
			*buffer = i
			pool.Put(buffer)
			if _, loaded := m.LoadOrStore(i%2, "first"); !loaded {
				stored.Add(1)
			}
		})
	}
	group.Wait()
	equal(t, m.CompareAndSwap(0, "first", "second") && !m.CompareAndDelete(1, "second"), true)
	entries := map[any]any{}
	for key, value := range m.Range {
		entries[key] = value
	}
	equal(t, entries, map[any]any{0: "second", 1: "first"})
	equal(t, stored.Load(), 2)
}

type link struct{ next atomic.Pointer[link] }

func TestAtomics(t *testing.T) {
	var word uint32
	equal(t, []uint32{
		atomic.AddUint32(&word, 6), atomic.AndUint32(&word, 3), atomic.OrUint32(&word, 8), atomic.SwapUint32(&word, 1), atomic.LoadUint32(&word),
	}, []uint32{6, 6, 2, 10, 1})
	var pointer unsafe.Pointer
	equal(t, atomic.CompareAndSwapPointer(&pointer, nil, unsafe.Pointer(&word)), true)
	equal(t, atomic.LoadPointer(&pointer), unsafe.Pointer(&word))
	var head link
	head.next.Store(&head)
	equal(t, head.next.Load() == &head, true)
}

// Packages whose atomics are steps are compiled without the compiler's intrinsics.
func TestIntrinsics(t *testing.T) {
	for i := range 2 {
		equal(t, subtle.ConstantTimeByteEq(uint8(i), 1), i)
		equal(t, subtle.ConstantTimeSelect(i, 7, 6), 6+i)
		equal(t, bits.OnesCount(uint(i)), i)
	}
}

func TestTimers(t *testing.T) {
	began, timer := time.Now(), time.NewTimer(time.Hour)
	equal(t, timer.Reset(time.Millisecond), true)
	equal(t, (<-timer.C).Sub(began) >= time.Millisecond, true)
	equal(t, timer.Reset(0), false)
	time.Sleep(time.Millisecond)
	equal(t, len(timer.C) == 0 && timer.Stop(), true)
	select {
	case <-timer.C:
		t.Fatal("a stopped timer kept its value")
	case <-time.After(time.Millisecond):
	}
	ticker := time.NewTicker(time.Millisecond)
	defer ticker.Stop()
	equal(t, (<-ticker.C).Before(<-ticker.C), true)
}

func TestTheFastestTicker(t *testing.T) {
	ticker, stop := time.NewTicker(1), make(chan bool)
	defer ticker.Stop()
	go close(stop)
	for {
		select {
		case <-ticker.C:
		case <-stop:
			return
		}
	}
}

func TestSleepsRunOver(t *testing.T) {
	began := time.Now()
	time.Sleep(time.Millisecond)
	equal(t, time.Since(began).Microseconds() > 1000, true)
}

func TestAfterFunc(t *testing.T) {
	fired := make(chan bool)
	timer := time.AfterFunc(time.Hour, func() { fired <- true })
	for _, pending := range []bool{true, false} {
		equal(t, timer.Reset(time.Millisecond), pending)
		<-fired
	}
	equal(t, timer.Stop(), false)
}

// ownContext hides the context that it wraps.
type ownContext struct{ context.Context }

func (ownContext) Value(any) any { return nil }

func TestContexts(t *testing.T) {
	parent, cancel := context.WithCancelCause(context.Background())
	child, stop := context.WithTimeout(context.WithValue(parent, &first, 1), time.Hour)
	defer stop()
	wrapped, stop := context.WithCancel(ownContext{parent})
	defer stop()
	called, detached := make(chan bool), context.WithoutCancel(child)
	tooLate := context.AfterFunc(child, func() { close(called) })
	inTime := context.AfterFunc(child, func() { t.Error("a stopped function ran") })
	equal(t, []bool{inTime(), inTime()}, []bool{true, false})
	go cancel(errSentinel)
	<-called
	<-wrapped.Done()
	equal(t, tooLate(), false)
	equal(t, []any{child.Err(), context.Cause(child), context.Cause(detached), detached.Value(&first)}, []any{context.Canceled, errSentinel, nil, 1})
}

func TestDeadlines(t *testing.T) {
	parent, cancel := context.WithTimeoutCause(t.Context(), time.Millisecond, errSentinel)
	defer cancel()
	child, cancel := context.WithTimeout(parent, time.Hour)
	defer cancel()
	<-child.Done()
	deadline, _ := child.Deadline()
	equal(t, time.Now().After(deadline), true)
	equal(t, []error{child.Err(), context.Cause(child)}, []error{context.DeadlineExceeded, errSentinel})
	past, cancel := context.WithDeadline(t.Context(), deadline)
	defer cancel()
	equal(t, past.Err(), context.DeadlineExceeded)
}

func TestRandomNumbersRepeat(t *testing.T) {
	var count atomic.Int64
	steps := rand.Intn(5) + randv2.N(5)
	for range steps {
		count.Add(1)
	}
	equal(t, count.Load(), int64(steps))
}

func TestBusyGoroutinesLetTimePass(t *testing.T) {
	var work atomic.Int64
	for stop, done := time.After(time.Millisecond), false; !done; {
		select {
		case <-stop:
			done = true
		default:
			work.Add(1)
		}
	}
	for began := time.Now(); time.Since(began) < 10*time.Microsecond; {
	}
}

func TestALongLoopBeatsItsTimeout(t *testing.T) {
	var flag atomic.Bool
	done := make(chan bool)
	go func() {
		for range 50_000 {
			flag.Load()
		}
		close(done)
	}()
	select {
	case <-done:
	case <-time.After(time.Second):
		t.Fatal("timed out")
	}
}

func TestSynctest(t *testing.T) {
	ended := false
	synctest.Test(t, func(t *testing.T) {
		began, ticks := time.Now(), 0
		equal(t, began.UTC().Year(), 2000)
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		go func() {
			<-ctx.Done()
			ticks++
			<-t.Context().Done()
			ended = true
		}()
		time.Sleep(time.Hour)
		synctest.Wait()
		equal(t, ticks, 1)
		equal(t, time.Since(began), time.Hour)
	})
	equal(t, ended, true)
}

func TestABubblesDeadlockIsAPanic(t *testing.T) {
	panics(t, "deadlock: all goroutines in bubble are blocked", func() {
		synctest.Test(t, func(t *testing.T) {
			<-time.After(time.Hour)
			synctest.Wait()
			<-t.Context().Done()
		})
	})
	panics(t, "deadlock: main bubble goroutine has exited but blocked goroutines remain", func() {
		synctest.Test(t, func(*testing.T) {
			go func() {
				time.Sleep(time.Millisecond)
				t.Error("time passed in a bubble that had ended")
			}()
		})
	})
	outside := make(chan bool)
	time.AfterFunc(2*time.Millisecond, func() { close(outside) })
	synctest.Test(t, func(*testing.T) { <-outside })
}

func lingering(started, stop chan bool) {
	close(started)
	<-stop
}

func TestStacksShowTheProgramsGoroutines(t *testing.T) {
	started, stop := make(chan bool), make(chan bool)
	defer close(stop)
	go lingering(started, stop)
	<-started
	dump := make([]byte, 1<<16)
	stacks := string(dump[:runtime.Stack(dump, true)])
	equal(t, strings.Contains(stacks, "correct.lingering(") && !strings.Contains(stacks, "lockstep/driver"), true)
}

func TestAWaitGroupMayBeOverwritten(t *testing.T) {
	group := new(sync.WaitGroup)
	group.Add(1)
	*group = sync.WaitGroup{}
	group.Wait()
}

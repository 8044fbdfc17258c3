// Package faulty has tests that must not pass. A "want" comment gives the
// verdict and some of its words, and marks the line that the report must name.
package faulty

import (
	"context"
	"io"
	"log"
	"math/rand"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

func TestLostUpdate(t *testing.T) {
	var count int32
	var group sync.WaitGroup
	for range 2 {
		group.Go(func() { atomic.StoreInt32(&count, atomic.LoadInt32(&count)+1) })
	}
	group.Wait()
	require(t, count == 2) // want violated: it does not hold
}

func require(t *testing.T, condition bool) {
	t.Helper()
	if !condition {
		t.Fatal("it does not hold")
	}
}

func TestLostWakeUp(t *testing.T) {
	wake := make(chan bool)
	go func() {
		select {
		case wake <- true:
		default:
		}
	}()
	<-wake // want violated: deadlock
}

func TestSendAfterClose(t *testing.T) {
	c := make(chan int, 1)
	go close(c)
	c <- 1 // want violated: send on closed channel
}

func TestSelectHasNoPriority(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	work := make(chan int, 1)
	work <- 1
	cancel()
	select {
	case <-ctx.Done():
	case <-work:
		t.Error("worked after cancel") // want violated: worked after cancel
	}
}

func TestRecursiveReadLock(t *testing.T) {
	var lock sync.RWMutex
	lock.RLock()
	go lock.Lock()
	lock.RLock() // want violated: deadlock
}

func TestTickerHidesNothing(t *testing.T) {
	go func() {
		for range time.Tick(time.Second) {
			go func() {}()
		}
	}()
	<-make(chan int) // want violated: blocked for good
}

func TestTimeoutTies(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	time.Sleep(time.Second)
	require(t, ctx.Err() != nil) // want violated: it does not hold
}

func TestParallelSubtests(t *testing.T) {
	var inside atomic.Int32
	for range 2 {
		t.Run("sub", func(t *testing.T) {
			t.Parallel()
			defer inside.Add(-1)
			require(t, inside.Add(1) == 1) // want violated: TestParallelSubtests/sub
		})
	}
}

func TestCleanup(t *testing.T) {
	t.Log("set up")
	t.Cleanup(func() { t.Error("leaked") }) // want violated: set up
}

func TestMapOrder(t *testing.T) {
	for key := range map[int]bool{1: true, 2: true} {
		require(t, key == 1) // want violated: it does not hold
		break
	}
}

func TestRandom(t *testing.T) {
	require(t, rand.Intn(4) > 0) // want violated: it does not hold
}

func TestLeakInABubble(t *testing.T) {
	synctest.Test(t, func(*testing.T) {
		go func() { select {} }() // want violated: synctest bubble
	})
}

func TestExit(t *testing.T) {
	log.Fatal("last words") // want violated: last words
}

func TestExitShowsStandardError(t *testing.T) {
	log.Print("the reason")
	os.Exit(1) // want violated: the reason
}

func TestCountingAllocations(t *testing.T) {
	var before, after runtime.MemStats
	c := make(chan int, 1)
	runtime.ReadMemStats(&before)
	c <- 1
	runtime.ReadMemStats(&after)
	require(t, after.Mallocs == before.Mallocs) // want inconclusive: memory statistics
}

func TestALoggersExit(t *testing.T) {
	log.New(os.Stdout, "", 0).Fatalf("%d words", 2) // want violated: 2 words
}

func TestAWaitGroupReusedTooSoon(t *testing.T) {
	var group sync.WaitGroup
	group.Add(1)
	go func() {
		group.Done()
		group.Go(func() {})
	}()
	group.Wait() // want violated: reused before previous Wait has returned
}

func TestNoRecoveryFromAFatalError(t *testing.T) {
	defer func() { _ = recover() }()
	new(sync.Mutex).Unlock() // want violated: unlock of unlocked mutex
}

func TestDeclaredTwice(t *testing.T) {
	t.Error("the first ran") // want violated: the first ran
}

// The clock first speeds up, and the test times out. The failure to report is the one at a real clock's pace.
func TestAFailureAfterLongWork(t *testing.T) {
	var count atomic.Int32
	began := time.Now()
	for range 200_000 {
		count.Add(1)
	}
	require(t, time.Since(began) < 100*time.Millisecond)
	t.Error("in good time") // want violated: in good time
}

func TestCheckThenCreate(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	var owners atomic.Int32
	var group sync.WaitGroup
	for range 2 {
		group.Go(func() {
			if _, err := os.Stat(path); err != nil {
				_ = os.WriteFile(path, nil, 0o600)
				owners.Add(1)
			}
		})
	}
	group.Wait()
	require(t, owners.Load() == 1) // want violated: it does not hold
}

func TestTwoWritesAreNoMessage(t *testing.T) {
	listener, _ := net.Listen("tcp", "127.0.0.1:0")
	go func() {
		connection, _ := listener.Accept()
		connection.Write([]byte("he"))
		connection.Write([]byte("llo"))
	}()
	connection, _ := net.Dial("tcp", listener.Addr().String())
	count, _ := connection.Read(make([]byte, 5))
	require(t, count == 5) // want violated: it does not hold
}

func TestAPipeThatNobodyCloses(t *testing.T) {
	reader, writer := io.Pipe()
	go writer.Write([]byte("x"))
	io.ReadAll(reader) // want violated: in io.ReadAll
}

func TestPublishedBeforeItIsFilled(t *testing.T) {
	var slot atomic.Pointer[int]
	go func() {
		value := new(int)
		slot.Store(value)
		*value = 1
	}()
	if value := slot.Load(); value != nil {
		require(t, *value == 1) // want violated: it does not hold
	}
}

func TestCheckThenSetTheEnvironment(t *testing.T) {
	var owners atomic.Int32
	var group sync.WaitGroup
	for range 2 {
		group.Go(func() {
			if os.Getenv("FAULTY_OWNER") == "" {
				os.Setenv("FAULTY_OWNER", "taken")
				owners.Add(1)
			}
		})
	}
	group.Wait()
	require(t, owners.Load() == 1) // want violated: the environment
}

func TestAppendThenAskForTheOffset(t *testing.T) {
	file, _ := os.CreateTemp(t.TempDir(), "")
	var offsets [2]int64
	var group sync.WaitGroup
	for i := range offsets {
		group.Go(func() {
			file.WriteString("entry")
			offsets[i], _ = file.Seek(0, io.SeekCurrent)
		})
	}
	group.Wait()
	require(t, offsets[0] != offsets[1]) // want violated: it does not hold
}

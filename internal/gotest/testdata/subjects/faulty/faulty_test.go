// Package faulty has tests that must not pass. A "want" comment gives the
// verdict and some of its words, and marks the line that the report must name.
package faulty

import (
	"context"
	"io"
	"log"
	"math/rand"
	"os"
	"os/exec"
	"runtime"
	"runtime/pprof"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"text/template"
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
	t.Cleanup(func() { t.Error("leaked") }) // want violated: logged: set up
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
	log.New(io.Discard, "", 0).Fatalf("%d words", 2) // want violated: 2 words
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
	defer func() { _ = recover() }() // want violated: unlock of unlocked mutex
	new(sync.Mutex).Unlock()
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

func TestMethodExpression(t *testing.T) {
	_ = (*exec.Cmd).Run(new(exec.Cmd)) // want inconclusive: Cmd).Run
}

func TestFile(t *testing.T) {
	_, _ = os.ReadFile("absent") // want inconclusive: calls os.ReadFile
}

func TestFileByAMethod(t *testing.T) {
	_, _ = template.New("").ParseFiles("absent") // want inconclusive: Template).ParseFiles
}

var pipe = io.Pipe

func TestFunctionValue(t *testing.T) {
	pipe() // want inconclusive: calls io.Pipe
}

func TestLabels(t *testing.T) {
	pprof.Do(t.Context(), pprof.Labels(), func(context.Context) {}) // want inconclusive: pprof.Do
}

func TestStateInTheStandardLibrary(t *testing.T) {
	var count atomic.Int32
	if log.SetFlags(log.Flags() ^ log.Lshortfile); log.Flags()&log.Lshortfile != 0 {
		count.Load()
	}
	count.Add(1) // want inconclusive: behaves differently
}

func TestFailsOnlyWhenRepeated(t *testing.T) {
	defer log.SetPrefix("used")
	require(t, log.Prefix() == "") // want inconclusive: behaves differently
}

package check

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/lockstep/lockstep/internal/worker"
)

// These keep a check of a given graph within 4 GiB.
const (
	// liveBytes is what the cases that run at once may keep alive between them.
	liveBytes = 2 << 30
	// collectAtBytes leaves room above the collector's goal, which a large allocation overshoots.
	collectAtBytes = 3328 << 20
	// maxRecorded is the longest schedule that a search keeps. A failure later
	// in a run is saved with its seed instead.
	maxRecorded = 1 << 22
	// scheduleBytes is what that many steps take while their list grows.
	scheduleBytes = 28 * maxRecorded
)

// MakeHeadroom spaces out garbage collections until release is called. A search
// keeps almost nothing alive, so the collector would run every few milliseconds
// and take a third of the time. Pages that are never touched take no memory, and
// unlike a higher GOGC they do not multiply what a large graph needs.
func MakeHeadroom() (release func()) {
	ballast := make([]byte, 48<<20)
	return func() { runtime.KeepAlive(ballast) }
}

// LimitGarbage has the collector run before garbage takes the process past 4 GiB.
// By default garbage may grow as large as what is alive. A GOMEMLIMIT overrides it.
func LimitGarbage() {
	if os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(collectAtBytes)
	}
}

// guardMemory ends the process, until release is called, if a case allocates without end. Nothing else can
// stop such a case, and it would take the machine with it. Generated cases need a small part of the limit.
func guardMemory() (release func()) {
	limitMiB := uint64(4096 + 64*runtime.GOMAXPROCS(0))
	released := make(chan struct{})
	go func() {
		for ticks := time.Tick(100 * time.Millisecond); worker.MemoryMiB() < limitMiB; {
			select {
			case <-released:
				return
			case <-ticks:
			}
		}
		debug.SetTraceback("all")
		panic(fmt.Sprintf("a case has taken more than %d MiB; lockstep stress can find and save it", limitMiB))
	}()
	return func() { close(released) }
}

// workers returns how many cases run at once: one for each processor, as far as they fit.
func (o *Options) workers() int {
	count := runtime.GOMAXPROCS(0)
	for _, each := range o.Suites {
		if each.CaseBytes == nil {
			continue
		}
		if bytes := each.CaseBytes(o.Params); bytes > 0 {
			count = min(count, max(1, liveBytes/(bytes+scheduleBytes)))
		}
	}
	return count
}

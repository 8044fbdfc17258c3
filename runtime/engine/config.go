package engine

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"runtime"
	"time"

	"github.com/lockstep/lockstep/runtime/cores"
	"github.com/lockstep/lockstep/runtime/profiler"
	"github.com/lockstep/lockstep/runtime/ringheap"
)

// None turns off [Config.Spins] or [Config.Stall], where zero would mean the default.
const None = -1

const (
	defaultSlice = 4
	defaultSpins = 1000
	defaultStall = 10 * time.Second
	maxWorkers   = 1024
)

// Config sizes an engine. A zero field takes its default.
type Config struct {
	// Clusters is the number of three-core clusters: 24 by default.
	Clusters int
	// Schedulers is the number of threads that place work, at most 64. Each owns up
	// to 42 clusters. By default there is one for each of GOMAXPROCS, up to Clusters.
	Schedulers int
	// SerialAssign deals out the clusters before the schedulers start, rather than
	// letting each compute its share. The outcome is the same.
	SerialAssign bool

	// Device runs the kernels: by default, NewCPU(Workers). One engine uses it at a time.
	Device Device
	// Workers is the number of threads of the default device, at most 1,024.
	// With none, the schedulers run kernels themselves, which costs least per task.
	Workers int
	// InFlight is how many dispatches a scheduler may hold before it stops placing
	// blocks. By default there is no limit, except for schedulers that run kernels
	// themselves: they hold 1, and leave the rest of the work for others to take.
	InFlight int

	// HeapBytes is the size of the ring heap, a multiple of 64: by default the
	// length of Heap, or else 256 MiB. Go clears memory that it reuses, so keep
	// an engine for many runs, or give short-lived ones a small heap.
	HeapBytes int
	// Heap, if set, is the heap's memory. It holds HeapBytes from its first address divisible by 64.
	// Nothing else may write it, even between runs: launches reuse what earlier ones left there.
	Heap []byte
	// Window is the most tasks not yet reclaimed, a power of two: 16,384 by default.
	Window int
	// Slice is how many of a launch's nodes a scheduler materializes between polls: 4 by default.
	Slice int

	// Spins is how often an idle thread polls before it parks: 1,000 by default, or [None].
	Spins int
	// Stall is how long tasks may stay unfinished while no block completes, before
	// the run fails with a [*StallError]: 10 s by default, or [None]. It must exceed the
	// longest kernel. A stall is noticed up to a quarter of that time late.
	Stall time.Duration

	// CheckAccess fails the run with [ErrWroteRead] if a kernel changes an argument that it declared
	// as read. It is for tests: it copies those arguments, and kernels that have any run one at a time.
	CheckAccess bool
	// Profiler, if set, times every dispatch for [Engine.Profile]. Each scheduler gets a shard,
	// whatever Shards says. Its Collect takes the records, but the profile still grows by each task, edge
	// and launch, and by the nodes and edges of each distinct Definition.
	// A Collect that does not return for Stall is a stall too.
	Profiler *profiler.Config
	// Observer, if set, is called with each [Event] by the thread that causes it,
	// so by several at once. It must not call the engine.
	Observer func(Event)
}

// resolved returns c with its defaults filled in and None as zero, or names a field out of range.
func (c Config) resolved() (Config, error) {
	c.Clusters = cmp.Or(c.Clusters, cores.A2A3)
	fewest := (c.Clusters-1)/cores.MaxClusters + 1
	c.Schedulers = cmp.Or(c.Schedulers, min(max(min(runtime.GOMAXPROCS(0), c.Clusters), fewest), cores.MaxSchedulers))
	if err := cores.Check(c.Clusters, c.Schedulers); err != nil {
		return c, err
	}
	if err := c.checkCounts(); err != nil {
		return c, err
	}
	if c.Device == nil {
		c.Device = NewCPU(c.Workers)
	}
	if _, inline := c.Device.(*inlineCPU); inline {
		c.InFlight = cmp.Or(c.InFlight, 1)
	}
	c.InFlight = cmp.Or(c.InFlight, math.MaxInt)
	c.HeapBytes = cmp.Or(c.HeapBytes, len(c.Heap), ringheap.DefaultBytes)
	c.Window = cmp.Or(c.Window, ringheap.DefaultWindow)
	c.Slice = cmp.Or(c.Slice, defaultSlice)
	c.Spins = max(cmp.Or(c.Spins, defaultSpins), 0)
	c.Stall = max(cmp.Or(c.Stall, defaultStall), 0)
	return c, nil
}

func (c *Config) checkCounts() error {
	switch {
	case c.Workers < 0 || c.Workers > maxWorkers:
		return fmt.Errorf("field Workers is %d, need 0 to %d", c.Workers, maxWorkers)
	case c.Workers > 0 && c.Device != nil:
		return errors.New("field Workers sizes the default device, but Device is set")
	case c.InFlight < 0:
		return fmt.Errorf("field InFlight is %d, need 0 or more", c.InFlight)
	case c.Slice < 0:
		return fmt.Errorf("field Slice is %d, need 0 or more", c.Slice)
	case c.Spins < None:
		return fmt.Errorf("field Spins is %d, need None, 0 or more", c.Spins)
	case c.Stall < None:
		return fmt.Errorf("field Stall is %v, need None, 0 or more", c.Stall)
	}
	return nil
}

// runsOneKernel reports whether each scheduler runs kernels itself, and holds one dispatch at a time.
func (c *Config) runsOneKernel() bool {
	_, inline := c.Device.(*inlineCPU)
	return inline && c.InFlight == 1
}

// takers returns how many schedulers own cores. Any others only take part in drains.
func (c *Config) takers() int { return min(c.Schedulers, c.Clusters) }

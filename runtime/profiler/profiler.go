// Package profiler carries timing records from busy threads to a capture on
// disk, and loses none of them.
//
// Each shard has its own buffers, which go round one cycle:
//
//	free queue -> writer -> device-ready queue -> drain thread
//	           -> host-ready ring -> collector -> free queue
//
// A buffer has one owner at a time, and an owner whose next queue is full
// waits. A burst therefore slows its writer, and drops nothing.
package profiler

import (
	"errors"
	"fmt"

	"github.com/lockstep/lockstep/runtime/seam"
	"github.com/lockstep/lockstep/runtime/seam/sync"
)

// Errors for calls made out of turn, and for a run that does not add up.
var (
	ErrRunning    = errors.New("profiler: already running")
	ErrNotRunning = errors.New("profiler: not running")
	ErrLost       = errors.New("profiler: what was collected differs from what was produced")
)

// A Record times one block of a task on one core. Times are nanoseconds on one
// clock, with 0 <= Dispatch <= Start <= End <= Finish.
type Record struct {
	Task     uint64 // a [Task.ID], or a [NodeRecordID]
	Token    uint64 // numbers the core's dispatches 1, 2, 3 and so on
	Dispatch int64  // the scheduler gave the block to the core
	Start    int64  // the kernel began
	End      int64  // the kernel returned
	Finish   int64  // the scheduler saw that
	Core     int32  // the core's id on the device
}

// A Result is what one run collected.
type Result struct {
	// Records holds shard 0's records in the order of appending, then shard 1's, and so on.
	Records []Record
	// WriterWaits counts the times that a writer found no free buffer, or a full device-ready queue.
	WriterWaits int
	// DrainWaits counts the times that a drain thread found its host-ready ring full.
	DrainWaits int
}

// A Profiler runs any number of times, each from [Profiler.Start] to
// [Profiler.Stop]. Neither may overlap the other, or a call on a [Writer].
type Profiler struct {
	config     Config
	shards     []*shard
	running    bool
	drainers   sync.WaitGroup
	collectors sync.WaitGroup
}

// New returns a profiler that is not yet running.
func New(config Config) (*Profiler, error) {
	config, err := config.resolved()
	if err != nil {
		return nil, err
	}
	p := &Profiler{config: config, shards: make([]*shard, config.Shards)}
	for index := range p.shards {
		p.shards[index] = newShard(index, &p.config)
	}
	return p, nil
}

// Writer returns a shard's writer, which is the same in every run.
func (p *Profiler) Writer(shard int) (*Writer, error) {
	if shard < 0 || shard >= len(p.shards) {
		return nil, fmt.Errorf("profiler: shard %d is outside 0 to %d", shard, len(p.shards)-1)
	}
	return &p.shards[shard].writer, nil
}

// Start begins a run, with one drain thread and one collector for each shard.
func (p *Profiler) Start() error {
	if p.running {
		return ErrRunning
	}
	p.running = true
	p.drainers.Add(len(p.shards))
	p.collectors.Add(len(p.shards))
	for _, s := range p.shards {
		s.open()
		seam.Go(s.drainName, func() {
			s.drain()
			p.drainers.Done()
		})
		seam.Go(s.collectorName, func() {
			s.collect()
			p.collectors.Done()
		})
	}
	return nil
}

// Stop ends a run, whether its work succeeded or not. It flushes the partly
// filled buffers, and returns once every record is collected and the profiler's
// goroutines have ended.
func (p *Profiler) Stop() (Result, error) {
	if !p.running {
		return Result{}, ErrNotRunning
	}
	p.running = false
	for _, s := range p.shards {
		s.writer.close()
	}
	p.drainers.Wait()
	// Only now is execution complete: until it ends, a drain thread may hold a buffer.
	for _, s := range p.shards {
		s.hostReady.Close()
	}
	p.collectors.Wait()
	return p.reconcile()
}

// reconcile gathers the shards' records, and accounts for every record and buffer.
func (p *Profiler) reconcile() (Result, error) {
	var result Result
	var failure error
	for _, s := range p.shards {
		if result.Records == nil {
			result.Records = s.records
		} else {
			result.Records = append(result.Records, s.records...)
		}
		s.records = nil
		result.WriterWaits += s.writer.waits
		result.DrainWaits += s.drainWaits
		if free := s.free.Len(); s.collected != s.writer.produced || free != s.writer.buffers {
			failure = errors.Join(failure, fmt.Errorf("%w: shard %d has %d of %d records and %d of %d buffers",
				ErrLost, s.index, s.collected, s.writer.produced, free, s.writer.buffers))
		}
	}
	return result, failure
}

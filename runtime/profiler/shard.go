package profiler

import (
	"errors"
	"strconv"

	"github.com/lockstep/lockstep/runtime/handoff"
)

// A shard is one writer's cycle of buffers, and the two threads that turn it.
type shard struct {
	writer Writer
	_      [128]byte // keeps the writer's cache lines to itself

	index                        int
	config                       *Config
	drainName, collectorName     string
	free, deviceReady, hostReady *handoff.Ring[[]Record]

	drainWaits int // the drain thread's

	records   []Record // the collector's, like the two below
	collected int
	warned    bool
}

func newShard(index int, config *Config) *shard {
	number := strconv.Itoa(index)
	s := &shard{
		index: index, config: config, free: newQueue(config.Buffers),
		drainName: "drain " + number, collectorName: "collector " + number,
	}
	s.writer = Writer{config: config, free: s.free}
	return s
}

// newQueue returns a ring that never spins: buffers come seldom, and the cores
// belong to the work being measured.
func newQueue(capacity int) *handoff.Ring[[]Record] {
	ring, _ := handoff.New[[]Record](capacity, handoff.WithSpins(0)) // Config.resolved checked the capacity
	return ring
}

// open prepares a run. Closing a queue is final, so each run has its own.
func (s *shard) open() {
	s.deviceReady, s.hostReady = newQueue(s.config.DeviceQueue), newQueue(s.config.HostRing)
	s.writer.deviceReady, s.writer.produced, s.writer.waits = s.deviceReady, 0, 0
	s.drainWaits, s.collected, s.warned = 0, 0, false
}

// drain moves buffers to the host until the writer has closed. It is the only
// owner of a buffer that it has popped, so on a full ring it must wait.
func (s *shard) drain() {
	for {
		buffer, err := s.deviceReady.Pop()
		if err != nil {
			return
		}
		if s.hostReady.TryPush(buffer) != nil {
			s.drainWaits++
			_ = s.hostReady.Push(buffer) // cannot fail: Stop closes the ring after this thread ends
		}
	}
}

// collect empties and frees buffers until execution is complete and the ring is empty.
func (s *shard) collect() {
	for {
		buffer, err := s.awaitBuffer()
		if err != nil {
			return
		}
		s.collected += len(buffer)
		if s.config.Collect != nil {
			s.config.Collect(s.index, buffer)
		} else {
			s.records = append(s.records, buffer...)
		}
		_ = s.free.Push(buffer[:0]) // cannot fail: the free queue is never closed
	}
}

// awaitBuffer outlasts any pause: a long kernel is no reason to stop collecting.
func (s *shard) awaitBuffer() ([]Record, error) {
	if !s.warned {
		buffer, err := s.hostReady.PopFor(s.config.IdleWarning)
		if !errors.Is(err, handoff.ErrTimeout) {
			return buffer, err
		}
		s.warned = true
		s.config.Warn(s.index)
	}
	return s.hostReady.Pop()
}

package streams

import (
	"fmt"

	"github.com/lockstep/lockstep/runtime/graph"
	"github.com/lockstep/lockstep/runtime/seam/atomic"
)

// A launch is what one launch of an Instance has to itself, until it finishes.
type launch struct {
	instance   *Instance
	number     uint64
	arguments  graph.Launch
	fence      signal // completed once the pool has been reset for this launch
	completion *completion
}

// A completion tells a launch on another stream that the pool is free. It is
// kept outside the pool, which that launch is about to reset.
type completion struct {
	signal
	waiter atomic.Pointer[lane]
}

// Launch enqueues one run of the graph on stream. It waits only for a fence or
// for room in a queue. It copies both slices, but the memory behind the buffers
// belongs to the graph until the stream is synchronized.
//
// An error means that the launch was refused and nothing changed. The errors of
// kernels come from [Stream.Synchronize].
func (in *Instance) Launch(stream *Stream, buffers []graph.Buffer, scalars []uint64) error {
	if in == nil || in.definition == nil {
		return fmt.Errorf("%w: the Instance did not come from Instantiate", ErrConfig)
	}
	if err := stream.enter(); err != nil {
		return err
	}
	defer stream.leave()
	if !in.inUse.CompareAndSwap(false, true) {
		return fmt.Errorf("%w: the Instance", ErrConcurrent)
	}
	defer in.inUse.Store(false)
	if err := in.admit(stream, buffers, scalars); err != nil {
		return err
	}
	own := in.begin(stream, buffers, scalars)
	for i := range in.steps {
		stream.enqueue(in.steps[i].lane, in.steps[i].patch(own))
	}
	stream.flush()
	return nil
}

// admit does all else that can fail, before a fence is taken.
func (in *Instance) admit(stream *Stream, buffers []graph.Buffer, scalars []uint64) error {
	if err := (graph.Launch{Definition: in.definition, Buffers: buffers, Scalars: scalars}).Check(); err != nil {
		return fmt.Errorf("streams: %w", err)
	}
	return stream.startLanes(in.plan.lanes)
}

// begin takes a fence, and orders the new launch after the previous one.
func (in *Instance) begin(stream *Stream, buffers []graph.Buffer, scalars []uint64) *launch {
	for in.Pending() == len(in.launches) {
		in.fenceReturned.Park()
	}
	number := in.launched
	own := &in.launches[number%uint64(len(in.launches))]
	own.instance, own.number, own.completion = in, number, in.completionOf(number)
	own.arguments.Definition = in.definition
	own.arguments.Buffers = append(own.arguments.Buffers[:0], buffers...)
	own.arguments.Scalars = append(own.arguments.Scalars[:0], scalars...)
	own.fence.arm()
	own.completion.arm()

	if number > 0 && stream != in.lastStream {
		stream.follow(in.completionOf(number - 1))
	}
	in.launched, in.lastStream = number+1, stream
	return own
}

func (in *Instance) completionOf(number uint64) *completion {
	return &in.completions[number%uint64(len(in.completions))]
}

// follow makes the stream wait for a launch on another one. If that launch
// finds no waiter to wake, it completed before the barrier was enqueued.
func (s *Stream) follow(previous *completion) {
	previous.waiter.Store(s.lanes[0])
	s.enqueue(0, packet{kind: barrierPacket, waits: [barrierWidth]*signal{&previous.signal}})
}

// reset runs on the launch stream, when no earlier launch uses the pool.
func (own *launch) reset() {
	for i := range own.instance.pool {
		own.instance.pool[i].arm()
	}
	own.fence.complete()
}

// finish runs after the side streams have joined, so every waiter has passed
// the fence. From the moment it is returned, own belongs to a later launch.
func (own *launch) finish() {
	in, done := own.instance, own.completion
	clear(own.arguments.Buffers) // so as not to keep the caller's memory alive
	in.returned.Add(1)
	in.fenceReturned.Unpark()

	done.complete()
	if waiter := done.waiter.Load(); waiter != nil {
		waiter.signalled.Unpark()
	}
}

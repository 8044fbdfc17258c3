package streams

import (
	"context"
	"errors"
	"fmt"

	"github.com/lockstep/lockstep/runtime/handoff"
	"github.com/lockstep/lockstep/runtime/seam"
	"github.com/lockstep/lockstep/runtime/seam/atomic"
	"github.com/lockstep/lockstep/runtime/seam/sync"
)

// A Stream is a launch stream and the side streams that its graphs spread
// over. Each is a goroutine, started by the first launch that needs it and
// parked while idle. Make a Stream with [NewStream], and close it when done.
type Stream struct {
	queueCapacity, spins int

	lanes    [maxLanes]*lane
	outboxes [maxLanes]outbox
	started  int
	threads  sync.WaitGroup
	drained  *seam.Parker
	closed   bool
	inUse    atomic.Bool // by a call, on some goroutine

	// The first failure since Synchronize cancels context. Synchronize replaces
	// all three, while the lanes are idle.
	failure atomic.Pointer[NodeError]
	context context.Context
	cancel  context.CancelFunc
}

// NewStream returns an idle launch stream.
func NewStream(config StreamConfig) (*Stream, error) {
	capacity, err := setting("QueueCapacity", config.QueueCapacity, 1024, 1<<20)
	spins := 0
	if config.Spins != None {
		var spinsErr error
		spins, spinsErr = setting("Spins", config.Spins, 4, 1<<20)
		err = errors.Join(err, spinsErr)
	}
	if err != nil {
		return nil, err
	}
	s := &Stream{queueCapacity: capacity, spins: spins, drained: seam.NewParker("drained")}
	s.context, s.cancel = seam.WithCancel(context.Background())
	return s, nil
}

// Synchronize waits for every launch made on the stream, and returns the first
// failure since the last call as a *[NodeError].
//
// A kernel that returns an error or panics cancels the Context of the kernels
// running beside it. The rest of its launch is skipped, as are later launches on
// this stream, until Synchronize has reported it. Other streams go on.
func (s *Stream) Synchronize() error {
	if err := s.enter(); err != nil {
		return err
	}
	defer s.leave()
	return s.synchronize()
}

func (s *Stream) synchronize() error {
	if s.started == 0 {
		return nil
	}
	s.enqueue(0, packet{kind: markerPacket})
	s.flush()
	s.drained.Park()
	failure := s.failure.Swap(nil)
	if failure == nil {
		return nil
	}
	s.context, s.cancel = seam.WithCancel(context.Background())
	return failure
}

// Close is [Stream.Synchronize], and then ends the stream's goroutines. Closing
// a second time does nothing and returns nil.
func (s *Stream) Close() error {
	if err := s.enter(); errors.Is(err, ErrClosed) {
		return nil
	} else if err != nil {
		return err
	}
	defer s.leave()
	err := s.synchronize()
	s.closed = true
	for _, l := range s.lanes[:s.started] {
		l.queue.Close()
	}
	s.threads.Wait()
	return err
}

// enter begins a call, which must end with leave.
func (s *Stream) enter() error {
	switch {
	case s == nil || s.drained == nil:
		return fmt.Errorf("%w: the Stream did not come from NewStream", ErrConfig)
	case !s.inUse.CompareAndSwap(false, true):
		return fmt.Errorf("%w: the Stream", ErrConcurrent)
	case s.closed:
		s.leave()
		return ErrClosed
	}
	return nil
}

func (s *Stream) leave() { s.inUse.Store(false) }

// startLanes makes sure that the first count lanes are running.
func (s *Stream) startLanes(count int) error {
	for ; s.started < count; s.started++ {
		queue, err := handoff.New[packet](s.queueCapacity, handoff.WithSpins(s.spins))
		if err != nil {
			return fmt.Errorf("%w: %w", ErrConfig, err)
		}
		signalled := seam.NewParker("the barrier of " + laneNames[s.started])
		l := &lane{stream: s, index: s.started, queue: queue, signalled: signalled}
		s.lanes[l.index], s.outboxes[l.index].room = l, queue.Cap()
		s.threads.Add(1)
		l.start()
	}
	return nil
}

// wake follows the completion of a signal that those lanes wait for.
func (s *Stream) wake(lanes laneSet) {
	for index := 0; lanes != 0; index, lanes = index+1, lanes>>1 {
		if lanes&1 != 0 {
			s.lanes[index].signalled.Unpark()
		}
	}
}

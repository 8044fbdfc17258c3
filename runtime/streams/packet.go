package streams

import (
	"slices"

	"github.com/lockstep/lockstep/runtime/seam/atomic"
)

// A signal is armed at 1. Completion subtracts 1, and a barrier passes on
// exactly 0, so a signal completed twice without a reset blocks its waiters.
type signal struct{ value atomic.Int32 }

func (s *signal) arm()         { s.value.Store(1) }
func (s *signal) complete()    { s.value.Add(-1) }
func (s *signal) passes() bool { return s.value.Load() == 0 }

// barrierWidth is how many signals one barrier packet can wait for.
const barrierWidth = 5

type packetKind uint8

const (
	barrierPacket  packetKind = iota // waits for signals
	resetPacket                      // arms the pool, then completes the launch's fence
	dispatchPacket                   // runs a segment, then completes its signal
	finishPacket                     // returns the fence and completes the launch
	markerPacket                     // wakes the caller of Synchronize
)

// A laneSet has a bit for each lane of a Stream.
type laneSet uint8

// A packet is one entry in a stream's queue.
type packet struct {
	kind    packetKind
	wake    laneSet               // reset, dispatch: the lanes whose barriers wait for this
	waits   [barrierWidth]*signal // barrier: nil after the last
	done    *signal               // dispatch
	segment *Segment              // dispatch
	launch  *launch               // patched in at each launch
}

// A step is a packet prepared at instantiation, and the lane that it goes to.
type step struct {
	packet
	lane   int
	fenced bool // a barrier whose only signal is the launch's fence
}

// patch returns a launch's own copy of the packet.
func (s *step) patch(own *launch) packet {
	patched := s.packet
	patched.launch = own
	if s.fenced {
		patched.waits[0] = &own.fence
	}
	return patched
}

// compile lists the packets of one launch. Each waits only for earlier ones, so
// enqueuing them in this order cannot deadlock, however short the queues are.
func compile(p *plan, pool []signal) []step {
	sideLanes := laneSet(1<<p.lanes - 2)
	steps := []step{{packet: packet{kind: resetPacket, wake: sideLanes}}}
	for lane := 1; lane < p.lanes; lane++ {
		steps = append(steps, step{packet: packet{kind: barrierPacket}, lane: lane, fenced: true})
	}

	dispatchOf := make([]int, len(p.segments)) // by segment: its place in steps
	await := func(lane int, producers []int) {
		for group := range slices.Chunk(producers, barrierWidth) {
			barrier := packet{kind: barrierPacket}
			for i, producer := range group {
				barrier.waits[i] = &pool[producer]
				steps[dispatchOf[producer]].wake |= 1 << lane
			}
			steps = append(steps, step{packet: barrier, lane: lane})
		}
	}
	for _, number := range p.order {
		segment := &p.segments[number]
		await(segment.Stream, p.waits(number))
		dispatchOf[number] = len(steps)
		dispatch := packet{kind: dispatchPacket, done: &pool[number], segment: segment}
		steps = append(steps, step{packet: dispatch, lane: segment.Stream})
	}
	await(0, p.tails())
	return append(steps, step{packet: packet{kind: finishPacket}})
}

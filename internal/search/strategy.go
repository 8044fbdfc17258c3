package search

import (
	"math"
	"time"

	"github.com/lockstep/lockstep/internal/opcode"
)

// A ThreadID numbers threads in the order they start, from 0.
type ThreadID int32

// Answers of Strategy.Pick that are not threads.
const (
	// Stop abandons the run, whose verdict is then Stopped.
	Stop ThreadID = -1
	// NoThread is the parent of thread 0.
	NoThread ThreadID = -2
	// Delay holds up all enabled threads while time passes. It is an answer only if State.CanDelay.
	Delay ThreadID = -3
)

// An ObjectID numbers locks, atomics and the like by first use, from 1. It is 0
// for an operation without an object.
type ObjectID int32

// An Op is an operation that a thread has announced.
type Op struct {
	Kind opcode.Kind
	// Several says that the operation may read and write more objects than one, as a select does.
	// Whether it can run may depend on all of them, and on nothing else.
	Several bool
	Object  ObjectID
	// Site tells call sites apart within this process. It is set only for a
	// strategy that has the method UsesSites().
	Site uintptr
}

// An Event is an operation that took place, with all that its thread did up to
// its next announcement, which may include starting a thread or ending.
type Event struct {
	Thread ThreadID
	Op
	// ReadOnly marks a load, or a compare-and-swap that failed.
	ReadOnly bool
}

// ThreadState is what a strategy sees of one thread.
type ThreadState struct {
	Name   string
	Parent ThreadID
	// Next is announced, but may not be enabled. It means nothing once Done.
	Next Op
	Done bool
}

// State is what a strategy sees. It changes in place from step to step.
type State struct {
	// Step counts the recorded steps so far, choices included.
	Step int
	// Now is virtual time.
	Now time.Duration
	// Threads is indexed by ThreadID.
	Threads []ThreadState
	// Enabled lists the threads that can run, in increasing order. It is never empty.
	Enabled []ThreadID
	// Last is the step just taken.
	Last Event
	// LastEnabled says that Last.Thread can go on.
	LastEnabled bool
	// Spinning says that Last.Thread has just yielded, or keeps reading what has
	// not changed. Switching away from it is then no preemption.
	Spinning bool
	// CanDelay says that the run may still hold its threads up for long enough to matter, as until the next
	// timer. Delayed says that it has just done so: no thread has taken a step since the last Pick.
	CanDelay, Delayed bool

	// An executor has one of these, for exhaustive search.
	Objects
	Footprint *Footprint
}

// A Footprint is what the last step has done, from an executor that cannot tell that beforehand.
type Footprint struct {
	Reads, Writes []ObjectID
	// Woken has the threads that it started or woke.
	Woken []ThreadID
	// Rested says that no thread could run after it, until time had passed.
	Rested bool
	// Exiting says that the next step of thread 0 ends the run.
	Exiting bool
	// Known is the greatest ObjectID so far.
	Known ObjectID
}

// Objects answers the questions that only exhaustive search asks, so that other runs do not pay for them.
type Objects interface {
	// Object returns whether a lock is held for writing, and the count of its
	// readers, of a wait group, or of a parker's permits.
	Object(id ObjectID) (held bool, count int64)
	// Operands returns more about the operation that thread has announced: what an
	// opcode.GroupAdd adds, and when a wait times out, or opcode.Forever.
	Operands(thread ThreadID) (delta int64, deadline time.Duration)
	// OtherObjects lists, if thread has announced an Op with Several, its objects besides Op.Object.
	OtherObjects(thread ThreadID) []ObjectID
}

// Preempts reports whether picking thread would be a preemption.
func (s *State) Preempts(thread ThreadID) bool {
	return thread != s.Last.Thread && s.LastEnabled && !s.Spinning
}

// Unpreempted picks without a preemption: the last thread while it has work,
// otherwise the next in turn.
func (s *State) Unpreempted() ThreadID {
	if s.LastEnabled && !s.Spinning {
		return s.Last.Thread
	}
	for _, thread := range s.Enabled {
		if thread > s.Last.Thread {
			return thread
		}
	}
	return s.Enabled[0]
}

// A Strategy makes the decisions of a run. Pick is called for each step from the moment
// a second thread exists, even when only one is enabled, but not during a fair phase.
type Strategy interface {
	// Pick returns one of state.Enabled, Delay or Stop.
	Pick(state *State) ThreadID
	// Choose returns a number in [0, n) for state.Last.Thread, or -1 to stop. n is at least 2.
	Choose(state *State, n int) int
}

// Halt is the strategy that stops a run at its first decision.
type Halt struct{}

// Pick implements Strategy.
func (Halt) Pick(*State) ThreadID { return Stop }

// Choose implements Strategy.
func (Halt) Choose(*State, int) int { return -1 }

// A Step is one recorded decision.
type Step struct {
	Thread ThreadID
	// Value is the ObjectID, for opcode.Choose the number chosen, and for opcode.Delay the microseconds.
	Value      int32
	Kind       opcode.Kind
	Preemption bool
}

// A Schedule is the decisions of a run, in order.
type Schedule []Step

// Preemptions counts the switches away from a thread that could have gone on.
func (s Schedule) Preemptions() int {
	count := 0
	for _, step := range s {
		if step.Preemption {
			count++
		}
	}
	return count
}

// UsualDelay is the most that a schedule holds threads up, in all, unless the user says otherwise.
const UsualDelay = 2 * time.Millisecond

// DelayStep is the record of a Delay that followed a step of thread.
func DelayStep(thread ThreadID, delay time.Duration) Step {
	microseconds := (delay + time.Microsecond - 1) / time.Microsecond
	return Step{Thread: thread, Kind: opcode.Delay, Value: int32(min(microseconds, math.MaxInt32))}
}

// Delay is how long threads are held up, in all.
func (s Schedule) Delay() time.Duration {
	var total time.Duration
	for _, step := range s {
		if step.Kind == opcode.Delay {
			total += time.Duration(step.Value) * time.Microsecond
		}
	}
	return total
}

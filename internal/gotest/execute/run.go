package execute

import (
	"context"
	"slices"
	"time"

	"github.com/lockstep/lockstep/internal/gotest/handover"
	"github.com/lockstep/lockstep/internal/gotest/testjob"
	"github.com/lockstep/lockstep/internal/opcode"
	"github.com/lockstep/lockstep/internal/search"
)

// rereadsPerSpin steps that change nothing count as one turn of a spin loop.
const rereadsPerSpin = 32

// A thread is the executor's record of one goroutine.
type thread struct {
	// test names the test or subtest that it works for, and isTest marks that test's own goroutine.
	test   string
	isTest bool
	// at is the event that it last stopped with.
	at stop
	// lastOperation and lastRan say when it last had its turn.
	lastOperation int
	lastRan       int64
	// lastOffered is the strategy's last decision before which it could not have picked the thread, or at which it did.
	lastOffered int
	rereads     int
	logged      string // the last line, if it has taken no step since
	// objects are those of its next operation, for a footprint.
	objects []int32
	mutedThread
}

// A stop is what matters of an event once the next has come.
type stop struct {
	reason handover.Reason
	noun   string
	number int64
	unseen bool
	since  int64
}

// A run is the executor's state during one schedule.
type run struct {
	ctx      context.Context
	machine  Machine
	strategy search.Strategy
	setup    handover.Setup
	state    search.State
	result   search.Result
	threads  []thread
	tracer   *tracer
	event    *handover.Event
	ended    bool

	// covered gets the blocks of statements that the machine's process has run for the first time.
	covered func(blocks []int)

	changes int // as of the event before
	decisions
	clock
	testState
	ending
	generated
	calls
}

func (r *run) execute(input *testjob.Input) search.Result {
	r.adopt(search.NoThread)
	r.state.Threads[0].Name = "main"
	r.chooseSetup(input)
	if !r.ended {
		r.event = r.machine.Begin(&r.setup)
		r.event.Born-- // the first thread had to exist to make those choices
		for command := r.serve(); !r.ended; command = r.serve() {
			r.event = r.machine.Resume(command)
		}
		if !r.glancing {
			r.measure()
		}
		r.finishGenerated()
		r.tracer.finish(r)
		r.machine.End()
	}
	r.result.Final = &r.state
	return r.result
}

func (r *run) measure() {
	r.result.Steps, r.result.Ordering = r.event.Operations, (r.ordering+r.valuesHash)|1
	if r.event.Random && r.input.Steps != "" {
		r.reach(testjob.Random)
	}
	r.result.Sequential = !r.concurrent && !r.chose && !r.event.Random
}

func (r *run) adopt(parent search.ThreadID) {
	var born thread
	if parent != search.NoThread {
		born.test = r.threads[parent].test
		born.muted = r.threads[parent].muted && r.event.Reason != handover.Ticked
		born.atGate, born.inherited = born.muted, born.muted
	}
	r.threads = append(r.threads, born)
	r.state.Threads = append(r.state.Threads, search.ThreadState{Parent: parent})
}

// absorb takes in the threads that an event has started and woken.
func (r *run) absorb() {
	event := r.event
	r.state.Now = time.Duration(event.Now)
	if len(event.Covered) > 0 {
		r.covered(event.Covered)
	}
	r.follow()
	for range event.Born {
		r.adopt(r.state.Last.Thread)
	}
	for _, woken := range event.Woken {
		// A thread can be woken as it blocks, and is then still listed.
		if index, listed := slices.BinarySearch(r.state.Enabled, search.ThreadID(woken)); !listed {
			r.state.Enabled = slices.Insert(r.state.Enabled, index, search.ThreadID(woken))
			r.threads[woken].lastOffered = r.state.Step
		}
	}
	r.tracer.absorb(r)
}

func (r *run) disable(id search.ThreadID) {
	index, _ := slices.BinarySearch(r.state.Enabled, id)
	r.state.Enabled = slices.Delete(r.state.Enabled, index, index+1)
}

// serve answers the last event.
func (r *run) serve() handover.Command {
	event, id := r.event, r.state.Last.Thread
	if event.Reason == handover.Blocked || event.Reason == handover.Ended {
		r.disable(id)
	}
	r.absorb()
	goOn := handover.Command{Thread: int32(id), Continue: true}
	switch {
	case r.probe():
		return goOn
	case event.Raced && !r.exited:
		r.fail(search.DataRace("two goroutines touch the same memory with nothing to order them"))
		return goOn
	case event.Reason == handover.Passed:
		r.tracer.passed(r)
		return goOn
	case event.Reason == handover.Chooses:
		goOn.Answer = int64(r.choose(int(event.Number)))
		r.tracer.chose(r, int(goOn.Answer))
		return goOn
	case event.Reason == handover.Splits:
		goOn.Answer = int64(r.split(int(event.Number)))
		return goOn
	case event.Reason >= handover.Failed && r.exited:
		r.judgeLeftovers()
		return goOn
	case event.Reason == handover.Exited && event.Number == 0:
		r.pass()
	case event.Reason >= handover.PropertyBegan:
		goOn.Answer = r.answer()
		return goOn
	case event.Reason == handover.Ended:
		r.state.Threads[id].Done, r.state.Spinning = true, false
		r.openWindow(firstWindow, mostLooks)
		r.tracer.exited(r)
	case event.Reason != handover.Ticked:
		r.announce()
	}
	if r.ended {
		return goOn
	}
	if until, moves := r.review(); moves || r.ended {
		return handover.Command{Thread: handover.Clock, Until: until}
	}
	return r.schedule()
}

// answer deals with an event that is no step.
func (r *run) answer() int64 {
	switch reason := r.event.Reason; {
	case reason < handover.Mutes:
		return r.generate()
	case reason < handover.TestBegan:
		return r.followCalls()
	}
	r.hear()
	return 0
}

// announce records the operation that the last thread has stopped at.
func (r *run) announce() {
	event, last := r.event, &r.state.Last
	current, next := &r.threads[last.Thread], &r.state.Threads[last.Thread].Next
	current.at = stop{event.Reason, event.Text, event.Number, event.Unseen, event.Now}
	current.logged = ""
	last.ReadOnly = last.ReadOnly && !event.Swapped
	*next = search.Op{Kind: event.Kind, Object: search.ObjectID(event.Object), Site: event.Site, Several: event.Several}
	if event.Reason == handover.Busy {
		*next = search.Op{Kind: opcode.Resume}
	}
	if event.Rare {
		r.openWindow(shortWindow, 2*mostLooks)
	}
	current.rereads++
	if event.Changes != r.changes {
		r.changes, current.rereads = event.Changes, 0
	}
	r.state.Spinning = event.Reason != handover.Blocked &&
		(next.Kind == opcode.Yield || event.Reason == handover.Busy || current.rereads >= rereadsPerSpin)
	if r.state.Spinning {
		current.rereads = 0
	}
}

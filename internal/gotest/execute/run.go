package execute

import (
	"context"
	"slices"
	"time"

	"github.com/lockstep/lockstep/internal/gotest/handover"
	"github.com/lockstep/lockstep/internal/opcode"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/splitmix"
)

const (
	// unfairSteps is how many steps the strategy decides after a thread last ended. A fair scheduler takes the rest.
	unfairSteps = 20_000
	// mostLooks bounds what the strategy may cost in a run with thousands of threads.
	mostLooks = 5_000_000
	// longestSlice is the most steps that a thread takes in one turn of the fair scheduler.
	longestSlice = 2048
	// rereadsPerSpin steps that change nothing count as one turn of a spin loop.
	rereadsPerSpin = 32
	seeds          = 1 << 30
)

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
	rereads       int
	logged        string // the last line, if it has taken no step since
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

	// concurrent says that two threads have been able to run at once. Until then nothing is recorded.
	concurrent bool
	chose      bool
	unfair     int // decisions since a thread last ended
	looks      int
	fairState  uint64
	changes    int // as of the event before
	clock
	testState
}

func (r *run) execute() search.Result {
	r.adopt(search.NoThread)
	r.state.Threads[0].Name = "main"
	r.setup.Seed = uint64(r.choose(seeds))
	r.setup.LibrarySteps = r.choose(2) == 1
	r.chose = false
	if !r.ended {
		r.event = r.machine.Begin(&r.setup)
		r.event.Born-- // the first thread had to exist to make those choices
		for command := r.serve(); !r.ended; command = r.serve() {
			r.event = r.machine.Resume(command)
		}
		r.result.Steps = r.event.Operations
		r.result.Sequential = !r.concurrent && !r.chose && !r.event.Random
		r.tracer.finish(r)
		r.machine.End()
	}
	r.result.Final = &r.state
	return r.result
}

func (r *run) adopt(parent search.ThreadID) {
	var born thread
	if parent != search.NoThread {
		born.test = r.threads[parent].test
	}
	r.threads = append(r.threads, born)
	r.state.Threads = append(r.state.Threads, search.ThreadState{Parent: parent})
}

// absorb takes in the threads that an event has started and woken.
func (r *run) absorb() {
	event := r.event
	r.state.Now = time.Duration(event.Now)
	for range event.Born {
		r.adopt(r.state.Last.Thread)
	}
	for _, woken := range event.Woken {
		// A thread can be woken as it blocks, and is then still listed.
		if index, listed := slices.BinarySearch(r.state.Enabled, search.ThreadID(woken)); !listed {
			r.state.Enabled = slices.Insert(r.state.Enabled, index, search.ThreadID(woken))
		}
	}
	r.tracer.absorb(r)
}

// serve answers the last event.
func (r *run) serve() handover.Command {
	event, id := r.event, r.state.Last.Thread
	if event.Reason == handover.Blocked || event.Reason == handover.Ended {
		index, _ := slices.BinarySearch(r.state.Enabled, id)
		r.state.Enabled = slices.Delete(r.state.Enabled, index, index+1)
	}
	r.absorb()
	goOn := handover.Command{Thread: int32(id), Continue: true}
	switch {
	case event.Raced:
		r.fail(search.DataRace("two goroutines touch the same memory with nothing to order them" + search.RaceReportNote))
		return goOn
	case event.Reason == handover.Passed:
		r.tracer.passed(r)
		return goOn
	case event.Reason == handover.Chooses:
		goOn.Answer = int32(r.choose(int(event.Number)))
		r.tracer.chose(r, int(goOn.Answer))
		return goOn
	case event.Reason >= handover.TestBegan:
		r.hear()
		return goOn
	case event.Reason == handover.Ended:
		r.state.Threads[id].Done, r.state.Spinning = true, false
		r.unfair = 0
		r.tracer.exited(r)
	case event.Reason != handover.Ticked:
		r.announce()
	}
	if until, moves := r.review(); moves || r.ended {
		return handover.Command{Thread: handover.Clock, Until: until}
	}
	return r.schedule()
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

// schedule picks the thread that runs next.
func (r *run) schedule() handover.Command {
	state := &r.state
	_, state.LastEnabled = slices.BinarySearch(state.Enabled, state.Last.Thread)
	// A thread that has had to wait has lost its turn, even if it is woken at once.
	state.LastEnabled = state.LastEnabled && r.threads[state.Last.Thread].at.reason != handover.Blocked
	r.concurrent = r.concurrent || len(state.Enabled) > 1
	var command handover.Command
	var id search.ThreadID
	recorded, preemption := r.concurrent && !r.isFair(), false
	switch {
	case recorded:
		id = r.strategy.Pick(state)
		if id == search.Stop {
			r.end(search.Stopped)
			return command
		}
		next := &state.Threads[id].Next
		preemption = state.Preempts(id)
		r.record(search.Step{Thread: id, Kind: next.Kind, Value: int32(next.Object), Preemption: preemption})
		r.looks += len(state.Enabled)
	case len(state.Enabled) == 1:
		id, command.Slice = state.Enabled[0], longestSlice
	default:
		// Most turns are short, so that threads still meet, and a few are long, so that the run is quick.
		id, command.Slice = state.Enabled[r.fairChoice(len(state.Enabled))], int32(r.fairChoice(2<<r.fairChoice(11)))
	}
	next := state.Threads[id].Next
	state.Last = search.Event{Thread: id, Op: next, ReadOnly: isRead(next.Kind)}
	r.threads[id].lastOperation, r.threads[id].lastRan = r.event.Operations, r.event.Now
	r.tracer.stepped(r, recorded, preemption)
	command.Thread = int32(id)
	return command
}

// isRead is true of a compare-and-swap too, until that is known to have succeeded.
func isRead(kind opcode.Kind) bool {
	return kind == opcode.Load || kind == opcode.CompareAndSwap || kind == opcode.Read
}

func (r *run) isFair() bool {
	fair := r.unfair >= unfairSteps || r.looks >= mostLooks
	r.result.FairPhase = r.result.FairPhase || fair
	return fair
}

// fairChoice is pseudo-random, because strict turns can keep two correct
// threads retrying in step for ever. It follows from the run's seed, so it needs no record.
func (r *run) fairChoice(n int) int {
	r.fairState += splitmix.Step
	return int(splitmix.Mix(r.fairState+r.setup.Seed) >> 33 * uint64(n) >> 31)
}

func (r *run) choose(n int) int {
	r.chose = true
	if r.ended || r.isFair() {
		return r.fairChoice(n)
	}
	choice := r.strategy.Choose(&r.state, n)
	if choice < 0 {
		r.end(search.Stopped)
		return 0
	}
	r.record(search.Step{Thread: r.state.Last.Thread, Kind: opcode.Choose, Value: int32(choice)})
	return choice
}

func (r *run) record(step search.Step) {
	const looksPerStep = 4
	r.result.Schedule = append(r.result.Schedule, step)
	r.state.Step++
	r.unfair++
	r.looks += looksPerStep
}

package judge

import (
	"slices"
	"testing"
	"time"

	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/model/heap"
	"github.com/lockstep/lockstep/model/tasks"
	"github.com/lockstep/lockstep/runtime/engine"
	"github.com/lockstep/lockstep/runtime/profiler"
)

// The tasks of the story, by id.
const (
	producer = iota // has an output, at heap[0:128]
	consumer        // a MIX that reads it
	theGang         // two blocks, placed by a drain
	launch          // of two nodes, at heap[128:256]
	wrapper         // takes the producer's slot and bytes
)

// A story is the events of a correct run, written out so that a test can spoil one.
type story struct {
	plan    *Plan
	events  []*Event
	outcome *Outcome
	tokens  map[int]uint64
}

func must(step *tasks.Step, err error) *tasks.Step {
	if err != nil {
		panic(err)
	}
	return step
}

func storyPlan() *Plan {
	memory, ring := NewRegion(8), heap.New(256, 4)
	run := tasks.NewRun(ring, 2)
	buffer := run.Wrap(memory.Bytes)
	use := func(view tasks.View, access tasks.Access) []tasks.Argument {
		return []tasks.Argument{{View: view, Access: access}}
	}
	body := tasks.NewGraph(nil, 0)
	root := must(body.Submit(tasks.Task{Shape: tasks.AIV0, Blocks: 1, Arguments: use(tasks.View{Length: 1}, tasks.Fresh)}))
	must(body.Submit(tasks.Task{Blocks: 1, After: []*tasks.Step{root}}))

	run.Open()
	first := must(run.Submit(tasks.Task{Shape: tasks.AIC, Blocks: 1, Arguments: use(tasks.View{Length: 100}, tasks.Fresh)}))
	must(run.Submit(tasks.Task{Shape: tasks.AIC | tasks.AIV1, Blocks: 1, Arguments: use(first.Outputs[0].Whole(), tasks.Read)}))
	run.Close()
	must(run.Submit(tasks.Task{Shape: tasks.AIC, Blocks: 2, SyncStart: true, Arguments: use(buffer.Whole(), tasks.Write)}))
	must(run.Launch(tasks.Launch{Graph: body, StorageBytes: 64, Tag: 1}))
	run.Open()
	must(run.Submit(tasks.Task{Blocks: 1, Arguments: use(tasks.View{Length: 64}, tasks.Fresh)}))
	run.Close()
	copy(memory.Bytes, buffer.Bytes)
	return &Plan{
		Clusters: 2, Schedulers: 2, Window: 4, InFlight: 2, Stall: time.Second, Profiled: true, VirtualTime: true, WatchedDevice: true,
		Steps: run.Steps(), LeastHighWater: ring.HighWater(), Heap: NewRegion(256), Memory: []Memory{{memory, buffer}},
		SubmittedName: func(int, int) string { return "" },
	}
}

func newStory() *story {
	s := &story{plan: storyPlan(), tokens: map[int]uint64{}, outcome: &Outcome{
		Stats:   engine.Stats{Tasks: 5, Launches: 1, Drains: 1, HighWater: 256},
		Profile: &profiler.Capture{Clusters: 2, Schedulers: 2, Names: []string{""}},
	}}
	s.submit(producer)
	s.submit(consumer, producer)
	s.add(ScopeClosing, 0, 0).Held = s.plan.Steps[:1]
	s.submit(theGang)
	s.submit(launch)
	s.work(producer, -1, 0, 0)
	s.add(engine.Finished, producer, -1)
	s.work(consumer, -1, 0, 0, 3)
	s.add(engine.Finished, consumer, -1)
	s.release(producer)
	s.release(consumer)
	s.drain()
	s.add(engine.Activated, launch, -1)
	s.work(launch, 0, 0, 4)
	s.add(engine.Finished, launch, 0)
	s.add(engine.Finished, launch, 1)
	s.add(engine.Finished, launch, -1).Contents = make([]byte, 64)
	s.release(launch)
	s.submit(wrapper)
	s.add(ScopeClosing, 0, 0).Held = s.plan.Steps[wrapper:]
	s.add(engine.Finished, wrapper, -1)
	s.release(wrapper)
	s.add(Waited, 0, 0)
	for core, owner := range []int{0, 1, 0, 0, 1, 1} {
		s.events = append(s.events,
			&Event{Event: engine.Event{Kind: engine.Exited, Core: core, Scheduler: owner}},
			&Event{Event: engine.Event{Kind: DeviceExited, Core: core}})
	}
	s.add(Returned, 0, 0)
	s.add(Ended, 0, 0).Outcome = s.outcome
	return s
}

func (s *story) add(kind engine.EventKind, task uint64, node int) *Event {
	event := &Event{Event: engine.Event{Kind: kind, Task: task, Node: node}}
	s.events = append(s.events, event)
	return event
}

func (s *story) submit(id uint64, after ...uint64) {
	step, profile := s.plan.Steps[id], s.outcome.Profile
	s.add(Requested, id, -1)
	placed := s.add(engine.Placed, id, -1)
	placed.Offset, placed.Outputs, placed.Storage = step.Offset, s.plan.Heap.Bytes[step.Offset:][:step.OutputBytes], s.plan.StorageOf(step)
	for _, from := range after {
		s.add(engine.Edge, id, -1).From = from
		profile.Edges = append(profile.Edges, profiler.Edge{From: from, To: id})
	}
	s.add(engine.Submitted, id, -1)
	s.add(Answered, id, -1)
	profile.Tasks = append(profile.Tasks, describedInProfile(step))
	if step.Graph != nil {
		nodes := step.Graph.Steps()
		profile.Launches = append(profile.Launches, profiler.Launch{Task: id, Graph: &profiler.Graph{
			Nodes: []profiler.Task{describedInProfile(nodes[0]), describedInProfile(nodes[1])},
			Edges: []profiler.Edge{{From: 0, To: 1}},
		}})
	}
}

func describedInProfile(step *tasks.Step) profiler.Task {
	listed := profiler.Task{ID: uint64(step.ID), Blocks: step.Blocks, SyncStart: step.SyncStart}
	for lane := range listed.Kernels {
		listed.Kernels[lane] = int32(step.Shape>>lane&1) - 1
	}
	return listed
}

// work dispatches a task's calls to those cores, and then runs and retires each.
func (s *story) work(task uint64, node int, attempt uint64, cores ...int) {
	step, id := s.plan.Steps[task], task
	predicted := step.Calls[max(node, 0)]
	if node >= 0 {
		step, id = step.Graph.Steps()[node], 1<<32|task<<10|uint64(node)
	}
	call := &Call{Blocks: step.Blocks, Parts: step.Shape.Parts(), Arguments: [][]byte{slices.Clip(s.plan.BytesOf(predicted.Arguments[0].View))}}
	add := func(kind engine.EventKind, i int) {
		event := s.add(kind, task, node)
		event.Core, event.Scheduler, event.Attempt = cores[i], (&facts{Plan: s.plan}).owner(cores[i]), attempt
		event.Block, event.Part, event.Call, event.Busy, event.Digest = i/call.Parts, i%call.Parts, call, true, predicted.Digest
	}
	for i := range cores {
		add(engine.Dispatched, i)
	}
	for i, core := range cores {
		add(KernelStarted, i)
		add(KernelEnded, i)
		add(engine.Retired, i)
		s.tokens[core]++
		s.outcome.Profile.Records = append(s.outcome.Profile.Records, profiler.Record{Task: id, Core: int32(core), Token: s.tokens[core]})
	}
}

func (s *story) drain() {
	s.add(engine.DrainBegun, theGang, -1).Attempt = 1
	for scheduler := range 2 {
		acknowledged := s.add(engine.DrainAcknowledged, theGang, -1)
		acknowledged.Attempt, acknowledged.Scheduler = 1, scheduler
	}
	s.work(theGang, -1, 1, 0, 1)
	s.add(engine.DrainReopened, theGang, -1).Attempt = 1
	s.add(engine.Finished, theGang, -1)
	s.release(theGang)
}

func (s *story) release(id uint64) {
	step := s.plan.Steps[id]
	contents := make([]byte, step.OutputBytes)
	for _, output := range step.Outputs {
		copy(contents[output.Offset:], output.Bytes)
	}
	s.add(engine.Released, id, -1).Contents = contents
}

// first returns the first event of that kind for a task; one that is about none counts as task 0's.
func (s *story) first(kind engine.EventKind, task uint64) *Event {
	return s.events[slices.IndexFunc(s.events, func(e *Event) bool { return e.Kind == kind && e.Task == task })]
}

func (s *story) following(event *Event) *Event { return s.events[slices.Index(s.events, event)+1] }

func (s *story) drop(event *Event) {
	s.events = slices.DeleteFunc(s.events, func(e *Event) bool { return e == event })
}

func (s *story) insert(event Event, before *Event) {
	s.events = slices.Insert(s.events, slices.Index(s.events, before), &event)
}

func (s *story) move(event, before *Event) {
	s.drop(event)
	s.insert(*event, before)
}

func (s *story) repeat(event *Event) { s.insert(*event, event) }

// fault adds a reason to fail, just before an event.
func (s *story) fault(err error, before *Event) {
	s.insert(Event{Event: engine.Event{Kind: Faulted}, Err: err, Time: before.Time}, before)
}

// delay lets time pass before an event.
func (s *story) delay(event *Event, by time.Duration) {
	for _, later := range s.events[slices.Index(s.events, event):] {
		later.Time += int64(by)
	}
}

// unobserve leaves what is told of an engine without an Observer.
func (s *story) unobserve() {
	s.plan.Unobserved = true
	s.events = slices.DeleteFunc(s.events, func(e *Event) bool { return e.Kind < Requested })
}

// verdict also describes and pictures each event, which must cope with any that is spoilt.
func (s *story) verdict() *search.Violation {
	judge := New(s.plan, func(string) {})
	for _, event := range s.events {
		judge.Describe(event)
		judge.View(event)
		if violation := judge.See(event); violation != nil {
			return violation
		}
	}
	return nil
}

type spoiler struct {
	cause string
	spoil func(s *story)
}

func expectEach(t *testing.T, invariant string, spoilers []spoiler) {
	t.Helper()
	for i, spoiler := range spoilers {
		s := newStory()
		spoiler.spoil(s)
		if got := s.verdict(); got == nil || got.Invariant != invariant || got.Cause != spoiler.cause {
			t.Errorf("spoiler %d: got %#v, want %s: %s", i, got, invariant, spoiler.cause)
		}
	}
}

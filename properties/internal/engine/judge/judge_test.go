package judge

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/model/heap"
	"github.com/lockstep/lockstep/model/tasks"
	"github.com/lockstep/lockstep/runtime/engine"
	"github.com/lockstep/lockstep/runtime/graph"
	"github.com/lockstep/lockstep/runtime/profiler"
)

var errPlanned, errOther = errors.New("planned"), errors.New("other")

func TestACorrectRunHolds(t *testing.T) {
	if violation := newStory().verdict(); violation != nil {
		t.Fatalf("%#v", violation)
	}
}

func TestBoundsFails(t *testing.T) {
	refuse := func(model, runtime error) func(*story) {
		return func(s *story) {
			s.insert(Event{Event: engine.Event{Kind: Requested}, Err: model}, s.events[0])
			s.insert(Event{Event: engine.Event{Kind: Answered}, Err: runtime}, s.events[1])
		}
	}
	expectEach(t, "bounds", []spoiler{
		{"not refused", func(s *story) { s.first(Requested, consumer).Err = tasks.ErrRange }},
		{"not refused", refuse(heap.ErrTooLarge, nil)},
		{"refused by another name", refuse(tasks.ErrGang, graph.ErrTask)},
		{"too many in flight", func(s *story) {
			s.plan.InFlight = 1
			s.move(s.first(engine.Activated, launch), s.first(KernelStarted, producer))
			root := s.first(engine.Dispatched, launch)
			root.Core, root.Scheduler = 2, 0
			s.move(root, s.first(KernelStarted, producer))
		}},
		{"no such core", func(s *story) { s.first(engine.Dispatched, producer).Core = 6 }},
		{"neighbour changed", func(s *story) { s.plan.Heap.after[0]++ }},
		{"neighbour changed", func(s *story) { s.plan.Memory[0].before[63]++ }},
	})
}

func TestNoOverlapFails(t *testing.T) {
	expectEach(t, "no-overlap", []spoiler{
		{"misplaced block", func(s *story) { s.first(engine.Placed, producer).Offset = 8 }},
		{"misplaced block", func(s *story) { s.first(engine.Placed, launch).Offset = 192 }},
		{"misplaced outputs", func(s *story) { s.first(engine.Placed, producer).Outputs = s.plan.Heap.Bytes[64:192] }},
		{"misplaced storage", func(s *story) { s.first(engine.Placed, launch).Storage = s.plan.Heap.Bytes[128:192] }},
		{"blocks overlap", func(s *story) { s.drop(s.first(engine.Released, producer)) }},
		{"output not intact", func(s *story) { s.first(engine.Released, producer).Contents[99]++ }},
		{"reclaimed out of order", func(s *story) {
			s.drop(s.first(engine.Released, consumer))
			placed := s.first(engine.Placed, wrapper)
			placed.Offset, placed.Outputs = 128, s.plan.Heap.Bytes[128:192]
		}},
	})
}

func TestAnOverlapNamesBothOwnersAndTheBytes(t *testing.T) {
	s := newStory()
	s.drop(s.first(engine.Released, producer))
	if got, want := s.verdict().Message, "task 4 gets bytes 0 to 64, which task 0 still owns"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestEdgesFails(t *testing.T) {
	expectEach(t, "edges", []spoiler{
		{"missing edge", func(s *story) { s.drop(s.first(engine.Edge, consumer)) }},
		{"repeated edge", func(s *story) { s.repeat(s.first(engine.Edge, consumer)) }},
		{"mislabelled edge in the profile", func(s *story) { s.outcome.Profile.Edges[0].Explicit = true }},
		{"backward edge", func(s *story) { s.first(engine.Edge, consumer).From = consumer }},
		{"false edge", func(s *story) {
			s.insert(Event{Event: engine.Event{Kind: engine.Edge, From: producer, Task: theGang, Node: -1}}, s.first(engine.Submitted, theGang))
		}},
		{"edge missing from the profile", func(s *story) { s.outcome.Profile.Edges = nil }},
		{"edge missing from the profile", func(s *story) { s.outcome.Profile.Launches[0].Graph.Edges = nil }},
		{"false edge in the profile", func(s *story) { s.outcome.Profile.Launches[0].Graph.Edges[0].To = 2 }},
		{"false edge in the profile", func(s *story) { s.outcome.Profile.Edges[0].To = launch }},
	})
}

func TestARecordingIsJudgedByItsEdgesAndLayout(t *testing.T) {
	model := newStory().plan.Steps[launch].Graph
	for _, recording := range []struct {
		sizes []int
		chain bool
		cause string
	}{
		{[]int{1, 0}, true, ""},
		{[]int{1, 0}, false, "missing edge"},
		{[]int{1}, true, "the number of recorded nodes"},
		{[]int{65, 0}, true, "a node's offset"},
		{[]int{1, 1}, true, "a graph's required heap"},
	} {
		got := CheckDefinition(model, record(t, recording.sizes, recording.chain))
		if got == nil && recording.cause != "" || got != nil && got.Cause != recording.cause {
			t.Errorf("%+v: got %#v", recording, got)
		}
	}
	independent := tasks.NewGraph(nil, 0)
	must(independent.Submit(tasks.Task{Blocks: 1}))
	must(independent.Submit(tasks.Task{Blocks: 1}))
	if got := CheckDefinition(independent, record(t, []int{0, 0}, true)); got == nil || got.Cause != "false edge" {
		t.Errorf("got %#v, want a false edge", got)
	}
}

func record(t *testing.T, outputs []int, chain bool) *graph.Definition {
	t.Helper()
	definition, err := graph.Record(graph.Signature{}, func(recorder *graph.Recorder) error {
		var after []graph.Handle
		for _, size := range outputs {
			handle, err := recorder.Submit(graph.Task{Args: []graph.Arg{graph.Output(size)}, After: after})
			if err != nil {
				return err
			}
			if chain {
				after = []graph.Handle{handle}
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return definition
}

func TestOrderFails(t *testing.T) {
	expectEach(t, "order", []spoiler{
		{"started early", func(s *story) { s.drop(s.first(engine.Finished, producer)) }},
		{"started early", func(s *story) { s.drop(s.first(engine.Activated, launch)) }},
		{"started early", func(s *story) { s.drop(s.first(engine.Finished, launch)) }},
		{"started early", func(s *story) { s.move(s.first(engine.Dispatched, producer), s.first(engine.Submitted, producer)) }},
		{"launch finished early", func(s *story) { s.drop(s.following(s.first(engine.Finished, launch))) }},
		{"wait returned early", func(s *story) { s.move(s.first(Waited, 0), s.first(engine.Finished, wrapper)) }},
	})
}

func TestOnceFails(t *testing.T) {
	dispatch := func(s *story, task uint64) *Event { return s.first(engine.Dispatched, task) }
	expectEach(t, "once", []spoiler{
		{"block dispatched twice", func(s *story) { s.repeat(dispatch(s, producer)) }},
		{"no such block", func(s *story) { dispatch(s, producer).Block = 1 }},
		{"wrong core", func(s *story) { dispatch(s, producer).Core = 2 }},
		{"wrong core", func(s *story) { s.following(dispatch(s, consumer)).Core = 2 }},
		{"foreign core", func(s *story) { dispatch(s, producer).Scheduler = 1 }},
		{"block split", func(s *story) { part := s.following(dispatch(s, consumer)); part.Core, part.Scheduler = 5, 1 }},
		{"core overfull", func(s *story) {
			s.drop(s.first(engine.Retired, producer))
			s.move(s.first(engine.Finished, producer), s.first(Returned, 0))
			s.plan.Steps[consumer].Required = nil
			s.plan.Steps[consumer].After = s.plan.Steps[:1]
			s.plan.InFlight, dispatch(s, consumer).Pending = 3, true
			s.repeat(dispatch(s, consumer))
		}},
		{"two kernels on a core", func(s *story) { s.repeat(s.first(KernelStarted, producer)) }},
		{"not the next dispatch", func(s *story) { s.first(KernelStarted, theGang).Block = 1 }},
		{"not the next dispatch", func(s *story) { s.drop(s.first(KernelStarted, producer)) }},
		{"retired unfinished", func(s *story) { s.drop(s.first(KernelEnded, producer)) }},
		{"completion out of turn", func(s *story) { s.repeat(s.first(engine.Retired, producer)) }},
		{"blocks missing", func(s *story) { s.drop(s.first(engine.Retired, theGang)) }},
		{"blocks missing", func(s *story) { s.drop(s.first(KernelStarted, producer)); s.drop(s.first(KernelEnded, producer)) }},
		{"finished twice", func(s *story) { s.repeat(s.first(engine.Finished, wrapper)) }},
		{"activated twice", func(s *story) { s.repeat(s.first(engine.Activated, launch)) }},
		{"no exit", func(s *story) { s.drop(s.first(DeviceExited, 0)) }},
		{"second exit", func(s *story) { s.repeat(s.first(DeviceExited, 0)) }},
		{"foreign exit", func(s *story) { s.first(engine.Exited, 0).Scheduler = 1 }},
		{"exit while busy", func(s *story) { s.move(s.first(engine.Exited, 0), s.first(engine.Retired, theGang)) }},
		{"work after exit", func(s *story) { s.move(s.first(engine.Exited, 0), dispatch(s, theGang)) }},
	})
}

func TestGangFails(t *testing.T) {
	// occupy puts the launch's root on a core just before the gang, as a task for that kind of core.
	occupy := func(s *story, core int, before *Event) {
		s.plan.Steps[launch].Graph.Steps()[0].Shape = tasks.AIC
		root := s.first(engine.Dispatched, launch)
		root.Core, root.Scheduler = core, core
		s.move(s.first(engine.Activated, launch), before)
		s.move(root, before)
	}
	expectEach(t, "gang", []spoiler{
		{"two drains", func(s *story) { s.repeat(s.first(engine.DrainBegun, theGang)) }},
		{"stale acknowledgement", func(s *story) { s.first(engine.DrainAcknowledged, theGang).Attempt = 2 }},
		{"stale reopening", func(s *story) { s.repeat(s.first(engine.DrainReopened, theGang)) }},
		{"placed without all acknowledgements", func(s *story) { s.drop(s.first(engine.DrainAcknowledged, theGang)) }},
		{"dispatch during a drain", func(s *story) { occupy(s, 0, s.first(engine.Dispatched, theGang)) }},
		{"drain ignored", func(s *story) {
			occupy(s, 0, s.first(engine.DrainAcknowledged, theGang))
			s.delay(s.first(engine.Dispatched, launch), 1)
		}},
		{"not the drain's gang", func(s *story) { s.first(engine.Dispatched, launch).Attempt = 1 }},
		{"busy core", func(s *story) { occupy(s, 0, s.first(engine.DrainBegun, theGang)) }},
		{"no room", func(s *story) { occupy(s, 1, s.first(engine.DrainBegun, theGang)) }},
		{"shared core", func(s *story) {
			second := s.following(s.first(engine.Dispatched, theGang))
			second.Core, second.Scheduler = 0, 0
			s.move(second, s.following(s.first(engine.Retired, theGang)))
		}},
	})
}

func TestGenerationFails(t *testing.T) {
	expectEach(t, "generation", []spoiler{
		{"no such task", func(s *story) { s.first(engine.Finished, launch).Node = 2 }},
		{"placed twice", func(s *story) { s.repeat(s.first(engine.Placed, consumer)) }},
		{"slot in use", func(s *story) { s.plan.Window = 2 }},
		{"released twice", func(s *story) { s.repeat(s.first(engine.Released, consumer)) }},
		{"released early", func(s *story) { s.move(s.first(engine.Released, consumer), s.first(engine.Finished, consumer)) }},
		{"released early", func(s *story) { s.move(s.first(engine.Released, producer), s.first(engine.Finished, consumer)) }},
		{"released early", func(s *story) { s.drop(s.first(ScopeClosing, 0)) }},
		{"storage written late", func(s *story) { s.plan.Heap.Bytes[200]++ }},
	})
}

func TestLiveFails(t *testing.T) {
	stall := func(report engine.StallError) func(*story) {
		return func(s *story) {
			ended := s.first(KernelEnded, producer)
			s.delay(ended, time.Second)
			s.insert(Event{Event: engine.Event{Kind: Unblocked, Task: producer, Node: -1}, Time: ended.Time}, ended)
			s.plan.Profiled = false
			s.events = slices.Delete(s.events, slices.Index(s.events, s.first(engine.Finished, producer)), slices.Index(s.events, s.first(engine.Exited, 0)))
			report.After = cmp.Or(report.After, s.plan.Stall)
			s.first(Returned, 0).Err = &report
			s.outcome.Stats = engine.Stats{Tasks: 4, Launches: 1, HighWater: 256, LiveTasks: 4, LiveBytes: 256}
		}
	}
	running, waiting, ready := []engine.TaskInfo{{ID: producer}}, []engine.TaskInfo{{ID: consumer}}, []engine.TaskInfo{{ID: theGang}, {ID: launch}}
	expectEach(t, "live", []spoiler{
		{"task never finished", func(s *story) {
			s.events = slices.DeleteFunc(s.events, func(e *Event) bool { return e.Task == wrapper })
		}},
		{"stall not reported", func(s *story) { s.delay(s.first(KernelEnded, producer), 1251*time.Millisecond) }},
		{"stall not reported", func(s *story) { s.delay(s.first(KernelEnded, launch), 1251*time.Millisecond) }},
		{"stall not reported", func(s *story) {
			stall(engine.StallError{Running: running})(s)
			s.delay(s.first(Unblocked, producer), 251*time.Millisecond)
		}},
		{"stalled", func(s *story) { // each of its kernels returns within the limit, though the task does not
			s.unobserve()
			first := s.first(KernelEnded, consumer)
			s.delay(first, 900*time.Millisecond)
			s.delay(s.following(s.following(first)), 900*time.Millisecond)
			s.first(Returned, 0).Err = &engine.StallError{}
		}},
		{"stalled", func(s *story) {
			s.delay(s.first(Requested, wrapper), time.Hour)
			s.first(Returned, 0).Err = &engine.StallError{}
		}},
		{"held up by a stuck kernel", func(s *story) {
			stall(engine.StallError{Running: running})(s)
			s.insert(Event{Event: engine.Event{Kind: BodyReturned}}, s.first(KernelStarted, producer))
			s.delay(s.first(KernelEnded, producer), 1001*time.Millisecond)
		}},
		{"wrong stall report", stall(engine.StallError{Ready: append(running, ready...), Waiting: waiting})},
		{"wrong stall report", stall(engine.StallError{Running: running, Ready: append(waiting, ready...)})},
		{"wrong stall report", stall(engine.StallError{Running: running, Waiting: waiting})},
		{"wrong stall report", stall(engine.StallError{Running: running, Waiting: running})},
		{"wrong stall report", stall(engine.StallError{Running: running, Waiting: append(waiting, ready...)})},
		{"wrong stall report", stall(engine.StallError{Running: append(running, ready...), Waiting: waiting})},
		{"wrong stall report", stall(engine.StallError{After: 1, Running: running, Ready: ready, Waiting: waiting})},
		{"wrong stall report", stall(engine.StallError{Running: []engine.TaskInfo{{Name: "other"}}, Ready: ready, Waiting: waiting})},
		{"wrong stall report", func(s *story) {
			s.delay(s.first(KernelEnded, launch), time.Second)
			s.first(Returned, 0).Err = &engine.StallError{After: time.Second, Running: running}
		}},
	})
	s := newStory()
	stall(engine.StallError{Running: running, Ready: ready, Waiting: waiting})(s)
	if violation := s.verdict(); violation != nil {
		t.Errorf("a true stall report gives %#v", violation)
	}
}

func TestQuietFails(t *testing.T) {
	expectEach(t, "quiet", []spoiler{
		{"heap not empty", func(s *story) { s.drop(s.first(engine.Released, wrapper)) }},
		{"heap not empty", func(s *story) { s.outcome.Stats.LiveBytes = 64 }},
		{"kernel left running", func(s *story) { s.move(s.first(Returned, 0), s.first(KernelEnded, launch)) }},
		{"kernel left running", func(s *story) { // after one limit, when it is owed two
			ended := s.first(KernelEnded, launch)
			s.delay(ended, 1999*time.Millisecond)
			s.insert(Event{Event: engine.Event{Kind: Returned}, Err: &engine.StallError{}, Time: ended.Time}, ended)
		}},
		{"activity after the run", func(s *story) { s.move(s.first(Returned, 0), s.first(engine.Exited, 0)) }},
	})
}

func TestNoLostBufferFails(t *testing.T) {
	records := func(change func([]profiler.Record) []profiler.Record) func(*story) {
		return func(s *story) { s.outcome.Profile.Records = change(s.outcome.Profile.Records) }
	}
	expectEach(t, "no-lost-buffer", []spoiler{
		{"record lost", records(func(r []profiler.Record) []profiler.Record { return r[1:] })},
		{"record repeated", records(func(r []profiler.Record) []profiler.Record { return append(r, r[0]) })},
		{"record invented", func(s *story) { s.outcome.Profile.Records[0].Token = 0 }},
		{"record invented", func(s *story) { s.outcome.Profile.Records[0].Task = consumer }},
		{"record out of time", func(s *story) { s.delay(s.first(KernelEnded, launch), 1) }},
		{"record invented", func(s *story) {
			goexit := engine.Event{Kind: Faulted, Task: producer, Node: -1}
			s.insert(Event{Event: goexit, Err: ErrGoexit}, s.first(KernelEnded, producer))
		}},
		{"record out of time", func(s *story) { s.outcome.Profile.Records[0].Start = 1 }},
	})
}

func TestStreamedRecordsAreJudgedLikeKeptOnes(t *testing.T) {
	for cause, spoil := range map[string]func([]profiler.Record) []profiler.Record{
		"":                func(r []profiler.Record) []profiler.Record { return r },
		"record lost":     func(r []profiler.Record) []profiler.Record { return r[1:] },
		"record repeated": func(r []profiler.Record) []profiler.Record { return append(r, r[0]) },
		"record invented": func(r []profiler.Record) []profiler.Record { return append(r, profiler.Record{Token: 9}) },
	} {
		s := newStory()
		records := spoil(s.outcome.Profile.Records)
		s.outcome.Profile.Records = nil
		judge := New(s.plan, func(string) {})
		var got *search.Violation
		for _, event := range s.events {
			if got == nil && event.Kind == Returned {
				got = judge.SeeRecords(records)
			}
			if got == nil {
				got = judge.See(event)
			}
		}
		if (got == nil) != (cause == "") || got != nil && got.Cause != cause {
			t.Errorf("got %#v, want %q", got, cause)
		}
		if kept := slices.Concat(judge.records.calls...); cause == "" && len(kept) > 0 {
			t.Errorf("the judge still keeps %d calls whose records it has seen", len(kept))
		}
	}
}

func TestModelFails(t *testing.T) {
	call := func(s *story) *Call { return s.first(KernelStarted, consumer).Call }
	expectEach(t, "model", []spoiler{
		{"a block's address", func(s *story) { s.first(engine.Placed, theGang).Offset = 0 }},
		{"whether a launch is affine", func(s *story) { s.first(engine.Placed, launch).Affine = true }},
		{"a handle's id", func(s *story) { s.first(Answered, consumer).Task = producer }},
		{"refused a sound request", func(s *story) { s.first(Answered, consumer).Err = graph.ErrRange }},
		{"not refused", func(s *story) { s.first(Requested, wrapper).Err = heap.ErrPinned }},
		{"a call's blocks and parts", func(s *story) { call(s).Parts = 1 }},
		{"whether a dispatch is pending", func(s *story) { s.first(engine.Dispatched, producer).Pending = true }},
		{"argument with spare capacity", func(s *story) { call(s).Arguments[0] = s.plan.Heap.Bytes[:100] }},
		{"the profile's clusters and schedulers", func(s *story) { s.outcome.Profile.Schedulers = 1 }},
		{"a kernel's number in the profile", func(s *story) { s.outcome.Profile.Tasks[theGang].Kernels[0] = 1 }},
		{"a task in the profile", func(s *story) { s.outcome.Profile.Tasks[consumer].Kernels = [3]int32{0, 0, profiler.NoKernel} }},
		{"a call's scalars", func(s *story) { call(s).Scalars = []uint64{1} }},
		{"a call's number of arguments", func(s *story) { call(s).Arguments = nil }},
		{"wrong argument", func(s *story) { call(s).Arguments[0] = s.plan.Heap.Bytes[1:101] }},
		{"wrong bytes read", func(s *story) { s.first(KernelEnded, consumer).Digest++ }},
		{"the final bytes", func(s *story) { s.plan.Memory[0].Bytes[7]++ }},
		{"the high-water mark", func(s *story) { s.outcome.Stats.HighWater = 128 }},
		{"the high-water mark", func(s *story) { s.outcome.Stats.HighWater = 320 }},
		{"the run's statistics", func(s *story) { s.outcome.Stats.Drains++ }},
		{"a task in the profile", func(s *story) { s.outcome.Profile.Tasks[theGang].SyncStart = false }},
		{"a kernel's number in the profile", func(s *story) { s.outcome.Profile.Names[0] = "other" }},
		{"a kernel's number in the profile", func(s *story) { s.outcome.Profile.Names = []string{"", ""} }},
		{"a launch in the profile", func(s *story) { s.outcome.Profile.Launches = nil }},
		{"a launch in the profile", func(s *story) { s.outcome.Profile.Launches = slices.Repeat(s.outcome.Profile.Launches, 2) }},
		{"the number of nodes in the profile", func(s *story) { s.outcome.Profile.Launches[0].Graph.Nodes = nil }},
		{"a task in the profile", func(s *story) { s.outcome.Profile.Launches[0].Graph.Nodes[0].Blocks++ }},
		{"the number of tasks in the profile", func(s *story) { s.outcome.Profile.Tasks = nil }},
	})
}

func TestALaterRunMustLeaveAProfileAlone(t *testing.T) {
	var kept KeptProfile
	profile := newStory().outcome.Profile
	if violation := cmp.Or(kept.Replace(nil), kept.Replace(profile), kept.Replace(profile)); violation != nil {
		t.Fatalf("%#v", violation)
	}
	profile.Records[0].End++
	if got := kept.Replace(profile); got == nil || got.Cause != "two owners" {
		t.Errorf("got %#v, want two owners", got)
	}
}

func TestModelFailsOnErrors(t *testing.T) {
	failLate := func(s *story) { s.fault(errPlanned, s.first(Returned, 0)); s.first(Returned, 0).Err = errPlanned }
	expectEach(t, "model", []spoiler{
		{"unexplained error", func(s *story) { s.first(Returned, 0).Err = errOther }},
		{"unexplained error", func(s *story) {
			s.insert(Event{Event: engine.Event{Kind: Faulted, Task: launch}, Err: errPlanned, Busy: true}, s.first(Returned, 0))
			s.first(Returned, 0).Err = &engine.TaskError{Task: launch, Name: "other", Err: errPlanned}
		}},
		{"a failed run's statistics", func(s *story) { failLate(s); s.outcome.Stats.LiveTasks = 1 }},
		{"a failed run's statistics", func(s *story) { failLate(s); s.drop(s.first(engine.Released, wrapper)) }},
		{"the answer of a run that has failed", func(s *story) {
			s.insert(Event{Event: engine.Event{Kind: Waited}, Err: errPlanned}, s.first(Waited, 0))
		}},
		{"error lost", func(s *story) { s.fault(errPlanned, s.first(Returned, 0)) }},
		{"error lost", func(s *story) {
			s.fault(context.Canceled, s.first(engine.Placed, wrapper))
			s.first(Faulted, 0).Racing = true
			s.delay(s.first(engine.Finished, wrapper), 1)
		}},
		{"kernel after the failure", func(s *story) {
			s.fault(errPlanned, s.first(engine.Activated, launch))
			s.delay(s.first(KernelStarted, launch), 1)
		}},
		{"failed task finished", func(s *story) {
			s.insert(Event{Event: engine.Event{Kind: Faulted, Task: launch}, Err: errPlanned, Busy: true}, s.first(KernelEnded, launch))
		}},
		{"which error came first", func(s *story) {
			returned := s.first(Returned, 0)
			s.fault(errPlanned, returned)
			s.delay(returned, 1)
			s.fault(errOther, returned)
			returned.Err = errOther
		}},
		{"which error came first", func(s *story) { s.first(Waited, 0).Err = errPlanned }},
	})
}

func TestWorkLeftWaitingFails(t *testing.T) {
	// While the producer's kernel runs on scheduler 0, the gang and the launch are ready.
	slowProducer := func(s *story) { s.plan.Profiled = false; s.delay(s.first(KernelEnded, producer), 1) }
	expectEach(t, "live", []spoiler{
		{"idle scheduler", slowProducer},
		{"idle scheduler", func(s *story) { s.plan.Workers = 1; slowProducer(s) }},
		{"idle scheduler", func(s *story) { s.delay(s.first(engine.Dispatched, launch), 1) }},
		{"idle scheduler", func(s *story) { s.delay(s.following(s.first(engine.Finished, launch)), 1) }},
		{"idle scheduler", func(s *story) { s.plan.InFlight = 1; keepOne(s) }},
		{"idle worker", func(s *story) { s.plan.Workers = 2; s.delay(s.first(KernelEnded, theGang), 1) }},
	})
	for name, excuse := range map[string]func(*story){
		"a busy scheduler keeps one job": keepOne,
		"a drain is open":                func(s *story) { s.plan.Workers = 1; s.delay(s.first(KernelEnded, theGang), 1) },
		"time is real":                   func(s *story) { s.plan.VirtualTime = false; slowProducer(s) },
	} {
		s := newStory()
		s.plan.Profiled = false
		excuse(s)
		if violation := s.verdict(); violation != nil {
			t.Errorf("%s: got %#v", name, violation)
		}
	}
}

// keepOne leaves only the gang ready while the producer's kernel runs.
func keepOne(s *story) {
	s.plan.Steps[launch].Required = []int{producer}
	s.plan.Profiled = false
	s.insert(Event{Event: engine.Event{Kind: engine.Edge, From: producer, Task: launch, Node: -1}}, s.first(engine.Submitted, launch))
	s.plan.Steps[launch].After = s.plan.Steps[:1]
	s.outcome.Profile.Edges = nil
	s.delay(s.first(KernelEnded, producer), 1)
}

func TestARunWithoutAnObserverIsJudgedByItsKernels(t *testing.T) {
	for _, test := range []struct {
		want  string
		spoil func(*story)
	}{
		{"", func(*story) {}},
		{"order: started early", func(s *story) { s.move(s.first(KernelStarted, consumer), s.first(KernelEnded, producer)) }},
		{"order: started early", func(s *story) { s.plan.Steps[launch].Required = []int{theGang}; s.drop(s.first(KernelEnded, theGang)) }},
		{"order: wait returned early", func(s *story) { s.move(s.first(Waited, 0), s.first(KernelEnded, launch)) }},
		{"once: block dispatched twice", func(s *story) { s.repeat(s.first(KernelStarted, producer)) }},
		{"once: two kernels on a core", func(s *story) { s.move(s.first(KernelStarted, theGang), s.first(KernelEnded, producer)) }},
		{"once: wrong core", func(s *story) { s.first(KernelStarted, producer).Core = 2 }},
		{"no-lost-buffer: record lost", func(s *story) { s.outcome.Profile.Records = nil }},
		{"model: a handle's id", func(s *story) { s.first(Answered, consumer).Task = producer }},
		{"model: wrong bytes read", func(s *story) { s.first(KernelEnded, consumer).Digest++ }},
		{"model: the run's statistics", func(s *story) { s.outcome.Stats.AffineHits++ }},
	} {
		s, got := newStory(), ""
		s.unobserve()
		test.spoil(s)
		if violation := s.verdict(); violation != nil {
			got = violation.String()
		}
		if got != test.want {
			t.Errorf("got %q, want %q", got, test.want)
		}
	}
}

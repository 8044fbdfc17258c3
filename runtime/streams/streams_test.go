package streams

import (
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/lockstep/lockstep/runtime/graph"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// paths lists the predecessors in a graph of a lead, branches of one node, and a tail.
func paths(branches int) [][]int32 {
	predecessors := [][]int32{nil}
	var tail []int32
	for branch := range int32(branches) {
		predecessors = append(predecessors, []int32{0})
		tail = append(tail, branch+1)
	}
	return append(predecessors, tail)
}

func idle(*graph.Call) error { return nil }

// record makes a graph that reads one buffer of 8 bytes and one scalar.
func record(t testing.TB, predecessors [][]int32, kernel graph.Kernel) *graph.Definition {
	t.Helper()
	signature := graph.Signature{Buffers: []graph.Parameter{{Size: 8, Access: graph.Read}}, Scalars: 1}
	definition, err := graph.Record(signature, func(r *graph.Recorder) error {
		handles := make([]graph.Handle, len(predecessors))
		for node, sources := range predecessors {
			task := graph.Task{
				Name: fmt.Sprint("task ", node), Kernel: kernel,
				Args: []graph.Arg{r.Buffer(0).Read(), graph.Output(8)}, Scalars: []graph.Scalar{r.Scalar(0)},
			}
			for _, source := range sources {
				task.After = append(task.After, handles[source])
			}
			var err error
			if handles[node], err = r.Submit(task); err != nil {
				return err
			}
		}
		return nil
	})
	must(t, err)
	return definition
}

func instantiate(t testing.TB, predecessors [][]int32, kernel graph.Kernel) *Instance {
	t.Helper()
	instance, err := Instantiate(record(t, predecessors, kernel), InstanceConfig{})
	must(t, err)
	return instance
}

func open(t testing.TB) *Stream {
	t.Helper()
	stream, err := NewStream(StreamConfig{})
	must(t, err)
	t.Cleanup(func() { must(t, stream.Close()) })
	return stream
}

func must(t testing.TB, err error) {
	if err != nil {
		t.Helper()
		t.Fatal(err)
	}
}

var word = make([]uint64, 1)

func launchWith(instance *Instance, stream *Stream, scalar uint64) error {
	return instance.Launch(stream, []graph.Buffer{graph.Wrap(word)}, []uint64{scalar})
}

func TestPlan(t *testing.T) {
	// A lead of two nodes, five branches of which the first has two nodes, and a tail.
	got := instantiate(t, [][]int32{nil, {0}, {1}, {1}, {1}, {1}, {1}, {2}, {3, 4, 5, 6, 7}}, idle).Segments()
	want := []Segment{
		{[]int{0, 1}, 0, 0},
		{[]int{2, 7}, 1, 0}, {[]int{3}, 1, 1}, {[]int{4}, 1, 2}, {[]int{5}, 1, 3}, {[]int{6}, 1, 0},
		{[]int{8}, 2, 0},
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestOnlyCrossStreamEdgesWaitInBarriersOfFive(t *testing.T) {
	// Every fourth branch shares the tail's stream. The last barrier joins the side streams.
	for branches, want := range map[int][]int{1: nil, 2: {1, 1}, 7: {5, 3}, 8: {5, 1, 3}, 15: {5, 5, 1, 3}} {
		var got []int
		for _, step := range instantiate(t, paths(branches), idle).steps {
			if step.lane == 0 && step.kind == barrierPacket {
				got = append(got, len(slices.DeleteFunc(step.waits[:], func(s *signal) bool { return s == nil })))
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%d branches: the launch stream's barriers hold %v signals, want %v", branches, got, want)
		}
	}
}

func TestSteadyLaunchAllocatesNothing(t *testing.T) {
	instance, streams := instantiate(t, paths(8), idle), []*Stream{open(t), open(t)}
	round := func() {
		for i := range 40 { // more than there are fences
			must(t, launchWith(instance, streams[i/2%2], 0))
		}
		must(t, streams[0].Synchronize())
		must(t, streams[1].Synchronize())
	}
	if allocations := testing.AllocsPerRun(20, round); allocations != 0 {
		t.Errorf("40 launches allocate %v times", allocations)
	}
}

func TestFailureSkipsTheRestAndTheStreamRecovers(t *testing.T) {
	errKernel := errors.New("no good")
	for name, test := range map[string]struct {
		fail func() error
		want error
	}{
		"error":  {func() error { return errKernel }, errKernel},
		"panic":  {func() error { panic("no good") }, graph.ErrPanic},
		"Goexit": {func() error { runtime.Goexit(); return nil }, graph.ErrPanic},
	} {
		t.Run(name, func(t *testing.T) {
			var tails []uint64
			waiting := make(chan struct{})
			instance := instantiate(t, paths(2), func(call *graph.Call) error {
				switch doomed := call.Scalars[0] == 1; {
				case doomed && call.Node == 1:
					close(waiting)
					<-call.Context.Done()
				case doomed && call.Node == 2:
					<-waiting
					return test.fail()
				case call.Node == 3:
					tails = append(tails, call.Scalars[0])
				}
				return call.Context.Err()
			})
			stream := open(t)
			for scalar := range uint64(3) {
				must(t, launchWith(instance, stream, scalar))
			}
			err := stream.Synchronize()
			if !errors.Is(err, test.want) || !strings.Contains(err.Error(), `launch 1, node 2 "task 2"`) {
				t.Errorf("got %v, want %v from node 2 of launch 1", err, test.want)
			}
			must(t, launchWith(instance, stream, 3))
			must(t, stream.Synchronize())
			if !slices.Equal(tails, []uint64{0, 3}) || instance.Pending() != 0 {
				t.Errorf("launches %v reached the tail, and %d are pending; want 0 and 3, and none", tails, instance.Pending())
			}
		})
	}
}

func TestRefusals(t *testing.T) {
	definition := record(t, paths(2), idle)
	instance, stream, closed := instantiate(t, paths(2), idle), open(t), open(t)
	must(t, closed.Close())
	newStream := func(config StreamConfig) error { _, err := NewStream(config); return err }
	newInstance := func(d *graph.Definition, config InstanceConfig) error { _, err := Instantiate(d, config); return err }
	for _, test := range []struct {
		got, want error
		mention   string
	}{
		{newStream(StreamConfig{QueueCapacity: -1}), ErrConfig, "QueueCapacity"},
		{newStream(StreamConfig{QueueCapacity: 1<<20 + 1}), ErrConfig, "QueueCapacity"},
		{newStream(StreamConfig{Spins: -2}), ErrConfig, "Spins"},
		{newInstance(definition, InstanceConfig{Fences: -1}), ErrConfig, "Fences"},
		{newInstance(definition, InstanceConfig{HeapBytes: 255}), ErrTooLarge, "256 bytes"},
		{newInstance(nil, InstanceConfig{}), ErrConfig, "Definition"},
		{newInstance(new(graph.Definition), InstanceConfig{}), ErrConfig, "Definition"},
		{launchWith(new(Instance), stream, 0), ErrConfig, "Instance"},
		{launchWith(instance, nil, 0), ErrConfig, "Stream"},
		{launchWith(instance, closed, 0), ErrClosed, "closed"},
		{instance.Launch(stream, nil, []uint64{0}), graph.ErrBoundary, "buffers"},
		{closed.Synchronize(), ErrClosed, "closed"},
		{new(Stream).Close(), ErrConfig, "Stream"},
	} {
		if !errors.Is(test.got, test.want) || !strings.Contains(test.got.Error(), test.mention) {
			t.Errorf("got %v, want %v with %q", test.got, test.want, test.mention)
		}
	}
	if instance.Pending() != 0 {
		t.Error("a refused launch took a fence")
	}
}

// TestWaitingStreamsPark holds the lead of a graph, so that its side streams
// wait at barriers, and then lets all of them run out of work.
func TestWaitingStreamsPark(t *testing.T) {
	release := make(chan struct{})
	instance := instantiate(t, paths(4), func(*graph.Call) error { <-release; return nil })
	stream := open(t)
	must(t, launchWith(instance, stream, 0))
	if !lanesPark(3) {
		t.Error("side streams do not park at a barrier")
	}
	close(release)
	must(t, stream.Synchronize())
	if !lanesPark(4) {
		t.Error("idle streams do not park")
	}
}

// lanesPark reports whether that many lanes come to sleep in a Parker.
func lanesPark(want int) bool {
	stacks := make([]byte, 1<<16)
	for range 100_000 {
		parked := 0
		for stack := range strings.SplitSeq(string(stacks[:runtime.Stack(stacks, true)]), "\n\n") {
			if strings.Contains(stack, "[chan receive") && strings.Contains(stack, ".Park(") && strings.Contains(stack, "(*lane).serve") {
				parked++
			}
		}
		if parked == want {
			return true
		}
		runtime.Gosched()
	}
	return false
}

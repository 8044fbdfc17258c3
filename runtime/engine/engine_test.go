package engine_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/lockstep/lockstep/internal/qwen3"
	"github.com/lockstep/lockstep/runtime/cores"
	"github.com/lockstep/lockstep/runtime/engine"
	"github.com/lockstep/lockstep/runtime/graph"
	"github.com/lockstep/lockstep/runtime/profiler"
	"github.com/lockstep/lockstep/runtime/ringheap"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func nothing(*graph.Call) error { return nil }

func newEngine(tb testing.TB, config engine.Config) *engine.Engine {
	tb.Helper()
	if config.HeapBytes == 0 {
		config.HeapBytes = 1 << 20
	}
	e, err := engine.New(config)
	if err != nil {
		tb.Fatal(err)
	}
	return e
}

func mustRun(tb testing.TB, e *engine.Engine, body func(*engine.Run) error) {
	tb.Helper()
	if err := e.Run(context.Background(), body); err != nil {
		tb.Fatal(err)
	}
}

func submitAll(tasks ...graph.Task) func(*engine.Run) error {
	return func(run *engine.Run) error {
		for _, task := range tasks {
			if _, err := run.Submit(task); err != nil {
				return err
			}
		}
		return nil
	}
}

// eachDevice runs a test with schedulers that run kernels themselves, and with workers.
func eachDevice(t *testing.T, test func(*testing.T, engine.Config)) {
	t.Helper()
	for _, config := range []engine.Config{{Schedulers: 1}, {Schedulers: 3, InFlight: 8}, {Schedulers: 2, Workers: 2, Spins: engine.None}} {
		t.Run(fmt.Sprintf("schedulers=%d,workers=%d", config.Schedulers, config.Workers), func(t *testing.T) { test(t, config) })
	}
}

// recordLayer records a qwen3-decode layer with one kernel throughout.
func recordLayer(tb testing.TB, layer []qwen3.Node, kernel graph.Kernel) *graph.Definition {
	tb.Helper()
	shapes := [...]cores.Shape{qwen3.AIC: cores.AIC, qwen3.AIV: cores.AIV, qwen3.MIX: cores.MIX}
	definition, err := graph.Record(graph.Signature{}, func(r *graph.Recorder) error {
		var handles []graph.Handle
		for _, node := range layer {
			task := graph.Task{Name: node.Name, Shape: shapes[node.Shape], Blocks: node.Blocks, SyncStart: node.SyncStart}
			if node.Shape != qwen3.Dummy {
				task.Kernel = kernel
			}
			for _, earlier := range node.After {
				task.After = append(task.After, handles[earlier])
			}
			handle, err := r.Submit(task)
			if err != nil {
				return err
			}
			handles = append(handles, handle)
		}
		return nil
	})
	if err != nil {
		tb.Fatal(err)
	}
	return definition
}

// A chain launches one Definition again and again, each launch after the last.
type chain struct {
	launch graph.Launch
	last   [1]graph.Handle
}

func (c *chain) extend(run *engine.Run, launches int) (err error) {
	for range launches {
		if c.last[0], err = run.Launch(c.launch); err != nil {
			return err
		}
		c.launch.After = c.last[:]
	}
	return nil
}

func launchChain(definition *graph.Definition, launches int) func(*engine.Run) error {
	return func(run *engine.Run) error {
		return (&chain{launch: graph.Launch{Definition: definition}}).extend(run, launches)
	}
}

func TestReplayRunsAndProfilesEveryBlock(t *testing.T) {
	eachDevice(t, func(t *testing.T, config engine.Config) {
		const launches = 4
		var calls atomic.Int64
		layer, want := qwen3.Layer(cores.A2A3), 0
		definition := recordLayer(t, layer, func(*graph.Call) error { calls.Add(1); return nil })
		for _, node := range layer {
			want += launches * node.Blocks * [...]int{qwen3.AIC: 1, qwen3.AIV: 1, qwen3.MIX: 3}[node.Shape]
		}
		config.HeapBytes, config.Profiler = definition.StorageBytes(), &profiler.Config{BufferRecords: 16, Buffers: 2}
		e := newEngine(t, config)
		mustRun(t, e, launchChain(definition, launches))
		if got, records := int(calls.Load()), len(e.Profile().Records); got != want || records != want {
			t.Errorf("%d calls and %d records, want %d of each", got, records, want)
		}
		if stats := e.Stats(); stats.AffineHits != launches-1 || stats.LiveTasks != 0 || stats.HighWater != config.HeapBytes {
			t.Errorf("stats are %+v", stats)
		}
	})
}

func TestFailureSkipsSuccessorsAndTheEngineRunsAgain(t *testing.T) {
	broken := errors.New("broken")
	failures := []struct {
		kernel graph.Kernel
		want   error
	}{
		{func(*graph.Call) error { return broken }, broken},
		{func(*graph.Call) error { panic("oops") }, graph.ErrPanic},
		{func(*graph.Call) error { runtime.Goexit(); return nil }, graph.ErrPanic},
	}
	eachDevice(t, func(t *testing.T, config engine.Config) {
		e, data := newEngine(t, config), make([]byte, 1)
		args := []graph.Arg{graph.Wrap(data).Write()}
		mark := graph.Task{Args: args, Kernel: func(call *graph.Call) error { call.Args[0][0]++; return nil }}
		for round, failure := range failures {
			err := e.Run(context.Background(), submitAll(graph.Task{Kernel: failure.kernel, Args: args, Blocks: 5, Name: "culprit"}, mark))
			if blamed, ok := errors.AsType[*engine.TaskError](err); !ok || blamed.Name != "culprit" || !errors.Is(err, failure.want) {
				t.Errorf("got %v, want the task's name and %v", err, failure.want)
			}
			mustRun(t, e, submitAll(mark))
			if int(data[0]) != round+1 {
				t.Fatalf("the successor has run %d times after %d good runs", data[0], round+1)
			}
		}
	})
}

func TestPanicInBodyEndsTheRun(t *testing.T) {
	e := newEngine(t, engine.Config{})
	var kept *engine.Run
	func() {
		defer func() {
			if value := recover(); value != "oops" {
				t.Errorf("recovered %v", value)
			}
		}()
		_ = e.Run(context.Background(), func(run *engine.Run) error { kept = run; panic("oops") })
	}()
	if _, err := kept.Submit(graph.Task{}); !errors.Is(err, engine.ErrRunOver) {
		t.Errorf("a late submission got %v", err)
	}
	mustRun(t, e, submitAll(graph.Task{Kernel: nothing}))
}

func TestCancellationReachesKernelsAndABlockedSubmitter(t *testing.T) {
	eachDevice(t, func(t *testing.T, config engine.Config) {
		config.Window = 1
		ctx, cancel := context.WithCancel(context.Background())
		wait := graph.Task{Kernel: func(call *graph.Call) error { cancel(); <-call.Context.Done(); return call.Context.Err() }}
		if err := newEngine(t, config).Run(ctx, submitAll(wait, wait, wait)); !errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
	})
}

func TestStallReportsAndLeavesAStuckKernelBehind(t *testing.T) {
	var e *engine.Engine
	var stall *engine.StallError
	var release chan struct{}
	// On a busy machine the watchdog can fire before the first kernel starts; that is a stall too.
	for limit := 5 * time.Millisecond; stall == nil || len(stall.Running) == 0 || len(stall.Waiting) == 0; limit *= 2 {
		if e != nil {
			close(release)
			e.Wait()
		}
		e, release = newEngine(t, engine.Config{Schedulers: 1, Stall: limit}), make(chan struct{})
		started, args := make(chan struct{}), []graph.Arg{graph.Wrap(make([]byte, 1)).Write()}
		stuck := graph.Task{Name: "stuck", Args: args, Kernel: func(*graph.Call) error { close(started); <-release; return nil }}
		err := e.Run(context.Background(), func(run *engine.Run) error {
			_, _ = run.Submit(stuck)
			select {
			case <-started:
			case <-time.After(limit):
				return errors.New("slow start")
			}
			return submitAll(graph.Task{Name: "free", Kernel: nothing}, graph.Task{Name: "behind", Args: args})(run)
		})
		if !errors.As(err, &stall) && limit > 5*time.Second {
			t.Fatalf("got %v", err)
		}
	}
	if want := "1 running: task 0 (stuck); 1 ready: task 1 (free); 1 waiting: task 2 (behind)"; !strings.HasSuffix(stall.Error(), want) {
		t.Errorf("got %q, want it to end in %q", stall, want)
	}
	if err := e.Run(context.Background(), submitAll()); !errors.Is(err, engine.ErrBusy) {
		t.Errorf("with the kernel still stuck, got %v", err)
	}
	close(release)
	e.Wait()
	mustRun(t, e, submitAll())
}

func TestRefusalsConsumeNothing(t *testing.T) {
	e := newEngine(t, engine.Config{Clusters: 2, HeapBytes: 128})
	args := func(args ...graph.Arg) graph.Task { return graph.Task{Kernel: nothing, Args: args} }
	mustRun(t, e, func(run *engine.Run) error {
		refused := func(task graph.Task, want error) {
			t.Helper()
			if _, err := run.Submit(task); !errors.Is(err, want) {
				t.Errorf("got %v, want %v", err, want)
			}
		}
		var held graph.Handle
		err := run.Scope(func() (err error) {
			held, err = run.Submit(args(graph.Output(65)))
			refused(args(graph.Output(1)), ringheap.ErrPinned)
			refused(args(graph.Output(129)), ringheap.ErrTooLarge)
			refused(args(graph.Output(1<<30), graph.Output(int(^uint(0)>>1))), ringheap.ErrTooLarge)
			refused(args(graph.Output(-1)), graph.ErrTask)
			refused(args(held.Output(1).Read()), graph.ErrRange)
			refused(args(held.Output(0).Range(64, 2).Read()), graph.ErrRange)
			refused(args(held.Output(0).Range(0, 8).Range(4, 5).Read()), graph.ErrRange)
			return err
		})
		refused(args(held.Output(0).Read()), graph.ErrStale)
		refused(args(graph.Output(0)), engine.ErrNoScope)
		refused(args(graph.Arg{}), graph.ErrTask)
		refused(graph.Task{After: []graph.Handle{{}}}, graph.ErrStale)
		refused(graph.Task{Blocks: -1}, graph.ErrTask)
		refused(graph.Task{Kernel: nothing, Shape: cores.AIC, Blocks: 3, SyncStart: true}, engine.ErrGang)
		if _, err := run.Launch(graph.Launch{}); !errors.Is(err, graph.ErrBoundary) {
			t.Errorf("an empty launch got %v", err)
		}
		return err
	})
	if stats := e.Stats(); stats.Tasks != 1 || stats.LiveBytes != 0 {
		t.Errorf("stats are %+v", stats)
	}
}

func TestNewRefusesBadConfigurations(t *testing.T) {
	for _, config := range []engine.Config{
		{Clusters: -1}, {Clusters: 43, Schedulers: 1}, {Schedulers: 65}, {Workers: -1}, {Workers: 1, Device: engine.NewCPU(1)},
		{InFlight: -1}, {Slice: -1}, {Spins: -2}, {Stall: -2}, {Window: 3}, {HeapBytes: 65}, {HeapBytes: 128, Heap: make([]byte, 64)},
		{HeapBytes: 64, Profiler: &profiler.Config{Buffers: -1}},
	} {
		if _, err := engine.New(config); !errors.Is(err, engine.ErrConfig) {
			t.Errorf("%+v got %v", config, err)
		}
	}
}

func TestSteadyStateAllocatesNothing(t *testing.T) {
	definition := recordLayer(t, qwen3.Layer(cores.A2A3), nothing)
	eachDevice(t, func(t *testing.T, config engine.Config) {
		config.Window = 4
		data := graph.Wrap(make([]byte, 64))
		task := graph.Task{Kernel: nothing, Args: []graph.Arg{data.ReadWrite(), graph.Output(64)}, Scalars: []graph.Scalar{graph.Value(1)}}
		mustRun(t, newEngine(t, config), func(run *engine.Run) (err error) {
			launches, submit := chain{launch: graph.Launch{Definition: definition}}, submitAll(task, task)
			step := func() {
				err = errors.Join(err, run.Scope(func() error { return submit(run) }), launches.extend(run, 1), run.Wait())
			}
			for range 20 {
				step()
			}
			if allocations := testing.AllocsPerRun(50, step); allocations != 0 {
				t.Errorf("%v allocations for two tasks and a launch", allocations)
			}
			return err
		})
	})
}

func TestFanInHasNoCap(t *testing.T) {
	const writers = 20_000
	data := make([]byte, writers)
	all, edges, gate := graph.Wrap(data), 0, make(chan struct{})
	e := newEngine(t, engine.Config{Window: 1 << 15, Stall: engine.None, Observer: func(event engine.Event) {
		if event.Kind == engine.Edge && event.Task == writers+1 {
			edges++
		}
	}})
	mustRun(t, e, func(run *engine.Run) error {
		defer close(gate)
		first, err := run.Submit(graph.Task{Kernel: func(*graph.Call) error { <-gate; return nil }})
		for index := 0; index < writers && err == nil; index++ {
			_, err = run.Submit(graph.Task{Args: []graph.Arg{all.Range(index, 1).Write()}, After: []graph.Handle{first}})
		}
		return errors.Join(err, submitAll(graph.Task{Args: []graph.Arg{all.Read()}})(run))
	})
	if edges != writers {
		t.Errorf("the reader waits for %d of %d writers", edges, writers)
	}
}

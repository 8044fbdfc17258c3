package engine_test

import (
	"sync"
	"testing"
	"time"

	"github.com/lockstep/lockstep/internal/qwen3"
	"github.com/lockstep/lockstep/runtime/cores"
	"github.com/lockstep/lockstep/runtime/engine"
	"github.com/lockstep/lockstep/runtime/graph"
	"github.com/lockstep/lockstep/runtime/profiler"
	"github.com/lockstep/lockstep/runtime/ringheap"
)

// oneBlockLayer is the qwen3-decode layer with one block for each node.
func oneBlockLayer() []qwen3.Node {
	layer := qwen3.Layer(cores.A2A3)
	for index := range layer {
		layer[index].Blocks = 1
	}
	return layer
}

// A tally is the near-empty work: each node counts its runs, on a cache line of its own.
type tally [qwen3.LayerNodes]struct {
	runs int
	_    [56]byte
}

func (t *tally) kernel(call *graph.Call) error {
	if call.Part == 0 {
		t[call.Node].runs++
	}
	return nil
}

// report checks that every node with a kernel ran in every layer of every step, and reports the time for one.
func (t *tally) report(b *testing.B, layer []qwen3.Node) {
	b.Helper()
	for index, node := range layer {
		if want := b.N * qwen3.Layers; node.Shape != qwen3.Dummy && t[index].runs != want {
			b.Fatalf("node %d ran %d times, want %d", index, t[index].runs, want)
		}
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*qwen3.Nodes), "ns/node")
}

// decode times whole runs, from starting the threads to joining them, of one step each.
func decode(b *testing.B, config engine.Config, layer []qwen3.Node, work func()) *engine.Engine {
	b.Helper()
	counts := new(tally)
	kernel := counts.kernel
	if work != nil {
		kernel = func(call *graph.Call) error { work(); return counts.kernel(call) }
	}
	e, step := newEngine(b, config), launchChain(recordLayer(b, layer, kernel), qwen3.Layers)
	for b.Loop() {
		mustRun(b, e, step)
	}
	counts.report(b, layer)
	return e
}

// layerOnGoroutines gives each node a goroutine, and a channel that its successors wait on.
func layerOnGoroutines(layer []qwen3.Node, counts *tally, done []chan struct{}) {
	var nodes sync.WaitGroup
	for index := range layer {
		done[index] = make(chan struct{})
		nodes.Go(func() {
			for _, earlier := range layer[index].After {
				<-done[earlier]
			}
			if layer[index].Shape != qwen3.Dummy {
				counts[index].runs++
			}
			close(done[index])
		})
	}
	nodes.Wait()
}

func BenchmarkEngine(b *testing.B) {
	layer := oneBlockLayer()
	b.Run("graph=qwen3-decode/impl=engine", func(b *testing.B) { decode(b, engine.Config{}, layer, nil) })
	b.Run("graph=qwen3-decode/impl=goroutines", func(b *testing.B) {
		counts, done := new(tally), make([]chan struct{}, len(layer))
		for b.Loop() {
			for range qwen3.Layers {
				layerOnGoroutines(layer, counts, done)
			}
		}
		counts.report(b, layer)
	})
}

// workFor20Microseconds keeps a processor busy.
func workFor20Microseconds() {
	for start := time.Now(); time.Since(start) < 20*time.Microsecond; {
		continue
	}
}

var kernels = []struct {
	name string
	work func()
}{{"empty", nil}, {"20us", workFor20Microseconds}}

// BenchmarkProfiling also checks that the last run lost no record.
func BenchmarkProfiling(b *testing.B) {
	layer, dispatches := oneBlockLayer(), 0
	for _, node := range layer {
		dispatches += qwen3.Layers * [...]int{qwen3.AIC: 1, qwen3.AIV: 1, qwen3.MIX: 3}[node.Shape]
	}
	for _, kernel := range kernels {
		b.Run("kernel="+kernel.name+"/impl=off", func(b *testing.B) { decode(b, engine.Config{}, layer, kernel.work) })
		b.Run("kernel="+kernel.name+"/impl=on", func(b *testing.B) {
			e := decode(b, engine.Config{Profiler: &profiler.Config{}}, layer, kernel.work)
			if records := len(e.Profile().Records); records != dispatches {
				b.Fatalf("%d records of %d dispatches", records, dispatches)
			}
		})
	}
}

// BenchmarkSubmit times one directly submitted task, which updates one of 64 ranges, until it has run.
func BenchmarkSubmit(b *testing.B) {
	const ranges = 64
	data, args := graph.Wrap(make([]byte, ranges*64)), make([]graph.Arg, 1)
	mustRun(b, newEngine(b, engine.Config{}), func(run *engine.Run) error {
		b.ResetTimer()
		for index := range b.N {
			args[0] = data.Range(index%ranges*64, 64).ReadWrite()
			if _, err := run.Submit(graph.Task{Kernel: nothing, Args: args}); err != nil {
				return err
			}
		}
		return run.Wait()
	})
}

// bindStep binds and materializes one step's 40 graphs, and releases them.
func bindStep(b *testing.B, heap *ringheap.Heap, definition *graph.Definition, perLaunch func()) {
	b.Helper()
	var execution graph.Execution
	for range qwen3.Layers {
		perLaunch()
		block, err := heap.Allocate(definition.RequiredHeap()+definition.StorageBytes(), definition.Tag())
		if err == nil {
			err = execution.Bind(graph.Launch{Definition: definition}, heap, block)
		}
		for done := err != nil; !done; {
			done, _ = execution.Materialize(4)
		}
		if err != nil || heap.Release(block.ID) != nil {
			b.Fatal("binding failed:", err)
		}
	}
	heap.Reset()
}

var allocated []byte

// BenchmarkBind times the preparation of one step's 40 graphs, on pages that are already touched:
// in a heap that has never held them, again in one that has, again with storage
// allocated and zeroed for each launch as well, and as affine replays.
func BenchmarkBind(b *testing.B) {
	definition := recordLayer(b, oneBlockLayer(), nothing)
	size := qwen3.Layers * definition.StorageBytes()
	config := ringheap.Config{Bytes: size, Window: 64, Memory: make([]byte, size+ringheap.Alignment)}
	newHeap := func() *ringheap.Heap {
		heap, err := ringheap.New(config)
		if err != nil {
			b.Fatal(err)
		}
		return heap
	}
	bindStep(b, newHeap(), definition, func() {})
	for _, impl := range []struct {
		name      string
		heap      func(*ringheap.Heap) *ringheap.Heap
		perLaunch func()
	}{
		{"first", func(*ringheap.Heap) *ringheap.Heap { return newHeap() }, func() {}},
		{"rebuild", func(heap *ringheap.Heap) *ringheap.Heap { heap.Forget(); return heap }, func() {}},
		{"allocate", func(heap *ringheap.Heap) *ringheap.Heap { heap.Forget(); return heap }, func() { allocated = make([]byte, definition.StorageBytes()) }},
		{"affine", func(heap *ringheap.Heap) *ringheap.Heap { return heap }, func() {}},
	} {
		b.Run("impl="+impl.name, func(b *testing.B) {
			heap := newHeap()
			for b.Loop() {
				heap = impl.heap(heap)
				bindStep(b, heap, definition, impl.perLaunch)
			}
		})
	}
}

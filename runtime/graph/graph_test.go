package graph_test

import (
	"errors"
	"log"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/runtime/graph"
	"github.com/lockstep/lockstep/runtime/ringheap"
)

func nothing(*graph.Call) error { return nil }

func record(t *testing.T, signature graph.Signature, tasks ...graph.Task) *graph.Definition {
	t.Helper()
	definition, err := graph.Record(signature, func(r *graph.Recorder) (err error) {
		for _, task := range tasks {
			_, refusal := r.Submit(task)
			err = errors.Join(err, refusal)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return definition
}

func TestRecorderRefusalsChangeNothing(t *testing.T) {
	var other *graph.Recorder
	if _, err := graph.Record(graph.Signature{Scalars: 1}, func(r *graph.Recorder) error { other = r; return nil }); !errors.Is(err, graph.ErrEmpty) {
		t.Errorf("an empty body got %v", err)
	}
	if _, err := other.Submit(graph.Task{}); !errors.Is(err, graph.ErrStale) {
		t.Errorf("a late submission got %v", err)
	}
	signature := graph.Signature{Buffers: []graph.Parameter{{Size: 8, Access: graph.Read}}, Scalars: 1, MaxNodes: 2}
	definition, err := graph.Record(signature, func(r *graph.Recorder) error {
		submit := func(task graph.Task, want error) graph.Handle {
			t.Helper()
			handle, err := r.Submit(task)
			if !errors.Is(err, want) {
				t.Errorf("got %v, want %v", err, want)
			}
			return handle
		}
		after := func(arg graph.Arg) graph.Task { return graph.Task{Args: []graph.Arg{graph.Output(1), arg}} }
		first := submit(after(r.Buffer(0).Read()), nil)
		submit(after(r.Buffer(0).Write()), graph.ErrAccess)
		submit(after(r.Buffer(1).Read()), graph.ErrRange)
		submit(after(r.Buffer(0).Range(1, math.MaxInt).Read()), graph.ErrRange)
		submit(after(r.Buffer(0).Range(0, -1).Read()), graph.ErrRange)
		submit(after(first.Output(-1).Read()), graph.ErrRange)
		submit(after(other.Buffer(0).Read()), graph.ErrStale)
		submit(after(graph.Wrap(make([]byte, 1)).Read()), graph.ErrStale)
		submit(after(graph.Output(math.MaxInt)), ringheap.ErrTooLarge)
		submit(graph.Task{Scalars: []graph.Scalar{r.Scalar(-1)}}, graph.ErrRange)
		submit(graph.Task{Scalars: []graph.Scalar{other.Scalar(0)}}, graph.ErrStale)
		submit(graph.Task{Shape: 8}, graph.ErrTask)
		submit(graph.Task{}, nil)
		submit(graph.Task{}, graph.ErrTooManyNodes)
		return nil
	})
	if err != nil || definition.Len() != 2 || definition.RequiredHeap() != 64 {
		t.Errorf("got %+v, %v; want two nodes and one output", definition, err)
	}
}

func TestLaunchChecksItsBoundary(t *testing.T) {
	parameters := []graph.Parameter{{Size: 4, Access: graph.Read}, {Size: 4, Access: graph.Read}, {Size: 4, Access: graph.Write}}
	definition, data := record(t, graph.Signature{Buffers: parameters}, graph.Task{}), make([]byte, 12)
	at := func(offset int) graph.Buffer { return graph.Wrap(data).Range(offset, 4) }
	for name, test := range map[string]struct {
		buffers []graph.Buffer
		want    error
	}{
		"readers may overlap":     {[]graph.Buffer{at(0), at(1), at(5)}, nil},
		"writer after a reader":   {[]graph.Buffer{at(0), at(1), at(4)}, graph.ErrBoundary},
		"writer before a reader":  {[]graph.Buffer{at(8), at(3), at(0)}, graph.ErrBoundary},
		"alias of another Wrap":   {[]graph.Buffer{at(0), at(0), graph.Wrap(data[3:7])}, graph.ErrBoundary},
		"too few":                 {[]graph.Buffer{at(0)}, graph.ErrBoundary},
		"wrong size":              {[]graph.Buffer{at(0), at(0), {}}, graph.ErrBoundary},
		"past the end of its own": {[]graph.Buffer{at(0), at(0), at(9)}, graph.ErrRange},
	} {
		if err := (graph.Launch{Definition: definition, Buffers: test.buffers}).Check(); !errors.Is(err, test.want) {
			t.Errorf("%s: got %v, want %v", name, err, test.want)
		}
	}
}

func TestCacheTellsKernelsApartThoughTheirHashesAgree(t *testing.T) {
	var cache graph.Cache
	failing := func(err error) graph.Kernel { return func(*graph.Call) error { return err } }
	intern := func(kernel graph.Kernel) *graph.Definition {
		return cache.Intern(record(t, graph.Signature{}, graph.Task{Kernel: kernel}))
	}
	plain, first, second := intern(nothing), intern(failing(graph.ErrTask)), intern(failing(graph.ErrRange))
	if intern(nothing) != plain || first == second || first.Hash() != second.Hash() || cache.Len() != 3 {
		t.Errorf("the cache keeps %d Definitions, want one for each of 3 kernels", cache.Len())
	}
}

func TestCacheWarnsOnceOfEverNewClosures(t *testing.T) {
	var logged strings.Builder
	log.SetOutput(&logged) // where slog's default logger writes
	defer log.SetOutput(os.Stderr)
	var cache graph.Cache
	for count := range 600 {
		if count == 100 && logged.Len() > 0 {
			t.Errorf("100 recordings give %q", &logged)
		}
		kernel := func(call *graph.Call) error { call.Node = count; return nil }
		cache.Intern(record(t, graph.Signature{}, graph.Task{Name: "fresh", Kernel: kernel}))
	}
	if strings.Count(logged.String(), "first_node=fresh") != 1 {
		t.Errorf("600 recordings give %q", &logged)
	}
}

func TestAsRefusesMisalignedBytes(t *testing.T) {
	kernel := graph.Kernel(func(call *graph.Call) error { graph.As[uint32](call.Args[0][1:]); return nil })
	if err := kernel.Run(&graph.Call{Args: [][]byte{make([]byte, 64)}}); !errors.Is(err, graph.ErrPanic) {
		t.Errorf("got %v", err)
	}
}

func TestRecordRefusesANilBody(t *testing.T) {
	if _, err := graph.Record(graph.Signature{}, nil); !errors.Is(err, graph.ErrEmpty) {
		t.Errorf("got %v", err)
	}
}

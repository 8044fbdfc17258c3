package tasks

import (
	"bytes"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/lockstep/lockstep/model/heap"
)

func kernel(arguments ...Argument) Task { return Task{Shape: AIC, Blocks: 1, Arguments: arguments} }

func fresh(size int) Argument { return Argument{View{Length: size}, Fresh} }

type submitter interface{ Submit(Task) (*Step, error) }

func accepted(t *testing.T, to submitter, task Task) *Step {
	t.Helper()
	step, err := to.Submit(task)
	if err != nil {
		t.Fatal(err)
	}
	return step
}

func randomArgument(random *rand.Rand, buffer *Buffer) Argument {
	offset := random.IntN(buffer.Size)
	return Argument{View{buffer, offset, random.IntN(buffer.Size - offset + 1)}, Access(1 + random.IntN(3))}
}

// requiredByteByByte looks back from each byte to its last write.
func requiredByteByByte(earlier []*Step, step *Step) []int {
	var ids []int
	for _, mine := range step.Arguments {
		for at := mine.Offset; at < mine.end(); at++ {
			one := Argument{View{mine.Buffer, at, 1}, mine.Access}
			for _, other := range slices.Backward(earlier) {
				if slices.ContainsFunc(other.Arguments, func(a Argument) bool { return conflict(a, one) }) {
					ids = append(ids, other.ID)
				}
				if slices.ContainsFunc(other.Arguments, func(a Argument) bool { return a.Access.Writes() && a.overlaps(one.View) }) {
					break
				}
			}
		}
	}
	return distinct(ids)
}

func TestRequiredEdgesAreEachBytesLastWriterAndReaders(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	run := NewRun(heap.New(64, 1), 1)
	buffer := run.Wrap(make([]byte, 24))
	for id := range 400 {
		step := accepted(t, run, kernel(randomArgument(random, buffer), randomArgument(random, buffer)))
		if want := requiredByteByByte(run.Steps()[:id], step); !slices.Equal(step.Required, want) {
			t.Fatalf("task %d requires %v, want %v", id, step.Required, want)
		}
		for _, from := range step.Required {
			if !step.MayWaitFor(run.Steps()[from]) {
				t.Fatalf("the required edge %d -> %d is not justified", from, id)
			}
		}
	}
}

func TestDisjointViewsAndReadersMayNotWait(t *testing.T) {
	run := NewRun(heap.New(64, 1), 1)
	buffer := run.Wrap(make([]byte, 8))
	first := accepted(t, run, kernel(Argument{View{buffer, 0, 4}, Write}, Argument{View{buffer, 6, 2}, Read}))
	second := accepted(t, run, kernel(Argument{View{buffer, 4, 2}, Write}, Argument{View{buffer, 6, 2}, Read}))
	if second.MayWaitFor(first) {
		t.Error("an edge is allowed between tasks that share only a read")
	}
}

func TestALaunchEqualsItsBodySubmittedDirectly(t *testing.T) {
	body := func(to submitter, memory View, scalar Scalar) {
		first := kernel(Argument{View{memory.Buffer, memory.Offset, 4}, Read}, fresh(70))
		first.Scalars, first.Kernel = []Scalar{scalar}, Kernel{Skip: 3}
		output := accepted(t, to, first).Outputs[0]
		accepted(t, to, kernel(Argument{output.Whole(), Read}, Argument{View{memory.Buffer, memory.Offset + 2, 6}, ReadWrite}))
	}
	initial := []byte("sixteen bytes...")
	direct := NewRun(heap.New(1024, 4), 1)
	want := direct.Wrap(initial)
	direct.Open()
	body(direct, View{want, 5, 8}, Scalar{Value: 7})

	graph := NewGraph([]Parameter{{8, ReadWrite}}, 1)
	body(graph, graph.Buffers()[0].Whole(), Scalar{Parameter: true})
	launched := NewRun(heap.New(1024, 4), 1)
	got := launched.Wrap(initial)
	step, err := launched.Launch(Launch{Graph: graph, Views: []View{{got, 5, 8}}, Scalars: []uint64{7}, StorageBytes: 64})
	if err != nil || step.Size != 128+64 {
		t.Fatalf("got %+v and %v, want a block of 192 bytes", step, err)
	}
	if !bytes.Equal(got.Bytes, want.Bytes) || bytes.Equal(got.Bytes, initial) {
		t.Errorf("launched %q, direct %q, from %q", got.Bytes, want.Bytes, initial)
	}
}

func TestDigestsDependOnDefinedBytesOnly(t *testing.T) {
	run := NewRun(heap.New(64, 2), 1)
	run.Open()
	writer := kernel(fresh(4))
	writer.Kernel = Kernel{Skip: 1, Limit: 2}
	output := accepted(t, run, writer).Outputs[0]
	call := accepted(t, run, kernel(Argument{output.Whole(), Read})).Calls[0]
	for at, matters := range []bool{false, true, true, false} {
		changed := slices.Clone(output.Bytes)
		changed[at]++
		if differs := call.DigestOf([][]byte{changed}, nil) != call.Digest; differs != matters {
			t.Errorf("byte %d changes the digest: %t, want %t", at, differs, matters)
		}
	}
}

func TestRefusalsChangeNothing(t *testing.T) {
	run := NewRun(heap.New(256, 4), 2)
	if _, err := run.Submit(kernel(fresh(1))); !errors.Is(err, ErrNoScope) {
		t.Errorf("got %v, want ErrNoScope", err)
	}
	run.Open()
	held := accepted(t, run, kernel(fresh(65)))
	run.Open()
	closed := accepted(t, run, kernel(fresh(1))).Outputs[0]
	run.Close()
	for _, refused := range []struct {
		task Task
		want error
	}{
		{Task{Shape: 8, Blocks: 1}, ErrTask},
		{Task{Shape: AIV0, Blocks: 5, SyncStart: true}, ErrGang},
		{Task{Blocks: 1, After: []*Step{{}}}, ErrStale},
		{kernel(Argument{closed.Whole(), Read}), ErrStale},
		{kernel(Argument{View{held.Outputs[0], 1, math.MaxInt}, Read}), ErrRange},
		{kernel(fresh(math.MaxInt), fresh(math.MaxInt)), heap.ErrTooLarge},
		{kernel(fresh(65)), heap.ErrPinned},
	} {
		if _, err := run.Submit(refused.task); !errors.Is(err, refused.want) {
			t.Errorf("got %v, want %v", err, refused.want)
		}
	}
	if next := accepted(t, run, kernel(fresh(64))); next.ID != 2 || next.Offset != 192 {
		t.Errorf("the next task is %d at %d, want 2 at 192", next.ID, next.Offset)
	}
}

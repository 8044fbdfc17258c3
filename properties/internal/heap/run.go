package heap

import (
	"errors"
	"fmt"
	"math"

	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/suite"
	model "github.com/lockstep/lockstep/model/heap"
	"github.com/lockstep/lockstep/properties/internal/misuse"
	"github.com/lockstep/lockstep/runtime/ringheap"
	"github.com/lockstep/lockstep/runtime/seam"
	"github.com/lockstep/lockstep/runtime/seam/sync"
)

// maxThreads bounds the releases in flight.
const maxThreads = 6

// allocator is what the suite calls on a ring heap. Tests put broken ones behind it.
type allocator interface {
	TryAllocate(size int, tag ringheap.Tag) (ringheap.Block, error)
	Allocate(size int, tag ringheap.Tag) (ringheap.Block, error)
	Release(id ringheap.ID) error
	Pin(id ringheap.ID) error
	Unpin()
	Interrupt()
	Forget()
	Reset()
	Bytes(offset, size int) []byte
	Slot(id ringheap.ID) int
	Next() ringheap.ID
	Live() (blocks, bytes int)
	HighWater() int
}

// runner is the allocating thread's state.
type runner struct {
	env   *seamrun.Env
	input *Input
	heap  allocator
	// The model hears of a release when it is started, and slowest only when a
	// request needs it. With concurrent releases the runtime lies between them.
	model, slowest *model.Heap
	ledger         *ledger
	threads        sync.WaitGroup
	inFlight       int // threads started since the last join
	pinned         bool
	interrupted    bool
	runs           int
	twins          map[twin]int // the run in which each was last placed
}

// Run runs the operations on a ring heap beside the model.
func (in *Input) Run(env *seamrun.Env) {
	in.run(env, func(heap *ringheap.Heap) allocator { return heap })
}

func (in *Input) run(env *seamrun.Env, wrap func(*ringheap.Heap) allocator) {
	if in.Misuse {
		tryMisuse(env)
	}
	config := ringheap.Config{Bytes: in.bytes(), Window: in.Window, Spins: in.Spins}
	if in.Skew > 0 {
		config.Memory = make([]byte, in.Skew+in.bytes()+model.Alignment)[in.Skew:]
	}
	heap, err := ringheap.New(config)
	if err != nil {
		env.Failf("bounds", "configuration", "a valid configuration is refused: %v", err)
	}
	r := &runner{
		env: env, input: in, heap: wrap(heap),
		model: model.New(in.bytes(), in.Window), slowest: model.New(in.bytes(), in.Window),
		ledger: &ledger{env: env, bytes: in.bytes(), inOrder: true}, twins: map[twin]int{},
	}
	for range in.Laps {
		r.lap()
	}
	for _, step := range in.Steps {
		r.apply(step)
		r.compareCounts(in.Probe)
	}
	r.drain()
}

func tryMisuse(env *seamrun.Env) {
	misuse.Require(env, ringheap.New, ringheap.ErrConfig, []ringheap.Config{
		{Bytes: 0, Window: 1}, {Bytes: -64, Window: 1}, {Bytes: 65, Window: 1}, {Bytes: 96, Window: 1},
		{Bytes: 64, Window: 0}, {Bytes: 64, Window: 3}, {Bytes: 64, Window: math.MinInt},
		{Bytes: 64, Window: 1, Spins: -1}, {Bytes: 64, Window: 1, Memory: make([]byte, 63)},
	}...)
}

// lap takes all of the heap and gives it back untouched, so that gigabytes go by at little cost.
func (r *runner) lap() {
	block, err := r.heap.TryAllocate(r.input.bytes(), ringheap.NoTag)
	r.compareErrors("a request for all of an empty heap", nil, err)
	r.compareErrors("releasing all of the heap", nil, r.heap.Release(block.ID))
	for _, each := range []*model.Heap{r.model, r.slowest} {
		_, _ = each.Allocate(r.input.bytes(), 0) // an empty heap takes it
		each.ReleaseAll()
	}
	r.env.Progress()
}

func (r *runner) apply(step Operation) {
	id, applies := target(r.model, step)
	switch step.Kind {
	case Allocate:
		r.allocate(step)
	case Release, ReleaseID:
		if applies {
			r.release(id)
		}
	case Pin, PinID:
		if applies {
			r.pin(id)
		}
	case Unpin:
		r.unpin()
	case Interrupt:
		r.interrupted = true
		r.start("interrupter", r.heap.Interrupt)
	case Forget:
		r.env.Notef("forgets all tags")
		r.heap.Forget()
		r.model.Forget()
	case Reset:
		r.reset()
	}
}

// start runs work on a thread of its own if the case is concurrent, and otherwise at once.
func (r *runner) start(name string, work func()) {
	if !r.input.Concurrent {
		work()
		return
	}
	if r.inFlight == maxThreads {
		r.join()
	}
	r.inFlight++
	r.threads.Add(1)
	seam.Go(name, func() {
		work()
		r.threads.Done()
	})
}

func (r *runner) join() {
	if r.inFlight > 0 {
		r.threads.Wait()
		r.inFlight = 0
	}
}

func (r *runner) release(id int) {
	live := r.model.Live()
	if refusal := r.model.Release(id); refusal != nil {
		r.join() // or this could be the first release of the block to arrive
		r.env.Notef("releases block %d, which is not held", id)
		r.compareErrors(fmt.Sprintf("releasing block %d", id), refusal, r.heap.Release(ringheap.ID(id)))
		return
	}
	if id != live[0].ID {
		r.env.Reach(goalOutOfOrder)
	}
	block := live[id-live[0].ID]
	r.start(fmt.Sprintf("releaser %d", id), func() {
		r.checkStamp(block)
		r.env.Observe(func() { r.ledger.release(id) })
		if r.env.Tracing() {
			r.env.Notef("releases block %d", id)
		}
		if err := r.heap.Release(ringheap.ID(id)); err != nil {
			r.env.Failf("model", "release refused", "releasing live block %d fails: %v", id, err)
		}
	})
}

func (r *runner) pin(id int) {
	// Whether a released block is still live, and what a moved pin lets go, depend on the releases in flight.
	if live := r.model.Live(); r.pinned || len(live) == 0 || id < live[0].ID {
		r.join()
	}
	r.env.Notef("pins block %d", id)
	refusal := r.model.Pin(id)
	r.compareErrors(fmt.Sprintf("pinning block %d", id), refusal, r.heap.Pin(ringheap.ID(id)))
	r.pinned = r.pinned || refusal == nil
}

func (r *runner) unpin() {
	r.env.Notef("lifts the pin")
	r.pinned = false
	r.heap.Unpin()
	r.model.Unpin()
}

func (r *runner) reset() {
	r.join()
	r.env.Notef("resets the heap")
	r.heap.Reset()
	r.model.Reset()
	r.slowest.Reset()
	r.env.Observe(r.ledger.clear)
	r.pinned, r.interrupted = false, false
	r.runs++
}

// drain gives everything back, after which the heap must be empty.
func (r *runner) drain() {
	if r.pinned {
		r.unpin()
	}
	for _, id := range held(r.model) {
		r.release(id)
	}
	r.join()
	if blocks, bytes := r.heap.Live(); blocks != 0 || bytes != 0 {
		r.env.Failf("quiet", "heap not empty", "with every block released, the heap counts %d blocks and %d bytes live", blocks, bytes)
	}
}

// counts is what a heap says of itself.
type counts struct{ Next, LiveBlocks, LiveBytes, HighWater int }

func (r *runner) compareCounts(probe bool) {
	want := counts{Next: r.model.Next(), HighWater: r.model.HighWater()}
	got := counts{Next: int(r.heap.Next()), HighWater: r.heap.HighWater()}
	if r.input.Concurrent && got.HighWater > want.HighWater {
		want.HighWater = min(got.HighWater, r.slowest.HighWater())
	}
	if probe {
		// With releases in flight the counts can be anything, but asking still races with them.
		if blocks, bytes := r.heap.Live(); r.inFlight == 0 {
			got.LiveBlocks, got.LiveBytes = blocks, bytes
			want.LiveBlocks, want.LiveBytes = len(r.model.Live()), r.model.LiveBytes()
		}
	}
	suite.Equal(r.env, "heap counts", want, got)
}

// refusals pairs each of the model's refusals with the runtime's, and names the invariant behind it.
var refusals = map[error]struct {
	runtime   error
	invariant string
}{
	nil:               {nil, "model"},
	model.ErrNegative: {ringheap.ErrNegative, "bounds"},
	model.ErrTooLarge: {ringheap.ErrTooLarge, "bounds"},
	model.ErrNotLive:  {ringheap.ErrNotLive, "bounds"},
	model.ErrPinned:   {ringheap.ErrPinned, "model"},
	model.ErrFull:     {ringheap.ErrFull, "model"},
	errInterrupted:    {ringheap.ErrInterrupted, "model"},
}

var errInterrupted = errors.New("interrupted while waiting")

func (r *runner) compareErrors(action string, want, got error) {
	expected := refusals[want]
	switch {
	case errors.Is(got, expected.runtime):
	case want == nil && errors.Is(got, ringheap.ErrFull):
		r.env.Failf("live", "needless wait", "%s must wait, though no live block is in its way", action)
	default:
		r.env.Failf(expected.invariant, "heap refusal", "%s: the model says %s, the runtime says %s", action, outcome(want), outcome(got))
	}
}

func outcome(err error) string {
	if err == nil {
		return "yes"
	}
	return fmt.Sprintf("%q", err)
}

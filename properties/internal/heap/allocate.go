package heap

import (
	"errors"
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/internal/search/explain"
	"github.com/lockstep/lockstep/internal/suite"
	model "github.com/lockstep/lockstep/model/heap"
	"github.com/lockstep/lockstep/runtime/ringheap"
)

// twin is what two blocks must share for one to be vouched for as the other.
type twin struct {
	tag          uint64
	offset, size int
}

// allocate makes one request of the runtime and the model, and compares their answers.
func (r *runner) allocate(step Operation) {
	r.reachBefore(step)
	if step.Wait && !r.interrupted {
		r.clearTheWay(step)
	}
	want, refusal := r.model.TryAllocate(step.Size, step.Tag)
	if step.Wait && errors.Is(refusal, model.ErrFull) {
		refusal = errInterrupted
		r.env.Reach(goalInterrupted)
	}
	got, err := r.request(step)
	gaveUp := errors.Is(err, ringheap.ErrFull) && !step.Wait || errors.Is(err, ringheap.ErrInterrupted) && r.interrupted
	if gaveUp && refusal == nil && r.inFlight > 0 {
		r.join() // the releases it needs may not have arrived yet
		got, err = r.request(step)
	}
	block := model.Block{ID: int(got.ID), Offset: got.Offset, Size: got.Size, Tag: step.Tag, Vouched: got.Vouched}
	if err == nil {
		// Before the comparison, since an overlap says more than a wrong answer does.
		r.admit(block)
	}
	if refusal != nil || err != nil {
		r.compareErrors(fmt.Sprintf("a request for %d bytes", step.Size), refusal, err)
		return
	}
	suite.Equal(r.env, "granted block", want, block)
	r.stamp(block)
	_, _ = r.slowest.Allocate(step.Size, 0) // never pinned, so never refused
	r.reachAfter(block)
}

// clearTheWay starts the releases that a blocking request needs and no others,
// so that a heap which waits for more than it must deadlocks.
func (r *runner) clearTheWay(step Operation) {
	_, waitsFor, _ := r.model.Plan(step.Size, step.Tag)
	for _, block := range slices.Clone(r.model.Live()[:waitsFor]) {
		if !block.Released {
			r.release(block.ID)
		}
	}
	if waitsFor > 0 && r.input.Concurrent {
		r.env.Reach(goalWaits)
	}
}

func (r *runner) request(step Operation) (block ringheap.Block, err error) {
	if r.env.Tracing() {
		r.env.Notef("requests %s", explain.Count(step.Size, "byte"))
	}
	if step.Wait {
		block, err = r.heap.Allocate(step.Size, ringheap.Tag(step.Tag))
	} else {
		block, err = r.heap.TryAllocate(step.Size, ringheap.Tag(step.Tag))
	}
	switch {
	case !r.env.Tracing():
	case err != nil:
		r.env.Notef("is refused: %v", err)
	default:
		r.env.Notef("gets block %d at bytes [%d, %d)", block.ID, block.Offset, block.Offset+block.Size)
	}
	return block, err
}

func (r *runner) reachBefore(step Operation) {
	block, waitsFor, err := r.model.Plan(step.Size, step.Tag)
	live := r.model.Live()
	switch {
	case errors.Is(err, model.ErrPinned):
		r.env.Reach(goalPinned)
	case err != nil:
		r.env.Reach(goalBadSize)
	case waitsFor > 0 && r.pinned:
		r.env.Reach(goalWaitsUnderPin)
	case len(live) == r.input.Window:
		r.env.Reach(goalWindowFull)
	case waitsFor > 0 && r.model.LiveBytes() == r.input.bytes():
		r.env.Reach(goalHeapFull)
	case len(live) == 0 && block.Offset == 0 && r.model.Cursor() > 0 && r.model.Cursor() < block.Size:
		r.env.Reach(goalEmptyWrap)
	}
}

func (r *runner) reachAfter(block model.Block) {
	live := r.model.Live()
	switch {
	case block.Size == 0:
		r.env.Reach(goalZeroSize)
	case block.Offset < live[0].Offset && block.Offset+block.Size == live[0].Offset:
		r.env.Reach(goalExactFit)
	case block.Offset < live[0].Offset:
		r.env.Reach(goalWrapped)
	}
	if block.Tag == 0 || block.Size == 0 {
		return
	}
	key := twin{block.Tag, block.Offset, block.Size}
	run, seen := r.twins[key]
	switch {
	case block.Vouched && run < r.runs:
		r.env.Reach(goalSecondRun)
	case block.Vouched:
		r.env.Reach(goalVouched)
	case seen && run == r.runs:
		r.env.Reach(goalOverwritten)
	}
	r.twins[key] = r.runs
}

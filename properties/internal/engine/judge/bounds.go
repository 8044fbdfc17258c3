package judge

import (
	"errors"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/model/heap"
	"github.com/lockstep/lockstep/model/tasks"
	"github.com/lockstep/lockstep/runtime/engine"
	"github.com/lockstep/lockstep/runtime/graph"
	"github.com/lockstep/lockstep/runtime/ringheap"
)

// bounds checks that exactly what is out of range is refused, by name, that
// schedulers keep to their limit, and that the bytes around the heap and the caller's buffers never change.
type bounds struct{ *facts }

func (b *bounds) check(event *Event) *search.Violation {
	switch event.Kind {
	case Answered:
		if event.Err == nil || IsRefusal(event.Err) {
			return CheckRefusal(b.refusal, event.Err)
		}
	case engine.Dispatched:
		if held := b.loads[b.owner(event.Core)]; held >= b.InFlight && event.Part == 0 && !event.unit.SyncStart {
			return violated("bounds", "too many in flight", "scheduler %d dispatches %s while it holds %d dispatches, and its limit is %d",
				event.Scheduler, b.part(event), held, b.InFlight)
		}
	case Ended:
		if !b.Heap.guarded() {
			return violated("bounds", "neighbour changed", "bytes next to the heap were written")
		}
		for i, memory := range b.Memory {
			if !memory.guarded() {
				return violated("bounds", "neighbour changed", "bytes next to buffer %d were written", i)
			}
		}
	default:
	}
	return nil
}

// A refusal is the model's and the runtime's name for one cause.
type refusal struct {
	model, runtime error
	invariant      string
}

var refusals = []refusal{
	{tasks.ErrTask, graph.ErrTask, "bounds"},
	{tasks.ErrRange, graph.ErrRange, "bounds"},
	{tasks.ErrGang, engine.ErrGang, "bounds"},
	{tasks.ErrBoundary, graph.ErrBoundary, "bounds"},
	{heap.ErrTooLarge, ringheap.ErrTooLarge, "bounds"},
	{tasks.ErrStale, graph.ErrStale, "model"},
	{tasks.ErrAccess, graph.ErrAccess, "model"},
	{tasks.ErrNoScope, engine.ErrNoScope, "model"},
	{heap.ErrPinned, ringheap.ErrPinned, "model"},
}

// IsRefusal tells a refused submission, after which a run goes on, from the error that ended the run.
func IsRefusal(err error) bool {
	return slices.ContainsFunc(refusals, func(r refusal) bool { return errors.Is(err, r.runtime) })
}

// CheckRefusal compares the runtime's answer to a submission with the model's.
func CheckRefusal(model, runtime error) *search.Violation {
	switch {
	case model == nil && runtime == nil:
		return nil
	case model == nil:
		return violated("model", "refused a sound request", "the model accepts what the runtime refuses: %v", runtime)
	case slices.ContainsFunc(refusals, func(r refusal) bool { return errors.Is(model, r.model) && errors.Is(runtime, r.runtime) }):
		return nil
	}
	return notRefused(model, runtime)
}

func notRefused(model, runtime error) *search.Violation {
	invariant := "model"
	if i := slices.IndexFunc(refusals, func(r refusal) bool { return errors.Is(model, r.model) }); i >= 0 {
		invariant = refusals[i].invariant
	}
	reasons := strings.ReplaceAll(model.Error(), "\n", "; ")
	if runtime == nil {
		return violated(invariant, "not refused", "the runtime accepts a request that must be refused: %s", reasons)
	}
	return violated(invariant, "refused by another name", "the runtime says %q, but the cause is: %s", runtime, reasons)
}

const (
	guardBytes = 64
	guardByte  = 0xa5
)

// Region is aligned memory with a guard on each side.
type Region struct {
	Bytes         []byte
	before, after []byte
}

// NewRegion returns size bytes, all zero.
func NewRegion(size int) Region {
	whole := make([]byte, size+2*guardBytes+heap.Alignment)
	start := guardBytes + int(-address(whole)%heap.Alignment)
	region := Region{Bytes: whole[start : start+size], before: whole[:start], after: whole[start+size:]}
	for _, guard := range [][]byte{region.before, region.after} {
		for i := range guard {
			guard[i] = guardByte
		}
	}
	return region
}

func (r Region) guarded() bool {
	changed := func(value byte) bool { return value != guardByte }
	return !slices.ContainsFunc(r.before, changed) && !slices.ContainsFunc(r.after, changed)
}

package tasks

import (
	"errors"
	"slices"

	"github.com/lockstep/lockstep/model/heap"
)

// Run is one run of an engine, from an empty heap.
type Run struct {
	sequence
	heap     *heap.Heap
	clusters int
	scopes   [][]*Step // what each open scope holds, outermost first
}

// NewRun starts a run on a device of that many clusters. It resets the heap,
// which still remembers the blocks of earlier runs.
func NewRun(ring *heap.Heap, clusters int) *Run {
	ring.Reset()
	return &Run{heap: ring, clusters: clusters}
}

// Steps returns the accepted tasks and launches, by ID. Do not change them.
func (r *Run) Steps() []*Step { return r.steps }

// Wrap returns a buffer that starts as a copy of the caller's bytes.
func (r *Run) Wrap(contents []byte) *Buffer {
	return &Buffer{
		Size:    len(contents),
		Bytes:   slices.Clone(contents),
		Defined: slices.Repeat([]bool{true}, len(contents)),
		owner:   &r.sequence,
	}
}

// Open starts a scope, within those that are open.
func (r *Run) Open() { r.scopes = append(r.scopes, nil) }

// Close ends the innermost scope, which must exist, and returns the steps that it held.
func (r *Run) Close() []*Step {
	held := r.scopes[len(r.scopes)-1]
	r.scopes = r.scopes[:len(r.scopes)-1]
	for _, step := range held {
		for _, output := range step.Outputs {
			output.closed = true
		}
	}
	r.settle()
	return held
}

// Submit runs a task, or refuses it.
func (r *Run) Submit(task Task) (*Step, error) {
	err := errors.Join(r.refusal(task), r.gangRefusal(task))
	fresh := slices.ContainsFunc(task.Arguments, func(a Argument) bool { return a.Access == Fresh })
	if fresh && len(r.scopes) == 0 {
		err = errors.Join(err, ErrNoScope)
	}
	if slices.ContainsFunc(task.Scalars, func(s Scalar) bool { return s.Parameter }) {
		err = errors.Join(err, ErrStale)
	}
	if err != nil {
		return nil, err
	}
	step, err := r.place(task, packedSize(task), 0)
	if err != nil {
		return nil, err
	}
	for _, output := range step.Outputs {
		output.materialize()
	}
	step.Calls = []Call{execute(task, step.Arguments, values(task.Scalars, nil))}
	if fresh {
		step.Held = true
		innermost := &r.scopes[len(r.scopes)-1]
		*innermost = append(*innermost, step)
	}
	r.settle()
	return step, nil
}

func (r *Run) gangRefusal(task Task) error {
	if task.SyncStart && task.Shape != Dummy && task.Blocks > task.Shape.Room(r.clusters) {
		return ErrGang
	}
	return nil
}

// place gives a task its slot and block, and accepts it.
func (r *Run) place(task Task, size int, tag uint64) (*Step, error) {
	block, err := r.heap.Allocate(size, tag)
	if err != nil {
		return nil, err
	}
	step := r.accept(task)
	step.Offset, step.Size, step.Affine = block.Offset, block.Size, block.Vouched
	return step, nil
}

// settle reclaims all that is not pinned: here every task has already finished.
// The heap's high-water mark is therefore the least that any schedule can have.
func (r *Run) settle() {
	if oldest := slices.IndexFunc(r.scopes, func(held []*Step) bool { return len(held) > 0 }); oldest >= 0 {
		if err := r.heap.Pin(r.scopes[oldest][0].ID); err != nil {
			panic("tasks: a held block was reclaimed: " + err.Error())
		}
	} else {
		r.heap.Unpin()
	}
	r.heap.ReleaseAll()
}

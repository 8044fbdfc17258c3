package graph

import (
	"fmt"
	"slices"
	"unsafe"

	"github.com/lockstep/lockstep/runtime/internal/operand"
	"github.com/lockstep/lockstep/runtime/ringheap"
	"github.com/lockstep/lockstep/runtime/seam/atomic"
)

// An Execution steps one launch through its storage; only a scheduler needs it.
// It holds just the pointers that heap bytes may not. The zero value is ready to
// bind, and it may be bound again once its last node is complete.
//
// After [Execution.Bind], one goroutine calls [Execution.Materialize] until it is
// done, and any calls [Execution.Ready] once. Whichever is told to activate runs
// [Definition.Roots], and from then on [Execution.Complete] names what is ready.
//
// It is not for users: it is exported for package engine. It keeps working, but gains nothing.
type Execution struct {
	definition *Definition
	block      []byte
	buffers    [][]byte    // what the boundary's views are views of
	states     []nodeState // in the block
	affine     bool
	confined   bool
}

// Bind writes a launch's header and boundary into a block of the heap, which was
// requested with the Definition's Tag and RequiredHeap plus StorageBytes.
//
// If the allocator vouches for the block, the nodes in it are used as they are.
// What the bytes claim is never consulted: after a wrap, an intact header can
// stand in front of nodes that another task has overwritten.
func (e *Execution) Bind(launch Launch, heap *ringheap.Heap, block ringheap.Block) error {
	if err := launch.Check(); err != nil {
		return err
	}
	d := launch.Definition
	if size := d.requiredHeap + d.layout.size; block.Size != size {
		return fmt.Errorf("%w: a block of %d bytes for a launch of %d", ErrRange, block.Size, size)
	}
	e.definition, e.block, e.buffers = d, heap.Bytes(block.Offset, block.Size), e.buffers[:0]
	e.affine, e.confined = block.Vouched, false

	*e.header() = header{magic: storageMagic, hash: d.hash, nodes: int32(len(d.nodes))}
	if e.affine {
		e.header().materialized = int32(len(d.nodes))
	}
	e.states = section[nodeState](e, statesOffset, len(d.nodes))
	offsets := e.viewOffsets()
	for index, buffer := range launch.Buffers {
		view := operand.Open(buffer)
		e.buffers = append(e.buffers, view.Data)
		offsets[index] = int64(view.Offset)
	}
	copy(e.scalars(), launch.Scalars)
	return nil
}

// Unbind lets go of the Definition and the buffers, and leaves the storage untouched.
func (e *Execution) Unbind() {
	clear(e.buffers)
	e.definition, e.block, e.states = nil, nil, nil
}

// Confine promises, after a Bind, that one goroutine will complete all the nodes. Joins then need no atomic operation.
func (e *Execution) Confine() { e.confined = true }

// Affine reports whether the last Bind found its nodes in place.
func (e *Execution) Affine() bool { return e.affine }

// Storage returns the bytes of the execution storage.
func (e *Execution) Storage() []byte {
	return unsafe.Slice((*byte)(e.base()), e.definition.layout.size)
}

// Materialize writes up to limit more nodes into the storage, and at least one
// if any remain. Once done, it reports whether the launch was already ready.
func (e *Execution) Materialize(limit int) (done, activate bool) {
	d, head := e.definition, e.header()
	if first := int(head.materialized); first < len(d.nodes) {
		end := first + min(max(limit, 1), len(d.nodes)-first)
		for node := first; node < end; node++ {
			e.states[node] = nodeState{wiring: d.wirings[node]}
		}
		from, to := &d.wirings[first], &d.wirings[end-1]
		copy(e.argPatches()[from.firstArg:], d.argPatches[from.firstArg:to.endArg])
		copy(e.scalarPatches()[from.firstScalar:], d.scalarPatches[from.firstScalar:to.endScalar])
		head.materialized = int32(end)
		if end < len(d.nodes) {
			return false, false
		}
	}
	return true, head.arrive()
}

// Ready says that all the launch waits for has finished, and reports whether it was already prepared.
func (e *Execution) Ready() (activate bool) { return e.header().arrive() }

// arrive is true for the second of "prepared" and "ready". The first must not touch the storage again.
func (h *header) arrive() bool { return h.arrivals.Add(1) == 2 }

// Load is [Launch.Load], with the node and the boundary read from the storage.
func (e *Execution) Load(node int, call *Call) {
	wired := &e.states[node].wiring
	e.definition.describe(node, call)
	if wired.firstArg != wired.endArg {
		e.loadArgs(wired, call)
	}
	if wired.firstScalar != wired.endScalar {
		e.loadScalars(wired, call)
	}
}

func (e *Execution) loadArgs(wired *wiring, call *Call) {
	offsets := e.viewOffsets()
	for _, patch := range e.argPatches()[wired.firstArg:wired.endArg] {
		source := e.block
		if patch.source != packedOutputs {
			source = e.buffers[patch.source][offsets[patch.source]:]
		}
		call.Args = append(call.Args, patch.extent.Of(source))
	}
}

func (e *Execution) loadScalars(wired *wiring, call *Call) {
	boundary := e.scalars()
	for _, patch := range e.scalarPatches()[wired.firstScalar:wired.endScalar] {
		call.Scalars = append(call.Scalars, patch.resolve(boundary))
	}
}

// Blocks returns a node's block counter, which lies in the storage.
func (e *Execution) Blocks(node int) *BlockCounter { return &e.states[node].blocks }

// Complete records that a node has finished, and appends the nodes that this
// makes ready. It is last for exactly one node, after which nothing touches the
// storage. Different nodes may complete at once.
func (e *Execution) Complete(node int, ready []int32) (_ []int32, last bool) {
	d, states := e.definition, e.states
	successors := d.successors[node]
	if len(successors) == 0 {
		// Every node leads to a sink, so counting the sinks is enough.
		return ready, d.sinks == 1 || e.header().sinksFinished.Add(1) == d.sinks
	}
	count := len(ready)
	ready = slices.Grow(ready, len(successors))[:count+len(successors)]
	if e.confined {
		for _, successor := range successors {
			if states[successor].joinAlone() {
				ready[count] = successor
				count++
			}
		}
		return ready[:count], false
	}
	for _, successor := range successors {
		if state := &states[successor]; state.predecessors == 1 || state.join() {
			ready[count] = successor
			count++
		}
	}
	return ready[:count], false
}

// join counts one finished predecessor, and is true for the last.
func (s *nodeState) join() bool {
	needed := s.predecessors // once counted, the storage may be another launch's
	if s.finishedPredecessors.Add(1) != needed {
		return false
	}
	s.finishedPredecessors = atomic.Int32{}
	return true
}

func (s *nodeState) joinAlone() bool {
	if s.finishedAlone++; s.finishedAlone != s.predecessors {
		return false
	}
	s.finishedAlone = 0
	return true
}

// A BlockCounter lets several schedulers share the blocks of one task. The zero value has none claimed.
//
// It is not for users: it is exported for package engine. It keeps working, but gains nothing.
type BlockCounter struct{ claimed, settled atomic.Int32 }

// Claim takes up to count of a task's blocks, and returns the range from first
// up to end. Once end is blocks there are no more, and the caller must not claim again.
func (c *BlockCounter) Claim(count, blocks int) (first, end int) {
	end = int(c.claimed.Add(int32(count)))
	return min(end-count, blocks), min(end, blocks)
}

// Settle counts one of the total things that the task's completion waits for.
// It is true for the last, which leaves the counter zero for the next execution.
func (c *BlockCounter) Settle(total int) (last bool) {
	if int(c.settled.Add(1)) != total {
		return false
	}
	*c = BlockCounter{}
	return true
}

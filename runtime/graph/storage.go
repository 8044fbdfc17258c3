package graph

import (
	"unsafe"

	"github.com/lockstep/lockstep/runtime/internal/operand"
	"github.com/lockstep/lockstep/runtime/seam/atomic"
)

// Execution storage lies in heap bytes, so none of the types in this file may
// hold a pointer. Its sections, in order:
//
//	header | node states | argument patches | scalar patches | view offsets | scalars
//
// The header and the last two are written at every launch. The rest is static,
// apart from counters that whoever fills them sets back to zero. A completed
// execution therefore leaves its nodes ready to run again.

// storageMagic marks a header for a person who reads a dump of the heap. It proves nothing.
const storageMagic = 0x6870617267736b6c

type header struct {
	magic, hash   uint64
	nodes         int32
	materialized  int32
	arrivals      atomic.Int32 // of "prepared" and "ready"
	sinksFinished atomic.Int32
	_             [32]byte
}

type nodeState struct {
	wiring
	finishedPredecessors atomic.Int32
	finishedAlone        int32 // the same count, in a confined execution
	blocks               BlockCounter
	_                    int32 // keeps the next section aligned
}

// wiring is a node's count of predecessors, and its ranges of the two patch lists.
type wiring struct {
	predecessors           int32
	firstArg, endArg       int32
	firstScalar, endScalar int32
}

// packedOutputs is the source of an argument that lies in the launch's own block.
const packedOutputs = -1

// An argPatch places an argument in a boundary view, or in the packed outputs.
type argPatch struct {
	_      [0]uint64 // keeps the next section aligned
	extent operand.Extent
	source int32
	access Access
}

// A scalarPatch is a constant, or the index of a boundary scalar.
type scalarPatch struct {
	value    uint64
	boundary bool
}

func (p scalarPatch) resolve(boundary []uint64) uint64 {
	if p.boundary {
		return boundary[p.value]
	}
	return p.value
}

// A layout holds the offsets of the sections after the node states, and the size of the whole.
type layout struct{ argPatches, scalarPatches, viewOffsets, scalars, size int }

const statesOffset = int(unsafe.Sizeof(header{}))

func layOut(d *Definition) layout {
	var l layout
	l.argPatches = after[nodeState](statesOffset, len(d.nodes))
	l.scalarPatches = after[argPatch](l.argPatches, len(d.argPatches))
	l.viewOffsets = after[scalarPatch](l.scalarPatches, len(d.scalarPatches))
	l.scalars = after[int64](l.viewOffsets, len(d.parameters))
	l.size = operand.Align(after[uint64](l.scalars, d.scalars))
	return l
}

// after returns where a section of count elements ends.
func after[T any](offset, count int) int {
	var element T
	return offset + count*int(unsafe.Sizeof(element))
}

// base computes the storage's address: right after the packed outputs.
func (e *Execution) base() unsafe.Pointer {
	return unsafe.Pointer(&e.block[e.definition.requiredHeap])
}

// section views part of the storage. An empty one may lie at the very end, where no pointer may point.
func section[T any](e *Execution, offset, count int) []T {
	if count == 0 {
		return nil
	}
	return unsafe.Slice((*T)(unsafe.Add(e.base(), offset)), count)
}

func (e *Execution) header() *header { return (*header)(e.base()) }

func (e *Execution) argPatches() []argPatch {
	return section[argPatch](e, e.definition.layout.argPatches, len(e.definition.argPatches))
}

func (e *Execution) scalarPatches() []scalarPatch {
	return section[scalarPatch](e, e.definition.layout.scalarPatches, len(e.definition.scalarPatches))
}

func (e *Execution) viewOffsets() []int64 {
	return section[int64](e, e.definition.layout.viewOffsets, len(e.definition.parameters))
}

func (e *Execution) scalars() []uint64 {
	return section[uint64](e, e.definition.layout.scalars, e.definition.scalars)
}

// Package tasks is the reference for tasks, scopes and recorded graphs. It runs
// each task the moment it is submitted, so its results are by construction those
// of running the tasks one by one. Alongside, it says which earlier tasks each one
// must wait for, which requests are refused, and where in the heap outputs go.
package tasks

import (
	"errors"
	"math/bits"
)

// The refusals. A refused call changes nothing, and its error wraps every one of
// these that applies, since the runtime may name any of them. A request that is
// otherwise sound can still be refused by the heap, with that package's errors.
var (
	ErrTask     = errors.New("shape, block count or output size out of range")
	ErrRange    = errors.New("view outside its buffer")
	ErrStale    = errors.New("names something of a closed scope or another run")
	ErrNoScope  = errors.New("fresh output outside any scope")
	ErrGang     = errors.New("gang larger than the device")
	ErrAccess   = errors.New("node exceeds a parameter's declared access")
	ErrBoundary = errors.New("boundary does not match the graph")
)

// Shape is the set of cores that one block needs. A lone vector core means either one.
type Shape uint8

// The cores of a cluster. A Dummy needs none, and runs no kernel.
const (
	Dummy Shape = 0
	AIC   Shape = 1
	AIV0  Shape = 2
	AIV1  Shape = 4
)

// Parts returns the number of cores that one block takes.
func (s Shape) Parts() int { return bits.OnesCount8(uint8(s)) }

// Room returns how many blocks fit a device at once.
func (s Shape) Room(clusters int) int {
	if s == AIV0 || s == AIV1 {
		return 2 * clusters
	}
	return clusters
}

// Access says what a task does with an argument.
type Access uint8

// The accesses. A Fresh argument is a new buffer, which its task writes.
const (
	Read      Access = 1
	Write     Access = 2
	ReadWrite        = Read | Write
	Fresh            = Write | 4
)

// Reads reports whether the access includes reading.
func (a Access) Reads() bool { return a&Read != 0 }

// Writes reports whether the access includes writing.
func (a Access) Writes() bool { return a&Write != 0 }

// Argument is a view with an access. A Fresh one gives only its Length.
type Argument struct {
	View
	Access Access
}

// Scalar is a constant or, in a graph, one of the launch's scalars.
type Scalar struct {
	Value     uint64 // the constant, or the index
	Parameter bool
}

// Task is a request to run a kernel.
type Task struct {
	Kernel    Kernel
	Shape     Shape
	Blocks    int
	SyncStart bool
	Arguments []Argument
	Grids     []Grid // by argument; those that are missing are zero
	Scalars   []Scalar
	After     []*Step
}

// Step is an accepted task, graph node or launch, with all that is predicted of it.
type Step struct {
	Task // for a launch, a dummy whose arguments are the boundary

	ID       int   // the place in its run or graph, from 0
	Required []int // ascending: explicit edges, and each byte's last writer and readers
	Uses     []int // the other tasks whose fresh outputs it touches

	Outputs     []*Buffer // its fresh outputs; for a launch, those of all nodes
	OutputBytes int       // their packed size
	Offset      int       // of its block in the heap; for a node, within the packed outputs
	Size        int       // of its block: OutputBytes, and then a launch's execution storage
	Held        bool      // by the scope that was innermost
	Affine      bool      // the heap vouches for this launch's storage

	Graph *Graph // what a launch runs
	Calls []Call // one for a task; for a launch, one for each node

	owner *sequence
}

// MayWaitFor reports whether an edge from an earlier step would be justified.
func (s *Step) MayWaitFor(earlier *Step) bool {
	for _, explicit := range s.After {
		if explicit == earlier {
			return true
		}
	}
	before := earlier.footprint()
	for _, mine := range s.footprint() {
		for _, theirs := range before {
			if conflict(mine, theirs) {
				return true
			}
		}
	}
	return false
}

func conflict(a, b Argument) bool {
	return (a.Access.Writes() || b.Access.Writes()) && a.overlaps(b.View)
}

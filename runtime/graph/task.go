// Package graph describes tasks, and records bodies of them for replay.
//
// A [Task] names the bytes that it reads and writes: ranges of a [Buffer], or tiles
// of a [Matrix]. Tasks that share a byte, with at least one write, run in the order
// of submission; others may run at once.
// The result equals running them all one by one.
//
// [Record] turns a body of tasks into an immutable [Definition], whose edges are
// found once. A [Launch] runs it on new buffers and scalars as a single task,
// with one allocation: the nodes' packed outputs, then the [Execution] storage.
//
// Packages engine and streams run what this package describes. [Execution], [BlockCounter]
// and [Cache] are the engine's machinery, and are not for users.
package graph

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"

	"github.com/lockstep/lockstep/runtime/cores"
	"github.com/lockstep/lockstep/runtime/internal/operand"
)

// The causes of a refusal. A refused call changes nothing.
var (
	// ErrTask is a shape, block count, access, size or signature that makes no sense.
	ErrTask = operand.ErrTask
	// ErrRange is a range outside its buffer, or an output or parameter that does not exist.
	ErrRange = operand.ErrRange
	// ErrStale is an output whose scope has closed, or a value from another run or recording.
	ErrStale = operand.ErrStale
	// ErrAccess is a node that uses a parameter beyond its declared access.
	ErrAccess = errors.New("access exceeds the parameter's")
	// ErrTooManyNodes is a body that outgrows [Signature.MaxNodes].
	ErrTooManyNodes = errors.New("too many nodes")
	// ErrEmpty is a body without tasks.
	ErrEmpty = errors.New("graph has no nodes")
	// ErrBoundary is a launch that does not match its Definition's signature.
	ErrBoundary = errors.New("mismatched boundary")
)

// ErrPanic matches the error of a kernel that did not return.
var ErrPanic = errors.New("kernel panicked")

// MaxBlocks is the most blocks that a task may have.
const MaxBlocks = 1 << 24

// A Task is a kernel with its arguments. Submitting one copies its slices, so they may be reused.
type Task struct {
	// Name appears in errors and reports.
	Name string
	// Kernel is the work. A task without one is a dummy, which only joins edges and takes no core.
	Kernel Kernel
	// Shape is the cores that each block needs: by default, either vector core.
	Shape cores.Shape
	// Blocks is how many independent pieces the work has: by default, 1.
	Blocks int
	// SyncStart holds the task back until there are idle cores for all of its blocks.
	SyncStart bool
	// Args become [Call.Args], and order the task after those that it conflicts with.
	Args []Arg
	// Scalars become [Call.Scalars].
	Scalars []Scalar
	// After lists further tasks that must finish first.
	After []Handle
}

// A Submitter takes tasks. A body written against it can be recorded, or run directly on an engine.
type Submitter interface {
	Submit(task Task) (Handle, error)
}

// A Node is a task as a scheduler sees it, with its defaults filled in.
type Node struct {
	Name      string
	Kernel    Kernel
	Blocks    int
	Offset    int         // in a Definition, where the node's outputs begin among the packed outputs
	Shape     cores.Shape // cores.None for a dummy, and only then
	SyncStart bool
	Plain     bool // one call of a kernel, with no arguments and no scalars
}

// Node checks the task's shape and block count, and fills in their defaults.
func (t *Task) Node() (Node, error) {
	switch {
	case !t.Shape.Valid():
		return Node{}, fmt.Errorf("%w: unknown %v", ErrTask, t.Shape)
	case t.Blocks < 0 || t.Blocks > MaxBlocks:
		return Node{}, fmt.Errorf("%w: %d blocks, need 1 to %d", ErrTask, t.Blocks, MaxBlocks)
	case t.Kernel == nil:
		return Node{Name: t.Name, Blocks: 1}, nil
	}
	node := Node{Name: t.Name, Kernel: t.Kernel, Shape: t.Shape, Blocks: max(t.Blocks, 1), SyncStart: t.SyncStart}
	node.Plain = len(t.Args)+len(t.Scalars) == 0 && node.Blocks == 1 && !node.Shape.Mixed()
	if node.Shape == cores.None {
		node.Shape = cores.AIV
	}
	return node, nil
}

// A Kernel is called once for each block, on each core of the task's shape.
// Those calls may overlap, so they must write different bytes. A kernel must
// not wait for another, nor submit tasks.
type Kernel func(*Call) error

// A Call is what a kernel is given. It is reused, so a kernel must neither keep it nor change its fields.
type Call struct {
	Context       context.Context // cancelled when the run fails
	Task          uint64          // the task's place in its run; for a node, that of its launch
	Node          int             // the node's index, or -1 for a task submitted directly
	Core          int             // the core's id on the device
	Block, Blocks int
	Part, Parts   int // which of a MIX shape's cores this is, in the order AIC, AIV0, AIV1
	Args          [][]byte
	Scalars       []uint64
	// Layouts has an entry for each argument if any is a [Matrix], and is empty otherwise. [AsTile] reads it.
	Layouts []Layout
}

// Run calls the kernel, and turns a panic into a [*PanicError].
func (k Kernel) Run(call *Call) (err error) {
	returned := false
	defer func() {
		if returned {
			return
		}
		if value := recover(); value != nil {
			err = &PanicError{Value: value, Stack: debug.Stack()}
		}
	}()
	err = k(call)
	returned = true
	return err
}

// A PanicError is a kernel's panic. It matches [ErrPanic].
type PanicError struct {
	Value any
	Stack []byte
}

// Error returns the panic's value, without the stack.
func (e *PanicError) Error() string { return fmt.Sprintf("%v: %v", ErrPanic, e.Value) }

// Unwrap returns [ErrPanic].
func (e *PanicError) Unwrap() error { return ErrPanic }

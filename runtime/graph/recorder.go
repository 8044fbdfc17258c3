package graph

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/runtime/internal/hazard"
	"github.com/lockstep/lockstep/runtime/internal/operand"
	"github.com/lockstep/lockstep/runtime/ringheap"
)

const (
	defaultMaxNodes = 1024
	nodeLimit       = 1 << 24
	// parameterLimit bounds buffers and scalars alike, so that a launch is checked without allocating.
	parameterLimit = 1024
	// sourceShift gives each source of bytes its own stretch of addresses while recording.
	sourceShift = 40
)

// A Parameter is a boundary buffer, supplied at each launch. The launch as a
// whole is ordered against other tasks as if it used all Size bytes with Access.
type Parameter struct {
	Size   int
	Access Access
}

// A Signature says what may differ between launches of a Definition.
type Signature struct {
	Buffers []Parameter // at most 1,024
	Scalars int         // at most 1,024
	// MaxNodes is the most tasks that the body may submit: 1,024 by default, at most 2^24.
	MaxNodes int
}

func (s Signature) check() error {
	switch {
	case len(s.Buffers) > parameterLimit:
		return fmt.Errorf("%w: %d boundary buffers, need at most %d", ErrTask, len(s.Buffers), parameterLimit)
	case s.Scalars < 0 || s.Scalars > parameterLimit:
		return fmt.Errorf("%w: %d boundary scalars, need 0 to %d", ErrTask, s.Scalars, parameterLimit)
	case s.MaxNodes < 0 || s.MaxNodes > nodeLimit:
		return fmt.Errorf("%w: MaxNodes %d, need 1 to %d", ErrTask, s.MaxNodes, nodeLimit)
	}
	for index, parameter := range s.Buffers {
		if parameter.Size < 0 || parameter.Size > ringheap.MaxBytes || parameter.Access < Read || parameter.Access > ReadWrite {
			return fmt.Errorf("%w: boundary buffer %d has size %d and access %d", ErrTask, index, parameter.Size, parameter.Access)
		}
	}
	return nil
}

// A Recorder collects the tasks of a body. They may name its parameters and one
// another's outputs, but no other memory.
type Recorder struct {
	origin     *operand.Origin
	definition *Definition // nil once the body has returned
	maxNodes   int
	outputs    [][]operand.Extent // by node
	hazards    hazard.Tracker
	conflicts  []uint64
}

// Record calls body once, runs none of its kernels, and returns its tasks as a
// Definition. An error from body is returned as it is.
func Record(signature Signature, body func(*Recorder) error) (*Definition, error) {
	if err := signature.check(); err != nil {
		return nil, err
	}
	if body == nil {
		return nil, fmt.Errorf("%w: the body is nil", ErrEmpty)
	}
	definition := &Definition{parameters: slices.Clone(signature.Buffers), scalars: signature.Scalars}
	recorder := &Recorder{origin: new(operand.Origin), definition: definition, maxNodes: cmp.Or(signature.MaxNodes, defaultMaxNodes)}
	err := body(recorder)
	recorder.definition = nil
	if err != nil {
		return nil, err
	}
	if definition.Len() == 0 {
		return nil, ErrEmpty
	}
	definition.seal()
	return definition, nil
}

// Buffer returns the boundary buffer at an index of [Signature.Buffers].
func (r *Recorder) Buffer(index int) Buffer {
	source := operand.Handle{Origin: r.origin}
	return Buffer(operand.Seal(operand.View{Kind: operand.Parameter, Source: source, Index: index, Length: operand.Whole}))
}

// Scalar returns the boundary scalar at an index below [Signature.Scalars].
func (r *Recorder) Scalar(index int) Scalar {
	return Scalar(operand.Seal(operand.Scalar{Origin: r.origin, Value: uint64(index)}))
}

// A draft is a task that has been checked, and is not yet part of the Definition.
type draft struct {
	node    Node
	args    []argPatch
	layouts []Layout // by argument
	scalars []scalarPatch
	outputs []operand.Extent
	end     int // of the packed outputs, with this node's
}

// Submit adds a task as the next node. After a refusal the body may go on.
func (r *Recorder) Submit(task Task) (Handle, error) {
	checked, err := r.check(&task)
	if err != nil {
		return Handle{}, fmt.Errorf("graph: recording task %q: %w", task.Name, err)
	}
	id := uint64(r.definition.Len())
	r.conflicts = r.conflicts[:0]
	for _, earlier := range task.After {
		r.conflicts = append(r.conflicts, earlier.ID())
	}
	for index, arg := range checked.args {
		start := uint64(arg.source-packedOutputs)<<sourceShift + uint64(arg.extent.Offset)
		span := hazard.Span{Start: start, End: start + uint64(arg.extent.Size)}
		region := operand.Grid(checked.layouts[index]).Region(span)
		r.conflicts = r.hazards.Access(id, region, arg.access&Write != 0, r.conflicts)
	}
	slices.Sort(r.conflicts)
	r.definition.add(&checked, slices.Compact(r.conflicts))
	r.outputs = append(r.outputs, checked.outputs)
	return Handle(operand.Seal(operand.Handle{Origin: r.origin, ID: id})), nil
}

func (r *Recorder) check(task *Task) (checked draft, err error) {
	switch {
	case r.definition == nil:
		return checked, fmt.Errorf("%w: the recording is over", ErrStale)
	case r.definition.Len() == r.maxNodes:
		return checked, fmt.Errorf("%w: MaxNodes is %d", ErrTooManyNodes, r.maxNodes)
	}
	if checked.node, err = task.Node(); err != nil {
		return checked, err
	}
	for index, earlier := range task.After {
		if operand.Open(earlier).Origin != r.origin {
			return checked, fmt.Errorf("%w: After[%d] is not of this recording", ErrStale, index)
		}
	}
	for index, scalar := range task.Scalars {
		if err := r.addScalar(&checked, operand.Open(scalar)); err != nil {
			return checked, fmt.Errorf("scalar %d: %w", index, err)
		}
	}
	checked.node.Offset, checked.end = r.definition.requiredHeap, r.definition.requiredHeap
	for index, arg := range task.Args {
		if err := r.addArg(&checked, operand.Open(arg)); err != nil {
			return checked, fmt.Errorf("argument %d: %w", index, err)
		}
	}
	if checked.end > ringheap.MaxBytes {
		return checked, fmt.Errorf("%w: the packed outputs pass %d bytes", ringheap.ErrTooLarge, ringheap.MaxBytes)
	}
	return checked, nil
}

func (r *Recorder) addScalar(to *draft, scalar operand.Scalar) error {
	switch {
	case scalar.Origin != nil && scalar.Origin != r.origin:
		return fmt.Errorf("%w: a parameter of another recording", ErrStale)
	case scalar.Origin != nil && scalar.Value >= uint64(r.definition.scalars):
		return fmt.Errorf("%w: boundary scalar %d of %d", ErrRange, int(scalar.Value), r.definition.scalars)
	}
	to.scalars = append(to.scalars, scalarPatch{value: scalar.Value, boundary: scalar.Origin != nil})
	return nil
}

func (r *Recorder) addArg(to *draft, arg operand.Arg) error {
	err := arg.Check()
	if err != nil {
		return err
	}
	patch := argPatch{source: packedOutputs, access: Access(arg.Access)}
	switch {
	case arg.Kind == operand.Fresh:
		patch.extent = operand.Extent{Offset: to.end, Size: arg.Length}
		to.outputs = append(to.outputs, patch.extent)
		to.end = operand.Pack(to.end, arg.Length)
	case arg.Source.Origin != r.origin:
		err = fmt.Errorf("%w: a node may name only its recording's parameters and outputs", ErrStale)
	case arg.Kind == operand.Output:
		patch.extent, err = arg.LocateOutput(r.outputs[arg.Source.ID])
	default:
		patch.source = int32(arg.Index)
		patch.extent, err = r.locateParameter(&arg)
	}
	to.args = append(to.args, patch)
	to.layouts = append(to.layouts, Layout(arg.Grid))
	return err
}

func (r *Recorder) locateParameter(arg *operand.Arg) (operand.Extent, error) {
	parameters := r.definition.parameters
	if arg.Index < 0 || arg.Index >= len(parameters) {
		return operand.Extent{}, fmt.Errorf("%w: boundary buffer %d of %d", ErrRange, arg.Index, len(parameters))
	}
	extent, err := arg.Locate(operand.Extent{Size: parameters[arg.Index].Size})
	if err == nil && Access(arg.Access)&^parameters[arg.Index].Access != 0 {
		err = fmt.Errorf("%w: boundary buffer %d", ErrAccess, arg.Index)
	}
	return extent, err
}

package graph

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/runtime/internal/hazard"
	"github.com/lockstep/lockstep/runtime/internal/operand"
)

// A Launch is one submission of a Definition, with its boundary.
type Launch struct {
	Definition *Definition
	// Buffers has a view of exactly the declared size for each parameter. A view
	// that the graph writes may overlap no other: the recorded edges assume so.
	Buffers []Buffer
	Scalars []uint64
	// After lists further tasks that must finish first.
	After []Handle
}

// Check reports whether the boundary matches the Definition. The buffers must
// come from [Wrap]; an engine resolves fresh outputs before it checks.
func (l Launch) Check() error {
	d := l.Definition
	switch {
	case d == nil || d.Len() == 0:
		return fmt.Errorf("%w: the launch has no recorded Definition", ErrBoundary)
	case len(l.Buffers) != len(d.parameters):
		return fmt.Errorf("%w: %d buffers for %d parameters", ErrBoundary, len(l.Buffers), len(d.parameters))
	case len(l.Scalars) != d.scalars:
		return fmt.Errorf("%w: %d scalars for %d parameters", ErrBoundary, len(l.Scalars), d.scalars)
	}
	for index, buffer := range l.Buffers {
		if err := checkView(operand.Open(buffer), d.parameters[index].Size); err != nil {
			return fmt.Errorf("buffer %d: %w", index, err)
		}
	}
	if len(l.Buffers) < 2 {
		return nil
	}
	return l.checkAliases()
}

func checkView(view operand.View, size int) error {
	if view.Kind != operand.Memory {
		return fmt.Errorf("%w: an output or parameter, outside its run or recording", ErrStale)
	}
	extent, err := view.Locate(operand.Extent{Size: len(view.Data)})
	if err == nil && extent.Size != size {
		err = fmt.Errorf("%w: %d bytes for a parameter of %d", ErrBoundary, extent.Size, size)
	}
	return err
}

// checkAliases sweeps the views in address order for two that overlap while one is written.
func (l Launch) checkAliases() error {
	var room [parameterLimit]uint16
	order := room[:0]
	for index, parameter := range l.Definition.parameters {
		if parameter.Size > 0 {
			order = append(order, uint16(index))
		}
	}
	span := func(index uint16) hazard.Span { return operand.Addresses(l.bytes(int(index))) }
	slices.SortFunc(order, func(a, b uint16) int { return cmp.Compare(span(a).Start, span(b).Start) })
	var usedEnd, writtenEnd uint64
	for _, index := range order {
		view, written := span(index), l.Definition.parameters[index].Access&Write != 0
		if view.Start < writtenEnd || written && view.Start < usedEnd {
			return fmt.Errorf("%w: buffer %d overlaps another, and one of them is written", ErrBoundary, index)
		}
		usedEnd = max(usedEnd, view.End)
		if written {
			writtenEnd = view.End
		}
	}
	return nil
}

func (l Launch) bytes(buffer int) []byte {
	view := operand.Open(l.Buffers[buffer])
	return view.Data[view.Offset:][:view.Length]
}

// Load prepares a call to a node of a checked launch, without execution storage.
// outputs holds the packed outputs, [Definition.RequiredHeap] bytes. It sets
// Node, Blocks, Parts, Args, Layouts and Scalars, and reuses the call's slices.
func (l Launch) Load(node int, outputs []byte, call *Call) {
	d := l.Definition
	wired := d.wirings[node]
	d.describe(node, call)
	for _, patch := range d.argPatches[wired.firstArg:wired.endArg] {
		source := outputs
		if patch.source != packedOutputs {
			source = l.bytes(int(patch.source))
		}
		call.Args = append(call.Args, patch.extent.Of(source))
	}
	for _, patch := range d.scalarPatches[wired.firstScalar:wired.endScalar] {
		call.Scalars = append(call.Scalars, patch.resolve(l.Scalars))
	}
}

// describe starts a call to a node, with no arguments or scalars yet.
func (d *Definition) describe(node int, call *Call) {
	spec := &d.nodes[node]
	call.Node, call.Blocks, call.Parts = node, spec.Blocks, operand.Parts(spec.Shape)
	call.Args = call.Args[:0]
	call.Scalars = call.Scalars[:0]
	call.Layouts = call.Layouts[:0]
	if node < len(d.layouts) {
		call.Layouts = append(call.Layouts, d.layouts[node]...)
	}
}

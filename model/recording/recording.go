// Package recording is the reference for what package tasks leaves open about a
// recorded graph: when two recordings are one Definition, and how many slices
// it takes to write one into execution storage.
package recording

import (
	"slices"
	"strconv"

	"github.com/lockstep/lockstep/model/tasks"
)

// PackedOutputs is the Source of a [Place] among the graph's own outputs.
const PackedOutputs = -1

// A Place is where a node's argument lies: in a parameter, or in the packed outputs.
type Place struct {
	Source, Offset, Length int
	Access                 tasks.Access
}

// A Node is everything about a node that a launch could show.
type Node struct {
	Name         string
	Kernel       tasks.Kernel
	Shape        tasks.Shape
	Blocks       int
	SyncStart    bool
	Offset       int
	Predecessors []int
	Places       []Place
	Grids        []tasks.Grid // by place
	Scalars      []tasks.Scalar
}

// Content is the identity of a Definition.
type Content struct {
	Parameters   []tasks.Parameter
	Scalars      int
	RequiredHeap int
	Nodes        []Node
}

// Add appends one of a graph's nodes. The caller gives its edges, because a
// runtime may keep more of the justified ones than are required.
func (c *Content) Add(graph *tasks.Graph, step *tasks.Step, name string, predecessors []int) {
	node := Node{
		Name: name, Kernel: step.Kernel, Shape: step.Shape, Blocks: step.Blocks, SyncStart: step.SyncStart,
		Offset: step.Offset, Predecessors: predecessors, Scalars: step.Scalars,
	}
	for i, argument := range step.Arguments {
		node.Grids = append(node.Grids, step.GridOf(i))
		place := Place{PackedOutputs, argument.Offset, argument.Length, argument.Access & tasks.ReadWrite}
		if creator := argument.Buffer.Creator; creator != nil {
			place.Offset += creator.Offset + argument.Buffer.Offset
		} else {
			place.Source = slices.Index(graph.Buffers(), argument.Buffer)
		}
		node.Places = append(node.Places, place)
	}
	c.Nodes, c.RequiredHeap = append(c.Nodes, node), graph.RequiredHeap()
}

// spelling writes out every field, each group under a letter of its own.
func (c *Content) spelling() string {
	var text []byte
	group := func(letter byte, numbers ...int64) {
		text = append(text, letter)
		for _, number := range numbers {
			text = append(strconv.AppendInt(text, number, 10), ' ')
		}
	}
	group('g', int64(c.Scalars), int64(c.RequiredHeap))
	for _, parameter := range c.Parameters {
		group('p', int64(parameter.Size), int64(parameter.Access))
	}
	for _, node := range c.Nodes {
		group('n', int64(node.Kernel.Skip), int64(node.Kernel.Limit), int64(node.Shape), int64(node.Blocks), int64(node.Offset))
		text = strconv.AppendBool(strconv.AppendQuote(text, node.Name), node.SyncStart)
		for _, earlier := range node.Predecessors {
			group('e', int64(earlier))
		}
		for _, place := range node.Places {
			group('a', int64(place.Source), int64(place.Offset), int64(place.Length), int64(place.Access))
		}
		for _, grid := range node.Grids {
			group('t', int64(grid.Width), int64(grid.Stride))
		}
		for _, scalar := range node.Scalars {
			group('s', int64(scalar.Value))
			text = strconv.AppendBool(text, scalar.Parameter)
		}
	}
	return string(text)
}

// A Catalogue numbers contents in the order they are first seen. The zero value is empty.
type Catalogue struct{ numbers map[string]int }

// Intern returns the content's number. Two contents share one only if they are equal in full.
func (c *Catalogue) Intern(content *Content) int {
	key := content.spelling()
	if c.numbers == nil {
		c.numbers = map[string]int{}
	}
	if _, known := c.numbers[key]; !known {
		c.numbers[key] = len(c.numbers)
	}
	return c.numbers[key]
}

// Len returns the number of distinct contents.
func (c *Catalogue) Len() int { return len(c.numbers) }

// Slices returns how many slices prepare a launch. An affine replay finds its nodes in place.
func Slices(nodes, slice int, affine bool) int {
	if affine {
		return 1
	}
	return (nodes + slice - 1) / slice
}

// Package recording is the reference for what package tasks leaves open about a
// recorded graph: when two recordings are one Definition, and how many slices
// it takes to write one into execution storage.
package recording

import (
	"fmt"
	"slices"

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
	for _, argument := range step.Arguments {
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

// A Catalogue numbers contents in the order they are first seen. The zero value is empty.
type Catalogue struct{ numbers map[string]int }

// Intern returns the content's number. Two contents share one only if they are equal in full.
func (c *Catalogue) Intern(content *Content) int {
	key := fmt.Sprint(*content)
	for _, node := range content.Nodes {
		key += fmt.Sprintf("%q", node.Name) // unquoted, a name could pass for other fields
	}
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

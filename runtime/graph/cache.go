package graph

import (
	"bytes"
	"encoding/binary"
	"hash/fnv"
	"log/slog"
	"slices"
	"unsafe"
)

// A Cache keeps one Definition for each content, so that a body recorded again
// is still an affine replay. The zero value is empty. It belongs to one goroutine.
//
// It is not for users, who get the same from Engine.Record. It keeps working, but gains nothing.
type Cache struct {
	byKey    map[cacheKey][]*Definition
	variants map[uint64]int // by Definition.Hash: how many are kept, with different kernels
	count    int
}

// A cacheKey hashes the content and, unlike Definition.Hash, which func values the kernels are.
type cacheKey struct{ content, kernels uint64 }

// manyVariants is more recordings with one content than a program would make on purpose.
const manyVariants = 256

// Intern returns the first Definition it was given with the same full content
// as d; the hash only narrows the search. Kernels are the same when they are
// one func value, so a closure made anew is new content.
func (c *Cache) Intern(d *Definition) *Definition {
	key := cacheKey{d.hash, d.kernelHash()}
	for _, known := range c.byKey[key] {
		if known.sameContent(d) {
			return known
		}
	}
	if c.byKey == nil {
		c.byKey, c.variants = map[cacheKey][]*Definition{}, map[uint64]int{}
	}
	c.byKey[key] = append(c.byKey[key], d)
	c.count++
	if c.variants[d.hash]++; c.variants[d.hash] == manyVariants {
		slog.Warn("graph: one body is recorded again and again with new closures as kernels, and every recording is kept; "+
			"make the kernels once, or use graph.Record", "recordings", manyVariants, "first_node", d.nodes[0].Name)
	}
	return d
}

// Len returns the number of Definitions kept.
func (c *Cache) Len() int { return c.count }

func (d *Definition) sameContent(other *Definition) bool {
	sameKernel := func(a, b Node) bool { return closure(a.Kernel) == closure(b.Kernel) }
	return slices.EqualFunc(d.nodes, other.nodes, sameKernel) && bytes.Equal(d.content(), other.content())
}

// closure returns what a func value points to: its code with its captured variables.
func closure(kernel Kernel) unsafe.Pointer { return *(*unsafe.Pointer)(unsafe.Pointer(&kernel)) }

// kernelHash is stable, since Go does not move what has escaped to its heap.
func (d *Definition) kernelHash() (hash uint64) {
	const largeOdd = 0x9e3779b97f4a7c15
	for index := range d.nodes {
		hash = (hash + uint64(uintptr(closure(d.nodes[index].Kernel)))) * largeOdd
	}
	return hash
}

func (d *Definition) contentHash() uint64 {
	hash := fnv.New64a()
	_, _ = hash.Write(d.content()) // a hash's Write cannot fail
	return hash.Sum64()
}

// content encodes everything but the kernels. Each list but the last follows its length, so no two contents encode alike.
func (d *Definition) content() []byte {
	encoded := appendNumbers(nil, d.requiredHeap, d.scalars, len(d.parameters), len(d.nodes), len(d.argPatches), len(d.scalarPatches))
	for _, parameter := range d.parameters {
		encoded = appendNumbers(encoded, parameter.Size, int(parameter.Access))
	}
	for index, node := range d.nodes {
		wired := d.wirings[index]
		encoded = appendNumbers(encoded, wired.predecessors, wired.endArg, wired.endScalar)
		encoded = appendNumbers(encoded, d.Predecessors(index)...)
		encoded = appendNumbers(encoded, int(node.Shape), node.Blocks, bit(node.SyncStart), node.Offset, len(node.Name))
		encoded = append(encoded, node.Name...)
	}
	for _, arg := range d.argPatches {
		encoded = appendNumbers(encoded, int(arg.source), int(arg.access), arg.extent.Offset, arg.extent.Size)
	}
	for _, scalar := range d.scalarPatches {
		encoded = appendNumbers(encoded, scalar.value, uint64(bit(scalar.boundary)))
	}
	for node, layouts := range d.layouts {
		for _, layout := range layouts {
			encoded = appendNumbers(encoded, node, layout.Rows, layout.RowBytes, layout.Stride)
		}
	}
	return encoded
}

func appendNumbers[T int | int32 | uint64](encoded []byte, numbers ...T) []byte {
	for _, number := range numbers {
		encoded = binary.AppendVarint(encoded, int64(number))
	}
	return encoded
}

func bit(set bool) int {
	if set {
		return 1
	}
	return 0
}

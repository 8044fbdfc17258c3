package streams

import (
	"cmp"
	"slices"
)

// maxLanes is how many in-order streams one launch may use: its launch stream
// and three side streams.
const maxLanes = 4

// A Segment is a chain of nodes that runs back to back on one stream and
// completes one signal.
type Segment struct {
	Nodes  []int // in running order
	Level  int   // the longest distance from a segment that waits for nothing
	Stream int   // 0 is the launch stream; 1 to 3 are its side streams
}

// plan is the part of an Instance that depends only on the graph's edges.
type plan struct {
	segments  []Segment // numbered by their first nodes, which is a topological order
	producers [][]int   // by segment: the segments it depends on
	order     []int     // segment numbers, level by level
	lanes     int
}

// newPlan plans a graph given as each node's distinct predecessors, all of
// which come before it.
func newPlan(predecessors [][]int32) plan {
	p := cut(predecessors)
	p.level()
	p.deal()
	return p
}

// cut keeps an edge inside a segment only if it is its source's sole out-edge
// and its target's sole in-edge. So segments meet only at their ends.
func cut(predecessors [][]int32) plan {
	fanOut := make([]int, len(predecessors))
	for _, sources := range predecessors {
		for _, source := range sources {
			fanOut[source]++
		}
	}
	var p plan
	segmentOf := make([]int, len(predecessors))
	for node, sources := range predecessors {
		if len(sources) == 1 && fanOut[sources[0]] == 1 {
			segmentOf[node] = segmentOf[sources[0]]
			chain := &p.segments[segmentOf[node]]
			chain.Nodes = append(chain.Nodes, node)
			continue
		}
		producers := make([]int, len(sources))
		for i, source := range sources {
			producers[i] = segmentOf[source]
		}
		segmentOf[node] = len(p.segments)
		p.segments = append(p.segments, Segment{Nodes: []int{node}})
		p.producers = append(p.producers, producers)
	}
	return p
}

func (p *plan) level() {
	p.order = make([]int, len(p.segments))
	for number := range p.segments {
		segment := &p.segments[number]
		for _, producer := range p.producers[number] {
			segment.Level = max(segment.Level, p.segments[producer].Level+1)
		}
		p.order[number] = number
	}
	slices.SortStableFunc(p.order, func(a, b int) int {
		return cmp.Compare(p.segments[a].Level, p.segments[b].Level)
	})
}

// deal hands out each level round-robin. No level is wider than the widest, so
// wrapping at maxLanes is the same as wrapping at min(widest level, maxLanes).
func (p *plan) deal() {
	p.lanes = 1
	level, position := 0, 0
	for _, number := range p.order {
		segment := &p.segments[number]
		if segment.Level != level {
			level, position = segment.Level, 0
		}
		segment.Stream = position % maxLanes
		p.lanes = max(p.lanes, segment.Stream+1)
		position++
	}
}

// waits lists the producers of a segment that run on other streams. Those on
// its own stream are ahead of it in the queue, and need no signal.
func (p *plan) waits(number int) []int {
	var waits []int
	for _, producer := range p.producers[number] {
		if p.segments[producer].Stream != p.segments[number].Stream {
			waits = append(waits, producer)
		}
	}
	return waits
}

// tails lists the last segment of each side stream.
func (p *plan) tails() []int {
	last := make([]int, p.lanes)
	for _, number := range p.order {
		last[p.segments[number].Stream] = number
	}
	return last[1:]
}

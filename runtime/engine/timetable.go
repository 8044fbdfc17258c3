package engine

import (
	"slices"

	"github.com/lockstep/lockstep/runtime/graph"
)

// A timetable deals a Definition's nodes out to tracks, as if all kernels took the same time.
// It holds no pointer to the Definition or its kernels.
type timetable struct {
	stops  [][]stop // by track; the last of each is its endOfTrack
	places []place  // by node
	// even is false if the tracks would often wait for each other. Then there may be no stops.
	even bool
}

// A stop is a node, and the places on other tracks that must be passed before it starts.
type stop struct {
	node  int32
	waits []place // only those that no earlier stop of its track implies
}

type place struct{ track, position int32 }

// leastBusyPercent is how much of their time the tracks of an even timetable spend in kernels.
const leastBusyPercent = 90

func newTimetable(definition *graph.Definition, tracks int) *timetable {
	if slices.ContainsFunc(definition.Nodes(), func(node graph.Node) bool { return node.Blocks > 1 }) {
		return &timetable{} // blocks are shared by claiming them
	}
	p := planner{
		timetable:  timetable{stops: make([][]stop, tracks), places: make([]place, definition.Len())},
		definition: definition,
		joined:     make([]int, definition.Len()),
		ends:       make([]int, definition.Len()),
		queues:     make([][]int32, tracks),
		clocks:     make([]int, tracks),
		awaited:    make([]int32, tracks*tracks),
	}
	p.queues[0] = slices.Clone(definition.Roots())
	for range definition.Len() {
		track := slices.Index(p.clocks, slices.Min(p.clocks))
		p.add(track, p.take(track))
	}
	p.endTracks()
	p.even = 100*p.busy >= leastBusyPercent*tracks*slices.Max(p.clocks)
	return new(p.timetable)
}

// A planner fills a timetable by playing the graph with kernels that take one tick each. A node joins
// the queue of the track that readied it, which has its data, and waits its turn there. So its other inputs
// are usually done well before it needs them, and the tracks need not keep in step.
type planner struct {
	timetable
	definition *graph.Definition
	joined     []int     // by node: its predecessors that have a place
	ends       []int     // by node
	queues     [][]int32 // by track
	clocks     []int     // by track
	awaited    []int32   // by pair of tracks: how many of the second's stops the first has waited for
	busy       int
}

// take returns a track's next node. An empty queue first takes the older half of the longest.
func (p *planner) take(track int) int32 {
	if len(p.queues[track]) == 0 {
		longest := 0
		for other, queue := range p.queues {
			if len(queue) > len(p.queues[longest]) {
				longest = other
			}
		}
		half := (len(p.queues[longest]) + 1) / 2
		p.queues[track] = slices.Clone(p.queues[longest][:half])
		p.queues[longest] = p.queues[longest][half:]
	}
	node := p.queues[track][0]
	p.queues[track] = p.queues[track][1:]
	return node
}

func (p *planner) readyAt(node int32) (tick int) {
	for _, earlier := range p.definition.Predecessors(int(node)) {
		tick = max(tick, p.ends[earlier])
	}
	return tick
}

func (p *planner) add(track int, node int32) {
	added := stop{node: node}
	awaited := p.awaited[track*len(p.clocks):]
	for _, earlier := range p.definition.Predecessors(int(node)) {
		if at := p.places[earlier]; int(at.track) != track && at.position >= awaited[at.track] {
			awaited[at.track] = at.position + 1
			added.waits = slices.DeleteFunc(added.waits, func(nearer place) bool { return nearer.track == at.track })
			added.waits = append(added.waits, at)
		}
	}
	p.clocks[track] = max(p.clocks[track], p.readyAt(node))
	if p.definition.Node(int(node)).Kernel != nil {
		p.clocks[track]++
		p.busy++
	}
	p.ends[node] = p.clocks[track]
	p.places[node] = place{int32(track), int32(len(p.stops[track]))}
	p.stops[track] = append(p.stops[track], added)
	for _, later := range p.definition.Successors(int(node)) {
		if p.joined[later]++; p.joined[later] == len(p.definition.Predecessors(int(later))) {
			p.queues[track] = append(p.queues[track], later)
		}
	}
}

// endTracks makes each walker wait for all the others. If it left sooner, nobody would notice a slow one.
func (p *planner) endTracks() {
	end := stop{node: endOfTrack}
	for track, stops := range p.stops {
		end.waits = append(end.waits, place{int32(track), int32(len(stops)) - 1})
	}
	for track := range p.stops {
		p.stops[track] = append(p.stops[track], end)
	}
}

// reached reports whether cursors that stand still leave a node to its walker.
func (table *timetable) reached(node int32, cursors []int32) bool {
	at := table.places[node]
	notPassed := func(awaited place) bool { return awaited.position >= cursors[awaited.track] }
	return at.position <= cursors[at.track] && !slices.ContainsFunc(table.stops[at.track][at.position].waits, notPassed)
}

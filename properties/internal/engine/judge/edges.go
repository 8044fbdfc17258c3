package judge

import (
	"slices"

	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/model/tasks"
	"github.com/lockstep/lockstep/runtime/engine"
	"github.com/lockstep/lockstep/runtime/graph"
	"github.com/lockstep/lockstep/runtime/profiler"
)

// edges checks that each edge is explicit or a real conflict, and that no
// required edge is missing unless its source had finished.
type edges struct {
	*facts
	leadsTo []*unit // by task: where its latest edge went
	made    []pair  // in a profiled run
}

// A pair is an edge in one word, since a profile may have millions.
type pair uint64

func pairOf(from, to uint64) pair { return pair(to<<32 | from) }

func (p pair) ends() (from, to uint32) { return uint32(p), uint32(p >> 32) }

func newEdges(f *facts) *edges { return &edges{facts: f, leadsTo: make([]*unit, len(f.tasks))} }

func (e *edges) check(event *Event) *search.Violation {
	switch to := event.unit; event.Kind {
	case engine.Edge:
		if event.From >= event.Task {
			return violated("edges", "backward edge", "%s waits for task %d, which is not earlier", e.name(to), event.From)
		}
		from := &e.tasks[event.From]
		if !justified(from.Step, to.Step) {
			return violated("edges", "false edge", "%s waits for %s, but there is no explicit edge and no conflict: they use %s and %s",
				e.name(to), e.name(from), e.arguments(to), e.arguments(from))
		}
		if e.leadsTo[from.ID] == to {
			return violated("edges", "repeated edge", "%s is given a second edge from %s", e.name(to), e.name(from))
		}
		e.leadsTo[from.ID] = to
		if e.Profiled {
			e.made = append(e.made, pairOf(event.From, event.Task))
		}
	case Ended:
		if profile := event.Outcome.Profile; profile != nil {
			return e.checkProfile(profile.Edges)
		}
	case engine.Submitted:
		for _, id := range to.Required {
			if from := &e.tasks[id]; e.leadsTo[id] != to && !from.finished {
				return violated("edges", "missing edge", "%s must wait for %s, which has not finished, but has no edge from it (it needs %d in all)",
					e.name(to), e.name(from), len(to.Required))
			}
		}
	default:
	}
	return nil
}

// checkProfile allows more edges than were made: a profile also lists those from finished tasks.
func (e *edges) checkProfile(listed []profiler.Edge) *search.Violation {
	present := make([]pair, 0, len(listed))
	var explicit []pair
	for _, step := range e.Steps {
		for _, earlier := range step.After {
			explicit = append(explicit, pairOf(uint64(earlier.ID), uint64(step.ID)))
		}
	}
	slices.Sort(explicit)
	for _, edge := range listed {
		if edge.From >= edge.To || edge.To >= uint64(len(e.Steps)) || !justified(e.Steps[edge.From], e.Steps[edge.To]) {
			return violated("edges", "false edge in the profile", "the profile lists %+v, which is neither explicit nor a conflict", edge)
		}
		if _, asked := slices.BinarySearch(explicit, pairOf(edge.From, edge.To)); edge.Explicit != asked {
			return violated("edges", "mislabelled edge in the profile", "the profile lists %+v, and is wrong on whether it was asked for", edge)
		}
		present = append(present, pairOf(edge.From, edge.To))
	}
	slices.Sort(present)
	for _, edge := range e.made {
		if _, found := slices.BinarySearch(present, edge); !found {
			from, to := edge.ends()
			return violated("edges", "edge missing from the profile",
				"task %d waited for task %d, but the profile does not say so", to, from)
		}
	}
	return nil
}

// justified looks among the required edges first, which keeps a wide join linear.
func justified(from, to *tasks.Step) bool {
	_, required := slices.BinarySearch(to.Required, from.ID)
	return required || to.MayWaitFor(from)
}

// CheckDefinition compares a recording with the model's: its edges, then its layout.
func CheckDefinition(model *tasks.Graph, definition *graph.Definition) *search.Violation {
	nodes := model.Steps()
	if definition.Len() != len(nodes) {
		return differs("the number of recorded nodes", len(nodes), definition.Len())
	}
	for id, node := range nodes {
		recorded := definition.Predecessors(id)
		for _, from := range recorded {
			if from < 0 || int(from) >= id || !justified(nodes[from], node) {
				return violated("edges", "false edge", "node %d is recorded as waiting for node %d, but there is no explicit edge and no conflict", id, from)
			}
		}
		for _, from := range node.Required {
			if _, present := slices.BinarySearch(recorded, int32(from)); !present {
				return violated("edges", "missing edge", "node %d must wait for nodes %v, but is recorded as waiting for %v", id, node.Required, recorded)
			}
		}
		if offset := definition.Node(id).Offset; offset != node.Offset {
			return differs("a node's offset", node.Offset, offset)
		}
	}
	if definition.RequiredHeap() != model.RequiredHeap() {
		return differs("a graph's required heap", model.RequiredHeap(), definition.RequiredHeap())
	}
	return nil
}

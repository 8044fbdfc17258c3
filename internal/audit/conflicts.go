package audit

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/lockstep/lockstep/internal/formats/capture"
	"github.com/lockstep/lockstep/internal/formats/dag"
)

// A budget counts the steps that a search has left, which keeps its time linear in the size of the capture.
type budget int64

// Each of the two searches, for conflicts and for paths, gets this many steps.
const (
	leastSteps   = 50_000_000
	stepsPerItem = 200 // for each task, edge and access
	maxConflicts = 10_000_000
	// notedConflicts is how many pairs get a note of their own.
	notedConflicts = 3
)

// spend reports whether there were that many steps left.
func (b *budget) spend(steps int) bool {
	*b -= budget(steps)
	return !b.exhausted()
}

func (b *budget) exhausted() bool { return *b < 0 }

// A conflict is two tasks' accesses to the same bytes, at least one a write, in topological order.
type conflict struct{ earlier, later *capture.Access }

// noteUnorderedConflicts is no check, since a runtime may leave such tasks unordered on purpose.
func (a *auditor) noteUnorderedConflicts(steps budget) {
	if unclear := a.deps.UnclearAccesses; unclear > 0 {
		a.notef("%d arguments have no type and view that lockstep can read, so they were not searched for conflicts",
			unclear)
	}
	if len(a.deps.Accesses) == 0 {
		return
	}
	position := make([]int32, len(a.order))
	for index, task := range a.order {
		position[task] = int32(index)
	}
	search := conflictSearch{graph: a.graph, steps: steps}
	for _, accesses := range a.accessesByAllocation(position) {
		search.scan(accesses)
	}
	unordered, finished := withoutPaths(search.found, a.graph, a.order, position, steps)
	if len(unordered) > 0 {
		a.notef("at least %d pairs of tasks conflict on a tensor with no path of edges to order them, "+
			"which the program may intend", len(unordered))
	}
	verbs := map[bool]string{false: "reads", true: "writes"}
	for _, pair := range unordered[:min(len(unordered), notedConflicts)] {
		a.notef("unordered conflict: %s %s a part of tensor %d that %s %s",
			a.listed(pair.earlier.Task), verbs[pair.earlier.Write], pair.earlier.Tensor,
			a.listed(pair.later.Task), verbs[pair.later.Write])
	}
	if search.steps.exhausted() || !finished {
		a.notef("the search for unordered conflicts stopped at its limit, so some tasks were not compared")
	}
}

// An allocation is what the views that can be compared have in common.
type allocation struct {
	tensor uint64
	unit   string
	// A tensor's id comes from its address, which the heap reuses. Then its creators tell its lives apart.
	creator    uint64
	hasCreator bool
}

// accessesByAllocation groups the accesses of tasks that run something, each group in topological order.
func (a *auditor) accessesByAllocation(position []int32) (groups [][]*capture.Access) {
	creators := map[[2]uint64]uint64{} // by user and tensor
	firstCreator, reused := map[uint64]uint64{}, map[uint64]bool{}
	for _, each := range a.deps.Creations {
		creators[[2]uint64{each.User, each.Tensor}] = each.Creator
		if first, known := firstCreator[each.Tensor]; !known {
			firstCreator[each.Tensor] = each.Creator
		} else if first != each.Creator {
			reused[each.Tensor] = true
		}
	}
	numbers := map[allocation]int{}
	for index := range a.deps.Accesses {
		access := &a.deps.Accesses[index]
		task := &a.deps.Tasks[access.Task]
		if task.HasShape && !task.HasKernel() && !task.HasListedNodes && !a.opaqueGraphs[access.Task] {
			continue // A dummy has arguments only to get edges.
		}
		key := allocation{tensor: access.Tensor, unit: access.Unit}
		if reused[access.Tensor] {
			key.creator, key.hasCreator = creators[[2]uint64{task.ID, access.Tensor}]
		}
		if _, known := numbers[key]; !known {
			numbers[key] = len(groups)
			groups = append(groups, nil)
		}
		groups[numbers[key]] = append(groups[numbers[key]], access)
	}
	for _, group := range groups {
		slices.SortStableFunc(group, func(x, y *capture.Access) int {
			return cmp.Compare(position[x.Task], position[y.Task])
		})
	}
	return groups
}

// A view is one part of an allocation, with its latest uses. Earlier uses need no
// comparing: either a path leads from them to the writer, or that is a finding already.
type view struct {
	*capture.Access // the first use
	written         bool
	overlapping     []*view // itself included
	writer          *capture.Access
	readers         []*capture.Access // since writer
}

type conflictSearch struct {
	graph *dag.Graph
	steps budget
	// found leaves out most conflicts that an edge orders directly.
	found []conflict
}

// scan takes the accesses to one allocation, in topological order.
func (s *conflictSearch) scan(accesses []*capture.Access) {
	viewOf := s.linkViews(accesses)
	for index, access := range accesses {
		own := viewOf[index]
		for _, other := range own.overlapping {
			s.add(other.writer, access)
			if access.Write {
				for _, reader := range other.readers {
					s.add(reader, access)
				}
			}
			if s.steps.exhausted() {
				return
			}
		}
		if access.Write {
			own.writer = access
			own.readers = nil
		} else {
			own.readers = append(own.readers, access)
		}
	}
}

func (s *conflictSearch) add(earlier, later *capture.Access) {
	if !s.steps.spend(1) || earlier == nil || earlier.Task == later.Task {
		return
	}
	// Looking through all edges of a wide join for each of its conflicts would be quadratic.
	const mostEdges = 32
	edges := s.graph.Into(later.Task)
	isDirect := func(edge dag.Edge) bool { return edge.From == earlier.Task }
	switch {
	case slices.ContainsFunc(edges[:min(len(edges), mostEdges)], isDirect):
	case len(s.found) == maxConflicts:
		s.steps = -1
	default:
		s.found = append(s.found, conflict{earlier, later})
	}
}

// linkViews returns the view of each access, and links the views that overlap if one of them is written.
func (s *conflictSearch) linkViews(accesses []*capture.Access) (viewOf []*view) {
	byLayout := map[string]*view{}
	var views []*view
	for _, access := range accesses {
		layout := binary.AppendUvarint(nil, access.First)
		for _, step := range access.Steps {
			layout = binary.AppendUvarint(binary.AppendUvarint(layout, step.Stride), step.Most)
		}
		own := byLayout[string(layout)]
		if own == nil {
			own = &view{Access: access}
			own.overlapping = []*view{own}
			byLayout[string(layout)] = own
			views = append(views, own)
		}
		own.written = own.written || access.Write
		viewOf = append(viewOf, own)
	}
	if !slices.ContainsFunc(views, func(each *view) bool { return each.written }) {
		return viewOf
	}
	slices.SortStableFunc(views, func(x, y *view) int { return cmp.Compare(x.First, y.First) })
	for index, lower := range views {
		for _, higher := range views[index+1:] {
			if higher.First > lower.Last || !s.steps.spend(1) {
				break
			}
			if (lower.written || higher.written) && overlap(lower.Access, higher.Access, &s.steps) {
				lower.overlapping = append(lower.overlapping, higher)
				higher.overlapping = append(higher.overlapping, lower)
			}
		}
	}
	return viewOf
}

package engine

import (
	"github.com/lockstep/lockstep/runtime/seam"
	"github.com/lockstep/lockstep/runtime/seam/atomic"
)

// A walk runs a launch's nodes in an order that is known beforehand to respect every edge.
// A node's completion then needs no join counter: it only moves a cursor. One scheduler
// walks in the order of recording, or all walk side by side on the tracks of a timetable.
//
// A walk hides nodes that could run beside the one in hand, so an idle scheduler can cut it. It
// freezes the cursors and counts the joins of the nodes that they have passed. From then on the
// launch is shared node by node, as on any other device. To let others cut it, a lone walker puts
// out one ticket for the rest of the launch, which they leave alone while its nodes go by quickly.
type walk struct {
	// Fixed when the launch is activated.
	timetable *timetable // nil for a lone walker
	history   *history   // nil where walks are never split
	began     int64      // if there is a history

	alone  cursor
	wasCut atomic.Bool
	// holds counts what keeps the launch from finishing: each walker, a lone walker's
	// ticket, and, once joins are counted, the last node.
	holds atomic.Int32
}

// A cursor counts the nodes that a walker has passed. The next one is in its hand.
type cursor = atomic.Int32

// frozen is set in a cursor when its walk is cut.
const frozen = 1 << 30

// nodesPerNotice is how many nodes a lone walker passes before it lets others see its pace.
const nodesPerNotice = 8

// activate starts a launch that is prepared and ready.
func (a *actor) activate(t *task) {
	a.reportTask(Activated, t, itself)
	if a.split(t) {
		return
	}
	t.walk.holds.Store(1)
	if !a.run.engine.config.runsOneKernel() {
		a.issue(t, t.definition.Roots())
	} else {
		a.fresh = append(a.fresh, ticket{task: t, node: 0, route: Walked})
	}
}

// offerRest issues the ticket for the rest of a launch, if the held job begins a lone walk.
func (s *scheduler) offerRest(held *job) {
	if held.route == Walked && held.node == 0 && !held.extra && s.takers > 1 {
		held.task.walk.holds.Add(1)
		s.fresh = append(s.fresh, ticket{task: held.task, node: restOfWalk})
	}
}

// takeRest acts on that ticket.
func (s *scheduler) takeRest(t *task) {
	if int(t.walk.alone.Load()) < t.definition.Len() {
		s.cut(t)
	}
	s.leave(t)
}

// completeNode issues tickets for what a finished node makes ready.
func (s *scheduler) completeNode(done ticket) {
	t := done.task
	switch {
	case done.route == Counted:
		s.count(t, done.node)
	case !s.pass(done):
		s.count(t, done.node)
		s.leave(t)
	case done.route == Split:
		s.hold(ticket{task: t, node: nextOnTrack}) // a track keeps its walker, which holds nothing else
	case int(done.node)+1 < t.definition.Len():
		s.fresh = append(s.fresh, ticket{task: t, node: done.node + 1, route: Walked})
	default:
		s.leave(t)
	}
}

// pass moves a walker past its finished node, and reports false if the walk has been cut.
func (s *scheduler) pass(done ticket) bool {
	if done.route == Split {
		return s.track.pass()
	}
	return s.takers == 1 || s.passAlone(done.task, done.node)
}

func (s *scheduler) passAlone(t *task, node int32) bool {
	if node%nodesPerNotice == 0 {
		s.spare.countMoves(nodesPerNotice)
	}
	return t.walk.alone.CompareAndSwap(node, node+1)
}

// count adds a finished node to the join counters of its successors.
func (s *scheduler) count(t *task, node int32) {
	var last bool
	s.nodes, last = t.execution.Complete(int(node), s.nodes[:0])
	s.issue(t, s.nodes)
	if last {
		s.leave(t)
	}
}

// cut ends a walk, unless another scheduler is doing so. The caller has a hold on the launch.
func (s *scheduler) cut(t *task) {
	if !t.walk.wasCut.CompareAndSwap(false, true) {
		return
	}
	t.walk.holds.Add(1) // before any walker can find its cursor frozen, and count the last node
	first := len(s.fresh)
	s.issue(t, t.definition.Roots())
	if t.walk.timetable != nil {
		s.cutTracks(t, first)
		return
	}
	inHand := t.walk.alone.Or(frozen)
	for passed := range inHand {
		s.count(t, passed)
	}
	s.withdraw(first, func(node int32) bool { return node <= inHand })
}

// withdraw takes back those of the tickets from first on whose nodes a walker has run, or will.
func (s *scheduler) withdraw(first int, walked func(node int32) bool) {
	kept := s.fresh[:first]
	for _, issued := range s.fresh[first:] {
		if !walked(issued.node) {
			kept = append(kept, issued)
		}
	}
	s.fresh = kept
}

// leave lets go of one hold on a launch, and finishes it after the last.
func (s *scheduler) leave(t *task) {
	if t.walk.holds.Add(-1) > 0 {
		return
	}
	if t.walk.history != nil {
		s.remember(t, seam.Nanotime())
	}
	s.reportTask(Finished, t, itself)
	s.finish(t)
}

package judge

import (
	"context"
	"errors"
	"slices"

	"github.com/lockstep/lockstep/model/heap"
	"github.com/lockstep/lockstep/model/tasks"
	"github.com/lockstep/lockstep/runtime/engine"
	"github.com/lockstep/lockstep/runtime/graph"
)

const (
	heapWrapped      = "heap wrapped"
	exactFit         = "exact fit"
	slotReused       = "window slot reused"
	pinnedRefusal    = "refused for a pinned task"
	affineHit        = "affine hit"
	partlyUnwritten  = "output partly unwritten"
	wideFanIn        = "fan-in above 16"
	releasedProducer = "edge to a released task"
	pendingDispatch  = "pending dispatch"
	twoCompletions   = "two completions in one poll"
	highBit          = "mask bit above 63"
	manyBlocks       = "more blocks than cores"
	sharedTask       = "blocks shared between schedulers"
	backToBack       = "back-to-back gang drains"
	kernelError      = "kernel error"
	kernelPanic      = "kernel panic"
	cancellation     = "cancellation"
	stallReport      = "stall report"
	profiledAbort    = "profiled abort"
	runAfterAbort    = "run after an abort"
	deviceError      = "device error"
	unobservedRun    = "run without an observer"
	gangDrain        = "gang drain"
	fastTask         = "task on the fast path"
	fastSuccessor    = "node after node on the fast path"
	tilesSideBySide  = "tiles side by side"
)

// Goals lists the situations that the engine suite exists to reach.
var Goals = []string{
	heapWrapped, exactFit, slotReused, pinnedRefusal, affineHit, partlyUnwritten, wideFanIn, releasedProducer,
	pendingDispatch, twoCompletions, highBit, manyBlocks, sharedTask, backToBack,
	kernelError, kernelPanic, cancellation, stallReport, profiledAbort, runAfterAbort, deviceError, unobservedRun,
	gangDrain, fastTask, fastSuccessor, tilesSideBySide,
	walkedNode, walkPastWide, sprint, walkCut, splitToEnd, splitCut,
}

// goals watches for those situations.
type goals struct {
	*facts
	reach func(goal string)

	cursor, fanIn int
	dispatched    *unit // last, and by whom
	dispatcher    int
	routes        map[*unit]routes // by unfinished launch
	justReopened  bool             // nothing has been dispatched since a drain ended
}

func (g *goals) when(reached bool, goal string) {
	if reached {
		g.reach(goal)
	}
}

func (g *goals) see(event *Event) {
	switch u := event.unit; event.Kind {
	case engine.Placed:
		g.seePlacement(u, event.Affine)
	case engine.Activated:
		g.when(slices.ContainsFunc(u.nodes, func(node unit) bool { return len(node.Required) > 16 }), wideFanIn)
	case engine.Edge:
		g.fanIn++
		g.when(g.fanIn == 17, wideFanIn)
	case Answered:
		g.when(errors.Is(g.refusal, heap.ErrPinned), pinnedRefusal)
	case engine.Dispatched:
		g.seeDispatch(u, event)
	case KernelStarted:
		if g.Unobserved {
			g.seeUnobservedStart(u)
		}
	case engine.Finished:
		if u.Graph != nil {
			g.seeLaunchFinish(u)
		}
	case engine.RetiredPair:
		g.reach(twoCompletions)
	case engine.DrainReopened:
		g.justReopened = true
	case engine.DrainBegun:
		g.reach(gangDrain)
		g.when(g.justReopened && slices.ContainsFunc(g.cores, func(held []dispatch) bool { return len(held) > 0 }), backToBack)
	case Ended:
		g.seeEnd(event.Outcome)
	default:
	}
}

func (g *goals) seeDispatch(u *unit, event *Event) {
	cluster, _ := g.cluster(event.Core)
	g.when(cluster/g.Schedulers > 21, highBit)
	g.when(len(g.cores[event.Core]) > 0, pendingDispatch)
	g.when(!u.started && u.Blocks > u.Shape.Room(g.Clusters), manyBlocks)
	g.when(u == g.dispatched && event.Scheduler != g.dispatcher && !u.SyncStart, sharedTask)
	if u.outer != nil {
		g.seeRoute(u, event.Route)
	}
	fast := g.hasShortcut() && u.calls() == 1
	g.when(fast && u.outer == nil, fastTask)
	g.when(fast && u.outer != nil && len(u.Required) > 0 && g.dispatched != nil &&
		g.dispatched.outer == u.outer && g.dispatched.calls() == 1 && event.Scheduler == g.dispatcher, fastSuccessor)
	g.dispatched, g.dispatcher, g.justReopened = u, event.Scheduler, false
}

func (g *goals) seePlacement(task *unit, affine bool) {
	g.when(task.Offset < g.cursor, heapWrapped)
	g.when(task.Size > 0 && task.Offset+task.Size == len(g.Heap.Bytes), exactFit)
	g.when(task.ID == g.Window, slotReused)
	g.when(affine, affineHit)
	g.when(slices.ContainsFunc(task.Required, func(id int) bool { return g.tasks[id].released }), releasedProducer)
	g.when(task.Shape != tasks.Dummy && len(task.Outputs) > 0 && slices.Contains(task.Outputs[0].Defined, false), partlyUnwritten)
	g.when(task.ID > 0 && interleaved(g.Steps[task.ID-1], task.Step), tilesSideBySide)
	g.cursor, g.fanIn = task.Offset+task.Size, 0
}

// interleaved reports whether two tasks would conflict, were it not for the gaps between their rows.
func interleaved(earlier, later *tasks.Step) bool {
	enclosing := func(step *tasks.Step) *tasks.Step { return &tasks.Step{Task: tasks.Task{Arguments: step.Arguments}} }
	return len(later.Grids) > 0 && !later.MayWaitFor(earlier) && enclosing(later).MayWaitFor(enclosing(earlier))
}

func (g *goals) seeEnd(outcome *Outcome) {
	_, failed := errors.AsType[*engine.TaskError](g.result)
	panicked := errors.Is(g.result, graph.ErrPanic)
	g.when(failed && !panicked, kernelError)
	g.when(panicked, kernelPanic)
	g.when(errors.Is(g.result, context.Canceled), cancellation)
	g.when(errors.Is(g.result, engine.ErrStalled), stallReport)
	g.when(g.result != nil && outcome.Profile != nil && len(outcome.Profile.Records) > 0, profiledAbort)
	g.when(g.result == nil && g.AfterAbort && len(g.tasks) > 0, runAfterAbort)
	g.when(errors.Is(g.result, ErrDevice), deviceError)
	g.when(g.result == nil && g.Unobserved && len(g.tasks) > 0, unobservedRun)
}

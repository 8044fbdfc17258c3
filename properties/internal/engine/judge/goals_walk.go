package judge

import (
	"slices"

	"github.com/lockstep/lockstep/model/tasks"
	"github.com/lockstep/lockstep/runtime/engine"
)

const (
	walkedNode   = "node after node on a walk"
	walkPastWide = "walk past a node of many calls"
	sprint       = "plain node after plain node, unobserved"
	walkCut      = "walk cut"
	splitToEnd   = "split walk to its end"
	splitCut     = "split walk cut"
)

// routes has a bit for each route by which some node of a launch was dispatched.
type routes uint8

func (r routes) has(route engine.Route) bool { return r>>route&1 != 0 }

func (g *goals) seeRoute(node *unit, route engine.Route) {
	if g.routes == nil {
		g.routes = map[*unit]routes{}
	}
	g.routes[node.outer] |= 1 << route
	if route == engine.Walked && node.ID > 0 {
		g.reach(walkedNode)
		g.when(node.outer.nodes[node.ID-1].calls() > 1, walkPastWide)
	}
}

func (g *goals) seeLaunchFinish(launch *unit) {
	taken := g.routes[launch]
	delete(g.routes, launch)
	g.when(taken.has(engine.Walked) && taken.has(engine.Counted), walkCut)
	g.when(taken.has(engine.Split) && taken.has(engine.Counted), splitCut)
	hasEdges := slices.ContainsFunc(launch.nodes, func(node unit) bool { return len(node.Required) > 0 })
	g.when(taken == 1<<engine.Split && hasEdges, splitToEnd)
}

// seeUnobservedStart has only the kernel calls to go by. With one scheduler no walk is cut.
func (g *goals) seeUnobservedStart(node *unit) {
	isPlain := func(step *tasks.Step) bool { return len(step.Arguments)+len(step.Scalars) == 0 }
	if node.outer == nil || node.ID == 0 || g.Schedulers > 1 || !g.hasShortcut() {
		return
	}
	before := &node.outer.nodes[node.ID-1]
	g.when(before.calls() == 1 && node.calls() == 1 && isPlain(before.Step) && isPlain(node.Step), sprint)
}

// hasShortcut reports whether the engine may take its documented shortcut, for work that needs one core.
func (f *facts) hasShortcut() bool { return !f.WatchedDevice && f.Workers == 0 && !f.Profiled }

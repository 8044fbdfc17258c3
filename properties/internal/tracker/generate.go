package tracker

import (
	"math"
	"slices"

	"pgregory.net/rapid"

	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/suite"
	model "github.com/lockstep/lockstep/model/tracker"
	"github.com/lockstep/lockstep/properties/internal/seldom"
)

// generator is a state machine over the model, so that indices can aim at the
// ends of what exists.
type generator struct {
	params  suite.Params
	limits  scope
	input   *Input
	tracker *model.Tracker
	menu    []Kind
	shapes  []Shape
	// focus is the choice that most operations make, so that they pile up on a few cores.
	focus int
}

func generate(t *rapid.T, params suite.Params, limits scope) *Input {
	g := &generator{params: params, limits: limits, tracker: &model.Tracker{}}
	g.input = &Input{Assignment: g.drawAssignment(t)}
	g.advance(Operation{Kind: Assign, Assignment: &g.input.Assignment})
	g.menu = []Kind{Place, Report, Place, Report, Report}
	for _, feature := range [][]Kind{{Dispatch, Status}, {CoreID, Classify}, {Assign}} {
		if rapid.Bool().Draw(t, string(feature[0])) {
			g.menu = append(g.menu, feature...)
		}
	}
	g.shapes = rapid.SliceOfN(rapid.SampledFrom([]Shape{
		"aic+aiv0+aiv1", "aic", "aiv0", "aic+aiv1", "aiv0+aiv1", "aic+aiv0", "aiv1", "none",
	}), 1, 4).Draw(t, "shapes")
	g.focus = rapid.SampledFrom([]int{0, 21, 42, max(0, g.tracker.Clusters()-1)}).Draw(t, "focus")
	rounds := 1
	if params.Large {
		rounds = rapid.IntRange(1, 8).Draw(t, "rounds")
	}
	for range rounds {
		t.Repeat(map[string]func(*rapid.T){"operation": g.step})
	}
	return g.input
}

// generateForRuntime adds a long run on one core, which would take a subject too long.
func generateForRuntime(t *rapid.T, params suite.Params) seamrun.Input {
	in := generate(t, params, runtimeScope)
	if seldom.Draw(t, "long run", 5) {
		repeats := 1 << 8
		if seldom.Draw(t, "very long", 2) {
			repeats = 1 << 16
		}
		in.Steps = slices.Insert(in.Steps, 0, Operation{Kind: Cycle, Repeats: repeats})
	}
	return in
}

// drawAssignment draws the counts that the parameters leave open. About one in five is bad.
func (g *generator) drawAssignment(t *rapid.T) Assignment {
	a := Assignment{Clusters: g.params.Clusters, Schedulers: g.params.Schedulers, BarrierFree: rapid.Bool().Draw(t, "barrier-free")}
	capacity := g.limits.Clusters
	if a.Schedulers == 0 {
		fewest := max(1, (a.Clusters+capacity-1)/capacity)
		extra := rapid.SampledFrom([]int{0, 1, 0, 2, 3, 6}).Draw(t, "schedulers")
		a.Schedulers = max(fewest, min(g.limits.Schedulers, g.limits.minSchedulers+extra))
	}
	if a.Clusters == 0 {
		share := rapid.OneOf(
			rapid.IntRange(1, 3), rapid.SampledFrom([]int{22, capacity, 21, 36, 24}), rapid.IntRange(1, capacity),
		).Draw(t, "share")
		a.Clusters = min(share, capacity)*a.Schedulers - rapid.IntRange(0, a.Schedulers-1).Draw(t, "short")
		a.Clusters = min(a.Clusters, g.limits.mostClusters(a.Schedulers))
	}
	a.Scheduler = rapid.IntRange(0, a.Schedulers-1).Draw(t, "scheduler")
	switch spoil := rapid.SampledFrom([]string{"", "", "", "", "clusters", "scheduler", "", "schedulers", "clusters", "", "", "", ""}).Draw(t, "spoil"); {
	case spoil == "clusters" && g.params.Clusters == 0:
		highest := capacity * a.Schedulers
		if device := g.limits.mostClusters(a.Schedulers); device < highest && rapid.Bool().Draw(t, "past the device") {
			highest = device
		}
		a.Clusters = drawOutside(t, 1, highest)
	case spoil == "schedulers" && g.params.Schedulers == 0:
		a.Schedulers = drawOutside(t, g.limits.minSchedulers, g.limits.Schedulers)
	case spoil == "scheduler":
		a.Scheduler = drawOutside(t, 0, a.Schedulers-1)
	}
	return a
}

// drawOutside draws a number outside a range: next to it, or one that would land inside if truncated.
func drawOutside(t *rapid.T, lowest, highest int) int {
	return rapid.SampledFrom([]int{
		highest + 1, lowest - 1, highest + 2, -1, -3, highest + 256, lowest + 1<<32, lowest - 1<<32, math.MaxInt, math.MinInt,
	}).Draw(t, "outside")
}

// drawIndex draws an index into count things, or just as often a bad one.
func drawIndex(t *rapid.T, count int) int {
	if count == 0 || rapid.Bool().Draw(t, "bad index") {
		return drawOutside(t, 0, count-1)
	}
	return rapid.IntRange(0, count-1).Draw(t, "index")
}

func (g *generator) step(t *rapid.T) {
	// Hashing the draw undoes rapid's bias towards the start of the menu.
	pick := rapid.Uint32().Draw(t, "kind") * 2654435761 >> 8
	step := Operation{Kind: g.menu[int(pick)%len(g.menu)]}
	switch step.Kind {
	case Place:
		step.Shape = rapid.SampledFrom(g.shapes).Draw(t, "shape")
		g.drawChoice(t, &step)
	case Report:
		step.Fin = rapid.Bool().Draw(t, "fin")
		g.drawChoice(t, &step)
	case Dispatch, Status:
		g.drawCore(t, &step)
	case CoreID:
		step.Index = drawIndex(t, len(g.tracker.Cores))
	case Classify:
		step.Index, step.Shape = drawIndex(t, g.tracker.Clusters()), rapid.SampledFrom(shapes).Draw(t, "shape")
	case Assign:
		step.Assignment = new(g.drawAssignment(t))
	}
	g.input.Steps = append(g.input.Steps, step)
	g.advance(step)
}

func (g *generator) drawChoice(t *rapid.T, step *Operation) {
	step.Pending = rapid.Bool().Draw(t, "pending")
	step.Index = rapid.OneOf(rapid.Just(g.focus), rapid.IntRange(0, len(g.tracker.Cores))).Draw(t, "choice")
	step.Repeats = rapid.SampledFrom([]int{0, 0, 2, 0, 1, g.tracker.Clusters(), 0, 0}).Draw(t, "repeats")
}

// drawCore names a core outright, often a busy one, and a token near its latest.
func (g *generator) drawCore(t *rapid.T, step *Operation) {
	if busy := g.tracker.Running(); len(busy) > 0 && rapid.Bool().Draw(t, "busy") {
		step.Index = rapid.SampledFrom(busy).Draw(t, "core")
	} else {
		step.Index = drawIndex(t, len(g.tracker.Cores))
	}
	if step.Kind == Status {
		step.Fin = rapid.Bool().Draw(t, "fin")
		if core, err := g.tracker.Core(step.Index); err == nil {
			step.Token = uint32(max(0, int(core.Issued)+rapid.SampledFrom([]int{-1, 1, 0, -2, 256, 1 << 16}).Draw(t, "token")))
		}
	}
}

// advance applies a step to the model. Refusals are part of the case, so errors are dropped.
func (g *generator) advance(step Operation) {
	for call := range calls(g.tracker, step) {
		switch call.kind {
		case Dispatch:
			_, _ = g.tracker.Dispatch(call.index)
		case Status:
			_, _ = g.tracker.Observe(call.index, call.token, call.fin)
		case Assign:
			if assigned, err := step.Assignment.model(g.limits.Limits); err == nil {
				g.tracker = assigned
			}
		default:
		}
	}
}

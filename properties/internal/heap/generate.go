package heap

import (
	"math"

	"pgregory.net/rapid"

	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/suite"
	model "github.com/lockstep/lockstep/model/heap"
	"github.com/lockstep/lockstep/properties/internal/seldom"
)

// generator is a state machine over the model, so that requests can aim at
// the edges of the space that is left.
type generator struct {
	input *Input
	heap  *model.Heap
	menu  []Kind // this case's operations, repeated by weight
	// waits is how many requests in four block, and tags how many owners there are.
	waits, tags int
	badSizes    bool
	sizes       []int // of earlier requests: repeating them is what makes twins
}

func generate(t *rapid.T, params suite.Params, leastWindow int) *Input {
	in := &Input{
		Blocks:     rapid.OneOf(rapid.IntRange(1, 4), rapid.IntRange(3, 16), rapid.SampledFrom([]int{6, 8, 63, 64, 4096})).Draw(t, "blocks"),
		Window:     rapid.SampledFrom([]int{4, 8, 2, 1, 16, 64}).Draw(t, "window"),
		Concurrent: rapid.Bool().Draw(t, "concurrent"),
		Probe:      rapid.Bool().Draw(t, "probe"),
	}
	if in.Concurrent {
		in.Spins = rapid.IntRange(0, 2).Draw(t, "spins")
	}
	rounds := 1
	if params.Large {
		rounds = rapid.IntRange(1, 12).Draw(t, "rounds")
		in.Blocks *= rapid.IntRange(1, 16).Draw(t, "scale")
		in.Window <<= rapid.IntRange(0, 4).Draw(t, "window scale")
	}
	in.Window = max(in.Window, leastWindow)
	g := &generator{
		input:    in,
		heap:     model.New(in.bytes(), in.Window),
		menu:     drawMenu(t),
		waits:    rapid.SampledFrom([]int{4, 2, 0}).Draw(t, "waits"),
		tags:     rapid.IntRange(0, 3).Draw(t, "tags"),
		badSizes: rapid.Bool().Draw(t, "bad sizes"),
	}
	for range rounds {
		t.Repeat(map[string]func(*rapid.T){"operation": g.step})
	}
	return in
}

// generateForRuntime adds what only the runtime's heap is asked.
func generateForRuntime(t *rapid.T, params suite.Params) seamrun.Input {
	in := generate(t, params, 1)
	if !in.Concurrent && seldom.Draw(t, "long run", 5) {
		// The operations begin about 2^32 bytes into the run.
		const blocks = 1 << 16
		in = in.scaled(blocks, 0)
		in.Laps = 1<<32/(blocks*model.Alignment) - rapid.IntRange(0, 1).Draw(t, "laps short")
	}
	if seldom.Draw(t, "own memory", 2) {
		in.Skew = rapid.SampledFrom([]int{1, 8, 32, 63}).Draw(t, "skew")
	}
	in.Misuse = seldom.Draw(t, "misuse", 4)
	return in
}

// drawMenu switches some operations off for the whole case.
func drawMenu(t *rapid.T) []Kind {
	menu := []Kind{Allocate, Allocate, Allocate, Release, Allocate, Allocate}
	for _, feature := range [][]Kind{{Release, Release, Release}, {Pin, Unpin}, {Reset}} {
		if rapid.Bool().Draw(t, string(feature[0])) {
			menu = append(menu, feature...)
		}
	}
	rare := [][]Kind{nil, nil, {Interrupt}, {ReleaseID, PinID, Unpin}, {Forget}}
	return append(menu, rapid.SampledFrom(rare).Draw(t, "rare")...)
}

func (g *generator) step(t *rapid.T) {
	// Hashing the draw undoes rapid's bias towards the start of the menu.
	pick := rapid.Uint32().Draw(t, "kind") * 2654435761 >> 8
	step := Operation{Kind: g.menu[int(pick)%len(g.menu)]}
	switch step.Kind {
	case Allocate:
		step.Size = g.drawSize(t)
		step.Tag = rapid.Uint64Range(uint64(min(g.tags, 1)), uint64(g.tags)).Draw(t, "tag") % 3
		step.Wait = rapid.IntRange(0, 3).Draw(t, "wait") < g.waits
	case Release, Pin:
		step.Block = rapid.IntRange(0, max(0, len(held(g.heap))-1)).Draw(t, "block")
	case ReleaseID, PinID:
		step.Block = g.heap.Next() - rapid.IntRange(-g.input.Window, 2*g.input.Window+1).Draw(t, "age")
	default:
	}
	g.input.Steps = append(g.input.Steps, step)
	g.advance(step)
	if step.Kind == Interrupt {
		// Only the very next request can be blocked when the interrupt arrives.
		g.input.Steps = append(g.input.Steps, Operation{Kind: Allocate, Size: g.input.bytes(), Wait: true})
	}
}

func (g *generator) drawSize(t *rapid.T) int {
	bytes, cursor := g.input.bytes(), g.heap.Cursor()
	toOldest := bytes
	if live := g.heap.Live(); len(live) > 0 {
		toOldest = (live[0].Offset - cursor + bytes) % bytes
	}
	var size int
	switch style := rapid.IntRange(0, 7).Draw(t, "style"); {
	case style < 2 && len(g.sizes) > 0:
		return rapid.SampledFrom(g.sizes).Draw(t, "earlier size")
	case style < 4:
		size = model.Alignment * rapid.IntRange(1, (g.input.Blocks+2)/3).Draw(t, "blocks")
	case style == 4:
		size = rapid.IntRange(0, bytes).Draw(t, "bytes")
	case style == 5 && g.badSizes:
		return rapid.SampledFrom([]int{bytes + 1, -1, bytes + 64, -64, 1<<32 + 64, math.MaxInt, math.MaxInt - 62, math.MinInt}).Draw(t, "bad size")
	default:
		edge := rapid.SampledFrom([]int{bytes - cursor, toOldest, 0, cursor, bytes}).Draw(t, "edge")
		size = min(bytes, max(0, edge+rapid.SampledFrom([]int{0, 0, 1, -1, -64}).Draw(t, "miss")))
	}
	g.sizes = append(g.sizes, size)
	return size
}

// advance keeps the model near the state that a run will be in. Refusals are
// part of the case, so errors are dropped.
func (g *generator) advance(step Operation) {
	id, applies := target(g.heap, step)
	switch {
	case step.Kind == Allocate && step.Wait:
		_, _ = g.heap.Allocate(step.Size, step.Tag)
	case step.Kind == Allocate:
		_, _ = g.heap.TryAllocate(step.Size, step.Tag)
	case applies && (step.Kind == Release || step.Kind == ReleaseID):
		_ = g.heap.Release(id)
	case applies:
		_ = g.heap.Pin(id)
	case step.Kind == Unpin:
		g.heap.Unpin()
	case step.Kind == Reset:
		g.heap.Reset()
	}
}

// held returns the IDs of the blocks that are not released, oldest first.
func held(heap *model.Heap) []int {
	var ids []int
	for _, block := range heap.Live() {
		if !block.Released {
			ids = append(ids, block.ID)
		}
	}
	return ids
}

// target returns the ID that a release or a pin is about, if there is one.
func target(heap *model.Heap, step Operation) (id int, applies bool) {
	switch step.Kind {
	case ReleaseID, PinID:
		return step.Block, true
	case Release, Pin:
		if ids := held(heap); len(ids) > 0 {
			return ids[step.Block%len(ids)], true
		}
	default:
	}
	return 0, false
}

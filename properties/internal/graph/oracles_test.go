package graph

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/strategy"
	"github.com/lockstep/lockstep/model/tasks"
	"github.com/lockstep/lockstep/runtime/graph"
)

// chain is a node that makes an output, one that reads it into the caller's buffer, and one apart.
func chain() *Input {
	return &Input{
		HeapBlocks: 8, Window: 2, Slice: 1,
		Graphs: []Graph{{Parameters: []Parameter{{16, ReadWrite}}, Scalars: 1, Nodes: []Node{
			{Arguments: []Argument{{Bytes: 16}}, Scalars: []Scalar{{Boundary: true}}},
			{Blocks: 3, Arguments: []Argument{{Source: Earlier}, {Source: Boundary, Access: ReadWrite}}},
			{},
		}}},
		Script: []Operation{{Linger: true, Head: maxNodes}, {Kind: Pad}, {Kind: Plain, Blocks: 8, Spare: 2}},
	}
}

// violationOf binds and prepares a launch of chain, lets spoil interfere, and ends the run.
func violationOf(spoil func(*launch)) search.Violation {
	var runner seamrun.Runner
	defer runner.Close()
	return runner.Run(seamrun.Config{}, strategy.NewRandom(1), func(env *seamrun.Env) {
		s := newSession(env, chain())
		s.submit(0, s.in.Script[0])
		spoil(s.lingering[0])
		s.endRun()
	}).Violation
}

func TestEachOracleFails(t *testing.T) {
	steps := func(l *launch) []*tasks.Step { return l.body.model.Steps() }
	other := Graph{Nodes: []Node{{}}}
	for _, test := range []struct {
		want  string
		spoil func(*launch)
	}{
		{": ", func(*launch) {}},
		{"edges: missing edge", func(l *launch) { judgeEdges(l.env, steps(l), 1, nil) }},
		{"edges: false edge", func(l *launch) { judgeEdges(l.env, steps(l), 2, []int32{0}) }},
		{"edges: malformed edges", func(l *launch) { judgeEdges(l.env, steps(l), 1, []int32{0, 0}) }},
		{": ", func(l *launch) { tryMisuse(l.env); judgeStretched(l.env, l.body) }},
		{"edges: edges depend on size", func(l *launch) { steps(l)[2].After = steps(l)[:1]; judgeStretched(l.env, l.body) }},
		{"model: a stretched node's offset", func(l *launch) { steps(l)[0].Outputs[0].Size++; judgeStretched(l.env, l.body) }},
		{"model: a recorded node", func(l *launch) { steps(l)[1].Offset++; judgeDefinition(l.env, l.body) }},
		{"model: node count", func(l *launch) { l.body.model = newModelBody(other); judgeDefinition(l.env, l.body) }},
		{"bounds: not refused", func(l *launch) { judgeRefusal(l.env, "it", tasks.ErrRange, nil) }},
		{"model: wrong refusal", func(l *launch) { judgeRefusal(l.env, "it", tasks.ErrRange, graph.ErrStale) }},
		{"model: definition not kept", func(l *launch) { l.library.cache = graph.Cache{}; l.library.record(l.in.Graphs[0]) }},
		{"model: wrong definition", func(l *launch) {
			l.library.record(other)
			l.library.known[0], l.library.known[1] = l.library.known[1], l.library.known[0]
			l.library.record(other)
		}},
		{"model: a block's place", func(l *launch) { l.admit(0, 0, placement{Offset: 64, Size: l.block.Size}, l.block) }},
		{"no-overlap: storage misplaced", func(l *launch) { l.tenant.storage = l.tenant.offset; l.begin() }},
		{"no-overlap: neighbour changed", func(l *launch) { l.arena.guard(l.tenant, func() { l.arena.bytes(l.tenant.size, 1)[0]++ }) }},
		{"no-overlap: output changed", func(l *launch) { l.finishAll(); l.arena.bytes(3, 1)[0]++; l.judgeOutputs() }},
		{"model: affine replay missed", func(l *launch) { l.step.Affine = true; l.judgeReuse() }},
		{"generation: foreign storage", func(l *launch) { l.arena.wrote(nil, 0, l.tenant.size); l.arena.checkReuse(l.tenant) }},
		{"generation: write after retire", func(l *launch) { l.finish(); l.execution.Storage()[0]++; l.judgeRetired() }},
		{"model: whether a slice is the last", func(l *launch) { l.slicesLeft = 2; l.materialize(1) }},
		{"model: a node's scalars", func(l *launch) { l.step.Calls[0].Scalars[0]++ }},
		{"model: wrong view", func(l *launch) { l.step.Calls[1].Arguments[1].Offset++ }},
		{"model: wrong input", func(l *launch) { l.buffers[0][0]++ }},
		{"model: the caller's bytes", func(l *launch) { l.buffers[0][40]++ }},
		{"once: wrong claim", func(l *launch) { l.execution.Blocks(1).Claim(1, 3) }},
		{"once: wrong settlement", func(l *launch) { l.execution.Blocks(1).Settle(3) }},
		{"order: early activation", func(l *launch) { l.activate() }},
		{"once: activated twice", func(l *launch) { l.finishAll(); l.activate() }},
		{"once: node ran twice", func(l *launch) { l.runNode(0, new(graph.Call)) }},
		{"order: early start", func(l *launch) { l.runNode(1, new(graph.Call)) }},
		{"order: early completion", func(l *launch) { l.env.Observe(l.progress.retire) }},
		{"once: completed twice", func(l *launch) { l.finishAll(); l.env.Observe(l.progress.retire) }},
		{"live: never activated", func(l *launch) { l.execution.Ready() }},
		{"live: node never ready", func(l *launch) { l.env.Observe(func() { l.progress.active = true; l.progress.end() }) }},
		{"live: never completed", func(l *launch) {
			l.finishAll()
			l.env.Observe(func() { l.progress.retired = false; l.progress.end() })
		}},
		{"quiet: heap not empty", func(l *launch) { _, _ = l.allocate(0, 0) }},
	} {
		if got := violationOf(test.spoil); got.String() != test.want {
			t.Errorf("want %s, got %s: %s", test.want, got, got.Message)
		}
	}
}

func TestStaleStorageNamesTheWrapAndTheBytes(t *testing.T) {
	got := violationOf(func(l *launch) {
		l.plain(1, l.in.Script[1])
		l.plain(2, l.in.Script[2])
		l.arena.checkReuse(l.tenant)
	})
	const want = "left a header at 64, then request 2 (plain) wrapped to offset 0, spared that header and overwrote bytes 128 to"
	if got.String() != "generation: stale storage" || !strings.Contains(got.Message, want) {
		t.Errorf("got %s: %s", got, got.Message)
	}
}

func TestSmallerRescalesAndMergesWithoutChangingTheInput(t *testing.T) {
	filler := Operation{Kind: Plain, Blocks: 1024}
	in := chain()
	in.HeapBlocks, in.Script = 4096, []Operation{{}, filler, filler, filler, {Kind: Plain, Blocks: 4096, Spare: 2}, {}}
	before := slices.Clone(in.Script)
	var stacked, rescaled, merged bool
	for candidate := range in.Smaller() {
		smaller := candidate.(*Input)
		stacked = stacked || len(smaller.Script) == 3 && smaller.HeapBlocks < 16 && smaller.Script[1].Blocks == smaller.HeapBlocks
		rescaled = rescaled || smaller.HeapBlocks == 256 && smaller.Script[1].Blocks == 64 && smaller.Script[4].Spare == 2
		merged = merged || len(smaller.Script) == 5 && smaller.Script[1].Blocks == 2048
	}
	if !stacked || !rescaled || !merged || !cmp.Equal(before, in.Script) {
		t.Errorf("stacked %t, rescaled %t, merged %t; the script became %v", stacked, rescaled, merged, in.Script)
	}
}

func TestEditedCasesAreRefusedByName(t *testing.T) {
	for edit, want := range map[string]string{
		`{"window": 3}`:                  "window is 3",
		`{"heap_blocks": 0}`:             "heap_blocks is 0",
		`{"script": [{"kind": "jump"}]}`: `"jump" is not one of launch`,
		`{"graphs": [{"nodes": [{"arguments": [{"bytes": -1}]}]}]}`: "graphs[0]: nodes[0]: arguments[0]: bytes is -1",
	} {
		in := chain()
		err := json.Unmarshal([]byte(edit), in)
		if err == nil {
			err = in.Validate()
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", edit, err, want)
		}
	}
}

func TestDrawingShowsTheRequiredEdges(t *testing.T) {
	if drawing := chain().Drawing(); len(drawing.Tasks) != 3 || !slices.Equal(drawing.Edges, [][2]int{{0, 1}}) {
		t.Errorf("got %v", drawing)
	}
}

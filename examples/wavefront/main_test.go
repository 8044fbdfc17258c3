package main

import (
	"runtime"
	"slices"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/lockstep/lockstep/runtime/engine"
	"github.com/lockstep/lockstep/runtime/graph"
)

// fill computes a rectangle of cells with no views.
func (t *table) fill(row, column, rows, columns int) {
	for i := row; i < row+rows; i++ {
		above, own := t.cells[i*t.width+column:], t.cells[(i+1)*t.width+column:]
		fillRow(own[1:][:columns], above[1:], above[0], own[0], t.a[i], t.b[column:])
	}
}

// byDiagonals is the usual way without a task graph: a group of goroutines for each diagonal of tiles.
func (t *table) byDiagonals(limit int) {
	tiles := len(t.a) / tileSize
	for diagonal := range 2*tiles - 1 {
		var group errgroup.Group
		group.SetLimit(limit)
		for row := max(diagonal-tiles+1, 0); row <= min(diagonal, tiles-1); row++ {
			group.Go(func() error {
				t.fill(row*tileSize, (diagonal-row)*tileSize, tileSize, tileSize)
				return nil
			})
		}
		_ = group.Wait() // no tile fails
	}
}

func newEngine(tb testing.TB) *engine.Engine {
	tb.Helper()
	runner, err := engine.New(engine.Config{HeapBytes: 4 << 20})
	if err != nil {
		tb.Fatal(err)
	}
	return runner
}

// recorded returns a body that launches all the tiles as one graph.
func (t *table) recorded(tb testing.TB) func(*engine.Run) error {
	tb.Helper()
	signature := graph.Signature{Buffers: []graph.Parameter{{Size: 4 * len(t.cells), Access: graph.ReadWrite}}, MaxNodes: 1 << 20}
	definition, err := graph.Record(signature, func(r *graph.Recorder) error { return t.submit(r, r.Buffer(0)) })
	if err != nil {
		tb.Fatal(err)
	}
	return func(run *engine.Run) error {
		_, err := run.Launch(graph.Launch{Definition: definition, Buffers: []graph.Buffer{graph.Wrap(t.cells)}})
		return err
	}
}

func TestTilesGiveThePlainResult(t *testing.T) {
	for _, length := range []int{0, 1, tileSize, 5*tileSize + 7} {
		tiled, plain := newTable(length), newTable(length)
		if err := newEngine(t).Run(t.Context(), tiled.body); err != nil {
			t.Fatal(err)
		}
		plain.fill(0, 0, length, length)
		if !slices.Equal(tiled.cells, plain.cells) {
			t.Errorf("length %d: distance %d, want %d", length, tiled.distance(), plain.distance())
		}
	}
}

// BenchmarkWavefront fills 16,384 tiles.
func BenchmarkWavefront(b *testing.B) {
	t := newTable(128 * tileSize)
	t.byDiagonals(-1)
	want, runner := t.distance(), newEngine(b)
	launch := t.recorded(b)
	for _, impl := range []struct {
		name string
		fill func() error
	}{
		{"engine", func() error { return runner.Run(b.Context(), t.body) }},
		{"recorded", func() error { return runner.Run(b.Context(), launch) }},
		{"limited", func() error { t.byDiagonals(runtime.GOMAXPROCS(0)); return nil }},
		{"errgroup", func() error { t.byDiagonals(-1); return nil }},
	} {
		b.Run("impl="+impl.name, func(b *testing.B) {
			for b.Loop() {
				t.cells[len(t.cells)-1] = 0
				if err := impl.fill(); err != nil || t.distance() != want {
					b.Fatalf("distance %d, want %d: %v", t.distance(), want, err)
				}
			}
		})
	}
}

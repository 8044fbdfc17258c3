// Cholesky factorizes symmetric positive definite matrices on the task-graph
// engine. It records the tiled algorithm once, replays that graph on each
// matrix, and checks every factor against the plain algorithm.
//
//	go run ./examples/cholesky -tiles 12 -width 64 -matrices 3
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"time"

	"github.com/lockstep/lockstep/runtime/engine"
	"github.com/lockstep/lockstep/runtime/graph"
)

// tolerance allows for the two algorithms rounding their sums in different orders.
const tolerance = 1e-9

func main() {
	tiles := flag.Int("tiles", 12, "tiles along a side of the matrix, 1 to 32")
	width := flag.Int("width", 64, "elements along a side of a tile, 1 to 256")
	matrices := flag.Int("matrices", 3, "matrices to factorize, at least 1")
	flag.Parse()
	if err := run(os.Stdout, tiling{*tiles, *width}, *matrices); err != nil {
		fmt.Fprintln(os.Stderr, "cholesky:", err)
		os.Exit(1)
	}
}

func run(out io.Writer, t tiling, matrices int) error {
	if t.tiles < 1 || t.tiles > 32 || t.width < 1 || t.width > 256 || matrices < 1 {
		return fmt.Errorf("want 1 to 32 tiles, a width of 1 to 256 and at least 1 matrix; got %d, %d and %d",
			t.tiles, t.width, matrices)
	}
	f, err := newFactorizer(t)
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "recorded %d tasks for matrices of order %d\n", f.definition.Len(), t.order())

	random := rand.New(rand.NewPCG(1, 2))
	for i := range matrices {
		plain := randomMatrix(t.order(), random)
		tiled := t.pack(plain)

		start := time.Now()
		if err := f.factorize(context.Background(), tiled); err != nil {
			return err
		}
		middle := time.Now()
		if err := factorize(plain, t.order()); err != nil {
			return err
		}
		end := time.Now()

		worst := largestDifference(tiled, t.pack(plain))
		if !(worst <= tolerance) { // also true of NaN
			return fmt.Errorf("matrix %d: the two factors differ by %g", i, worst)
		}
		fmt.Fprintf(out, "matrix %d: tiled %v, plain %v, largest difference %.1e\n",
			i, middle.Sub(start).Round(time.Microsecond), end.Sub(middle).Round(time.Microsecond), worst)
	}
	return nil
}

// A factorizer is an engine and the graph recorded for one tiling.
type factorizer struct {
	engine     *engine.Engine
	definition *graph.Definition
}

func newFactorizer(t tiling) (*factorizer, error) {
	definition, err := graph.Record(graph.Signature{
		Buffers:  []graph.Parameter{{Size: t.elements() * elementBytes, Access: graph.ReadWrite}},
		MaxNodes: t.tiles * (t.tiles + 1) * (t.tiles + 2) / 6,
	}, t.record)
	if err != nil {
		return nil, err
	}
	// The tiles are the caller's memory, so the heap holds only the launch itself.
	e, err := engine.New(engine.Config{HeapBytes: definition.RequiredHeap() + definition.StorageBytes()})
	if err != nil {
		return nil, err
	}
	return &factorizer{e, definition}, nil
}

// factorize replays the graph, which overwrites a packed matrix with its factor.
func (f *factorizer) factorize(ctx context.Context, packed []float64) error {
	return f.engine.Run(ctx, func(r *engine.Run) error {
		_, err := r.Launch(graph.Launch{Definition: f.definition, Buffers: []graph.Buffer{graph.Wrap(packed)}})
		return err
	})
}

package main

import (
	"errors"
	"fmt"

	"github.com/lockstep/lockstep/runtime/graph"
)

const elementBytes = 8

// A tiling stores the lower triangle of a matrix as square tiles. Each tile is
// contiguous, so that a task can name it as one range of bytes.
type tiling struct{ tiles, width int }

func (t tiling) order() int    { return t.tiles * t.width }
func (t tiling) elements() int { return t.start(t.tiles, 0) }

// start returns the index of a tile's first element.
func (t tiling) start(row, column int) int {
	return (row*(row+1)/2 + column) * t.width * t.width
}

// pack copies the lower triangle of a row-major matrix into tiles.
func (t tiling) pack(matrix []float64) []float64 {
	packed := make([]float64, t.elements())
	for i := range t.order() {
		for j := range i + 1 {
			packed[t.start(i/t.width, j/t.width)+i%t.width*t.width+j%t.width] = matrix[i*t.order()+j]
		}
	}
	return packed
}

// record submits the right-looking algorithm in its sequential order. It names
// no edges: they follow from the tiles that each task reads and writes.
func (t tiling) record(r *graph.Recorder) error {
	tile := func(row, column int) graph.Buffer {
		return r.Buffer(0).Range(t.start(row, column)*elementBytes, t.width*t.width*elementBytes)
	}
	var refusals error
	submit := func(name string, kernel graph.Kernel, args ...graph.Arg) {
		_, err := r.Submit(graph.Task{Name: name, Kernel: kernel, Args: args})
		refusals = errors.Join(refusals, err)
	}
	for k := range t.tiles {
		submit(fmt.Sprintf("potrf %d", k), t.potrf, tile(k, k).ReadWrite())
		for i := k + 1; i < t.tiles; i++ {
			submit(fmt.Sprintf("trsm %d,%d", i, k), t.trsm, tile(i, k).ReadWrite(), tile(k, k).Read())
		}
		for i := k + 1; i < t.tiles; i++ {
			for j := k + 1; j < i; j++ {
				submit(fmt.Sprintf("gemm %d,%d,%d", i, j, k), t.gemm, tile(i, j).ReadWrite(), tile(i, k).Read(), tile(j, k).Read())
			}
			submit(fmt.Sprintf("syrk %d,%d", i, k), t.syrk, tile(i, i).ReadWrite(), tile(i, k).Read())
		}
	}
	return refusals
}

// potrf factorizes a diagonal tile.
func (t tiling) potrf(call *graph.Call) error {
	return factorize(graph.As[float64](call.Args[0]), t.width)
}

// trsm solves X Lᵀ = A for X, in place of A.
func (t tiling) trsm(call *graph.Call) error {
	a, l := graph.As[float64](call.Args[0]), graph.As[float64](call.Args[1])
	for i := range t.width {
		x := t.row(a, i)
		for j := range x {
			x[j] = (x[j] - dot(x[:j], t.row(l, j))) / t.row(l, j)[j]
		}
	}
	return nil
}

// gemm subtracts A Bᵀ from C.
func (t tiling) gemm(call *graph.Call) error {
	c, a, b := graph.As[float64](call.Args[0]), graph.As[float64](call.Args[1]), graph.As[float64](call.Args[2])
	for i := range t.width {
		t.subtractProducts(t.row(c, i), t.row(a, i), b)
	}
	return nil
}

// syrk subtracts A Aᵀ from the lower triangle of C.
func (t tiling) syrk(call *graph.Call) error {
	c, a := graph.As[float64](call.Args[0]), graph.As[float64](call.Args[1])
	for i := range t.width {
		t.subtractProducts(t.row(c, i)[:i+1], t.row(a, i), a)
	}
	return nil
}

// subtractProducts takes from each target[j] the product of x and row j of tile.
func (t tiling) subtractProducts(target, x, tile []float64) {
	for j := range target {
		target[j] -= dot(x, t.row(tile, j))
	}
}

func (t tiling) row(tile []float64, i int) []float64 { return tile[i*t.width:][:t.width] }

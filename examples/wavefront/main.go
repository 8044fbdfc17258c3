// Command wavefront computes the edit distance of two random strings, tile by tile. Each tile
// names the cells that it reads and writes, and the engine works out which may run at once.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math/rand/v2"
	"time"

	"github.com/lockstep/lockstep/runtime/engine"
	"github.com/lockstep/lockstep/runtime/graph"
)

const tileSize = 64

// A table holds the distances between all prefixes of two strings of one length, in rows.
type table struct {
	a, b  []byte
	cells []int32
	width int
}

func newTable(length int) *table {
	t := &table{a: make([]byte, length), b: make([]byte, length), width: length + 1}
	t.cells = make([]int32, t.width*t.width)
	random := rand.New(rand.NewPCG(1, 2))
	for i := range length {
		t.a[i], t.b[i] = "ACGT"[random.IntN(4)], "ACGT"[random.IntN(4)]
	}
	for i := range t.width {
		t.cells[i], t.cells[i*t.width] = int32(i), int32(i)
	}
	return t
}

// fillRow computes one row of a tile. above and left are the cells next to it, and corner lies between them.
// Inlined, it would share registers with the loop around it, and run slower.
//
//go:noinline
func fillRow(row, above []int32, corner, left int32, letter byte, letters []byte) {
	for i, up := range above[:len(row)] {
		if letters[i] != letter {
			corner++
		}
		left = min(corner, up+1, left+1)
		row[i], corner = left, up
	}
}

func (t *table) kernel(call *graph.Call) error {
	above, left, tile := graph.AsTile[int32](call, 0), graph.AsTile[int32](call, 1), graph.AsTile[int32](call, 2)
	a, b := t.a[call.Scalars[0]:], t.b[call.Scalars[1]:]
	corner, previous := above.Row(0)[0], above.Row(0)[1:]
	for i := range tile.Rows {
		row, edge := tile.Row(i), left.Row(i)[0]
		fillRow(row, previous, corner, edge, a[i], b)
		corner, previous = edge, row
	}
	return nil
}

// submit adds a task for each tile of a buffer of cells, to a run or to a recording.
func (t *table) submit(to graph.Submitter, buffer graph.Buffer) error {
	cells := graph.NewMatrix[int32](buffer, t.width, t.width)
	kernel := t.kernel
	for row := 0; row < len(t.a); row += tileSize {
		for column := 0; column < len(t.b); column += tileSize {
			rows, columns := min(tileSize, len(t.a)-row), min(tileSize, len(t.b)-column)
			_, err := to.Submit(graph.Task{
				Kernel: kernel,
				Args: []graph.Arg{
					cells.Tile(row, column, 1, columns+1).Read(),
					cells.Tile(row+1, column, rows, 1).Read(),
					cells.Tile(row+1, column+1, rows, columns).Write(),
				},
				Scalars: []graph.Scalar{graph.Value(uint64(row)), graph.Value(uint64(column))},
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *table) body(run *engine.Run) error { return t.submit(run, graph.Wrap(t.cells)) }

func (t *table) distance() int32 { return t.cells[len(t.cells)-1] }

func main() {
	length := flag.Uint("length", 8192, "of each string")
	flag.Parse()
	runner, err := engine.New(engine.Config{HeapBytes: 1 << 20})
	if err != nil {
		log.Fatal(err)
	}
	t := newTable(int(*length))
	start := time.Now()
	if err := runner.Run(context.Background(), t.body); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("distance %d, in %d tiles and %v\n", t.distance(), runner.Stats().Tasks, time.Since(start).Round(time.Millisecond))
}

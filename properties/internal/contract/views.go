package contract

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"

	"github.com/lockstep/lockstep/internal/formats/graphfile"
	"github.com/lockstep/lockstep/internal/suite"
	"github.com/lockstep/lockstep/runtime/engine"
	"github.com/lockstep/lockstep/runtime/graph"
)

const side = 4

// A rectangle is a tile of a square matrix, which may be empty.
type rectangle struct{ row, column, rows, columns int }

func (t *trial) rectangle() rectangle {
	row, column := t.below(side), t.below(side)
	return rectangle{row, column, t.below(side - row + 1), t.below(side - column + 1)}
}

func (r rectangle) of(matrix graph.Matrix[uint32]) graph.Matrix[uint32] {
	return matrix.Tile(r.row, r.column, r.rows, r.columns)
}

func (r rectangle) has(cell int) bool {
	row, column := cell/side-r.row, cell%side-r.column
	return row >= 0 && row < r.rows && column >= 0 && column < r.columns
}

// numberedCells returns a square in which each cell holds its own index.
func numberedCells() []uint32 {
	cells := make([]uint32, side*side)
	for index := range cells {
		cells[index] = uint32(index)
	}
	return cells
}

// typedViews checks what a kernel sees of a matrix, and what lies outside one.
func (t *trial) typedViews() {
	cells, tile, runner := numberedCells(), t.rectangle(), t.newEngine(smallEngine())
	buffer := graph.Wrap(cells)
	matrix := graph.NewMatrix[uint32](buffer, side, side)
	arguments := []graph.Arg{tile.of(matrix).Read(), graph.Slice[uint32](buffer, 3, 5).Read(), matrix.Tile(0, 0, 2, 1).Write()}
	t.accepted("a task with tiles", runner.Run(context.Background(), submit(graph.Task{Args: arguments, Kernel: func(call *graph.Call) error {
		got := graph.AsTile[uint32](call, 0)
		suite.Equal(t.env, "a tile's shape", [3]int{tile.rows, tile.columns, side}, [3]int{got.Rows, got.Columns, got.Stride})
		for row := range got.Rows {
			want := cells[(tile.row+row)*side+tile.column:][:tile.columns]
			suite.EqualSlices(t.env, "a tile's row", want, got.Row(row)[:cap(got.Row(row))])
		}
		suite.EqualSlices(t.env, "a slice as a tile", cells[3:5], graph.AsTile[uint32](call, 1).Row(0))
		outside := graph.Kernel(func(*graph.Call) error { return errorOf(got.Row(pick(t, -1, got.Rows)), nil) })
		t.refused("a row outside a tile", outside.Run(call), graph.ErrPanic, "no such row")
		wider := graph.Kernel(func(*graph.Call) error { return errorOf(graph.AsTile[complex64](call, 2), nil) })
		t.refused("a tile of wider elements", wider.Run(call), graph.ErrPanic, "not a matrix of complex64")
		return nil
	}})))
	for _, outside := range []graph.Arg{
		matrix.Tile(1, 0, side, 1).Read(), matrix.Tile(0, 1, 1, side).Read(), matrix.Tile(0, 0, 2, 2).Tile(0, 1, 1, 2).Read(),
		matrix.Tile(-1, 0, 1, 1).Read(), matrix.Tile(1, -1, 1, 1).Read(), matrix.Tile(1, 1, -1, 1).Read(), matrix.Tile(1, 1, 1, -1).Read(),
		matrix.Tile(math.MaxInt, 0, math.MaxInt, 1).Read(), graph.NewMatrix[uint32](buffer, side+1, side).Read(),
		graph.NewMatrix[uint32](buffer, -1, 0).Read(), graph.NewMatrix[uint32](buffer, 0, -1).Read(),
		graph.NewMatrix[uint32](buffer, 1<<32, 1<<30).Read(), graph.Slice[uint32](buffer, 0, side*side+1).Read(),
		graph.Slice[uint32](buffer, 2, 1).Read(), graph.Slice[uint32](buffer, -1, 1).Read(), graph.Slice[uint32](buffer, 0, 1<<62).Read(),
	} {
		t.refused("a view outside its buffer", runner.Run(context.Background(), submit(graph.Task{Args: []graph.Arg{outside}})), graph.ErrRange)
	}
}

// checkAccess has one of two readers of a tile write a cell. It must be blamed exactly if
// that cell is one which it only reads, whether it is submitted or recorded.
func (t *trial) checkAccess() {
	cells, read, written, cell := numberedCells(), t.rectangle(), t.rectangle(), t.below(side*side)
	if !read.has(cell) && !written.has(cell) {
		read = rectangle{cell / side, 0, 1, side} // a write outside all arguments would be a data race
	}
	body := func(to graph.Submitter, buffer graph.Buffer) error {
		matrix := graph.NewMatrix[uint32](buffer, side, side)
		_, err := to.Submit(graph.Task{Name: "honest", Args: []graph.Arg{read.of(matrix).Read()}, Kernel: sleepFor(2)})
		t.accepted("a task", err)
		return errorOf(to.Submit(graph.Task{
			Name: "culprit", Args: []graph.Arg{written.of(matrix).Write(), read.of(matrix).Read()},
			Kernel: func(call *graph.Call) error {
				cells[cell] = ^cells[cell]
				return sleepFor(3)(call)
			},
		}))
	}
	config := smallEngine()
	config.CheckAccess, config.Clusters, config.Schedulers, config.Workers = true, 2, 1+t.below(2), t.below(3)
	runner, recorded := t.newEngine(config), t.below(2) == 1
	err := runner.Run(context.Background(), func(run *engine.Run) error {
		if !recorded {
			return body(run, graph.Wrap(cells))
		}
		signature := graph.Signature{Buffers: []graph.Parameter{{Size: 4 * len(cells), Access: graph.ReadWrite}}}
		definition, err := graph.Record(signature, func(r *graph.Recorder) error { return body(r, r.Buffer(0)) })
		t.accepted("a sound graph", err)
		return errorOf(run.Launch(graph.Launch{Definition: definition, Buffers: []graph.Buffer{graph.Wrap(cells)}}))
	})
	if written.has(cell) {
		t.accepted("a declared write", err)
		return
	}
	offset := 4 * (cell - read.row*side - read.column)
	t.refused("a write to what is declared as read", err, engine.ErrWroteRead, "(culprit)", fmt.Sprint("argument 1, at byte ", offset))
}

// drawGraph writes a Definition as DOT, and reads that back.
func (t *trial) drawGraph() {
	definition, err := graph.Record(graph.Signature{}, func(recorder *graph.Recorder) error {
		var handles []graph.Handle
		for range 1 + t.below(5) {
			task := graph.Task{Name: pick(t, "", "gemm", `a "b" -> c`, `\`, "x\n}"), Kernel: pick[graph.Kernel](t, nil, succeed), Blocks: t.below(3)}
			if len(handles) > 0 {
				task.After = handles[t.below(len(handles)):]
			}
			handle, err := recorder.Submit(task)
			t.accepted("a task", err)
			handles = append(handles, handle)
		}
		return nil
	})
	t.accepted("a sound graph", err)
	var text strings.Builder
	t.accepted("drawing a graph", definition.WriteDOT(&text))
	edges := 0
	for node := range definition.Len() {
		for _, earlier := range definition.Predecessors(node) {
			edges++
			suite.Equal(t.env, "whether an edge is drawn", true, strings.Contains(text.String(), fmt.Sprint(earlier, " -> ", node, ";")))
		}
		if definition.Node(node).Name == "gemm" {
			suite.Equal(t.env, "whether a node is named", true, strings.Contains(text.String(), fmt.Sprint(`"`, node, " gemm")))
		}
	}
	t.inFolder(func(folder string) {
		path := filepath.Join(folder, "graph.dot")
		t.prepared(os.WriteFile(path, []byte(text.String()), 0o600))
		read, err := graphfile.Read(path)
		t.accepted("reading a drawing back", err)
		suite.Equal(t.env, "the nodes and edges of a drawing", [2]int{definition.Len(), edges}, [2]int{len(read.Tasks), len(read.Edges)})
	})
}

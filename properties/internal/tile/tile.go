// Package tile says one strided argument to the model and to the runtime.
package tile

import (
	"github.com/lockstep/lockstep/model/tasks"
	"github.com/lockstep/lockstep/runtime/graph"
)

// Last makes a task's last argument a tile, with as many rows of about that width as lie within it
// and in a matrix that fits its buffer. With no stride, or no room for a row, it stays as it is.
func Last(task *tasks.Task, width, stride int) {
	last := len(task.Arguments) - 1
	view := &task.Arguments[last].View
	if stride == 0 || view.Length == 0 {
		return
	}
	width = min(max(width, 1), stride, view.Length)
	leftmostStart := max(view.Offset-(stride-width), 0)
	rows := min((view.Length-width)/stride+1, (view.Buffer.Size-leftmostStart)/stride)
	if rows == 0 {
		return
	}
	view.Length = (rows-1)*stride + width
	task.Grids = append(task.Grids, make([]tasks.Grid, last-len(task.Grids))...)
	task.Grids = append(task.Grids, tasks.Grid{Width: width, Stride: stride})
}

// Argument names such a tile within the whole of its buffer, in elements of two bytes where it can.
func Argument(whole graph.Buffer, argument tasks.Argument, grid tasks.Grid) graph.Arg {
	if (argument.Offset|argument.Buffer.Size|grid.Width|grid.Stride)%2 == 0 {
		return inElements[uint16](whole, argument, grid, 2)
	}
	return inElements[uint8](whole, argument, grid, 1)
}

func inElements[T graph.Number](whole graph.Buffer, argument tasks.Argument, grid tasks.Grid, size int) graph.Arg {
	offset, end, stride := argument.Offset/size, argument.Buffer.Size/size, grid.Stride/size
	rows, columns := len(grid.Rows(argument.View)), grid.Width/size
	column := min(offset, stride-columns)
	row, start := (offset-column)/stride, (offset-column)%stride
	matrix := graph.NewMatrix[T](graph.Slice[T](whole, start, end), row+rows, stride)
	return matrix.Tile(row, 0, rows, stride).Tile(0, column, rows, columns).As(graph.Access(argument.Access))
}

// Layouts returns what a kernel of the task must be told of its arguments.
func Layouts(task *tasks.Task) []graph.Layout {
	if len(task.Grids) == 0 {
		return nil
	}
	layouts := make([]graph.Layout, len(task.Arguments))
	for i, grid := range task.Grids {
		if grid.Stride > 0 {
			layouts[i] = graph.Layout{Rows: len(grid.Rows(task.Arguments[i].View)), RowBytes: grid.Width, Stride: grid.Stride}
		}
	}
	return layouts
}

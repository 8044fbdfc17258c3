package tasks

// A Grid makes an argument a tile of a matrix: of every Stride bytes of its view, only the
// first Width are its own. The view ends with a row. The zero value stands for all of the view.
type Grid struct{ Width, Stride int }

// Rows returns the rows of a view, in order.
func (g Grid) Rows(view View) []View {
	if g.Stride == 0 {
		return []View{view}
	}
	var rows []View
	for offset := view.Offset; offset < view.end(); offset += g.Stride {
		rows = append(rows, View{view.Buffer, offset, g.Width})
	}
	return rows
}

// GridOf returns the grid of the argument with that index.
func (t *Task) GridOf(argument int) Grid {
	if argument < len(t.Grids) {
		return t.Grids[argument]
	}
	return Grid{}
}

// footprint returns arguments without gaps that touch the same bytes as the task's: a tile is its rows.
func (t *Task) footprint() []Argument {
	if len(t.Grids) == 0 {
		return t.Arguments
	}
	var rows []Argument
	for i, argument := range t.Arguments {
		for _, row := range t.GridOf(i).Rows(argument.View) {
			rows = append(rows, Argument{row, argument.Access})
		}
	}
	return rows
}

// Write fills the bytes of each argument that the task writes, row by row.
func (t *Task) Write(arguments [][]byte, digest uint64) {
	for i, argument := range t.Arguments {
		if argument.Access.Writes() {
			for _, row := range t.GridOf(i).Rows(View{Length: len(arguments[i])}) {
				t.Kernel.Fill(arguments[i][row.Offset:row.end()], i, digest)
			}
		}
	}
}

package audit

import (
	"cmp"
	"slices"

	"github.com/lockstep/lockstep/internal/formats/dag"
)

// withoutPaths returns a conflict for each pair of tasks that no path joins, and whether it got to the end.
//
// It follows the paths from 64 tasks at once, with a bit for each, and only through
// the part of the topological order that lies between them and their conflicts.
func withoutPaths(conflicts []conflict, graph *dag.Graph, order, position []int32, steps budget) ([]conflict, bool) {
	ends := func(pair conflict) (from, to int32) { return position[pair.earlier.Task], position[pair.later.Task] }
	compare := func(x, y conflict) int {
		xFrom, xTo := ends(x)
		yFrom, yTo := ends(y)
		return cmp.Or(cmp.Compare(xFrom, yFrom), cmp.Compare(xTo, yTo))
	}
	slices.SortFunc(conflicts, compare)
	conflicts = slices.CompactFunc(conflicts, func(x, y conflict) bool { return compare(x, y) == 0 })
	var unordered []conflict
	reached := make([]uint64, len(order)) // by task: the sources from which a path leads to it
	for len(conflicts) > 0 {
		const sourcesAtOnce = 64
		bits := map[int32]uint64{}
		first, last := ends(conflicts[0])
		count := 0
		for _, pair := range conflicts {
			source := pair.earlier.Task
			if bits[source] == 0 {
				if len(bits) == sourcesAtOnce {
					break
				}
				reached[source] = 1 << len(bits)
				bits[source] = reached[source]
			}
			last = max(last, position[pair.later.Task])
			count++
		}
		between := order[first : last+1]
		for _, task := range between {
			edges := graph.Into(task)
			if !steps.spend(1 + len(edges)) {
				return unordered, false
			}
			for _, edge := range edges {
				reached[task] |= reached[edge.From]
			}
		}
		for _, pair := range conflicts[:count] {
			if reached[pair.later.Task]&bits[pair.earlier.Task] == 0 {
				unordered = append(unordered, pair)
			}
		}
		for _, task := range between {
			reached[task] = 0
		}
		conflicts = conflicts[count:]
	}
	return unordered, true
}

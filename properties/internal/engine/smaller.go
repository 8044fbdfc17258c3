package engine

import (
	"iter"
	"slices"

	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/runtime/cores"
)

// mostCoupled is the largest input on which to try moves whose number grows with it.
const mostCoupled = 200

// Smaller proposes the moves that change several fields together. The candidates
// share what they leave unchanged with the input.
func (in *Input) Smaller() iter.Seq[search.Input] {
	return func(yield func(search.Input) bool) {
		for _, clusters := range slices.Compact([]int{1, 2, in.Clusters / 2, in.Clusters - 1}) {
			if 0 < clusters && clusters < in.Clusters && !yield(in.onDevice(clusters)) {
				return
			}
		}
		if in.Operations() > mostCoupled {
			return
		}
		for i := range in.Runs {
			for at, operation := range in.Runs[i].Operations {
				if (operation.Task != nil || operation.Launch != nil) && !yield(in.withoutOperation(i, at)) {
					return
				}
			}
		}
		for i := range in.Graphs {
			for at := range in.Graphs[i].Nodes {
				if !yield(in.withoutNode(i, at)) {
					return
				}
			}
		}
	}
}

// onDevice shrinks the device, and with it the block counts that were made to fill it.
func (in *Input) onDevice(clusters int) *Input {
	smaller := *in
	smaller.Clusters = clusters
	smaller.Schedulers = max(min(in.Schedulers, clusters), (clusters+cores.MaxClusters-1)/cores.MaxClusters)
	scale := func(task Task) Task {
		task.ExtraBlocks = ((1+task.ExtraBlocks)*clusters - 1) / in.Clusters
		return task
	}
	smaller.Graphs, smaller.Runs = slices.Clone(in.Graphs), slices.Clone(in.Runs)
	for i, graph := range smaller.Graphs {
		smaller.Graphs[i].Nodes = mapped(graph.Nodes, scale)
	}
	for i, run := range smaller.Runs {
		smaller.Runs[i].Operations = mapped(run.Operations, func(operation Operation) Operation {
			if operation.Task != nil {
				operation.Task = new(scale(*operation.Task))
			}
			return operation
		})
	}
	return &smaller
}

// withoutOperation removes a submission, and keeps the explicit edges that pass over it.
func (in *Input) withoutOperation(run, at int) *Input {
	smaller := *in
	smaller.Runs = slices.Clone(in.Runs)
	operations := slices.Delete(slices.Clone(in.Runs[run].Operations), at, at+1)
	distance := 0
	for i := at; i < len(operations); i++ {
		switch operation := &operations[i]; {
		case operation.Task != nil:
			operation.Task = new(*operation.Task)
			operation.Task.After = closeGap(operation.Task.After, distance)
		case operation.Launch != nil:
			operation.Launch = new(*operation.Launch)
			operation.Launch.After = closeGap(operation.Launch.After, distance)
		default:
			continue
		}
		distance++
	}
	smaller.Runs[run].Operations = operations
	return &smaller
}

// withoutNode is withoutOperation for a graph.
func (in *Input) withoutNode(graph, at int) *Input {
	smaller := *in
	smaller.Graphs = slices.Clone(in.Graphs)
	nodes := slices.Delete(slices.Clone(in.Graphs[graph].Nodes), at, at+1)
	for i := at; i < len(nodes); i++ {
		nodes[i].After = closeGap(nodes[i].After, i-at)
	}
	smaller.Graphs[graph].Nodes = nodes
	return &smaller
}

// closeGap drops the edge to a removed task, and shortens those that reach past it.
func closeGap(after []int, removed int) []int {
	var kept []int
	for _, distance := range after {
		if distance < removed {
			kept = append(kept, distance)
		} else if distance > removed {
			kept = append(kept, distance-1)
		}
	}
	return kept
}

func mapped[T any](list []T, change func(T) T) []T {
	changed := make([]T, len(list))
	for i, element := range list {
		changed[i] = change(element)
	}
	return changed
}

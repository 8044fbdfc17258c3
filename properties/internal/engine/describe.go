package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/explorer"
	"github.com/lockstep/lockstep/model/heap"
	"github.com/lockstep/lockstep/model/tasks"
	"github.com/lockstep/lockstep/properties/internal/words"
	"github.com/lockstep/lockstep/runtime/graph"
)

// String gives the device, and what is submitted to it.
func (in *Input) String() string {
	var submitted, launched int
	var faults []string
	for _, run := range in.Runs {
		for _, operation := range run.Operations {
			switch {
			case operation.Task != nil:
				submitted++
			case operation.Launch != nil:
				launched++
			case operation.Do == Cancel || operation.Do == GiveUp:
				faults = append(faults, verbs.Word(operation.Do))
			}
		}
		for _, fault := range run.Faults {
			faults = append(faults, faultKinds.Word(fault.Kind))
		}
	}
	parts := []string{words.Count(in.Clusters, "cluster"), words.Count(in.Schedulers, "scheduler")}
	add := func(wanted bool, part string) {
		if wanted {
			parts = append(parts, part)
		}
	}
	add(in.Workers > 0, words.Count(in.Workers, "worker"))
	add(true, fmt.Sprintf("window %d", 1<<in.WindowBits))
	add(submitted > 0 || launched == 0, words.Count(submitted, "task"))
	add(launched > 0, words.Count(launched, "launch")+" of "+words.Count(len(in.Graphs), "graph"))
	add(len(in.Runs) > 1, words.Count(len(in.Runs), "run"))
	add(in.Profiler != nil, "profiled")
	slices.Sort(faults)
	return strings.Join(append(parts, slices.Compact(faults)...), ", ")
}

// Drawing gives the tasks that the model accepts, with the edges that it
// requires, and then the nodes of each graph.
func (in *Input) Drawing() explorer.Drawing {
	d := newDriver(in, nil)
	var drawing explorer.Drawing
	largest := 0
	for i, recorded := range d.recordings {
		if recorded.definition = d.sketch(recorded); recorded.definition == nil {
			d.recordings[i] = nil
			continue
		}
		largest = max(largest, recorded.model.RequiredHeap()+recorded.definition.StorageBytes())
	}
	d.modelHeap = heap.New(in.heapBytes(largest), 1<<in.WindowBits)
	for i := range in.Runs {
		model, names := tasks.NewRun(d.modelHeap, in.Clusters), d.nextNames()
		for _, size := range in.Buffers {
			names.buffers = append(names.buffers, model.Wrap(make([]byte, size)))
		}
		script := writeScript(&in.Runs[i], model, names, d.recordings)
		draw(&drawing, model.Steps(), func(id int) string { return in.label(i, id, &script.requests[script.accepted[id]]) })
	}
	for i, recorded := range d.recordings {
		if recorded != nil {
			draw(&drawing, recorded.model.Steps(), func(id int) string {
				return strings.TrimSpace(fmt.Sprintf("graph %d node %d %s", i, id, recorded.nodes[id].Name))
			})
		}
	}
	return drawing
}

// sketch records a graph without judging it, for the size of its storage.
func (d *driver) sketch(recorded *recording) *graph.Definition {
	definition, err := graph.Record(recorded.signature(), d.body(recorded, func(_, _ error) {}))
	if err != nil {
		return nil
	}
	return definition
}

func (in *Input) label(run, id int, request *request) string {
	label := ""
	if len(in.Runs) > 1 {
		label = fmt.Sprintf("run %d ", run)
	}
	if request.Launch != nil {
		return fmt.Sprintf("%slaunch %d of graph %d", label, id, request.Launch.Graph%len(in.Graphs))
	}
	return strings.TrimSpace(fmt.Sprintf("%stask %d %s", label, id, request.Task.Name))
}

func draw(drawing *explorer.Drawing, steps []*tasks.Step, label func(id int) string) {
	first := len(drawing.Tasks)
	for id, step := range steps {
		drawing.Tasks = append(drawing.Tasks, label(id))
		for _, from := range step.Required {
			drawing.Edges = append(drawing.Edges, [2]int{first + from, first + id})
		}
	}
}

package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/picture"
	"github.com/lockstep/lockstep/internal/search/explain"
	"github.com/lockstep/lockstep/model/tasks"
)

// String gives the device, and what is submitted to it.
func (in *Input) String() string {
	var submitted, launched int
	var faults []string
	for _, run := range in.Runs {
		for _, operation := range run.unrolled {
			switch {
			case operation.Task != nil:
				submitted++
			case operation.Launch != nil:
				launched++
			case operation.Do >= Cancel:
				faults = append(faults, verbs.Word(operation.Do))
			}
		}
		for _, fault := range run.Faults {
			faults = append(faults, faultKinds.Word(fault.Kind))
		}
	}
	parts := []string{explain.Count(in.Clusters, "cluster"), explain.Count(in.Schedulers, "scheduler")}
	add := func(wanted bool, part string) {
		if wanted {
			parts = append(parts, part)
		}
	}
	add(in.Workers > 0, explain.Count(in.Workers, "worker"))
	add(true, fmt.Sprintf("window %d", 1<<in.WindowBits))
	add(submitted > 0 || launched == 0, explain.Count(submitted, "task"))
	add(launched > 0, explain.Count(launched, "launch")+" of "+explain.Count(len(in.Graphs), "graph"))
	add(len(in.Runs) > 1, explain.Count(len(in.Runs), "run"))
	add(in.Profiler != nil, "profiled")
	add(in.Unobserved, "unobserved")
	slices.Sort(faults)
	return strings.Join(append(parts, slices.Compact(faults)...), ", ")
}

// Drawing gives the tasks that the model accepts, with the edges that it
// requires, and then the nodes of each graph.
func (in *Input) Drawing() picture.Drawing {
	d := newDriver(in, nil, &forecast{})
	d.foresee()
	var drawing picture.Drawing
	played := d.outset
	for i := range in.Runs {
		played = d.play(i, played, false)
		script := played.script
		draw(&drawing, played.steps, func(id int) string { return in.label(i, id, &script.requests[script.accepted[id]]) })
	}
	for i, recorded := range d.recordings {
		draw(&drawing, recorded.model.Steps(), func(id int) string {
			return label("node", id, fmt.Sprint("graph ", i), recorded.nodes[id].Name)
		})
	}
	return drawing
}

func (in *Input) label(run, id int, request *request) string {
	where := ""
	if len(in.Runs) > 1 {
		where = fmt.Sprint("run ", run)
	}
	if request.Launch != nil {
		return label("launch", id, where, fmt.Sprint("graph ", request.Launch.Graph%len(in.Graphs)))
	}
	return label("task", id, where, request.Task.Name)
}

// label starts as the judge's messages name the task, which is how the report finds it in them.
func label(kind string, id int, details ...string) string {
	if details = slices.DeleteFunc(details, func(detail string) bool { return detail == "" }); len(details) == 0 {
		return fmt.Sprint(kind, " ", id)
	}
	return fmt.Sprintf("%s %d (%s)", kind, id, strings.Join(details, ", "))
}

func draw(drawing *picture.Drawing, steps []*tasks.Step, label func(id int) string) {
	first := len(drawing.Tasks)
	for id, step := range steps {
		drawing.Tasks = append(drawing.Tasks, label(id))
		for _, from := range step.Required {
			drawing.Edges = append(drawing.Edges, [2]int{first + from, first + id})
		}
	}
}

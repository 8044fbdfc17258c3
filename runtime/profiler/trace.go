package profiler

import (
	"fmt"
	"io"
	"slices"

	"github.com/lockstep/lockstep/internal/perfetto"
)

// WriteTrace writes the capture as Chrome trace-event JSON, which ui.perfetto.dev opens. Each core
// has a track, each record a slice named after its task, and edges are arrows. Time starts with the first kernel.
func (c *Capture) WriteTrace(out io.Writer) error {
	if err := c.validate(); err != nil {
		return err
	}
	process := perfetto.Process{
		Name:      "lockstep",
		Hertz:     clockHertz,
		CoreTypes: append(slices.Repeat([]string{"AIC"}, c.Clusters), slices.Repeat([]string{"AIV"}, 2*c.Clusters)...),
	}
	names := map[uint64]string{}
	for task := range c.allTasks() {
		names[task.ID] = c.nameOf(task.Task)
		if task.isNode {
			process.Nodes = append(process.Nodes, perfetto.Node{Task: task.ID, Launch: task.outer, Index: task.node})
		}
	}
	for edge := range c.allEdges() {
		process.Edges = append(process.Edges, perfetto.Edge{From: edge.From, To: edge.To})
	}
	for index, record := range c.Records {
		if record.Start < 0 || record.End < 0 {
			return fmt.Errorf("profiler: record %d: Start %d or End %d is negative", index, record.Start, record.End)
		}
		process.Slices = append(process.Slices, perfetto.Slice{
			Task: record.Task, Name: names[record.Task], Core: int(record.Core),
			Start: uint64(record.Start), End: uint64(record.End),
		})
	}
	trace := perfetto.NewWriter(out)
	err := trace.Add(&process)
	if err == nil {
		err = trace.Close()
	}
	if err != nil {
		return fmt.Errorf("profiler: writing the trace: %w", err)
	}
	return nil
}

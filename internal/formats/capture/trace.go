package capture

import (
	"fmt"

	"github.com/lockstep/lockstep/internal/perfetto"
)

// assumedHertz shows each cycle as a nanosecond.
const assumedHertz = 1e9

// Trace adds a process for each run. If the records give no frequency, the processes' names say so.
func (c *Capture) Trace(out *perfetto.Writer, name string) error {
	process := perfetto.Process{Hertz: c.Records.Hertz}
	remark := ""
	if process.Hertz == 0 {
		process.Hertz = assumedHertz
		remark = " (1 ns stands for 1 cycle)"
	}
	for _, coreType := range c.Records.CoreTypes {
		process.CoreTypes = append(process.CoreTypes, coreType.String())
	}
	tasks := c.Deps.Tasks
	for _, edge := range c.Deps.Edges {
		process.Edges = append(process.Edges, perfetto.Edge{From: tasks[edge.From].ID, To: tasks[edge.To].ID})
	}
	for _, task := range tasks {
		if task.Outer != NoTask {
			process.Nodes = append(process.Nodes, c.traceNode(task.ID))
		}
	}
	for _, run := range c.Runs {
		process.Name = name + remark
		if len(c.Runs) > 1 {
			process.Name = fmt.Sprintf("%s, run %d%s", name, run.Epoch, remark)
		}
		if err := out.Add(c.withRows(process, run.Kernels)); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

// withRows adds a slice for each row, and the nodes that only rows tell of.
func (c *Capture) withRows(process perfetto.Process, rows []Kernel) *perfetto.Process {
	unlistedNodes := map[uint64]bool{}
	for _, row := range rows {
		identity := c.Identify(row.Task)
		if identity.Task == NoTask && identity.Outer != NoTask && !unlistedNodes[row.Task] {
			unlistedNodes[row.Task] = true
			process.Nodes = append(process.Nodes, c.traceNode(row.Task))
		}
		process.Slices = append(process.Slices, perfetto.Slice{
			Task: row.Task, Name: c.Name(identity.Task, c.Records.CoreTypes[row.Core]),
			Core: row.Core, Start: row.Start, End: row.End,
		})
	}
	return &process
}

func (c *Capture) traceNode(id uint64) perfetto.Node {
	identity := c.Identify(id)
	return perfetto.Node{Task: id, Launch: c.Deps.Tasks[identity.Outer].ID, Index: int(identity.Node)}
}

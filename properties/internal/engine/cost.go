package engine

import (
	"time"

	"github.com/lockstep/lockstep/internal/qwen3"
	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/suite"
)

// What a case of a given graph keeps alive, at most. A test holds the suite to these.
const (
	bytesPerTask = 1600
	bytesPerEdge = 310
	// bytesPerCall covers a profile's record, while its list grows, and the judge's note of it.
	bytesPerCall = 200
)

// mostKeptCalls is the most kernel calls whose records the engine keeps for its
// profile. Past that it streams them, and the judge checks each as it arrives.
const mostKeptCalls = 1 << 18

// The explorer's defaults suit small inputs. These raise them in step with a large one.
const (
	leastMaxSteps   = 500_000_000
	maxStepsPerCall = 2000 // a call takes 10 to 100
	leastStuckAfter = 20 * time.Second
	// partsPerPatience is how many tasks and edges earn one more of each limit in real time. At the end
	// of a run the engine forgets every argument and the judge reads every task, and neither takes a step.
	partsPerPatience = 1_000_000
)

// work is what running some tasks costs, at most.
type work struct {
	calls            int // of kernels, and dummies
	parts            int // tasks, arguments and explicit edges
	touched, outputs int // bytes
}

func (w *work) add(task *Task) {
	w.calls += 3 * (1 + task.ExtraBlocks)
	w.parts += 1 + len(task.Arguments) + len(task.After)
	for _, argument := range task.Arguments {
		w.touched += argument.Length
		if argument.Access == Output {
			w.outputs += argument.Length
		}
	}
}

func (w *work) include(other work) {
	w.calls += other.calls
	w.parts += other.parts
	w.touched += other.touched
	w.outputs += other.outputs
}

// patience multiplies the real time for which a run may show no sign of life.
func (w work) patience() int { return 1 + w.parts/partsPerPatience }

// graphWork returns the work of one launch of each graph.
func (in *Input) graphWork() []work {
	graphs := make([]work, len(in.Graphs))
	for i, graph := range in.Graphs {
		for node := range graph.Nodes {
			graphs[i].add(&graph.Nodes[node])
		}
	}
	return graphs
}

func (r *Run) work(graphs []work) work {
	var total work
	for _, operation := range r.unrolled {
		if operation.Task != nil {
			total.add(operation.Task)
		} else if launch := operation.Launch; launch != nil && launch.Graph >= 0 && len(graphs) > 0 {
			total.include(graphs[launch.Graph%len(graphs)])
		}
	}
	return total
}

func (in *Input) work() work {
	var total work
	graphs := in.graphWork()
	for i := range in.Runs {
		total.include(in.Runs[i].work(graphs))
	}
	return total
}

// Configure says where the engine calls its observer, and keeps a large input from being given up on.
func (in *Input) Configure(config *seamrun.Config) {
	config.ObserverSource = "/runtime/engine/event.go"
	// Without an Observer, a long chain of dummies would look like a spin loop.
	config.Parks = in.Spins <= seamrun.FewSpins && !in.Unobserved
	total := in.work()
	config.MaxSteps = leastMaxSteps + maxStepsPerCall*total.calls
	config.StuckAfter = leastStuckAfter * time.Duration(total.patience())
}

// streamsRecords is false without an Observer, since the judge then knows of no dispatch to match a record with.
func (in *Input) streamsRecords() bool {
	return !in.Unobserved && in.work().calls > mostKeptCalls
}

func caseBytes(params suite.Params) int {
	if params.Graph == nil {
		return 0
	}
	tasks, edges := len(params.Graph.Tasks), len(params.Graph.Edges)
	if tasks == 0 {
		tasks, edges = qwen3.Tasks, qwen3.Edges
	}
	return tasks*bytesPerTask + edges*bytesPerEdge + mostKeptCalls*bytesPerCall
}

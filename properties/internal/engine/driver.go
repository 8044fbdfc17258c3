package engine

import (
	"slices"
	"time"

	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/model/heap"
	"github.com/lockstep/lockstep/model/tasks"
	"github.com/lockstep/lockstep/properties/internal/engine/judge"
	"github.com/lockstep/lockstep/runtime/engine"
	"github.com/lockstep/lockstep/runtime/graph"
)

// realStall is the stall limit on real goroutines. No verdict depends on it: there, any run may stall.
const realStall = time.Millisecond

// milestoneEvery is how many operations lie between two reports of how far a run has come.
const milestoneEvery = 64

// A driver takes one input through one engine.
type driver struct {
	translator
	input *Input
	env   *seamrun.Env

	engine     *engine.Engine
	stall      time.Duration
	heap       judge.Region
	modelHeap  *heap.Heap
	recordings []*recording
	names      *resolver // of the latest run or graph
	profile    judge.KeptProfile
	aborted    bool // some run so far has failed

	host    engine.Host // of the current run, if the device is watched
	current *trial
}

// Run makes the input's runs on one engine, and judges each against the model.
func (in *Input) Run(env *seamrun.Env) {
	if !env.Controlled() {
		env.ExtendPatience(in.work().patience())
	}
	d := newDriver(in, env)
	d.start()
	for i := range in.Runs {
		d.run(i)
	}
}

func newDriver(in *Input, env *seamrun.Env) *driver {
	d := &driver{input: in, env: env, names: &resolver{foreign: &tasks.Step{}}}
	d.translator = translator{
		handles: map[*tasks.Step]graph.Handle{}, buffers: map[*tasks.Buffer]graph.Buffer{}, memory: map[*tasks.Buffer][]byte{},
	}
	for variant := range d.kernels {
		d.kernels[variant] = func(call *graph.Call) error { return d.current.kernel(call, variant) }
	}
	// Until a graph is recorded, a boundary scalar comes from a recording that is over.
	_, _ = graph.Record(graph.Signature{}, func(recorder *graph.Recorder) error {
		d.scalar = recorder.Scalar
		return nil
	})
	for i := range in.Graphs {
		d.recordings = append(d.recordings, recordInModel(&in.Graphs[i], d.nextNames()))
	}
	return d
}

// nextNames starts a run or a graph, to which all that came before is foreign.
func (d *driver) nextNames() *resolver {
	before := d.names
	d.names = &resolver{foreign: before.foreign, foreignOutput: before.foreignOutput}
	if len(before.steps) > 0 {
		d.names.foreign = before.steps[0]
	}
	if i := slices.IndexFunc(before.steps, func(step *tasks.Step) bool { return step.Graph == nil && len(step.Outputs) > 0 }); i >= 0 {
		d.names.foreignOutput = before.steps[i].Outputs[0]
	}
	return d.names
}

func (d *driver) require(violation *search.Violation) {
	if violation != nil {
		d.env.Fail(*violation)
	}
}

// pass reports a milestone now and then, which is also where a long run can be stopped.
func (d *driver) pass(activity string, done, total int) {
	if d.env != nil && done > 0 && done%milestoneEvery == 0 {
		d.env.Pass(seamrun.Milestone{Activity: activity, Done: done, Total: total})
	}
}

// start makes the engine, and records the graphs on it.
func (d *driver) start() {
	in, size := d.input, d.heapBytes()
	d.heap, d.modelHeap = judge.NewRegion(size), heap.New(size, 1<<in.WindowBits)
	if in.HeapFill != 0 {
		fill(d.heap.Bytes, byte(in.HeapFill))
	}
	d.stall = time.Duration(in.StallMicros) * time.Microsecond
	if !d.env.Controlled() && d.stall > 0 {
		d.stall = 0
		if slices.ContainsFunc(in.Runs, func(run Run) bool { return slices.ContainsFunc(run.Faults, Fault.stalls) }) {
			d.stall = realStall
		}
	}
	if in.Misuse {
		d.tryMisuse()
	}
	var err error
	d.engine, err = engine.New(d.config())
	d.require(judge.CheckRefusal(nil, err))
	d.recordAll(d.engine.Record)
}

func (f Fault) stalls() bool { return f.Kind == Hangs || f.Kind == Overstays }

func (d *driver) heapBytes() int {
	largest := 0
	if d.input.HeapLaunches > 0 {
		d.recordAll(graph.Record)
		for _, recorded := range d.recordings {
			if recorded != nil {
				largest = max(largest, recorded.definition.RequiredHeap()+recorded.definition.StorageBytes())
			}
		}
	}
	return d.input.heapBytes(largest)
}

// heapBytes returns the heap's size, given that of the largest launch.
func (in *Input) heapBytes(launch int) int {
	return max(in.HeapLines*lineBytes+in.HeapLaunches*launch, lineBytes)
}

// prepare plays a run on the model, on fresh memory.
func (d *driver) prepare(index int) (*script, *judge.Plan) {
	in, names := d.input, d.nextNames()
	model := tasks.NewRun(d.modelHeap, in.Clusters)
	plan := &judge.Plan{
		Clusters: in.Clusters, Schedulers: in.Schedulers, Window: 1 << in.WindowBits, Stall: d.stall, Heap: d.heap,
		Workers: in.Workers, InFlight: in.inFlightLimit(), Unobserved: in.Unobserved,
		Profiled: in.Profiler != nil, WatchedDevice: in.InFlight > 0, VirtualTime: d.env.Controlled(), AfterAbort: d.aborted,
	}
	for i, size := range in.Buffers {
		region := judge.NewRegion(size)
		tasks.Kernel{}.Fill(region.Bytes, i, uint64(index))
		buffer := model.Wrap(region.Bytes)
		plan.Memory, names.buffers = append(plan.Memory, judge.Memory{Region: region, Model: buffer}), append(names.buffers, buffer)
		d.buffers[buffer], d.memory[buffer] = graph.Wrap(region.Bytes), region.Bytes
	}
	script := d.writeScript(&in.Runs[index], model, names)
	plan.Steps, plan.LeastHighWater, plan.Name = model.Steps(), d.modelHeap.HighWater(), script.name
	plan.SubmittedName = script.submittedName
	return script, plan
}

func (d *driver) run(index int) {
	if len(d.input.Runs) > 1 {
		d.env.Notef("starts run %d", index)
	}
	script, plan := d.prepare(index)
	d.current = &trial{driver: d, script: script, plan: plan, judge: judge.New(plan, d.env.Reach)}
	d.current.last = index == len(d.input.Runs)-1
	if err := d.current.run(); err != nil {
		d.aborted = true
		d.modelHeap.Forget()
	}
}

func fill(bytes []byte, value byte) {
	for i := range bytes {
		bytes[i] = value
	}
}

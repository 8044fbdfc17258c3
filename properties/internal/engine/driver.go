package engine

import (
	"slices"
	"time"

	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/search"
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
	*forecast
	input *Input
	env   *seamrun.Env

	engine  *engine.Engine
	stall   time.Duration
	heap    judge.Region
	played  *playedRun // the latest
	profile judge.KeptProfile
	// failed is of the latest run, and aborted of any so far.
	failed, aborted bool

	host    engine.Host // of the current run, if the device is watched
	current *trial
}

// Run makes the input's runs on one engine, and judges each against the model.
func (in *Input) Run(env *seamrun.Env) { in.Remembering()(env) }

// Remembering returns a Run that plays the model once for all of its schedules.
func (in *Input) Remembering() func(*seamrun.Env) {
	kept := &forecast{}
	return func(env *seamrun.Env) {
		if !env.Controlled() {
			env.ExtendPatience(in.work().patience())
		}
		d := newDriver(in, env, kept)
		d.start()
		for i := range in.Runs {
			d.run(i)
		}
	}
}

func newDriver(in *Input, env *seamrun.Env, kept *forecast) *driver {
	d := &driver{input: in, env: env, forecast: kept}
	d.translator = translator{
		handles: map[*tasks.Step]graph.Handle{}, buffers: map[*tasks.Buffer]graph.Buffer{}, memory: map[*tasks.Buffer][]byte{},
		scalar: expiredRecorder().Scalar, // until a graph is recorded
	}
	for variant := range d.kernels {
		d.kernels[variant] = func(call *graph.Call) error { return d.current.kernel(call, variant) }
	}
	return d
}

func expiredRecorder() (expired *graph.Recorder) {
	_, _ = graph.Record(graph.Signature{}, func(recorder *graph.Recorder) error { // it is empty, and so refused
		expired = recorder
		return nil
	})
	return expired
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
	// Recording takes a step, except in an observer, and the first schedule must take no more than the others.
	d.env.Observe(func() {
		if d.outset == nil {
			d.foresee()
		}
	})
	d.env.Settle()
	in := d.input
	d.heap, d.played = judge.NewRegion(d.heapBytes), d.outset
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
	d.recordAll()
}

func (f Fault) stalls() bool { return f.Kind == Hangs || f.Kind == Overstays }

// prepare returns the plan of a run that the model has played, on fresh memory.
func (d *driver) prepare(index int, played *playedRun) *judge.Plan {
	in := d.input
	plan := &judge.Plan{
		Clusters: in.Clusters, Schedulers: in.Schedulers, Window: 1 << in.WindowBits, Stall: d.stall, Heap: d.heap,
		Workers: in.Workers, InFlight: in.inFlightLimit(), Unobserved: in.Unobserved,
		Profiled: in.Profiler != nil, WatchedDevice: in.InFlight > 0, VirtualTime: d.env.Controlled(), AfterAbort: d.aborted,
		Steps: played.steps, LeastHighWater: played.highWater,
		Name: played.script.name, SubmittedName: played.script.submittedName,
	}
	for i, buffer := range played.names.buffers {
		region := judge.NewRegion(buffer.Size)
		fillBuffer(region.Bytes, i, index)
		plan.Memory = append(plan.Memory, judge.Memory{Region: region, Model: buffer})
		d.buffers[buffer], d.memory[buffer] = graph.Wrap(region.Bytes), region.Bytes
	}
	return plan
}

func (d *driver) run(index int) {
	if len(d.input.Runs) > 1 {
		d.env.Notef("starts run %d", index)
	}
	d.played = d.play(index, d.played, d.failed)
	d.env.Progress() // as a long play does, so that it makes no difference whether this one was remembered
	plan := d.prepare(index, d.played)
	d.current = &trial{driver: d, script: d.played.script, plan: plan, judge: judge.New(plan, d.env.Reach)}
	d.current.last = index == len(d.input.Runs)-1
	d.failed = d.current.run() != nil
	d.aborted = d.aborted || d.failed
}

func fill(bytes []byte, value byte) {
	for i := range bytes {
		bytes[i] = value
	}
}

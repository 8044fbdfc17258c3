// Package judge holds the engine suite's oracles: one checker for each invariant,
// in files of that name. A Judge is told every event of one run, in the order
// they happened, and spends time on each in proportion to the task that it names.
package judge

import (
	"fmt"
	"time"
	"unsafe"

	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/model/tasks"
	"github.com/lockstep/lockstep/runtime/engine"
	"github.com/lockstep/lockstep/runtime/profiler"
)

// Plan is what is known of a run before it starts. Nothing in it changes
// afterwards, apart from the bytes of Heap and Memory.
type Plan struct {
	Clusters, Schedulers, Window int
	Workers                      int           // 0: the schedulers run the kernels
	InFlight                     int           // the limit in force
	Stall                        time.Duration // 0: off
	Unobserved                   bool          // the engine's own events are not told
	Profiled                     bool
	WatchedDevice                bool // DeviceExited events are told
	VirtualTime                  bool // time moves only when no thread can run
	AfterAbort                   bool // an earlier run failed, so the model may not know of an affine hit

	Steps          []*tasks.Step
	LeastHighWater int
	Name           func(task, node int) string // the input's name for it, or ""
	SubmittedName  func(task, node int) string // the name that the engine knows it by

	Heap   Region
	Memory []Memory
}

// Memory is one of the caller's buffers, beside the model's.
type Memory struct {
	Region
	Model *tasks.Buffer
}

// BytesOf returns the real bytes that one of the model's views stands for.
func (p *Plan) BytesOf(view tasks.View) []byte {
	if creator := view.Buffer.Creator; creator != nil {
		return p.Heap.Bytes[creator.Offset+view.Buffer.Offset+view.Offset:][:view.Length]
	}
	for _, memory := range p.Memory {
		if memory.Model == view.Buffer {
			return memory.Bytes[view.Offset:][:view.Length]
		}
	}
	return nil
}

// StorageOf returns the real bytes of a launch's execution storage.
func (p *Plan) StorageOf(launch *tasks.Step) []byte {
	return p.Heap.Bytes[launch.Offset+launch.OutputBytes : launch.Offset+launch.Size]
}

// A unit is a task, a launch, or a node of one launch.
type unit struct {
	*tasks.Step
	index int    // among all units of the run
	outer *unit  // a node's launch
	nodes []unit // a launch's

	placed, submitted, activated, started, finished, released bool
}

// call returns what the model predicts of the unit's kernel.
func (u *unit) call() *tasks.Call {
	if u.outer != nil {
		return &u.outer.Calls[u.ID]
	}
	return &u.Calls[0]
}

// task returns the unit that has a slot in the window.
func (u *unit) task() *unit {
	if u.outer != nil {
		return u.outer
	}
	return u
}

// calls returns how often the unit's kernel must be called.
func (u *unit) calls() int { return u.Blocks * u.Shape.Parts() }

// A dispatch is one part of one block, on a core.
type dispatch struct {
	unit           *unit
	block, part    int
	started, ended bool
}

// facts is what has happened so far. Checkers see it as it was before the event in hand.
type facts struct {
	*Plan
	clock
	tasks   []unit
	units   int
	cores   [][]dispatch // unretired, oldest first
	loads   []int        // unretired dispatches, by scheduler
	kernels int          // running now
	refusal error        // the model's, for the submission under way

	returned bool
	result   error
}

// siblings returns the units that a unit's Required indexes.
func (f *facts) siblings(u *unit) []unit {
	if u.outer != nil {
		return u.outer.nodes
	}
	return f.tasks
}

// cluster returns a core's cluster, and which of its three cores that is.
func (f *facts) cluster(core int) (cluster int, part tasks.Shape) {
	if core < f.Clusters {
		return core, tasks.AIC
	}
	return (core - f.Clusters) / 2, tasks.AIV0 << ((core - f.Clusters) % 2)
}

func (f *facts) owner(core int) int {
	cluster, _ := f.cluster(core)
	return cluster % f.Schedulers
}

// next returns the oldest dispatch on a core whose kernel has not ended, or nil.
func (f *facts) next(core int) *dispatch {
	for i := range f.cores[core] {
		if !f.cores[core][i].ended {
			return &f.cores[core][i]
		}
	}
	return nil
}

func (f *facts) apply(event *Event) {
	switch u := event.unit; event.Kind {
	case Requested:
		f.refusal = event.Err
	case engine.Placed:
		u.placed = true
	case engine.Submitted:
		u.submitted = true
	case engine.Activated:
		u.activated, u.started = true, true
	case engine.Dispatched:
		u.started = true
		f.cores[event.Core] = append(f.cores[event.Core], dispatch{unit: u, block: event.Block, part: event.Part})
		f.loads[f.owner(event.Core)]++
	case KernelStarted:
		f.kernels++
		if next := f.next(event.Core); next != nil {
			next.started = true
		}
	case KernelEnded:
		f.kernels--
		if next := f.next(event.Core); next != nil {
			next.ended = true
		}
	case engine.Retired:
		f.loads[f.owner(event.Core)]--
		if held := f.cores[event.Core]; len(held) > 0 {
			f.cores[event.Core] = held[:copy(held, held[1:])]
		}
	case engine.Finished:
		u.started, u.finished = true, true
	case engine.Released:
		u.released = true
	case Returned:
		f.returned, f.result = true, event.Err
	default:
	}
}

// A checker judges one invariant.
type checker interface {
	check(event *Event) *search.Violation
}

// Judge checks one run.
type Judge struct {
	facts
	checkers []checker
	records  *noLostBuffer // one of checkers, unless the run is unobserved
	goals    goals
}

// New returns a judge for a run, which calls reach with each of Goals that the run gets to.
func New(plan *Plan, reach func(goal string)) *Judge {
	j := &Judge{facts: facts{
		Plan: plan, tasks: make([]unit, len(plan.Steps)), cores: make([][]dispatch, 3*plan.Clusters), loads: make([]int, plan.Schedulers),
	}}
	j.clock = newClock()
	for id, step := range plan.Steps {
		task := &j.tasks[id]
		task.Step, task.index = step, j.units
		j.units++
		if step.Graph != nil {
			task.nodes = make([]unit, len(step.Graph.Steps()))
			for node, recorded := range step.Graph.Steps() {
				task.nodes[node] = unit{Step: recorded, index: j.units, outer: task}
				j.units++
			}
		}
	}
	f := &j.facts
	j.goals = goals{facts: f, reach: reach}
	if plan.Unobserved {
		j.checkers = []checker{&bounds{f}, newUnobserved(f), newLive(f), &quiet{facts: f}, &model{facts: f}}
		return j
	}
	j.records = newNoLostBuffer(f)
	// When one event breaks several invariants, the one nearest the cause comes first.
	j.checkers = []checker{
		&bounds{f}, newNoOverlap(f), newEdges(f), &order{facts: f}, newOnce(f), newGang(f), newGeneration(f),
		newLive(f), &quiet{facts: f}, j.records, &model{facts: f}, newParallel(f),
	}
	return j
}

// See judges the next event. After a violation the judge must not be used again.
func (j *Judge) See(event *Event) *search.Violation {
	if violation := j.identify(event); violation != nil {
		return violation
	}
	j.advanceClock(event)
	for _, checker := range j.checkers {
		if violation := checker.check(event); violation != nil {
			return violation
		}
	}
	j.goals.see(event)
	j.apply(event)
	return nil
}

// SeeRecords judges records that the profiler of an observed run streams, instead of keeping them for its profile.
func (j *Judge) SeeRecords(records []profiler.Record) *search.Violation {
	return j.records.stream(records)
}

// identify finds what an event names, so that checkers can trust its indices.
func (j *Judge) identify(event *Event) *search.Violation {
	if event.Kind == engine.Placed && j.refusal != nil {
		return notRefused(j.refusal, nil)
	}
	if event.namesCore() && (event.Core < 0 || event.Core >= len(j.cores)) {
		return violated("bounds", "no such core", "core %d is used, on a device of %d", event.Core, len(j.cores))
	}
	if !event.namesUnit() {
		return nil
	}
	if event.Task >= uint64(len(j.tasks)) || event.Node < -1 || event.Node >= len(j.tasks[event.Task].nodes) {
		return violated("generation", "no such task", "the engine acts on task %d, node %d, which was never submitted", event.Task, event.Node)
	}
	event.unit = &j.tasks[event.Task]
	if event.Node >= 0 {
		event.unit = &event.unit.nodes[event.Node]
	}
	return nil
}

func violated(invariant, cause, format string, arguments ...any) *search.Violation {
	return &search.Violation{Invariant: invariant, Cause: cause, Message: fmt.Sprintf(format, arguments...)}
}

func address(bytes []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(bytes))) }

// sameBytes reports whether two slices are the same memory. All empty ones are.
func sameBytes(a, b []byte) bool {
	return len(a) == len(b) && (len(a) == 0 || address(a) == address(b))
}

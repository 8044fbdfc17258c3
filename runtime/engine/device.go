package engine

import (
	"errors"
	"runtime/debug"

	"github.com/lockstep/lockstep/runtime/cores"
	"github.com/lockstep/lockstep/runtime/graph"
	"github.com/lockstep/lockstep/runtime/internal/operand"
	"github.com/lockstep/lockstep/runtime/seam"
)

// A Device runs dispatches on numbered cores. Dispatch, Status and Exit for a
// core come only from the scheduler that owns it.
type Device interface {
	// Start begins a run, before any other call: every core is empty, with a zero status.
	Start(host Host)
	// Dispatch gives a core work, to run after any that it already has. The core
	// reports the token's Ack when it begins, and its Fin once [Work.Run] has
	// returned. It never holds more than two.
	Dispatch(core int, work *Work)
	// Status returns the core's latest report.
	Status(core int) cores.Status
	// Serve lends a scheduler's thread to its busy cores for a short while, and
	// reports whether any moved on. A device with its own threads returns false.
	Serve(scheduler int) bool
	// Exit tells an empty core that the run is over.
	Exit(core int)
	// Stop follows the last Exit, and returns once the device's threads have ended.
	Stop()
}

// A Host is the engine's side of a [Device], for one run. Any thread may call it.
type Host interface {
	// Cores returns the number of cores, whose ids count from 0.
	Cores() int
	// Schedulers returns the number of schedulers.
	Schedulers() int
	// Owner returns the scheduler that owns a core.
	Owner(core int) int
	// Wake must follow any change of a core's status outside [Device.Serve].
	Wake(core int)
	// Fail ends the run with an error, if it comes before [Device.Stop] returns.
	// Cores must still report the Fin of what they hold.
	Fail(err error)
}

type host struct{ run *Run }

func (h host) Cores() int      { return h.run.engine.config.Clusters * cores.PerCluster }
func (h host) Schedulers() int { return h.run.engine.config.Schedulers }
func (h host) Wake(core int)   { h.run.engine.schedulers[h.Owner(core)].parker.Unpark() }

func (h host) Fail(err error) {
	if err == nil {
		err = errors.New("engine: the device failed, and gave no cause")
	}
	h.run.fail(err)
}

func (h host) Owner(core int) int {
	config, cluster := &h.run.engine.config, core
	if core >= config.Clusters {
		cluster = (core - config.Clusters) / 2
	}
	return cluster % config.Schedulers
}

// Work is one dispatch: one core's part of one block. A device must not touch it after reporting its Fin.
type Work struct {
	ticket
	run      *Run
	kernel   graph.Kernel
	token    cores.Token
	total    int // as in job
	call     graph.Call
	accesses []graph.Access // by argument, when they are checked

	ran                        bool // and was timed
	dispatched, started, ended int64
}

// Token returns the number under which the core reports on this work.
func (w *Work) Token() cores.Token { return w.token }

// Run calls the kernel, unless the run has failed. An error or a panic fails the run.
func (w *Work) Run() {
	r := w.run
	if r.stopping.Load() {
		return
	}
	w.markStarted()
	timed, block := r.engine.profile != nil, w.call.Block
	if timed {
		w.started = seam.Nanotime()
	}
	returned := false
	defer func() {
		// The scheduler may not see this block's Fin until the core's next block has begun.
		r.watchdog.progress()
		if !returned {
			w.failAbruptly(block, recover())
		}
	}()
	var err error
	if r.engine.config.CheckAccess {
		err = r.checker.call(w)
	} else {
		err = w.kernel(&w.call)
	}
	returned = true
	if timed {
		w.ended, w.ran = seam.Nanotime(), true
	}
	if err != nil {
		w.fail(block, err)
	}
}

func (w *Work) markStarted() {
	if w.run.engine.config.Stall != 0 && !w.task.started.Load() {
		w.task.started.Store(true)
	}
}

// failAbruptly handles a kernel that panicked with value or, if that is nil,
// that is ending its goroutine as testing.T.Fatal does.
func (w *Work) failAbruptly(block int, value any) {
	if value == nil {
		value = "runtime.Goexit"
	} else if w.run.engine.profile != nil {
		w.ended, w.ran = seam.Nanotime(), true
	}
	w.fail(block, &graph.PanicError{Value: value, Stack: debug.Stack()})
}

func (w *Work) fail(block int, err error) {
	w.run.fail(&TaskError{Task: w.task.ID, Node: int(w.node), Block: block, Name: w.name(), Err: err})
}

func (w *Work) name() string {
	if w.node == itself {
		return w.task.node.Name
	}
	return w.task.definition.Node(int(w.node)).Name
}

// load fills in all but the block and the part.
func (w *Work) load(r *Run, of *job, token cores.Token) {
	t, call := of.task, &w.call
	w.ticket, w.run, w.kernel, w.token, w.total = of.ticket, r, of.spec.Kernel, token, of.total
	call.Context, call.Task = r.kernelContext, t.ID
	if of.node != itself {
		t.execution.Load(int(of.node), call)
		return
	}
	call.Node, call.Blocks, call.Parts = itself, of.spec.Blocks, operand.Parts(of.spec.Shape)
	call.Args, call.Scalars = append(call.Args[:0], t.args...), append(call.Scalars[:0], t.scalars...)
	call.Layouts = append(call.Layouts[:0], t.layouts...)
}

func (w *Work) forget() {
	clear(w.call.Args[:cap(w.call.Args)])
	w.kernel, w.call.Context = nil, nil
}

func (w *Work) describe(event Event) Event {
	event.Task, event.Node = w.call.Task, int(w.node)
	event.Route = w.route
	event.Core, event.Block, event.Part = w.call.Core, w.call.Block, w.call.Part
	return event
}

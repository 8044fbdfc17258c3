package contract

import (
	"context"
	"errors"
	"runtime"
	"time"

	"github.com/lockstep/lockstep/internal/suite"
	"github.com/lockstep/lockstep/runtime/cores"
	"github.com/lockstep/lockstep/runtime/engine"
	"github.com/lockstep/lockstep/runtime/graph"
	"github.com/lockstep/lockstep/runtime/ringheap"
	"github.com/lockstep/lockstep/runtime/seam"
	"github.com/lockstep/lockstep/runtime/seam/sync"
)

func succeed(*graph.Call) error { return nil }

func sleepFor(pause time.Duration) graph.Kernel {
	return func(*graph.Call) error {
		seam.Sleep(pause)
		return nil
	}
}

func submit(task graph.Task) func(*engine.Run) error {
	return func(run *engine.Run) error { return errorOf(run.Submit(task)) }
}

func now() time.Duration { return time.Duration(seam.Nanotime()) }

// reenter uses a Run while a call of it is under way. It does so from the observer, on the same thread,
// since a second goroutine would be a data race as well.
func (t *trial) reenter() {
	launch := graph.Launch{Definition: t.record(graph.Signature{}, graph.Task{})}
	calls := []func(*engine.Run) error{
		submit(graph.Task{}), func(run *engine.Run) error { return errorOf(run.Launch(launch)) }, (*engine.Run).Wait,
	}
	outer, inner := pick(t, calls[:2]...), pick(t, calls...)
	var entered *engine.Run
	config := smallEngine()
	config.Observer = func(event engine.Event) {
		if event.Kind == engine.Placed && entered != nil {
			run := entered
			entered = nil
			t.refused("a call inside another", inner(run), engine.ErrConcurrent)
		}
	}
	reentered := t.newEngine(config)
	t.refused("a run with a call inside another", reentered.Run(context.Background(), func(run *engine.Run) error {
		entered = run
		_ = outer(run) // the run must fail even if the body ignores it
		return nil
	}), engine.ErrConcurrent)
	t.accepted("a run after a failure", reentered.Run(context.Background(), outer))
}

// overlapRuns has two threads run one engine. One may be refused, but their bodies must not overlap.
func (t *trial) overlapRuns() {
	shared, inside := t.newEngine(smallEngine()), 0
	run := func() {
		err := shared.Run(context.Background(), func(*engine.Run) error {
			t.env.Observe(func() {
				inside++
				suite.Equal(t.env, "the runs under way on one engine", 1, inside)
			})
			seam.Yield()
			t.env.Observe(func() { inside-- })
			return nil
		})
		if !errors.Is(err, engine.ErrBusy) {
			t.accepted("one of two runs", err)
		}
	}
	together(run, run)
}

func together(first, second func()) {
	var other sync.WaitGroup
	other.Add(1)
	seam.Go("second caller", func() {
		second()
		other.Done()
	})
	first()
	other.Wait()
}

// overlapRecordings has two threads record graphs. The heap tells graphs apart by their tags, so those must differ.
func (t *trial) overlapRecordings() {
	const graphs = 8
	tags := map[ringheap.Tag]bool{}
	record := func() {
		for range graphs / 2 {
			tag := t.record(graph.Signature{}, graph.Task{}).Tag()
			t.env.Observe(func() { tags[tag] = true })
		}
	}
	together(record, record)
	t.env.Settle()
	suite.Equal(t.env, "the number of distinct tags", graphs, len(tags))
}

// shareDevice gives one device to engines of different sizes in turn. Each must be able to use all of its cores.
func (t *trial) shareDevice() {
	config := smallEngine()
	config.Device, config.InFlight = engine.NewCPU(t.below(2)), 100
	for _, size := range [][2]int{{1, 1}, {2, 1}, {2, 2}, {1, 2}, {1, 1}} { // each count grows and shrinks alone
		config.Clusters, config.Schedulers = size[0], size[1]
		gang := graph.Task{Shape: cores.MIX, Blocks: config.Clusters, SyncStart: true, Kernel: succeed}
		t.accepted(
			"a run on a device that another engine has used",
			t.newEngine(config).Run(context.Background(), submit(gang)),
		)
	}
}

// failPromptly fails a run while a kernel goes on. A body that is waiting must hear of it at once.
func (t *trial) failPromptly() {
	config, cause := smallEngine(), errors.New("the kernel's planned error")
	config.Workers, config.Window = 2, 2
	wait := pick(t, (*engine.Run).Wait, submit(graph.Task{}))
	t.refused("a failed run", t.newEngine(config).Run(context.Background(), func(run *engine.Run) error {
		t.accepted("a task", submit(graph.Task{Shape: cores.AIV, Kernel: sleepFor(time.Second)})(run))
		t.accepted("a task", submit(graph.Task{Shape: cores.AIC, Kernel: func(*graph.Call) error {
			seam.Sleep(time.Millisecond)
			return cause
		}})(run))
		t.refused("a wait in a failed run", wait(run), cause)
		suite.Equal(t.env, "when a wait hears of a failure", time.Millisecond, now())
		return nil
	}), cause)
}

// A brokenDevice has one core in use at a time, and does something wrong after it has served that.
type brokenDevice struct {
	host      engine.Host
	work      *engine.Work
	status    cores.Status
	misbehave func(engine.Host)
}

func (d *brokenDevice) Start(host engine.Host)            { d.host, d.status = host, 0 }
func (d *brokenDevice) Dispatch(_ int, work *engine.Work) { d.work = work }
func (d *brokenDevice) Status(int) cores.Status           { return d.status }
func (d *brokenDevice) Exit(int)                          {}
func (d *brokenDevice) Stop()                             {}

func (d *brokenDevice) Serve(int) bool {
	work := d.work
	if work == nil {
		return false
	}
	work.Run()
	d.work, d.status = nil, work.Token().Fin()
	d.misbehave(d.host)
	return true
}

func (t *trial) breakDevice() {
	const planned = "the device's planned panic"
	run := func(misbehave func(engine.Host)) error {
		config := smallEngine()
		config.Device = &brokenDevice{misbehave: misbehave}
		return t.newEngine(config).Run(context.Background(), submit(graph.Task{Kernel: succeed}))
	}
	t.refused(
		"a device that fails without a cause",
		run(func(host engine.Host) { host.Fail(nil) }),
		nil,
		"device",
		"no cause",
	)
	t.refused("a device that ends its goroutine", run(func(engine.Host) { runtime.Goexit() }), nil, "device", "Goexit")
	t.finish()
	t.env.ExpectPanic(planned)
	err := run(func(engine.Host) { panic(planned) })
	t.env.Failf("model", "panic swallowed", "a device panics, which must end the program, but the run returns: %v", err)
}

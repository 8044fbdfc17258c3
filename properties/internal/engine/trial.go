package engine

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/lockstep/lockstep/properties/internal/engine/judge"
	"github.com/lockstep/lockstep/runtime/engine"
	"github.com/lockstep/lockstep/runtime/graph"
	"github.com/lockstep/lockstep/runtime/profiler"
	"github.com/lockstep/lockstep/runtime/seam"
)

const (
	poisonByte = 0xdb
	bodyPause  = 3 * time.Microsecond
)

var errGaveUp = errors.New("the body gave up")

// trialKey marks a run's context, from which its kernels' must descend.
type trialKey struct{}

// A trial is one run: it follows a script on the engine, and tells the judge what happens.
type trial struct {
	*driver
	script *script
	plan   *judge.Plan
	judge  *judge.Judge
	cancel context.CancelFunc
	last   bool // of the input's runs

	judged         judge.Event  // a copy of the event in hand, which keeps the original off the heap
	overstaysUntil atomic.Int64 // a standard one, so as to add no step

	// These belong to the body's thread.
	begun *engine.Run
	next  int        // in the script
	open  []*request // the scopes
	over  bool       // the run has failed

	failAtStop bool
}

func (t *trial) run() error {
	ctx, cancel := seam.WithCancel(context.WithValue(context.Background(), trialKey{}, t))
	defer cancel()
	t.cancel = cancel
	if len(t.script.requests) > 0 && t.script.requests[0].Do == Cancel {
		t.cancelRun()
	}
	err := t.runCatching(ctx)
	t.report(judge.Returned, err)
	t.checkOver()
	t.engine.Wait()
	t.env.Settle()
	outcome := &judge.Outcome{Stats: t.engine.Stats(), Profile: t.engine.Profile()}
	// Only this thread is left, and the judge now reads the run's memory itself.
	t.require(t.judge.See(&judge.Event{Event: engine.Event{Kind: judge.Ended}, Time: seam.Nanotime(), Outcome: outcome}))
	kept := outcome.Profile
	if t.last {
		kept = nil // no later run can change it, so it needs no copy
	}
	t.require(t.profile.Replace(kept))
	return err
}

// runCatching turns the body's planned panic, which Run must pass on, into an error.
func (t *trial) runCatching(ctx context.Context) (err error) {
	defer func() {
		switch value := recover(); {
		case value == any(judge.ErrBodyPanic):
			err = judge.ErrBodyPanic
		case value != nil:
			panic(value)
		}
	}()
	return t.engine.Run(ctx, func(run *engine.Run) error {
		t.begun = run
		err := t.follow(run)
		if t.over {
			t.persist(run)
		}
		t.report(judge.BodyReturned, err)
		return err
	})
}

// persist goes on using a run that has failed, as a body that ignores errors does.
func (t *trial) persist(run *engine.Run) {
	_, err := run.Submit(graph.Task{})
	t.report(judge.Answered, err)
	t.report(judge.Waited, run.Wait())
}

// checkOver tries to go on using a run that has returned, and an engine that is still stuck in it.
func (t *trial) checkOver() {
	if t.begun != nil {
		_, submitted := t.begun.Submit(graph.Task{})
		_, launched := t.begun.Launch(graph.Launch{})
		for _, err := range []error{submitted, launched, t.begun.Wait(), t.begun.Scope(func() error { return nil })} {
			if !errors.Is(err, engine.ErrRunOver) {
				t.env.Failf("model", "not refused", "using a run that is over gives %v", err)
			}
		}
	}
	// Only virtual time can promise that the kernel is still asleep.
	if t.env.Controlled() && t.overstaysUntil.Load() > seam.Nanotime() {
		if err := t.engine.Run(context.Background(), func(*engine.Run) error { return nil }); !errors.Is(err, engine.ErrBusy) {
			t.env.Failf("model", "not refused", "a new run, while a kernel of the last is still running, gives %v", err)
		}
	}
}

// follow carries out the script to the end of the current scope. When the run has
// failed it stops but returns nil, since the engine must keep the error itself.
func (t *trial) follow(run *engine.Run) error {
	for !t.over && t.next < len(t.script.requests) {
		t.pass("running tasks", t.next, len(t.script.requests))
		request := &t.script.requests[t.next]
		t.next++
		switch {
		case request.Task != nil || request.Launch != nil:
			t.submit(run, request)
		case request.Do == Close:
			return nil
		default:
			if err := t.do(run, request); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *trial) do(run *engine.Run, request *request) error {
	switch request.Do {
	case Open:
		t.open = append(t.open, request)
		return run.Scope(func() error {
			err := t.follow(run)
			t.closeScope()
			return err
		})
	case Wait:
		err := run.Wait()
		t.report(judge.Waited, err)
		t.over = err != nil
	case Pause:
		seam.Sleep(bodyPause)
	case Idle:
		seam.Sleep(t.stall + t.stall/8)
	case Cancel:
		t.cancelRun()
	case CancelAside:
		// The judge is told now, since by the time the thread runs the run may be over.
		t.tell(&judge.Event{Event: engine.Event{Kind: judge.Faulted}, Err: context.Canceled, Racing: true})
		seam.Go("canceller", t.cancel)
	case Panic:
		t.report(judge.Faulted, judge.ErrBodyPanic)
		for len(t.open) > 0 {
			t.closeScope()
		}
		t.report(judge.BodyReturned, judge.ErrBodyPanic)
		panic(judge.ErrBodyPanic)
	case GiveUp:
		t.report(judge.Faulted, errGaveUp)
		return errGaveUp
	case FailDevice:
		t.failDevice()
	case FailDeviceAtStop:
		t.failAtStop = true
	case Nothing, Close:
	}
	return nil
}

func (t *trial) closeScope() {
	innermost := len(t.open) - 1
	t.tell(&judge.Event{Event: engine.Event{Kind: judge.ScopeClosing}, Held: t.open[innermost].held})
	t.open = t.open[:innermost]
}

func (t *trial) cancelRun() {
	t.report(judge.Faulted, context.Canceled)
	t.cancel()
}

func (t *trial) submit(run *engine.Run, request *request) {
	t.report(judge.Requested, request.refusal)
	var handle graph.Handle
	var err error
	if request.Task != nil {
		task := t.task(request.Task, request.task)
		handle, err = run.Submit(task)
		overwrite(&task)
	} else {
		launch := t.launch(request.launch, t.definition(request))
		handle, err = run.Launch(launch)
		clear(launch.Buffers)
		clear(launch.Scalars)
	}
	t.tell(&judge.Event{Event: engine.Event{Kind: judge.Answered, Task: handle.ID()}, Err: err})
	if err == nil {
		t.accept(request.step, handle)
	}
	t.over = err != nil && !judge.IsRefusal(err)
}

func (t *trial) definition(request *request) *graph.Definition {
	if request.Launch.RecordAgain && t.record(request.recorded) != request.recorded.definition {
		t.env.Failf("model", "definition not kept", "recording graph %d again gives another Definition", request.Launch.Graph)
	}
	return request.recorded.definition
}

// observe passes on an event of the engine, with a copy of the bytes that the judge will want.
func (t *trial) observe(event engine.Event) {
	told := &judge.Event{Event: event}
	switch {
	case event.Kind == engine.Released:
		told.Contents = slices.Clone(event.Outputs)
	case event.Kind == engine.Finished && event.Node < 0 && event.Task < uint64(len(t.plan.Steps)):
		told.Contents = slices.Clone(t.plan.StorageOf(t.plan.Steps[event.Task]))
	}
	t.tell(told)
	if event.Kind == engine.Released && t.input.Poison {
		fill(event.Outputs, poisonByte)
	}
}

// collect passes on records that the profiler streams. It may reuse the slice, so the judge gets a copy.
func (t *trial) collect(records []profiler.Record) {
	records = slices.Clone(records)
	t.env.Observe(func() { t.require(t.judge.SeeRecords(records)) })
}

func (t *trial) report(kind engine.EventKind, err error) {
	t.tell(&judge.Event{Event: engine.Event{Kind: kind}, Err: err})
}

// tell returns only if the judge has no objection.
func (t *trial) tell(event *judge.Event) {
	event.Time = seam.Nanotime()
	t.env.Observe(func() {
		t.judged = *event
		if t.env.Tracing() {
			t.explain(&t.judged)
		}
		t.require(t.judge.See(&t.judged))
	})
}

func (t *trial) explain(event *judge.Event) {
	if note := t.judge.Describe(event); note != "" {
		t.env.Notef("%s", note)
	}
	if view, changed := t.judge.View(event); changed {
		t.env.Show(view)
	}
}

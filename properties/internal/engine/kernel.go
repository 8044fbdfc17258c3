package engine

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"time"

	"github.com/lockstep/lockstep/properties/internal/engine/judge"
	"github.com/lockstep/lockstep/runtime/engine"
	"github.com/lockstep/lockstep/runtime/graph"
	"github.com/lockstep/lockstep/runtime/seam"
)

// kernel is every task's kernel. It reads first and writes last, so that all it
// does in between widens the window in which a wrong order changes bytes.
func (t *trial) kernel(call *graph.Call, given int) error {
	place := engine.Event{Kind: judge.KernelStarted, Task: call.Task, Node: call.Node, Core: call.Core, Block: call.Block, Part: call.Part}
	t.tell(&judge.Event{Event: place, Call: &judge.Call{
		Blocks: call.Blocks, Parts: call.Parts, Arguments: slices.Clone(call.Args), Scalars: slices.Clone(call.Scalars),
		Layouts: slices.Clone(call.Layouts),
	}})
	source, step, predicted := t.script.kernel(kernelID{int(call.Task), call.Node})
	if given != variant(source) {
		t.env.Failf("model", "wrong kernel", "task %d, node %d runs the kernel of another task", call.Task, call.Node)
	}
	if call.Context.Value(trialKey{}) != t {
		t.env.Failf("model", "wrong context", "the context of task %d, node %d does not come from its run's", call.Task, call.Node)
	}
	ended := &judge.Event{Event: place, Busy: source.Busy%(call.Blocks*call.Parts) == call.Block*call.Parts+call.Part}
	ended.Kind = judge.KernelEnded
	if ended.Busy {
		ended.Digest = predicted.DigestOf(call.Args, call.Scalars)
	}
	for range source.Yields {
		seam.Yield()
	}
	if ended.Busy || source.AllPause {
		t.pause(source.PauseMicros)
	}
	if !ended.Busy {
		t.tell(ended)
		return nil
	}
	kind, faulty := t.script.faults[kernelID{int(call.Task), call.Node}]
	var err error
	if faulty {
		err = t.misbehave(kind, call, place)
	}
	step.Write(call.Args, ended.Digest)
	t.tell(ended)
	switch kind {
	case Panics:
		panic(err)
	case Exits:
		runtime.Goexit()
	default:
	}
	return err
}

func (t *trial) pause(micros int) {
	switch {
	case micros == 0:
	case t.env.Controlled():
		seam.Sleep(time.Duration(micros) * time.Microsecond)
	default:
		seam.Sleep(time.Microsecond)
	}
}

// misbehave does all of a fault but the way the kernel ends, and returns the error that it ends with.
func (t *trial) misbehave(kind FaultKind, call *graph.Call, place engine.Event) (err error) {
	switch kind {
	case Fails, Panics, Exits:
		place.Kind, err = judge.Faulted, errors.New("the kernel's planned "+faultKinds.Word(kind))
		if kind == Exits {
			err = judge.ErrGoexit
		}
		t.tell(&judge.Event{Event: place, Err: err, Busy: true})
	case Cancels:
		t.cancelRun()
		awaitCancellation(call.Context)
		t.pause(1)
	case Hangs:
		if began := seam.Nanotime(); t.stall > 0 {
			awaitCancellation(call.Context)
			if place.Kind = judge.Unblocked; t.env.Controlled() && seam.Nanotime() > began {
				t.tell(&judge.Event{Event: place})
			}
		}
	case Overstays:
		t.overstaysUntil.Store(seam.Nanotime() + int64(3*t.stall))
		seam.Sleep(3 * t.stall)
	}
	return err
}

func awaitCancellation(ctx context.Context) {
	cancelled := seam.NewParker("the run's context")
	seam.AfterCancel(ctx, cancelled.Unpark)
	cancelled.Park()
}

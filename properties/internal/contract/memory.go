package contract

import (
	"context"
	"runtime"
	"weak"

	"github.com/lockstep/lockstep/runtime/engine"
	"github.com/lockstep/lockstep/runtime/graph"
	"github.com/lockstep/lockstep/runtime/handoff"
	"github.com/lockstep/lockstep/runtime/streams"
)

// A loan is memory of the caller's that the runtime is given for a while.
type loan [64]byte

// A lender remembers its loans without keeping them alive.
type lender map[string]weak.Pointer[loan]

func (l lender) lend(what string) *loan {
	lent := new(loan)
	l[what] = weak.Make(lent)
	return lent
}

// releaseMemory checks that nothing keeps the caller's memory alive once it is done with it.
// A collection takes long, so one serves for all.
func (t *trial) releaseMemory() {
	loans := lender{}
	instance, stream := t.lendToStream(loans)
	borrowers := []any{t.lendToRing(loans), t.lendToEngine(loans), instance, stream}
	t.judgeLoans(loans)
	runtime.KeepAlive(borrowers)
}

func (t *trial) judgeLoans(loans lender) {
	// A collection that was under way may keep what had just died, so it takes a few to be sure.
	const collections = 4
	kept := ""
	for range collections {
		runtime.GC()
		kept = ""
		for what, lent := range loans {
			if lent.Value() != nil {
				kept = max(kept, what)
			}
		}
		if kept == "" {
			return
		}
	}
	t.env.Failf("quiet", "memory kept", "the runtime keeps %s alive after it is done with it", kept)
}

func (t *trial) lendToRing(loans lender) *handoff.Ring[*loan] {
	ring, err := handoff.New[*loan](4)
	t.accepted("a ring", err)
	for range t.below(4) { // so that a batch may wrap
		t.accepted("a push", ring.TryPush(nil))
		t.accepted("a pop", errorOf(ring.TryPop()))
	}
	items := []*loan{loans.lend("a batch's first item"), loans.lend("a batch's last item"), loans.lend("a popped item")}
	t.accepted("a push", errorOf(ring.TryPushBatch(items)))
	t.accepted("a pop", errorOf(ring.TryPopBatch(make([]*loan, 2))))
	t.accepted("a pop", errorOf(ring.TryPop()))
	ring.Close()
	t.refused("a push after Close", ring.TryPush(loans.lend("an item that was refused")), handoff.ErrClosed)
	return ring
}

// reader returns a graph whose node reads a loan.
func (t *trial) reader() *graph.Definition {
	signature := graph.Signature{Buffers: []graph.Parameter{{Size: len(loan{}), Access: graph.Read}}}
	definition, err := graph.Record(signature, func(recorder *graph.Recorder) error {
		return errorOf(recorder.Submit(graph.Task{Kernel: succeed, Args: []graph.Arg{recorder.Buffer(0).Read()}}))
	})
	t.accepted("a sound graph", err)
	return definition
}

func (t *trial) lendToEngine(loans lender) *engine.Engine {
	config := smallEngine()
	config.InFlight = pick(t, 0, 2)
	borrower := t.newEngine(config)
	t.accepted("a run", borrower.Run(context.Background(), func(run *engine.Run) error {
		launch := graph.Launch{
			Definition: t.reader(),
			Buffers:    []graph.Buffer{graph.Wrap(loans.lend("a launch's buffer")[:])},
		}
		t.accepted("a launch", errorOf(run.Launch(launch)))
		captured := loans.lend("a kernel")
		return submit(graph.Task{
			Args: []graph.Arg{graph.Wrap(loans.lend("a task's argument")[:]).Read()},
			Kernel: func(*graph.Call) error {
				runtime.KeepAlive(captured)
				return nil
			},
		})(run)
	}))
	return borrower
}

func (t *trial) lendToStream(loans lender) (*streams.Instance, *streams.Stream) {
	instance, err := streams.Instantiate(t.reader(), streams.InstanceConfig{Fences: 1})
	t.accepted("an instance", err)
	stream, err := streams.NewStream(streams.StreamConfig{QueueCapacity: 4, Spins: streams.None})
	t.accepted("a stream", err)
	t.accepted("a launch", instance.Launch(stream, []graph.Buffer{graph.Wrap(loans.lend("a stream's buffer")[:])}, nil))
	t.accepted("closing a stream", stream.Close())
	return instance, stream
}

package graph

import (
	"bytes"
	"slices"

	"github.com/lockstep/lockstep/internal/suite"
	"github.com/lockstep/lockstep/model/recording"
	"github.com/lockstep/lockstep/model/tasks"
	"github.com/lockstep/lockstep/runtime/graph"
	"github.com/lockstep/lockstep/runtime/ringheap"
	"github.com/lockstep/lockstep/runtime/seam"
	"github.com/lockstep/lockstep/runtime/seam/sync"
)

// A launch is one submission, from its block being granted to its last node.
type launch struct {
	*session
	operation Operation
	body      *recorded
	step      *tasks.Step
	request   graph.Launch
	block     ringheap.Block
	tenant    *tenant
	execution *graph.Execution

	slicesLeft int // the submitting thread's
	threads    sync.WaitGroup
	progress   *progress
	retired    []byte // the storage as the last node left it
}

// begin binds the launch, and materializes its first slices.
func (l *launch) begin() {
	t := l.tenant
	if l.env.Tracing() {
		l.env.Notef("%v %s bytes %d to %d, with its storage from %d", t, t.verb(), t.offset, t.offset+t.size, t.storage)
	}
	// The caller may reuse its slices as soon as Bind returns.
	lent := graph.Launch{Definition: l.request.Definition, Buffers: slices.Clone(l.request.Buffers), Scalars: slices.Clone(l.request.Scalars)}
	judgeRefusal(l.env, "a binding", nil, l.execution.Bind(lent, l.heap, l.block))
	clear(lent.Buffers)
	clear(lent.Scalars)
	if l.operation.Confine && !l.operation.Race {
		l.execution.Confine()
	}

	storage := l.execution.Storage()
	if start := l.arena.offsetOf(storage); start != t.storage || start+len(storage) != t.offset+t.size {
		l.env.Failf("no-overlap", "storage misplaced", "%v has its execution storage at bytes %d to %d; its packed outputs are at %d to %d, and the storage belongs at %d to %d",
			t, start, start+len(storage), t.offset, t.storage, t.storage, t.offset+t.size)
	}
	l.judgeReuse()
	l.arena.wrote(t, t.storage, t.offset+t.size)

	l.progress = newProgress(l.env, l.body.model.Steps())
	l.slicesLeft = recording.Slices(len(l.body.nodes), l.in.Slice, l.execution.Affine())
	if l.slicesLeft > 1 {
		l.env.Reach(goalSlices)
	}
	if t.storage == t.offset {
		l.env.Reach(goalNoOutputs)
	}
	l.materialize(l.operation.Head)
}

// judgeReuse demands an affine replay where the model has one. A replay that the
// heap does not vouch for is judged by the harm done, so that its smallest case shows that harm.
func (l *launch) judgeReuse() {
	switch affine := l.execution.Affine(); {
	case affine && l.step.Affine:
		l.env.Notef("finds its nodes in place, as the heap vouches")
		l.env.Reach(goalAffine)
	case affine:
		l.arena.checkReuse(l.tenant)
	case l.step.Affine:
		l.env.Failf("model", "affine replay missed", "%v rebuilds storage that the heap vouches for", l.tenant)
	}
}

// materialize writes up to count more slices.
func (l *launch) materialize(count int) {
	for ; count > 0 && l.slicesLeft > 0; count-- {
		l.slicesLeft--
		last := l.slicesLeft == 0
		if last {
			l.env.Observe(func() { l.progress.prepared = true })
		}
		done, activate := l.execution.Materialize(l.in.Slice)
		suite.Equal(l.env, "whether a slice is the last", last, done)
		if activate {
			l.env.Reach(goalPreparedSecond)
			l.activate()
		}
	}
}

func (l *launch) ready() {
	l.env.Observe(func() { l.progress.ready = true })
	if l.execution.Ready() {
		l.env.Reach(goalReadySecond)
		l.activate()
	}
}

// finish makes the launch ready, prepares the rest of it, and runs its nodes.
func (l *launch) finish() {
	if l.operation.Race {
		l.spawn("ready", l.ready)
		l.materialize(l.slicesLeft)
		l.threads.Wait()
	} else {
		l.ready()
		l.materialize(l.slicesLeft)
	}
	l.env.Observe(l.progress.end)
	l.judgeRetired()
	l.judgeOutputs()
}

func (l *launch) spawn(name string, body func()) {
	l.threads.Add(1)
	seam.Go(name, func() {
		body()
		l.threads.Done()
	})
}

func (l *launch) activate() {
	l.env.Observe(l.progress.activate)
	l.work(slices.Clone(l.body.definition.Roots()))
}

// work runs ready nodes, and those that they make ready, in an order that the explorer picks.
func (l *launch) work(ready []int32) {
	var call graph.Call
	for len(ready) > 0 {
		for ; l.operation.Race && len(ready) > 1; ready = ready[:len(ready)-1] {
			other := ready[len(ready)-1]
			l.spawn("worker", func() { l.work([]int32{other}) })
		}
		pick := l.env.Choose(len(ready))
		node := int(ready[pick])
		l.runNode(node, &call)
		var last bool
		if ready, last = l.execution.Complete(node, slices.Delete(ready, pick, pick+1)); last {
			l.env.Observe(l.progress.retire)
			l.retired = slices.Clone(l.execution.Storage())
		}
	}
}

func (l *launch) judgeRetired() {
	if !bytes.Equal(l.retired, l.execution.Storage()) {
		l.env.Failf("generation", "write after retire", "the storage of %v changed after its last node was complete", l.tenant)
	}
}

// judgeOutputs compares the packed outputs with the model's, wherever a node wrote them.
func (l *launch) judgeOutputs() {
	for _, output := range l.step.Outputs {
		start := l.tenant.offset + output.Offset
		for at, got := range l.arena.bytes(start, output.Size) {
			if !output.Defined[at] {
				continue
			}
			if got != output.Bytes[at] {
				l.env.Failf("no-overlap", "output changed", "byte %d, an output of %v, is %#x where its node wrote %#x", start+at, l.tenant, got, output.Bytes[at])
			}
			l.arena.wrote(l.tenant, start+at, start+at+1)
		}
	}
}

package signals

import (
	"errors"

	"github.com/lockstep/lockstep/runtime/graph"
	"github.com/lockstep/lockstep/runtime/streams"
)

var (
	badInstances = map[Mistake]streams.InstanceConfig{NegativeFences: {Fences: -1}, ManyFences: {Fences: 1<<16 + 1}}
	badStreams   = map[Mistake]streams.StreamConfig{
		NegativeQueue: {QueueCapacity: -1}, LongQueue: {QueueCapacity: 1<<20 + 1}, NegativeSpins: {Spins: streams.None - 1},
	}
)

// refuse makes a mistake, and demands the error that names it. That the refusal
// changed nothing shows later: in the launch numbers, the fences and the results.
func (r *run) refuse(step Step) {
	got, want := r.makeMistake(step)
	if !errors.Is(got, want) {
		r.env.Failf("bounds", "not refused", "the mistake %s gave the error %v, not %q", mistakes.Word(step.Mistake), got, want)
	}
	if want != nil {
		r.env.Reach(goalRefusal)
	}
}

func (r *run) makeMistake(step Step) (got, want error) {
	target, stream := r.graphs[step.Graph%len(r.graphs)], r.stream(step.Stream)
	views, scalars := []graph.Buffer{target.view(step.Buffer)}, []uint64{maxSteps}
	want = graph.ErrBoundary
	switch step.Mistake {
	case ShortBuffer:
		views[0] = views[0].Range(0, len(target.model)*wordBytes-1)
	case NoBuffer:
		views = nil
	case ExtraScalar:
		scalars = append(scalars, 0)
	case NoStream:
		stream, want = nil, streams.ErrConfig
	case ClosedStream:
		r.closeStream(step.Stream)
		want = streams.ErrClosed
	case SynchronizeClosed:
		r.closeStream(step.Stream)
		r.accept("a second Close", r.close(stream))
		return r.synchronize(stream), streams.ErrClosed
	case NegativeFences, ManyFences:
		_, got = streams.Instantiate(target.definition, badInstances[step.Mistake])
		return got, streams.ErrConfig
	case NegativeQueue, LongQueue, NegativeSpins:
		_, got = streams.NewStream(badStreams[step.Mistake])
		return got, streams.ErrConfig
	case SmallHeap:
		need := target.definition.RequiredHeap()
		if need == 0 {
			return nil, nil // a graph of dummies fits any heap
		}
		_, got = streams.Instantiate(target.definition, streams.InstanceConfig{HeapBytes: need - 1})
		return got, streams.ErrTooLarge
	}
	return r.launch(target.Instance, stream, views, scalars), want
}

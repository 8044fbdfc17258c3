package signals

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/suite"
	"github.com/lockstep/lockstep/model/launch"
	"github.com/lockstep/lockstep/runtime/graph"
	"github.com/lockstep/lockstep/runtime/seam"
	"github.com/lockstep/lockstep/runtime/streams"
)

// A subject is the calls under test. Tests swap in broken ones.
type subject struct {
	launch             func(*streams.Instance, *streams.Stream, []graph.Buffer, []uint64) error
	segments           func(*streams.Instance) []streams.Segment
	pending            func(*streams.Instance) int
	synchronize, close func(*streams.Stream) error
}

var healthy = subject{
	launch: (*streams.Instance).Launch, segments: (*streams.Instance).Segments, pending: (*streams.Instance).Pending,
	synchronize: (*streams.Stream).Synchronize, close: (*streams.Stream).Close,
}

// A run is the caller's thread, and what its kernels share with it.
type run struct {
	subject
	env    *seamrun.Env
	input  *Input
	graphs []*instance
	// launches is worked out beforehand, so that kernels can read it freely.
	launches []plannedLaunch

	// Only the caller's thread uses these.
	streams  [launchStreams]*streams.Stream
	launched int
	views    [1]graph.Buffer // reused, since Launch promises to copy them
	scalars  [1]uint64

	// The oracles' state.
	judge *launch.Judge
	now   int64 // when the judge was last told anything
}

type plannedLaunch struct {
	Step
	ordinal uint64 // among the launches of its graph
}

// Run implements seamrun.Input.
func (in *Input) Run(env *seamrun.Env) { in.runOn(env, healthy) }

func (in *Input) runOn(env *seamrun.Env, subject subject) {
	r := &run{subject: subject, env: env, input: in}
	var models []launch.Graph
	for number := range in.Graphs {
		r.graphs = append(r.graphs, r.instantiate(number))
		models = append(models, r.graphs[number].model)
	}
	var ordinals [maxGraphs]uint64
	for _, step := range in.Steps {
		if step.Do == Launch {
			step.Graph %= len(in.Graphs)
			r.launches = append(r.launches, plannedLaunch{step, ordinals[step.Graph]})
			ordinals[step.Graph]++
		}
	}
	r.judge = launch.NewJudge(models)

	for _, step := range in.Steps {
		switch step.Do {
		case Launch:
			r.launchNext()
		case Synchronize:
			r.wait(step.Stream, r.synchronize)
		case Pause:
			seam.Sleep(50 * time.Microsecond)
		case Reopen:
			r.closeStream(step.Stream)
		case Refuse:
			r.refuse(step)
		}
	}
	for stream := range r.streams {
		r.closeStream(stream)
	}
}

// stream opens a launch stream at its first use.
func (r *run) stream(number int) *streams.Stream {
	if r.streams[number] == nil {
		r.streams[number] = r.newStream()
	}
	return r.streams[number]
}

func (r *run) newStream() *streams.Stream {
	stream, err := streams.NewStream(streams.StreamConfig{
		QueueCapacity: r.input.queueCapacity(), Spins: cmp.Or(r.input.Spins, streams.None),
	})
	r.accept("NewStream", err)
	return stream
}

func (r *run) accept(call string, err error) {
	if err != nil {
		r.env.Failf("model", "wrongly refused", "%s refused valid arguments: %v", call, err)
	}
}

func (r *run) launchNext() {
	number := r.launched
	r.launched++
	planned := r.launches[number]
	target := r.graphs[planned.Graph]
	r.reachLaunchGoals(target, planned.Stream, r.pending(target.Instance))

	r.env.Notef("begins launch %d, of graph %d on launch stream %d", number, planned.Graph, planned.Stream)
	r.observe(func() { r.judge.Launch(planned.Graph, planned.Stream, planned.Buffer) })
	r.views[0], r.scalars[0] = target.view(planned.Buffer), uint64(number)
	r.accept("Launch", r.launch(target.Instance, r.stream(planned.Stream), r.views[:], r.scalars[:]))
	r.views[0], r.scalars[0] = graph.Buffer{}, maxSteps
	target.unsynchronized++
	target.lastStream = planned.Stream

	if pending := r.pending(target.Instance); pending < 0 || pending > r.input.Fences {
		r.env.Failf("bounds", "fences exceeded", "%d launches hold a fence, and there are %d fences", pending, r.input.Fences)
	}
}

func (r *run) closeStream(number int) {
	r.wait(number, r.close)
	r.streams[number] = nil
}

// wait synchronizes or closes a stream, and judges all that is then at rest.
func (r *run) wait(number int, call func(*streams.Stream) error) {
	if r.streams[number] == nil {
		return
	}
	blamed := r.blame(call(r.streams[number]))
	r.env.Notef("has waited for launch stream %d", number)
	r.observe(func() { r.report(r.judge.Synchronize(number, blamed)) })
	for _, target := range r.graphs {
		if target.unsynchronized > 0 && target.lastStream == number {
			target.unsynchronized = 0
			r.checkAtRest(target)
		}
	}
}

// blame finds the kernel call behind an error, which must describe it truly.
func (r *run) blame(err error) *launch.Block {
	if err == nil {
		return nil
	}
	if failure, ok := errors.AsType[*streams.NodeError](err); ok {
		for number, planned := range r.launches {
			if block, fails := r.doomedBlock(number); fails && r.describes(failure, planned, block) {
				return &block
			}
		}
	}
	r.env.Failf("model", "wrong error", "the wait returned an error that no kernel was to cause: %v", err)
	return nil
}

func (r *run) describes(failure *streams.NodeError, planned plannedLaunch, block launch.Block) bool {
	if r.input.Graphs[planned.Graph].Nodes[block.Node].Mixed {
		block.Index /= mixedParts
	}
	want := errKernel
	if planned.Failure.How != ReturnsError {
		want = graph.ErrPanic
	}
	return failure.Launch == planned.ordinal && failure.Node == block.Node && failure.Block == block.Index &&
		failure.Name == r.input.nodeName(planned.Graph, block.Node) && errors.Is(failure, want)
}

// checkAtRest judges a graph whose launches are all over.
func (r *run) checkAtRest(target *instance) {
	if pending := r.pending(target.Instance); pending != 0 {
		r.env.Failf("quiet", "fence not returned", "graph %d is at rest, yet %d of its %d fences are taken",
			target.number, pending, r.input.Fences)
	}
	for buffer := range buffers {
		guarded := slices.Clone(target.guarded(buffer))
		r.env.Observe(func() {
			last := len(guarded) - 1
			if guarded[0] != 0 || guarded[last] != 0 {
				r.env.Failf("bounds", "neighbour changed", "a word next to buffer %d of graph %d was written", buffer, target.number)
			}
			suite.EqualSlices(r.env, "results", r.judge.Results(target.number, buffer), guarded[1:last])
		})
	}
}

// observe tells the judge of an event, and first of any virtual time that has passed.
func (r *run) observe(event func()) {
	now := seam.Nanotime()
	r.env.Observe(func() {
		if r.env.Controlled() && now > r.now {
			r.now = now
			r.report(r.judge.Rest())
		}
		event()
	})
}

func (r *run) report(violation *launch.Violation) {
	if violation != nil {
		r.env.Fail(search.Violation{Invariant: violation.Invariant, Cause: violation.Cause, Message: violation.Message})
	}
}

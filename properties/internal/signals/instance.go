package signals

import (
	"errors"
	"runtime"
	"slices"
	"time"

	"github.com/lockstep/lockstep/internal/suite"
	"github.com/lockstep/lockstep/model/launch"
	"github.com/lockstep/lockstep/runtime/cores"
	"github.com/lockstep/lockstep/runtime/graph"
	"github.com/lockstep/lockstep/runtime/seam"
	"github.com/lockstep/lockstep/runtime/streams"
)

const (
	wordBytes  = 8
	slowKernel = 10 * time.Microsecond
)

var errKernel = errors.New("the kernel failed, as generated")

// An instance is one graph, in the runtime and in the model.
type instance struct {
	*streams.Instance
	definition *graph.Definition
	number     int
	model      launch.Graph
	streamOf   []int    // by node, in the model's plan
	goals      []string // reached by any launch of it
	memory     []uint64 // the boundary buffers, a word for each node, between guard words

	// Only the caller's thread uses these.
	unsynchronized, lastStream int
}

// guarded returns a boundary buffer with the word before and the word after it.
func (in *instance) guarded(buffer int) []uint64 {
	return in.memory[buffer*(len(in.model)+1):][:len(in.model)+2]
}

func (in *instance) view(buffer int) graph.Buffer {
	return graph.Wrap(in.guarded(buffer)).Range(wordBytes, len(in.model)*wordBytes)
}

// instantiate records and plans a graph, and compares the plan with the model's.
func (r *run) instantiate(number int) *instance {
	in := &instance{number: number, model: r.input.Graphs[number].model()}
	in.memory = make([]uint64, buffers*(len(in.model)+1)+1)
	signature := graph.Signature{Buffers: []graph.Parameter{{Size: len(in.model) * wordBytes, Access: graph.ReadWrite}}, Scalars: 1}
	var err error
	in.definition, err = graph.Record(signature, func(recorder *graph.Recorder) error { return r.record(recorder, in) })
	r.accept("Record", err)
	in.Instance, err = streams.Instantiate(in.definition, streams.InstanceConfig{
		Fences: r.input.Fences, HeapBytes: in.definition.RequiredHeap(),
	})
	r.accept("Instantiate", err)

	want := in.model.Plan()
	var got []launch.Segment
	for _, segment := range r.segments(in.Instance) {
		got = append(got, launch.Segment(segment))
	}
	if !slices.EqualFunc(want, got, func(a, b launch.Segment) bool {
		return a.Level == b.Level && a.Stream == b.Stream && slices.Equal(a.Nodes, b.Nodes)
	}) {
		suite.Mismatch(r.env, "segments", want, got)
	}
	for _, segment := range got {
		clear(segment.Nodes) // which must be the caller's own copy
	}
	in.streamOf, in.goals = launch.StreamsByNode(want), r.planGoals(in.model, want)
	return in
}

// record gives each kernel its own word of the boundary, a fresh output, and
// then the outputs that it reads.
func (r *run) record(recorder *graph.Recorder, in *instance) error {
	handles := make([]graph.Handle, len(in.model))
	kernel := func(call *graph.Call) error { return r.kernel(in, call) }
	for index, node := range r.input.Graphs[in.number].Nodes {
		resolved := in.model[index]
		task := graph.Task{Name: r.input.nodeName(in.number, index)}
		if !node.Dummy {
			task.Kernel, task.Blocks, task.Scalars = kernel, 1+node.ExtraBlocks, []graph.Scalar{recorder.Scalar(0)}
			task.Args = []graph.Arg{recorder.Buffer(0).Range(index*wordBytes, wordBytes).ReadWrite(), graph.Output(wordBytes)}
			if node.Mixed {
				task.Shape = cores.MIX
			}
		}
		for _, source := range resolved.After {
			if slices.Contains(resolved.Reads, source) {
				task.Args = append(task.Args, handles[source].Output(0).Read())
			} else {
				task.After = append(task.After, handles[source])
			}
		}
		var err error
		if handles[index], err = recorder.Submit(task); err != nil {
			return err
		}
	}
	return nil
}

// kernel reads its inputs, lets time pass, and only then writes. So a node that
// starts while its predecessor is under way changes the results too.
func (r *run) kernel(in *instance, call *graph.Call) error {
	block := launch.Block{Launch: int(call.Scalars[0]), Node: call.Node, Index: call.Block*call.Parts + call.Part}
	r.begin(in, call, block)

	own := graph.As[uint64](call.Args[0])
	word := launch.Mix(launch.Mix(own[0], uint64(block.Launch)), uint64(block.Index))
	for _, input := range call.Args[2:] {
		word = launch.Mix(word, graph.As[uint64](input)[0])
	}
	if err := r.pace(in, call, block); err != nil {
		return err
	}
	if doomed, fails := r.doomedBlock(block.Launch); fails && doomed == block {
		return r.fail(in, block)
	}
	own[0], graph.As[uint64](call.Args[1])[0] = word, word

	r.note("finishes", in, block)
	r.observe(func() { r.judge.Finish(block) })
	return nil
}

// pace lets time pass. A kernel that heeds a cancellation fails too, with an error that must never win.
func (r *run) pace(in *instance, call *graph.Call, block launch.Block) (err error) {
	switch r.input.Graphs[in.number].Nodes[block.Node].Pace {
	case Instant:
	case Yields:
		seam.Yield()
	case Sleeps:
		seam.Sleep(slowKernel)
	case Heeds:
		seam.Sleep(slowKernel)
		err = seam.Err(call.Context)
		cancelled := err != nil
		r.observe(func() { r.report(r.judge.Context(block, cancelled)) })
		if cancelled {
			r.note("sees its context cancelled in", in, block)
			r.env.Reach(goalCancelled)
			r.observe(func() { r.judge.Fail(block) })
		}
	}
	return err
}

func (r *run) begin(in *instance, call *graph.Call, block launch.Block) {
	r.note("starts", in, block)
	if block.Launch < 0 || block.Launch >= len(r.launches) || r.launches[block.Launch].Graph != in.number {
		r.env.Failf("generation", "foreign scalars", "node %d of graph %d got scalar %d, which is of none of its launches",
			block.Node, in.number, block.Launch)
	}
	ordinal, stream := call.Task, call.Core
	r.observe(func() {
		r.report(r.judge.Start(block))
		suite.Equal(r.env, "the number of a launch", r.launches[block.Launch].ordinal, ordinal)
		suite.Equal(r.env, "the stream of a node", in.streamOf[block.Node], stream)
		if r.judge.Running() == 2 {
			r.env.Reach(goalOverlap)
		}
	})
}

func (r *run) note(verb string, in *instance, block launch.Block) {
	if r.env.Tracing() {
		r.env.Notef("%s %s of launch %d, block %d", verb, r.input.nodeName(in.number, block.Node), block.Launch, block.Index)
	}
}

// doomedBlock returns the call that a launch is to fail at, if any.
func (r *run) doomedBlock(number int) (block launch.Block, fails bool) {
	planned := r.launches[number]
	if planned.Failure == nil {
		return block, false
	}
	model := r.graphs[planned.Graph].model
	node := planned.Failure.Node % len(model)
	if model[node].Blocks == 0 {
		return block, false
	}
	return launch.Block{Launch: number, Node: node, Index: planned.Failure.Call % model[node].Blocks}, true
}

func (r *run) fail(in *instance, block launch.Block) error {
	how := r.launches[block.Launch].Failure.How
	r.note("fails by "+manners.Word(how)+" in", in, block)
	r.env.Reach(failureGoals[how])
	r.observe(func() { r.judge.Fail(block) })
	switch how {
	case ReturnsError:
	case Panics:
		panic(errKernel)
	case ExitsGoroutine:
		runtime.Goexit()
	}
	return errKernel
}

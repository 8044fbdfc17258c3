package contract

import (
	"context"
	"math"
	"slices"

	"github.com/lockstep/lockstep/internal/suite"
	"github.com/lockstep/lockstep/runtime/cores"
	"github.com/lockstep/lockstep/runtime/engine"
	"github.com/lockstep/lockstep/runtime/graph"
	"github.com/lockstep/lockstep/runtime/handoff"
	"github.com/lockstep/lockstep/runtime/profiler"
	"github.com/lockstep/lockstep/runtime/ringheap"
	"github.com/lockstep/lockstep/runtime/streams"
)

// smallEngine is the configuration that clauses start from.
func smallEngine() engine.Config {
	return engine.Config{Clusters: 1, Schedulers: 1, HeapBytes: 4096, Window: 4, Spins: engine.None, Stall: engine.None}
}

func (t *trial) newEngine(config engine.Config) *engine.Engine {
	made, err := engine.New(config)
	t.accepted("a sound configuration", err)
	return made
}

func record(signature graph.Signature, task graph.Task) (*graph.Definition, error) {
	return graph.Record(signature, func(recorder *graph.Recorder) error { return errorOf(recorder.Submit(task)) })
}

func (t *trial) record(signature graph.Signature, task graph.Task) *graph.Definition {
	definition, err := record(signature, task)
	t.accepted("a sound graph", err)
	return definition
}

func doNothing(*engine.Run) error { return nil }

func (t *trial) nilArguments() {
	var noContext context.Context
	ctx, sound := context.Background(), t.newEngine(smallEngine())
	t.refused("a run without a context", sound.Run(noContext, doNothing), nil, "context")
	t.refused("a run without a body", sound.Run(ctx, nil), nil, "body")
	t.refused("a recording without a body", errorOf(sound.Record(graph.Signature{}, nil)), graph.ErrEmpty, "nil")
	t.refused("a scope without a body", sound.Run(ctx, func(run *engine.Run) error { return run.Scope(nil) }), nil, "body")
	t.refused("a ring with a nil option", errorOf(handoff.New[int](1, nil)), nil, "Option")
	for _, unmade := range []*engine.Engine{nil, {}} {
		t.refused("an engine that New did not make", unmade.Run(ctx, doNothing), engine.ErrConfig)
	}
	for _, unmade := range []*graph.Definition{nil, {}} {
		t.refused(
			"an instance of no graph",
			errorOf(streams.Instantiate(unmade, streams.InstanceConfig{})),
			streams.ErrConfig,
		)
		t.accepted("a run after a refusal", sound.Run(ctx, func(run *engine.Run) error {
			t.refused("a launch of no graph", errorOf(run.Launch(graph.Launch{Definition: unmade})), graph.ErrBoundary)
			return nil
		}))
	}
	suite.Equal(t.env, "whether there is a profile without a profiler", false, sound.Profile() != nil)

	stream, err := streams.NewStream(streams.StreamConfig{})
	t.accepted("a sound stream", err)
	for _, unmade := range []*streams.Instance{nil, {}} {
		t.refused("an instance that Instantiate did not make", unmade.Launch(stream, nil, nil), streams.ErrConfig)
	}
	for _, unmade := range []*streams.Stream{nil, {}} {
		t.refused("a stream that NewStream did not make", unmade.Synchronize(), streams.ErrConfig)
		t.refused("a stream that NewStream did not make", unmade.Close(), streams.ErrConfig)
	}
}

// foreignValues uses a recording's values outside it, and a launch with a block that is not its own.
func (t *trial) foreignValues() {
	var expired *graph.Recorder
	signature := graph.Signature{Buffers: []graph.Parameter{{Access: graph.Read}}, Scalars: 1}
	definition, err := graph.Record(signature, func(recorder *graph.Recorder) error {
		expired = recorder
		return errorOf(recorder.Submit(graph.Task{}))
	})
	t.accepted("a sound graph", err)
	foreign := graph.Task{Scalars: []graph.Scalar{expired.Scalar(0)}}
	t.refused("a scalar of another recording", errorOf(record(signature, foreign)), graph.ErrStale)

	size := definition.StorageBytes()
	heap, err := ringheap.New(ringheap.Config{Bytes: 2 * size, Window: 1})
	t.accepted("a sound heap", err)
	bind := func(buffer graph.Buffer, size int) error {
		launch := graph.Launch{Definition: definition, Buffers: []graph.Buffer{buffer}, Scalars: []uint64{0}}
		return new(graph.Execution).Bind(launch, heap, ringheap.Block{Size: size})
	}
	t.refused("a parameter as a launch's buffer", bind(expired.Buffer(0), size), graph.ErrStale)
	wrong := size + pick(t, -ringheap.Alignment, ringheap.Alignment)
	t.refused("a block of the wrong size", bind(graph.Wrap([]byte{}), wrong), graph.ErrRange)
}

// A limit is the documented range of one setting.
type limit struct {
	what        string
	least, most int
	try         func(value int) error
}

var limits = []limit{
	{"an engine's Workers", 0, 1024, func(n int) error {
		config := smallEngine()
		config.Workers = n
		return errorOf(engine.New(config))
	}},
	{"an engine's Clusters, with as many Schedulers as it takes", 0, 64 * 42, func(n int) error {
		config := smallEngine()
		config.Clusters, config.Schedulers = n, 0
		return errorOf(engine.New(config))
	}},
	{"a ring's capacity", 1, 1 << 28, func(n int) error { return errorOf(handoff.New[struct{}](n)) }},
	{"a profiler's Shards", 0, 1 << 10, func(n int) error { return errorOf(profiler.New(profiler.Config{Shards: n})) }},
	{"a profiler's BufferRecords", 0, 1 << 20, func(n int) error {
		return errorOf(profiler.New(profiler.Config{BufferRecords: n}))
	}},
	{"a profiler's Buffers", 0, 1 << 16, func(n int) error { return errorOf(profiler.New(profiler.Config{Buffers: n})) }},
	{"a stream's QueueCapacity", 0, 1 << 20, func(n int) error {
		return errorOf(streams.NewStream(streams.StreamConfig{QueueCapacity: n}))
	}},
	{"a stream's Spins", streams.None, 1 << 20, func(n int) error {
		return errorOf(streams.NewStream(streams.StreamConfig{Spins: n}))
	}},
	{
		"a task's Blocks",
		0,
		1 << 24,
		func(n int) error { return errorOf(record(graph.Signature{}, graph.Task{Blocks: n})) },
	},
	{
		"a signature's Scalars",
		0,
		1024,
		func(n int) error { return errorOf(record(graph.Signature{Scalars: n}, graph.Task{})) },
	},
	{"a signature's MaxNodes", 0, 1 << 24, func(n int) error {
		return errorOf(record(graph.Signature{MaxNodes: n}, graph.Task{}))
	}},
	{"the size of a parameter", 0, ringheap.MaxBytes, func(n int) error {
		return errorOf(record(graph.Signature{Buffers: []graph.Parameter{{Size: n, Access: graph.Read}}}, graph.Task{}))
	}},
	{"the size of a graph's outputs", 0, ringheap.MaxBytes, func(n int) error {
		return errorOf(record(graph.Signature{}, graph.Task{Args: []graph.Arg{graph.Output(n)}}))
	}},
}

// limits tries each range at both ends, from inside and from outside.
func (t *trial) limits() {
	for _, each := range limits {
		t.refused("too little for "+each.what, each.try(each.least-1), nil)
		t.accepted("the least for "+each.what, each.try(each.least))
		t.accepted("the most for "+each.what, each.try(each.most))
		t.refused("too much for "+each.what, each.try(each.most+1), nil)
	}
	const mostParameters = 1024
	parameters := slices.Repeat([]graph.Parameter{{Size: 1, Access: graph.Write}}, mostParameters+1)
	t.refused("too many parameters", errorOf(record(graph.Signature{Buffers: parameters}, graph.Task{})), graph.ErrTask)
	launch := graph.Launch{Definition: t.record(graph.Signature{Buffers: parameters[1:]}, graph.Task{})}
	for bytes := range slices.Chunk(make([]byte, mostParameters), 1) {
		launch.Buffers = append(launch.Buffers, graph.Wrap(bytes))
	}
	t.accepted("a launch with the most parameters", launch.Check())

	// The largest heap is too large to make. Its refusal must be for the memory that it is given, and nothing else.
	largest := ringheap.Config{Bytes: ringheap.MaxBytes, Window: 1 << 24, Memory: []byte{}}
	t.refused("the largest heap in no memory", errorOf(ringheap.New(largest)), ringheap.ErrConfig, "memory holds")
	largest.Window *= 2
	t.refused("too large a window", errorOf(ringheap.New(largest)), ringheap.ErrConfig, "window")
	largest.Bytes += ringheap.Alignment
	t.refused("too large a heap", errorOf(ringheap.New(largest)), ringheap.ErrConfig, "need a multiple")
}

// conversions checks the small functions that users' kernels and devices call.
func (t *trial) conversions() {
	words := []uint32{1, 2, 3, math.MaxUint32}
	t.accepted("a run", t.newEngine(smallEngine()).Run(context.Background(), func(run *engine.Run) error {
		length := t.below(4*len(words) + 1)
		return errorOf(
			run.Submit(graph.Task{Args: []graph.Arg{graph.Wrap(words).Read()}, Kernel: func(call *graph.Call) error {
				suite.EqualSlices(t.env, "an argument as elements", words[:length/4], graph.As[uint32](call.Args[0][:length]))
				suite.Equal(t.env, "the elements in too few bytes", 0, len(graph.As[uint32](call.Args[0][1:4])))
				misaligned := graph.Kernel(func(*graph.Call) error { return errorOf(graph.As[uint32](call.Args[0][1:]), nil) })
				t.refused("misaligned elements", misaligned.Run(call), graph.ErrPanic, "not aligned")
				return nil
			}}),
		)
	}))
	suite.Equal(t.env, "the room for a shape without cores", 0, pick(t, cores.None, cores.MIX+1).Room(3))
	for _, outer := range []uint64{0, 1<<22 - 1, 1 << 22} {
		for _, node := range []int{-1, 0, 1023, 1024} {
			id, fits := profiler.NodeID(outer, node)
			suite.Equal(t.env, "whether a node has an id", outer>>22 == 0 && node>>10 == 0, fits)
			if fits {
				suite.Equal(t.env, "a node's id", 1<<32+1024*outer+uint64(node), id)
			}
		}
	}
}

package contract

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/lockstep/lockstep/internal/suite"
	"github.com/lockstep/lockstep/runtime/cores"
	"github.com/lockstep/lockstep/runtime/engine"
	"github.com/lockstep/lockstep/runtime/graph"
	"github.com/lockstep/lockstep/runtime/profiler"
	"github.com/lockstep/lockstep/runtime/ringheap"
	"github.com/lockstep/lockstep/runtime/seam"
	"github.com/lockstep/lockstep/runtime/streams"
)

// The other suites set every size. These clauses leave sizes out, and hold the runtime to the documented
// defaults, which are therefore written out here. That of Schedulers depends on the machine, and is not checked.

const defaultHeapBytes = 256 << 20

func (t *trial) engineDefaults() {
	config := smallEngine()
	config.Clusters, config.Stall, config.HeapBytes, config.Heap = 0, 0, 0, make([]byte, 1<<16)
	config.Spins = pick(t, engine.None, engine.None, engine.None, 0)
	err := t.newEngine(config).Run(context.Background(), func(run *engine.Run) error {
		gang := graph.Task{Shape: cores.AIC, Blocks: 25, SyncStart: true, Kernel: succeed}
		t.refused("a gang for 25 clusters", submit(gang)(run), engine.ErrGang, "room for 24")
		t.accepted("a scope", run.Scope(func() error {
			t.refused("an output larger than the heap", submit(output(1<<16+1))(run), ringheap.ErrTooLarge)
			return submit(output(1 << 16))(run)
		}))
		return submit(graph.Task{Kernel: sleepFor(15 * time.Second)})(run)
	})
	t.refused("a kernel of 15 s", err, engine.ErrStalled)
	if stall, isReport := errors.AsType[*engine.StallError](err); isReport {
		suite.Equal(t.env, "the default limit of a stall", 10*time.Second, stall.After)
	}
}

func output(size int) graph.Task { return graph.Task{Args: []graph.Arg{graph.Output(size)}} }

func (t *trial) defaultWindow() {
	config := smallEngine()
	config.Window = 0
	t.accepted("a run", t.newEngine(config).Run(context.Background(), func(run *engine.Run) error {
		return run.Scope(func() error {
			for range 16384 {
				t.accepted("a task within the default window", submit(output(0))(run))
				t.env.Progress()
			}
			t.refused("a task past the default window", submit(output(0))(run), ringheap.ErrPinned)
			return nil
		})
	}))
}

// defaultHeap learns the default size from a refusal, and then fills a larger heap.
func (t *trial) defaultHeap() {
	config := smallEngine()
	config.HeapBytes, config.Heap = 0, []byte{}
	t.refused(
		"the default heap in no memory",
		errorOf(engine.New(config)),
		engine.ErrConfig,
		"need "+strconv.Itoa(defaultHeapBytes),
	)

	config.HeapBytes = defaultHeapBytes + ringheap.Alignment
	memory, release, err := untouched(config.HeapBytes + ringheap.Alignment)
	t.prepared(err)
	defer release()
	config.Heap = memory
	t.accepted("a run", t.newEngine(config).Run(context.Background(), func(run *engine.Run) error {
		return run.Scope(func() error {
			t.refused("an output larger than the heap", submit(output(config.HeapBytes+1))(run), ringheap.ErrTooLarge)
			t.accepted("an output as large as the default heap", submit(output(defaultHeapBytes))(run))
			return submit(output(ringheap.Alignment))(run)
		})
	}))
}

// profilerDefaults holds the collector up, so that the writer stops once every buffer is full.
func (t *trial) profilerDefaults() {
	const buffers, idle, held = 16, 30 * time.Second, time.Second
	config, records := profiler.Config{BufferRecords: 1}, 1
	if t.below(4) == 3 {
		config.BufferRecords, records = 0, 1024
	}
	var warned time.Duration
	config.Warn = func(int) { warned = now() }
	config.Collect = func(_ int, collected []profiler.Record) {
		suite.Equal(t.env, "the records in a buffer", records, len(collected))
		if collected[0].Token == 0 {
			seam.Sleep(held)
		}
	}
	made, err := profiler.New(config)
	t.accepted("a profiler", err)
	t.refused("a second shard", errorOf(made.Writer(1)), nil)
	writer, err := made.Writer(0)
	t.accepted("the first shard", errors.Join(err, made.Start()))
	for token := range (buffers + 1) * records {
		t.accepted("a record", writer.Append(profiler.Record{Token: uint64(token)}))
		if token%records == 0 {
			suite.Equal(t.env, "whether the writer has waited", token/records == buffers, now() > 0)
		}
	}
	seam.Sleep(2 * idle)
	t.accepted("stopping a profiler", errorOf(made.Stop()))
	suite.Equal(t.env, "when an idle collector warns", held+idle, warned)
}

func (t *trial) streamDefaults() {
	const fences = 16
	tooLarge := t.record(graph.Signature{}, output(defaultHeapBytes+1))
	t.refused(
		"outputs past the default heap",
		errorOf(streams.Instantiate(tooLarge, streams.InstanceConfig{})),
		streams.ErrTooLarge,
	)

	definition := t.record(graph.Signature{}, graph.Task{Kernel: sleepFor(time.Second)})
	instance, err := streams.Instantiate(definition, streams.InstanceConfig{})
	t.accepted("an instance", err)
	stream, err := streams.NewStream(streams.StreamConfig{})
	t.accepted("a stream", err)
	for launch := range fences + 1 {
		t.accepted("a launch", instance.Launch(stream, nil, nil))
		suite.Equal(t.env, "whether a launch has waited for a fence", launch == fences, now() >= time.Second)
	}
	t.accepted("closing a stream", stream.Close())
}

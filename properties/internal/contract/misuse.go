package contract

import (
	"context"
	"errors"
	"time"

	"github.com/lockstep/lockstep/internal/suite"
	"github.com/lockstep/lockstep/runtime/engine"
	"github.com/lockstep/lockstep/runtime/graph"
	"github.com/lockstep/lockstep/runtime/profiler"
	"github.com/lockstep/lockstep/runtime/seam"
	"github.com/lockstep/lockstep/runtime/streams"
)

// blockCollect has a Collect that is slow, or stuck. The run may have more records than buffers, or fewer.
func (t *trial) blockCollect() {
	config, stuck, collected := smallEngine(), t.below(2) == 1, 0
	config.Stall = time.Second
	config.Profiler = &profiler.Config{BufferRecords: 1, Buffers: pick(t, 1, 8), Collect: func(_ int, records []profiler.Record) {
		if stuck && collected == 0 {
			seam.Sleep(10 * config.Stall)
		}
		seam.Sleep(3 * config.Stall / 4)
		collected += len(records)
	}}
	runner, blocks := t.newEngine(config), 1+t.below(5)
	err := runner.Run(context.Background(), submit(graph.Task{Kernel: succeed, Blocks: blocks}))
	if !stuck {
		t.accepted("a run with a slow Collect", err)
		suite.Equal(t.env, "the records collected", blocks, collected)
		return
	}
	t.refused("a run with a stuck Collect", err, engine.ErrStalled, "Collect has not returned")
	suite.Equal(t.env, "whether Run returns within three times Stall", true, now() < 3*config.Stall)
	runner.Wait()
	t.accepted("a run after a stuck Collect", runner.Run(context.Background(), doNothing))
}

// shareStream has two threads launch on one Stream, or launch one Instance. Each launch must be refused by name, or run once.
func (t *trial) shareStream() {
	calls, accepted := 0, 0
	definition := t.record(graph.Signature{}, graph.Task{Kernel: func(*graph.Call) error {
		t.env.Observe(func() { calls++ })
		return nil
	}})
	var instances [2]*streams.Instance
	var queues [2]*streams.Stream
	for index := range 2 {
		var err error
		instances[index], err = streams.Instantiate(definition, streams.InstanceConfig{Fences: 1})
		t.accepted("a sound instance", err)
		queues[index], err = streams.NewStream(streams.StreamConfig{QueueCapacity: 1, Spins: streams.None})
		t.accepted("a sound stream", err)
	}
	launch := func(instance, queue int) func() {
		return func() {
			for range 2 {
				if err := instances[instance].Launch(queues[queue], nil, nil); !errors.Is(err, streams.ErrConcurrent) {
					t.accepted("a launch beside another", err)
					t.env.Observe(func() { accepted++ })
				}
			}
		}
	}
	own := t.below(2)
	together(launch(0, 0), launch(own, 1-own))
	t.accepted("closing the streams", errors.Join(queues[0].Close(), queues[1].Close()))
	t.env.Settle()
	suite.Equal(t.env, "the launches that ran", accepted, calls)
}

package engine

import (
	"cmp"
	"math"

	"github.com/lockstep/lockstep/runtime/cores"
	"github.com/lockstep/lockstep/runtime/engine"
	"github.com/lockstep/lockstep/runtime/profiler"
)

func (d *driver) config() engine.Config {
	in := d.input
	config := engine.Config{
		Clusters: in.Clusters, Schedulers: in.Schedulers, SerialAssign: in.SerialAssign, Workers: in.Workers,
		InFlight: in.InFlight, Slice: in.Slice, Spins: cmp.Or(in.Spins, engine.None), Stall: cmp.Or(d.stall, engine.None),
		Heap: d.heap.Bytes, HeapBytes: len(d.heap.Bytes), Window: 1 << in.WindowBits,
	}
	if !in.Unobserved {
		config.Observer = func(event engine.Event) { d.current.observe(event) }
	}
	if in.InFlight > 0 {
		// The default depends on Workers, which an engine with a Device of ours does not know.
		config.Workers, config.Device = 0, watchedDevice{engine.NewCPU(in.Workers), d}
	}
	if sizes := in.Profiler; sizes != nil {
		config.Profiler = &profiler.Config{BufferRecords: sizes.BufferRecords, Buffers: sizes.Buffers, HostRing: sizes.HostRing, Warn: func(int) {}}
	}
	return config
}

// inFlightLimit applies the engine's documented default.
func (in *Input) inFlightLimit() int {
	if in.Workers == 0 {
		return cmp.Or(in.InFlight, 1)
	}
	return cmp.Or(in.InFlight, math.MaxInt)
}

func misconfigure(config engine.Config, how Misconfiguration) engine.Config {
	switch how {
	case NegativeClusters:
		config.Clusters = -config.Clusters
	case CrowdedScheduler:
		config.Clusters = config.Schedulers*cores.MaxClusters + 1
	case NegativeSchedulers:
		config.Schedulers = -config.Schedulers
	case OddWindow:
		config.Window *= 3
	case NegativeHeap:
		config.HeapBytes = -config.HeapBytes
	case OddHeap:
		config.Heap, config.HeapBytes = nil, config.HeapBytes+1
	case ShortHeap:
		config.Heap = config.Heap[:config.HeapBytes-1]
	case NegativeWorkers:
		config.Workers = -1
	case TooManyWorkers:
		config.Workers, config.Device = 1025, nil
	case WorkersAndDevice:
		config.Workers, config.Device = 1, engine.NewCPU(1)
	case NegativeInFlight:
		config.InFlight = -1
	case NegativeSlice:
		config.Slice = -1
	case NegativeSpins:
		config.Spins = engine.None - 1
	case NegativeStall:
		config.Stall = engine.None - 1
	case NegativeBuffers:
		config.Profiler = &profiler.Config{Buffers: -1}
	case WellConfigured:
	}
	return config
}

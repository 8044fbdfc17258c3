package engine

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/lockstep/lockstep/properties/internal/misuse"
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
		if in.streamsRecords() {
			config.Profiler.Collect = func(_ int, records []profiler.Record) { d.current.collect(records) }
		}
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

// misconfigurations each put one setting out of range.
var misconfigurations = map[string]func(*engine.Config){
	"negative Clusters":         func(c *engine.Config) { c.Clusters = -c.Clusters },
	"too few Schedulers":        func(c *engine.Config) { c.Clusters = c.Schedulers*cores.MaxClusters + 1 },
	"negative Schedulers":       func(c *engine.Config) { c.Schedulers = -c.Schedulers },
	"too many Schedulers":       func(c *engine.Config) { c.Schedulers = cores.MaxSchedulers + 1 },
	"odd Window":                func(c *engine.Config) { c.Window *= 3 },
	"negative HeapBytes":        func(c *engine.Config) { c.HeapBytes = -c.HeapBytes },
	"odd HeapBytes":             func(c *engine.Config) { c.Heap, c.HeapBytes = nil, c.HeapBytes+1 },
	"short Heap":                func(c *engine.Config) { c.Heap = c.Heap[:c.HeapBytes-1] },
	"negative Workers":          func(c *engine.Config) { c.Workers = -1 },
	"too many Workers":          func(c *engine.Config) { c.Workers, c.Device = 1025, nil },
	"Workers and a Device":      func(c *engine.Config) { c.Workers, c.Device = 1, engine.NewCPU(1) },
	"negative InFlight":         func(c *engine.Config) { c.InFlight = -1 },
	"negative Slice":            func(c *engine.Config) { c.Slice = -1 },
	"negative Spins":            func(c *engine.Config) { c.Spins = engine.None - 1 },
	"negative Stall":            func(c *engine.Config) { c.Stall = engine.None - 1 },
	"negative Profiler.Buffers": func(c *engine.Config) { c.Profiler = &profiler.Config{Buffers: -1} },
}

func (d *driver) tryMisuse() {
	misuse.Require(d.env, func(mistake string) (*engine.Engine, error) {
		config := d.config()
		misconfigurations[mistake](&config)
		return engine.New(config)
	}, engine.ErrConfig, slices.Sorted(maps.Keys(misconfigurations))...)
}

package engine

import (
	"github.com/lockstep/lockstep/runtime/cores"
	"github.com/lockstep/lockstep/runtime/profiler"
	"github.com/lockstep/lockstep/runtime/seam"
	"github.com/lockstep/lockstep/runtime/seam/atomic"
)

// A profile builds a run's capture: the submitter adds tasks and edges, and the schedulers' timings join them at the end.
type profile struct {
	profiler *profiler.Profiler
	capture  *profiler.Capture
	kernels  map[string]int32 // numbered by task name

	// The calls of the user's Collect that have begun, and those that have returned.
	begun, returned atomic.Uint64
}

type collections struct{ returned, begun uint64 }

func (p *profile) collections() collections { return collections{p.returned.Load(), p.begun.Load()} }

func (c collections) underWay() bool { return c.begun > c.returned }

func newProfile(config profiler.Config, schedulers []*scheduler) (*profile, error) {
	p := new(profile)
	config.Shards = len(schedulers)
	if collect := config.Collect; collect != nil {
		config.Collect = func(shard int, records []profiler.Record) {
			p.begun.Add(1)
			collect(shard, records)
			p.returned.Add(1)
		}
	}
	pipeline, err := profiler.New(config)
	if err != nil {
		return nil, err
	}
	for index, s := range schedulers {
		if s.records, err = pipeline.Writer(index); err != nil {
			return nil, err
		}
	}
	p.profiler = pipeline
	return p, nil
}

func (p *profile) start(config *Config) error {
	p.capture, p.kernels = &profiler.Capture{Clusters: config.Clusters, Schedulers: config.Schedulers}, map[string]int32{}
	return p.profiler.Start()
}

func (p *profile) stop() error {
	result, err := p.profiler.Stop()
	p.capture.Records = result.Records
	return err
}

func (p *profile) addTask(t *task) {
	kernel, known := p.kernels[t.node.Name]
	if !known {
		kernel = int32(len(p.kernels))
		p.kernels[t.node.Name] = kernel
	}
	shape := t.node.Shape
	if shape == cores.AIV1 {
		shape = cores.AIV
	}
	added := profiler.Task{ID: t.ID, Blocks: t.node.Blocks, SyncStart: t.node.SyncStart}
	for lane := range added.Kernels {
		added.Kernels[lane] = profiler.NoKernel
		if shape&(1<<lane) != 0 {
			added.Kernels[lane] = kernel
		}
	}
	p.capture.Tasks = append(p.capture.Tasks, added)
}

func (p *profile) addEdge(from, to uint64, explicit bool) {
	p.capture.Edges = append(p.capture.Edges, profiler.Edge{From: from, To: to, Explicit: explicit})
}

// record hands a retired dispatch's timings to the profiler, if its kernel was called.
func (s *scheduler) record(work *Work) {
	if !work.ran {
		return
	}
	work.ran = false
	id := work.task.ID
	if work.node != itself {
		// The format labels only so many nodes of a launch; further ones reuse the labels.
		const labels = 1024
		id, _ = profiler.NodeID(id, int(work.node)%labels)
	}
	s.run.check(s.records.Append(profiler.Record{
		Task: id, Token: uint64(work.token), Core: int32(work.call.Core),
		Dispatch: work.dispatched, Start: work.started, End: work.ended, Finish: seam.Nanotime(),
	}))
}

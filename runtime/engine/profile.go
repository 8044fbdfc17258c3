package engine

import (
	"slices"

	"github.com/lockstep/lockstep/runtime/cores"
	"github.com/lockstep/lockstep/runtime/graph"
	"github.com/lockstep/lockstep/runtime/profiler"
	"github.com/lockstep/lockstep/runtime/ringheap"
	"github.com/lockstep/lockstep/runtime/seam"
	"github.com/lockstep/lockstep/runtime/seam/atomic"
)

// A profile builds a run's capture: the submitter adds tasks and edges, and the schedulers' timings join them at the end.
type profile struct {
	profiler *profiler.Profiler
	capture  *profiler.Capture
	kernels  map[string]int32 // numbered by task name
	// Recordings are known by tag, since a pointer to one would keep its kernels alive.
	graphs     map[ringheap.Tag]*profiler.Graph
	unnumbered []unnumberedGraph

	// The calls of the user's Collect that have begun, and those that have returned.
	begun, returned atomic.Uint64
}

// An unnumberedGraph gets its kernels' numbers when the run ends, so that those of tasks do not depend on any graph.
type unnumberedGraph struct {
	graph *profiler.Graph
	nodes []graph.Node // without their kernels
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
	p.capture = &profiler.Capture{Clusters: config.Clusters, Schedulers: config.Schedulers}
	p.kernels = map[string]int32{}
	p.graphs = map[ringheap.Tag]*profiler.Graph{}
	return p.profiler.Start()
}

func (p *profile) stop() error {
	for _, each := range p.unnumbered {
		each.graph.Nodes = make([]profiler.Task, len(each.nodes))
		for index := range each.nodes {
			each.graph.Nodes[index] = p.describe(uint64(index), &each.nodes[index])
		}
	}
	p.unnumbered = nil
	result, err := p.profiler.Stop()
	p.capture.Records = result.Records
	return err
}

func (p *profile) addTask(t *task) {
	p.capture.Tasks = append(p.capture.Tasks, p.describe(t.ID, &t.node))
	if t.definition != nil {
		p.capture.Launches = append(p.capture.Launches, profiler.Launch{Task: t.ID, Graph: p.graphOf(t.definition)})
	}
}

func (p *profile) describe(id uint64, node *graph.Node) profiler.Task {
	kernel, known := p.kernels[node.Name]
	if !known {
		kernel = int32(len(p.kernels))
		p.kernels[node.Name] = kernel
		p.capture.Names = append(p.capture.Names, node.Name)
	}
	shape := node.Shape
	if shape == cores.AIV1 {
		shape = cores.AIV
	}
	described := profiler.Task{ID: id, Blocks: node.Blocks, SyncStart: node.SyncStart}
	for lane := range described.Kernels {
		described.Kernels[lane] = profiler.NoKernel
		if shape&(1<<lane) != 0 {
			described.Kernels[lane] = kernel
		}
	}
	return described
}

// graphOf returns the one description of a recording in this run.
func (p *profile) graphOf(definition *graph.Definition) *profiler.Graph {
	if known := p.graphs[definition.Tag()]; known != nil {
		return known
	}
	edges := 0
	for node := range definition.Len() {
		edges += len(definition.Predecessors(node))
	}
	described := &profiler.Graph{Edges: make([]profiler.Edge, 0, edges)}
	nodes := slices.Clone(definition.Nodes())
	for node := range nodes {
		nodes[node].Kernel = nil
		for _, predecessor := range definition.Predecessors(node) {
			described.Edges = append(described.Edges, profiler.Edge{From: uint64(predecessor), To: uint64(node)})
		}
	}
	p.graphs[definition.Tag()] = described
	p.unnumbered = append(p.unnumbered, unnumberedGraph{described, nodes})
	return described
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
		id = profiler.NodeRecordID(id, int(work.node))
	}
	s.run.check(s.records.Append(profiler.Record{
		Task: id, Token: uint64(work.token), Core: int32(work.call.Core),
		Dispatch: work.dispatched, Start: work.started, End: work.ended, Finish: seam.Nanotime(),
	}))
}

package graph

import (
	"slices"

	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/model/tasks"
)

// progress judges the order of one launch's events. Use it only inside Env.Observe.
type progress struct {
	env               *seamrun.Env
	steps             []*tasks.Step
	prepared, ready   bool // set just before the call that makes them so
	active, retired   bool
	started, finished []bool
}

func newProgress(env *seamrun.Env, steps []*tasks.Step) *progress {
	return &progress{env: env, steps: steps, started: make([]bool, len(steps)), finished: make([]bool, len(steps))}
}

func (p *progress) activate() {
	if !p.prepared || !p.ready {
		p.env.Failf("order", "early activation", "a launch was activated with prepared=%t and ready=%t", p.prepared, p.ready)
	}
	if p.active {
		p.env.Failf("once", "activated twice", "both \"prepared\" and \"ready\" activated one launch")
	}
	p.active = true
}

func (p *progress) start(node int) {
	if p.started[node] {
		p.env.Failf("once", "node ran twice", "node %d was made ready twice", node)
	}
	p.started[node] = true
	for _, earlier := range p.steps[node].Required {
		if !p.finished[earlier] {
			p.env.Failf("order", "early start", "node %d started before node %d had finished", node, earlier)
		}
	}
}

func (p *progress) retire() {
	if node := slices.Index(p.finished, false); node >= 0 {
		p.env.Failf("order", "early completion", "the launch was complete before node %d had finished", node)
	}
	if p.retired {
		p.env.Failf("once", "completed twice", "two nodes were each told that they were the last")
	}
	p.retired = true
}

// end is called when no thread has anything left to do for the launch.
func (p *progress) end() {
	node := slices.Index(p.started, false)
	switch {
	case !p.active:
		p.env.Failf("live", "never activated", "the launch is prepared and ready, but neither activated it")
	case node >= 0:
		p.env.Failf("live", "node never ready", "node %d was never made ready", node)
	case !p.retired:
		p.env.Failf("live", "never completed", "every node has finished, but none was told that it was the last")
	}
}

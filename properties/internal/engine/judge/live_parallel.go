package judge

import (
	"time"

	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/runtime/engine"
)

// parallel checks the part of live that changes no result: ready work never waits
// while a thread and a core are free for it. Virtual time passes only when no thread
// can act, so what is waiting then would wait for as long as some other kernel takes.
type parallel struct {
	*facts
	now      int64
	draining bool
	ready    int     // units that wait only for the engine
	waits    []waits // by unit
	inDrain  []bool  // by scheduler: its latest dispatch was a share of a drain
	working  int     // cores with a kernel to start or to finish
	stopped  bool    // the run may have failed, after which nothing has to start
}

// waits chains each unit to one unfinished predecessor, so an edge is looked at once.
type waits struct {
	passed      int   // of its Required, those known to be finished
	first, next *unit // the units chained to this one, and its own link in a chain
	ready       bool
	dispatched  int
}

func newParallel(f *facts) *parallel {
	return &parallel{facts: f, waits: make([]waits, f.units), inDrain: make([]bool, f.Schedulers), stopped: !f.VirtualTime}
}

func (p *parallel) check(event *Event) *search.Violation {
	if p.stopped = p.stopped || p.mayHaveStalled(); p.stopped {
		return nil
	}
	if passed := time.Duration(event.Time - p.now); passed > 0 {
		if violation := p.checkRest(passed); violation != nil {
			return violation
		}
		p.now = event.Time
	}
	p.see(event)
	return nil
}

func (p *parallel) see(event *Event) {
	switch u := event.unit; event.Kind {
	case Faulted:
		p.stopped = true
	case engine.DrainBegun, engine.DrainReopened:
		p.draining = event.Kind == engine.DrainBegun
	case engine.Submitted:
		p.follow(u, nil)
	case engine.Activated:
		p.take(u)
		for i := range u.nodes {
			p.follow(&u.nodes[i], nil)
		}
	case engine.Dispatched:
		p.inDrain[p.owner(event.Core)] = event.Attempt != 0
		if p.next(event.Core) == nil {
			p.working++
		}
		if p.waits[u.index].dispatched++; p.waits[u.index].dispatched == u.calls() {
			p.take(u)
		}
	case KernelEnded:
		if held := p.cores[event.Core]; p.next(event.Core) == &held[len(held)-1] {
			p.working--
		}
	case engine.Finished:
		p.take(u)
		for waiter := p.waits[u.index].first; waiter != nil; {
			next := p.waits[waiter.index].next
			p.follow(waiter, u)
			waiter = next
		}
	default:
	}
}

// follow chains a unit to its next unfinished predecessor, or else counts it as ready.
func (p *parallel) follow(u, finishing *unit) {
	own, siblings := &p.waits[u.index], p.siblings(u)
	for ; own.passed < len(u.Required); own.passed++ {
		if earlier := &siblings[u.Required[own.passed]]; !earlier.finished && earlier != finishing {
			own.next, p.waits[earlier.index].first = p.waits[earlier.index].first, u
			return
		}
	}
	own.ready = true
	p.ready++
}

func (p *parallel) take(u *unit) {
	if own := &p.waits[u.index]; own.ready {
		own.ready = false
		p.ready--
	}
}

func (p *parallel) checkRest(passed time.Duration) *search.Violation {
	if p.kernels < min(p.Workers, p.working) {
		return violated("live", "idle worker", "%d cores have work, but for %v only %d of the %d workers run a kernel",
			p.working, passed, p.kernels, p.Workers)
	}
	if p.ready == 0 || p.draining {
		return nil
	}
	// A busy scheduler may keep one job until it has room. With a limit of one
	// dispatch it takes a job only when it has room, unless a drain then fills that.
	free, kept := -1, 0
	for scheduler := range min(p.Schedulers, p.Clusters) {
		if p.isFree(scheduler) {
			free = scheduler
		} else if p.InFlight != 1 || p.inDrain[scheduler] {
			kept++
		}
	}
	if free < 0 || p.ready <= kept {
		return nil
	}
	return violated("live", "idle scheduler", "%s is ready, but waits for %v while scheduler %d has room for it", p.name(p.firstReady()), passed, free)
}

// isFree reports whether a scheduler is sure to be running no kernel, and to have room for a block of any shape.
func (p *parallel) isFree(scheduler int) bool {
	held := p.loads[scheduler]
	if p.Workers == 0 {
		return held == 0
	}
	clusters := (p.Clusters - scheduler + p.Schedulers - 1) / p.Schedulers
	return held < min(clusters, p.InFlight)
}

func (p *parallel) firstReady() *unit {
	for i := range p.tasks {
		task := &p.tasks[i]
		if p.waits[task.index].ready {
			return task
		}
		for j := range task.nodes {
			if node := &task.nodes[j]; p.waits[node.index].ready {
				return node
			}
		}
	}
	return nil
}

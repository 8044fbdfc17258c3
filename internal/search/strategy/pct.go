package strategy

import (
	"slices"

	"github.com/lockstep/lockstep/internal/search"
)

// pct is probabilistic concurrency testing (Burckhardt, Kothari, Musuvathi and
// Nagarakatte, ASPLOS 2010). The thread of highest priority runs, and at d-1
// random steps it drops to the bottom. With n threads and k steps, a bug that
// needs d orderings shows with probability at least 1/(n·k^(d-1)), so the
// promise fades on long runs. Here k is estimated from earlier runs and counts
// only steps that offer a choice, and a thread that spins drops too.
type pct struct {
	dice     *dice
	priority []int64
	changes  []int // decisions at which the running thread drops, latest first
	decided  int
	lowest   int64
}

func (p *pct) reset(d *dice, changes, decisions int) {
	*p = pct{dice: d, priority: p.priority[:0], changes: slices.Grow(p.changes[:0], changes)}
	for range changes {
		p.changes = append(p.changes, d.below(decisions))
	}
	slices.Sort(p.changes)
	slices.Reverse(p.changes)
}

func (p *pct) observe(state *search.State, yielded bool) {
	for len(p.priority) < len(state.Threads) {
		p.priority = append(p.priority, int64(p.dice.next()>>1))
	}
	if yielded {
		p.drop(state.Last.Thread)
	}
}

func (p *pct) pick(_ *search.State, candidates []search.ThreadID) search.ThreadID {
	for last := len(p.changes) - 1; last >= 0 && p.changes[last] <= p.decided; last-- {
		p.changes = p.changes[:last]
		p.drop(highest(p.priority, candidates))
	}
	p.decided++
	return highest(p.priority, candidates)
}

func (p *pct) drop(thread search.ThreadID) {
	p.lowest--
	p.priority[thread] = p.lowest
}

func highest(priority []int64, candidates []search.ThreadID) search.ThreadID {
	best := candidates[0]
	for _, thread := range candidates[1:] {
		if priority[thread] > priority[best] {
			best = thread
		}
	}
	return best
}

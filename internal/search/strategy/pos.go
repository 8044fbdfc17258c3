package strategy

import (
	"github.com/lockstep/lockstep/internal/opcode"
	"github.com/lockstep/lockstep/internal/search"
)

// posRefresh is how many steps pass before every priority is drawn again.
// Waiting priorities only sink, so without it a long run would all but stop switching.
const posRefresh = 512

// pos is partial order aware sampling (Yuan, Yang and Gu, CAV 2018). Each
// announced operation has a random priority, drawn again when an operation that
// conflicts with it runs. That spreads runs over partial orders rather than
// interleavings. It is weak where one thread must outrun many alike.
type pos struct {
	dice     *dice
	priority []int64
	// fused lets a Resume keep the priority of the write before it, as if the
	// two were one step.
	fused bool
}

func (p *pos) reset(d *dice) { *p = pos{dice: d, priority: p.priority[:0], fused: !d.oneIn(3)} }

func (p *pos) observe(state *search.State, yielded bool) {
	for len(p.priority) < len(state.Threads) {
		p.priority = append(p.priority, p.draw())
	}
	last := &state.Last
	if all := yielded || state.Step%posRefresh == 0; (all || last.Object != 0) && len(state.Enabled) > 1 {
		for _, thread := range state.Enabled {
			next := &state.Threads[thread].Next
			conflicts := next.Object == last.Object && (!last.ReadOnly || next.Kind != opcode.Load) ||
				next.Several || last.Several // a guess that is too wide only draws a priority again
			if thread != last.Thread && (all || conflicts) {
				p.priority[thread] = p.draw()
			}
		}
	}
	switch {
	case yielded:
		p.priority[last.Thread] = p.draw() / 4
	case !p.fused || state.Threads[last.Thread].Next.Kind != opcode.Resume:
		p.priority[last.Thread] = p.draw()
	}
}

func (p *pos) pick(_ *search.State, candidates []search.ThreadID) search.ThreadID {
	return highest(p.priority, candidates)
}

func (p *pos) draw() int64 { return int64(p.dice.next() >> 1) }

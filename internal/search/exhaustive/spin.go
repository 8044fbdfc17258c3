package exhaustive

import (
	"slices"

	"github.com/lockstep/lockstep/internal/opcode"
	"github.com/lockstep/lockstep/internal/search"
)

// EndlessTurns is how often a loop must yield, reading nothing new, before
// reduction assumes that it would never end by itself.
//
// Each further turn of such a loop would be a class of its own, so a thread
// that has repeated a turn is blocked until something that it read is written,
// or no other thread can run. A shorter loop, such as one that spins and then
// parks, is explored in full.
const EndlessTurns = 200

// spin is what a thread has done since it last did something other than read.
type spin struct {
	reads []reading
	// turns counts yields since it last read anything new, and repeated says
	// that it has read again after one of them.
	turns    int
	repeated bool
}

type reading struct {
	object search.ObjectID
	from   position
}

func (s *spin) reset() { *s = spin{reads: s.reads[:0]} }

func (s *spin) read(now reading) {
	index := slices.IndexFunc(s.reads, func(past reading) bool { return past.object == now.object })
	switch {
	case index < 0:
		s.reads, s.turns, s.repeated = append(s.reads, now), 0, false
	case s.reads[index] != now:
		s.reads[index], s.turns, s.repeated = now, 0, false
	default:
		s.repeated = s.turns > 0
	}
}

// noteSpinning follows n's thread through its loops.
func (r *reduced) noteSpinning(state *search.State, n *node) {
	spin := &r.threads[n.thread].spin
	switch {
	case n.kind == opcode.Yield && r.waits(spin, state.Last.Site):
		spin.reset()
	case n.kind == opcode.Yield:
		spin.turns++
		if spin.turns >= EndlessTurns && !r.endless[state.Last.Site] {
			if r.endless == nil {
				r.endless = map[uintptr]bool{}
			}
			r.endless[state.Last.Site], r.restart, r.spun = true, true, true
		}
	case n.onlyReads():
		spin.read(reading{n.object, n.links[0].previousExclusive})
	case n.kind != opcode.Resume || len(state.Threads) > len(r.threads):
		spin.reset()
	}
}

// waits reports whether a yield at site is a wait for a write.
func (r *reduced) waits(spin *spin, site uintptr) bool {
	return (spin.repeated || spin.turns >= EndlessTurns) && r.endless[site]
}

// enabled returns the enabled threads, less those that wait in a spin loop. If
// there are no others, they all get a few more turns.
func (r *reduced) enabled(state *search.State) threadSet {
	if r.obstacle != "" {
		return 0
	}
	var all, waiting threadSet
	for _, id := range state.Enabled {
		all |= only(id)
		next, spin := &state.Threads[id].Next, &r.threads[id].spin
		if next.Kind == opcode.Yield && r.waits(spin, next.Site) && !slices.ContainsFunc(spin.reads, r.overwritten) {
			waiting |= only(id)
		}
	}
	if waiting == all {
		r.rest(state)
		return all
	}
	return all &^ waiting
}

func (r *reduced) overwritten(past reading) bool {
	return r.object(past.object).lastExclusive != past.from
}

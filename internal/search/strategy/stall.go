package strategy

import (
	"math"

	"github.com/lockstep/lockstep/internal/search"
)

// stall is the guide that stops threads at a few call sites while the others go
// on, as the breakpoints of DataCollider do (Erickson, Musuvathi, Burckhardt and
// Olynyk, OSDI 2010). It draws sites, not steps, so a window in code that runs
// once is as likely as one in a hot loop, and it can stop a hundred threads in
// the same window. It does little for a bug that needs many different windows.
type stall struct {
	dice  *dice
	sites *sites
	traps []trap // by site
	// density is how many sites there are for each trap, among those never seen before.
	density int
	length  int // of a run, in steps
	// until gives, for each thread, the step at which its stall ends.
	until []int
	// patience is how many turns of others' spin loops a stall outlasts.
	patience, spins, allowance int
}

// A trap stalls the threads that arrive at a site.
type trap struct {
	steps int // 0 if there is no trap
	// visit is the one arrival to stall. If it is 0, one in every odds is.
	visit, odds int
}

func (s *stall) reset(d *dice, known *sites, length int) {
	*s = stall{
		dice: d, sites: known, traps: s.traps[:0], until: s.until[:0], length: length,
		density: 4 << d.below(3), patience: 2 * d.magnitude(64), allowance: 2 * spinAllowance,
	}
	count := len(known.all) - 1
	s.traps = append(s.traps, make([]trap, count+1)...)
	if count > 0 {
		for range d.magnitude(max(3, count/8)) {
			id := 1 + d.below(count)
			s.traps[id] = s.drawTrap(known.all[id].mostVisits)
		}
	}
}

func (s *stall) drawTrap(visits int) trap {
	drawn := trap{steps: math.MaxInt32, odds: 1}
	if s.dice.oneIn(3) {
		drawn.steps = 1 + s.dice.magnitude(s.length)
	}
	switch s.dice.below(4) {
	case 0:
		drawn.visit = 1 + s.dice.below(visits)
	case 1:
		drawn.odds = 1 + s.dice.magnitude(visits)
	}
	return drawn
}

func (s *stall) narrow(state *search.State, candidates []search.ThreadID) []search.ThreadID {
	if last := state.Last.Thread; int(last) < len(s.until) && !state.Delayed {
		s.until[last] = s.arrive(state, last)
	}
	for thread := len(s.until); thread < len(state.Threads); thread++ {
		s.until = append(s.until, s.arrive(state, search.ThreadID(thread)))
	}
	for _, thread := range state.Enabled {
		if s.until[thread] <= state.Step {
			candidates = append(candidates, thread)
		}
	}
	if state.Spinning && len(candidates) < len(state.Enabled) {
		s.spin(state)
	}
	return candidates
}

// arrive returns the step until which thread stalls at the site it has just reached.
func (s *stall) arrive(state *search.State, thread search.ThreadID) int {
	id := s.sites.next[thread]
	for len(s.traps) <= int(id) {
		s.traps = append(s.traps, trap{})
		if s.dice.oneIn(s.density) {
			s.traps[len(s.traps)-1] = s.drawTrap(3)
		}
	}
	trap := &s.traps[id]
	if trap.steps == 0 || trap.visit != 0 && trap.visit != s.sites.all[id].visits || !s.dice.oneIn(trap.odds) {
		return 0
	}
	return state.Step + min(trap.steps, math.MaxInt-state.Step)
}

// spin ends the stalls once the others have been spinning for long enough.
func (s *stall) spin(state *search.State) {
	s.spins++
	s.allowance--
	if s.allowance < 0 {
		s.patience = min(s.patience, len(state.Enabled))
	}
	if s.spins >= s.patience {
		s.spins = 0
		for _, thread := range state.Enabled {
			s.until[thread] = 0
		}
	}
}

// Package strategy holds the ways of sampling schedules, and the Portfolio that
// takes turns with them.
//
// A run is an order (PCT, POS or a random walk), which ranks the threads, and
// perhaps a guide (stalls, or reads-from pairs), which holds some of them back.
// Nothing here depends on an address or on the order of a map, so a seed gives
// the same schedules every time.
package strategy

import "github.com/lockstep/lockstep/internal/search"

// Random picks uniformly among the enabled threads at every step. It rarely
// lets one thread get far ahead of another.
type Random struct{ dice dice }

// NewRandom returns the random strategy with the given seed.
func NewRandom(seed uint64) *Random { return &Random{dice{seed}} }

// Pick implements search.Strategy.
func (r *Random) Pick(state *search.State) search.ThreadID {
	if len(state.Enabled) == 1 {
		return state.Enabled[0]
	}
	return oneOf(&r.dice, state.Enabled)
}

// Choose implements search.Strategy.
func (r *Random) Choose(_ *search.State, n int) int { return r.dice.below(n) }

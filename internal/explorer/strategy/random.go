// Package strategy holds the ways of sampling schedules.
package strategy

import "github.com/lockstep/lockstep/internal/explorer"

// Random picks uniformly among the enabled threads at every step.
type Random struct{ state uint64 }

// NewRandom returns the random strategy with the given seed.
func NewRandom(seed uint64) *Random { return &Random{state: seed} }

// below returns a number in [0, n), from SplitMix64.
func (r *Random) below(n int) int {
	r.state += 0x9e3779b97f4a7c15
	mixed := (r.state ^ r.state>>30) * 0xbf58476d1ce4e5b9
	mixed = (mixed ^ mixed>>27) * 0x94d049bb133111eb
	return int((mixed ^ mixed>>31) >> 32 * uint64(n) >> 32)
}

// Pick implements explorer.Strategy.
func (r *Random) Pick(state *explorer.State) explorer.ThreadID {
	if len(state.Enabled) == 1 {
		return state.Enabled[0]
	}
	return state.Enabled[r.below(len(state.Enabled))]
}

// Choose implements explorer.Strategy.
func (r *Random) Choose(_ *explorer.State, n int) int { return r.below(n) }

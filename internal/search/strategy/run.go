package strategy

import "github.com/lockstep/lockstep/internal/search"

// An order ranks the threads of one run.
type order interface {
	// observe sees every step. yielded says that the last thread should lose priority.
	observe(state *search.State, yielded bool)
	// pick returns one of at least two candidates.
	pick(state *search.State, candidates []search.ThreadID) search.ThreadID
}

// A guide holds threads back, to steer a run somewhere that an order seldom goes.
type guide interface {
	// narrow appends to candidates the enabled threads that it would let run. If
	// there are none, all may.
	narrow(state *search.State, candidates []search.ThreadID) []search.ThreadID
}

// spinAllowance bounds the turns of spin loops that one run spends on keeping a
// runnable thread waiting, so that polling programs stay cheap to explore.
const spinAllowance = 256

// A plainRun is the strategy for one run under an order alone.
type plainRun struct {
	dice  *dice
	order order
	// patience is how many turns of a spin loop pass before the spinner loses
	// priority. Without some, a loop that spins and then parks would never park.
	patience, spins, allowance int
	// lean is -1 or 1 if choices tend to their first or last value.
	lean      int
	decisions int
	delays    delays
}

func (r *plainRun) reset(d *dice, order order) {
	*r = plainRun{dice: d, order: order, allowance: spinAllowance}
	if d.oneIn(2) {
		r.patience = d.magnitude(32)
	}
	if d.oneIn(4) {
		r.lean = 2*d.below(2) - 1
	}
}

func (r *plainRun) Pick(state *search.State) search.ThreadID {
	return r.pickAmong(state, state.Enabled)
}

func (r *plainRun) pickAmong(state *search.State, candidates []search.ThreadID) search.ThreadID {
	r.order.observe(state, state.Spinning && r.outOfPatience())
	if state.CanDelay && r.delays.now(r.dice, state) {
		return search.Delay
	}
	if len(candidates) == 1 {
		return candidates[0]
	}
	r.decisions++
	return r.order.pick(state, candidates)
}

func (r *plainRun) outOfPatience() bool {
	if r.spins >= r.patience || r.allowance == 0 {
		r.spins = 0
		return true
	}
	r.spins++
	r.allowance--
	return false
}

func (r *plainRun) Choose(_ *search.State, n int) int {
	switch {
	case r.lean == 0 || r.dice.oneIn(4):
		return r.dice.below(n)
	case r.lean < 0:
		return 0
	}
	return n - 1
}

// A guidedRun is the strategy for one run under an order and a guide.
type guidedRun struct {
	*plainRun
	guide      guide
	sites      *sites
	candidates []search.ThreadID
}

// UsesSites asks the explorer for call sites.
func (*guidedRun) UsesSites() {}

func (r *guidedRun) Pick(state *search.State) search.ThreadID {
	r.sites.observe(state)
	r.candidates = r.guide.narrow(state, r.candidates[:0])
	if len(r.candidates) == 0 && state.CanDelay && r.delays.whileHeld(r.dice) {
		return search.Delay
	}
	if len(r.candidates) == 0 {
		return r.pickAmong(state, state.Enabled)
	}
	return r.pickAmong(state, r.candidates)
}

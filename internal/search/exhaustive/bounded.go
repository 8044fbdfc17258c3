package exhaustive

import (
	"slices"

	"github.com/lockstep/lockstep/internal/search"
)

// bounded enumerates every schedule with at most a given number of preemptions,
// as CHESS does (Musuvathi and Qadeer, PLDI 2007). It reduces nothing, so oracles
// see every order within the bound, and its cost grows as the length of a run
// to the power of the bound.
//
// Spin loops would make the schedules endless. So threads that yield take turns,
// and running one again before the others have had theirs counts as a preemption.
type bounded struct {
	progress
	bound int
	path  []branch

	depth, spent int
	yielded      []bool // by thread, in this round of turns
	options      []search.ThreadID
}

// A branch is a decision with more than one answer.
type branch struct {
	step, taken, options int
}

func (b *bounded) begin() { b.depth, b.spent, b.yielded = 0, 0, b.yielded[:0] }

func (b *bounded) Pick(state *search.State) search.ThreadID {
	b.noteTurns(state)
	b.options = b.options[:0]
	for _, thread := range state.Enabled {
		if !b.costs(state, thread) {
			b.options = append(b.options, thread)
		}
	}
	free := len(b.options)
	for _, thread := range state.Enabled {
		if b.spent < b.bound && b.costs(state, thread) {
			b.options = append(b.options, thread)
		}
	}
	taken := b.Choose(state, len(b.options))
	if taken < 0 {
		return search.Stop
	}
	if taken >= free {
		b.spent++
	}
	b.yielded[b.options[taken]] = false
	return b.options[taken]
}

func (b *bounded) noteTurns(state *search.State) {
	for len(b.yielded) < len(state.Threads) {
		b.yielded = append(b.yielded, false)
	}
	if state.Spinning {
		b.yielded[state.Last.Thread], b.spun = true, true
	}
	if !slices.ContainsFunc(state.Enabled, func(thread search.ThreadID) bool { return !b.yielded[thread] }) {
		clear(b.yielded)
		b.yielded[state.Last.Thread] = state.Spinning && len(state.Enabled) > 1
	}
}

func (b *bounded) costs(state *search.State, thread search.ThreadID) bool {
	return state.Preempts(thread) || b.yielded[thread]
}

func (b *bounded) Choose(state *search.State, n int) int {
	if n == 1 {
		return 0
	}
	if b.depth == len(b.path) {
		b.path = append(b.path, branch{step: state.Step, options: n})
	}
	branch := b.path[b.depth]
	if branch.step != state.Step || branch.options != n {
		b.obstacle = unrepeatable
		return -1
	}
	b.depth++
	return branch.taken
}

func (b *bounded) advance(*search.State) bool {
	if b.depth < len(b.path) {
		b.obstacle = unrepeatable
		return false
	}
	for last := len(b.path) - 1; last >= 0; last-- {
		b.path[last].taken++
		if b.path[last].taken < b.path[last].options {
			b.path = b.path[:last+1]
			return true
		}
	}
	return false
}

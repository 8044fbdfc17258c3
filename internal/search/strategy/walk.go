package strategy

import (
	"slices"

	"github.com/lockstep/lockstep/internal/search"
)

// walk is a random walk in bursts. A burst of 1 is the uniform walk. Long ones
// give runs with few preemptions, where Musuvathi and Qadeer (PLDI 2007) found
// most bugs. Unlike PCT it keeps switching however long the run is, but it
// promises nothing.
type walk struct {
	dice    *dice
	burst   int // the mean number of steps between draws
	yielded bool
}

func (w *walk) observe(_ *search.State, yielded bool) { w.yielded = yielded }

func (w *walk) pick(state *search.State, candidates []search.ThreadID) search.ThreadID {
	last := slices.Index(candidates, state.Last.Thread)
	switch {
	case last >= 0 && w.yielded:
		return candidates[(last+1+w.dice.below(len(candidates)-1))%len(candidates)]
	case last >= 0 && !w.dice.oneIn(w.burst):
		return state.Last.Thread
	}
	return oneOf(w.dice, candidates)
}

package shrink

import "github.com/lockstep/lockstep/internal/search"

// A failure early in a large input is cheap to run, but a candidate that does not fail runs to the end, and
// a few of those would use up all the work. One that fails much later is no better a case. So both are cut short.

// spareDecisions is how many a candidate may make beyond twice those of the best failure.
const spareDecisions = 10_000

type bounded struct {
	search.Strategy
	most int
}

func (b bounded) Pick(state *search.State) search.ThreadID {
	if state.Step > b.most {
		return search.Stop
	}
	return b.Strategy.Pick(state)
}

type boundedWithSites struct{ bounded }

// UsesSites asks the executor for call sites.
func (boundedWithSites) UsesSites() {}

func (s *shrinker) bound(strategy search.Strategy) search.Strategy {
	limited := bounded{strategy, 2*len(s.best.Schedule) + spareDecisions}
	if _, usesSites := strategy.(interface{ UsesSites() }); usesSites {
		return boundedWithSites{limited}
	}
	return limited
}

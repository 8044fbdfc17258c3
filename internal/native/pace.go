package native

import (
	"math"

	"github.com/lockstep/lockstep/internal/search"
)

// A pace decides how many steps each run takes before its clock may run ahead; see cpp/timekeeper.h. A clock that
// does so at once is quick, but hides what threads would have got done in the time. So about half of the work goes
// to runs with more patience, and that grows until it is enough.
type pace struct {
	// patience is that of the run in hand.
	patience uint64
	// credit is the work of impatient runs that patient ones have yet to match, and next the patience of those.
	credit, next int
}

const firstPatience, mostPatience = 20_000, 50_000_000

func (p *pace) patienceFor(input *Input) uint64 {
	if input.Paced {
		return math.MaxUint64
	}
	return p.patience
}

// plan is called before each run of a search.
func (p *pace) plan() {
	p.next, p.patience = max(p.next, firstPatience), 0
	if p.credit >= p.next {
		p.patience = uint64(p.next)
	}
}

// learn takes in a run that has held.
func (p *pace) learn(result *search.Result) {
	work := result.Steps + result.Overhead
	switch {
	case p.patience == 0 && result.ClockRanAhead:
		p.credit += work
	case p.patience > 0:
		p.credit -= work
		if result.ClockRanAhead {
			p.next = min(4*p.next, mostPatience)
		}
	}
}

package strategy

import (
	"slices"

	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/splitmix"
)

// A relation is a way in which two call sites can meet in a run.
type relation uint8

const (
	// afterOwnWrite: the first read or overwrote what its thread had written at the second.
	afterOwnWrite relation = iota
	// afterOthersWrite: the same, but another thread had written it.
	afterOthersWrite
	// ledTo: a thread went from the first to the second, which tells how the conditions between them came out.
	ledTo
)

// A meeting is a relation to another site.
type meeting struct {
	how  relation
	site siteID
}

// features is how sites have met, each way once and in the order of first sight.
type features struct {
	all []search.Feature
	// steps has the step of each that the run in hand has added.
	steps []int
}

// noteStep follows the step just taken, whose thread has gone on to next.
func (s *sites) noteStep(state *search.State, writer search.ThreadID, next siteID) {
	s.meet(meeting{ledTo, next}, state.Step)
	switch {
	case state.Last.Object == 0:
	case writer == state.Last.Thread:
		s.meet(meeting{afterOwnWrite, s.lastSource}, state.Step)
	default:
		s.meet(meeting{afterOthersWrite, s.lastSource}, state.Step)
	}
}

func (s *sites) meet(other meeting, step int) {
	own := &s.all[s.last]
	if slices.Contains(own.meetings, other) {
		return
	}
	own.meetings = append(own.meetings, other)
	id := splitmix.Mix(splitmix.Mix(uint64(own.key)+uint64(other.how)<<62) + uint64(s.all[other.site].key))
	s.features.all, s.features.steps = append(s.features.all, search.Feature{ID: id}), append(s.features.steps, step)
}

// witness gives the run's new features its schedule.
func (f *features) witness(schedule search.Schedule) {
	if f == nil || len(f.steps) == 0 {
		return
	}
	kept := slices.Clone(schedule[:min(len(schedule), f.steps[len(f.steps)-1])])
	for i, step := range f.steps {
		f.all[len(f.all)-len(f.steps)+i].Witness = kept[:min(step, len(kept))]
	}
	f.steps = f.steps[:0]
}

// KeepFeatures asks, before the first run, for what Features returns.
func (p *Portfolio) KeepFeatures() { p.sites.features = &features{} }

// Features lists how call sites have met in the runs so far that had a guide.
func (p *Portfolio) Features() []search.Feature { return p.sites.features.all }

// Around returns so many strategies, each for one run, that follow a schedule to shortly before its end and then go
// their own ways. What is rare because of its schedule is so tried many times over.
func Around(schedule search.Schedule, seed uint64, count int) (strategies []search.Strategy) {
	const mostStepsBack = 128
	d := dice{seed}
	for range count {
		end := max(0, len(schedule)+1-d.magnitude(mostStepsBack))
		then := NewPortfolioOf(d.next(), POS, PCT, Walk).Next()
		strategies = append(strategies, &search.Replay{Schedule: schedule[:end], Then: then})
	}
	return strategies
}

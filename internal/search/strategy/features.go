package strategy

import (
	"slices"

	"github.com/lockstep/lockstep/internal/search/splitmix"
)

// A relation is a way in which two call sites can meet in a run.
type relation uint8

const (
	// readFrom: the first saw what the second wrote.
	readFrom relation = iota
	// ledTo: a thread went from the first to the second, which tells how the conditions between them came out.
	ledTo
)

func (s *sites) note(how relation, first, second siteID) {
	feature := splitmix.Mix(splitmix.Mix(uint64(s.all[first].key)+uint64(how)<<62) + uint64(s.all[second].key))
	s.features = append(s.features, feature)
}

// noteSuccessor follows the step of a thread, which has gone on to next.
func (s *sites) noteSuccessor(next siteID) {
	if site := &s.all[s.last]; !slices.Contains(site.successors, next) {
		site.successors = append(site.successors, next)
		s.note(ledTo, s.last, next)
	}
}

// KeepFeatures asks, before the first run, for what Features returns.
func (p *Portfolio) KeepFeatures() { p.sites.keepsFeatures = true }

// Features lists how call sites have met in the runs so far that had a guide, each way once and in the order of first
// sight. A feature means the same for any input.
func (p *Portfolio) Features() []uint64 { return p.sites.features }

// Package tracker is the suite that runs the core tracker beside its model,
// and compares every query after every operation.
package tracker

import (
	"iter"

	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/suite"
)

// The situations that the suite exists to reach.
const (
	goalSerial       = "serial assignment"
	goalBarrierFree  = "barrier-free assignment"
	goalFullTracker  = "tracker at its capacity"
	goalOverCapacity = "share above the capacity refused"
	goalBadCount     = "bad count refused"
	goalBelow        = "negative index refused"
	goalAbove        = "index past the end refused"
	goalOccupied     = "occupied core refused"
	goalHighBit      = "mask bit above 63"
	goalStraddle     = "MIX block across the word boundary"
	goalMixPending   = "MIX block pending on a partly idle cluster"
	goalHeldBack     = "running FIN with a pending task"
	goalPromotion    = "pending task promoted"
	goalTwoAtOnce    = "two completions in one poll"
	goalStaleToken   = "stale token ignored"
)

// contractGoals can be reached on a tracker of any capacity.
var contractGoals = []string{
	goalSerial, goalBarrierFree, goalFullTracker, goalOverCapacity, goalBadCount, goalBelow, goalAbove, goalOccupied,
	goalMixPending, goalHeldBack, goalPromotion, goalTwoAtOnce, goalStaleToken,
}

// Suite is the tracker suite.
var Suite = suite.Suite{
	Name:       "tracker",
	Goals:      append([]string{goalHighBit, goalStraddle}, contractGoals...),
	Generate:   generateForRuntime,
	New:        func() seamrun.Input { return new(Input) },
	Small:      runtimeScope.small,
	SmallScope: "both assignment paths for every cluster count up to one past capacity on 1-2 schedulers, and every list of 4 steps on one core",
}

// small yields both paths for every cluster count up to one past the most, on the
// two lowest counts of schedulers, then every list of four steps on one core.
func (s scope) small() iter.Seq[seamrun.Input] {
	return func(yield func(seamrun.Input) bool) {
		_ = s.smallAssignments(yield) && s.smallHistories(nil, yield)
	}
}

func (s scope) smallAssignments(yield func(seamrun.Input) bool) bool {
	fill := []Operation{{Kind: Place, Shape: "aic+aiv0+aiv1", Repeats: s.Clusters}}
	for schedulers := s.minSchedulers; schedulers <= s.minSchedulers+1; schedulers++ {
		for clusters := range s.mostClusters(schedulers) + 2 {
			for _, barrierFree := range []bool{false, true} {
				assignment := Assignment{clusters, schedulers, schedulers - 1, barrierFree}
				if !yield(&Input{Assignment: assignment, Steps: fill}) {
					return false
				}
			}
		}
	}
	return true
}

func (s scope) smallHistories(steps []Operation, yield func(seamrun.Input) bool) bool {
	if len(steps) == 4 {
		return yield(&Input{Assignment: Assignment{Clusters: 1, Schedulers: s.minSchedulers}, Steps: steps})
	}
	for _, next := range []Operation{
		{Kind: Dispatch},
		{Kind: Status, Token: 1}, {Kind: Status, Token: 1, Fin: true},
		{Kind: Status, Token: 2}, {Kind: Status, Token: 2, Fin: true},
	} {
		if !s.smallHistories(append(steps[:len(steps):len(steps)], next), yield) {
			return false
		}
	}
	return true
}

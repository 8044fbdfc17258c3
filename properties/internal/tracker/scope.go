package tracker

import (
	"cmp"
	"fmt"

	model "github.com/lockstep/lockstep/model/tracker"
)

// A scope is the assignments that a tracker must take. It must refuse those past its Limits, and may
// take or refuse the others: those of more clusters than its device has, or of too few schedulers.
type scope struct {
	model.Limits
	deviceClusters int // 0 if it is for any device
	minSchedulers  int
}

var runtimeScope = scope{Limits: runtimeLimits, minSchedulers: 1}

// mostClusters returns the most clusters that so many schedulers must take.
func (s scope) mostClusters(schedulers int) int {
	held := s.Clusters * schedulers
	return min(held, cmp.Or(s.deviceClusters, held))
}

// mayDecline reports whether an assignment is within the limits, but outside the scope.
func (s scope) mayDecline(a Assignment) bool {
	_, refusal := a.model(s.Limits)
	return refusal == nil && (a.Clusters > s.mostClusters(a.Schedulers) || a.Schedulers < s.minSchedulers)
}

// allows refuses a device that contradicts what the subject declares.
func (s scope) allows(given Device) error {
	switch {
	case s.deviceClusters > 0 && given.Clusters > s.deviceClusters:
		return fmt.Errorf("--clusters %d is more than the subject's device has: it declares clusters=%d",
			given.Clusters, s.deviceClusters)
	case given.Schedulers > s.Schedulers:
		return fmt.Errorf("--schedulers %d is too many: the subject declares schedulers=%d",
			given.Schedulers, s.Schedulers)
	case given.Schedulers > 0 && given.Schedulers < s.minSchedulers:
		return fmt.Errorf("--schedulers %d is too few: the subject declares min_schedulers=%d",
			given.Schedulers, s.minSchedulers)
	}
	return nil
}

// overflow returns the assignment of the whole device to the fewest schedulers that must
// hold it, and whether that is too much for them. given overrides what the subject declares.
func (s scope) overflow(given Device) (whole Assignment, tooSmall bool) {
	fewest := s.minSchedulers
	if s.deviceClusters == 0 { // --clusters alone leaves the generator to pick enough schedulers
		fewest = s.Schedulers
	}
	whole = Assignment{Clusters: cmp.Or(given.Clusters, s.deviceClusters), Schedulers: cmp.Or(given.Schedulers, fewest)}
	return whole, whole.Clusters > s.Clusters*whole.Schedulers
}

package campaign

import (
	"cmp"
	"slices"
	"time"

	"github.com/lockstep/lockstep/internal/suite"
)

// batchTime is long enough to make a request's cost vanish, and short enough to keep lanes even.
const (
	batchTime    = 100 * time.Millisecond
	largestBatch = 1000
)

// laneShare is a lane's part of the current run.
type laneShare struct {
	lane
	// quota is how many more cases it may be given, or negative for no limit.
	quota int
	// spent includes batchTime for each batch that is out, so that workers spread over the lanes.
	spent time.Duration
	// batch is the size that took about batchTime when last tried.
	batch int
}

// plan shares a run's time over its lanes.
type plan []*laneShare

// newPlan gives each suite ordinary and large cases, under the explorer and, if
// it is concurrent, on real goroutines. cases is the limit per suite, or 0.
func newPlan(suites []suite.Suite, cases int) plan {
	var lanes plan
	for position, kind := range []lane{{}, {Large: true}, {Real: true}, {Large: true, Real: true}} {
		for _, each := range suites {
			kinds := 2
			if each.Concurrent {
				kinds = 4
			}
			if position >= kinds {
				continue
			}
			kind.Suite = each.Name
			share := &laneShare{lane: kind, quota: -1, batch: 1}
			if cases > 0 {
				share.quota = (cases + kinds - 1 - position) / kinds
			}
			lanes = append(lanes, share)
		}
	}
	return lanes
}

// take picks the lane that has had the least time, among those that are not
// put off if there are any, and the size of its batch. It returns nil at the end.
func (p plan) take(putOff func(lane) bool) (*laneShare, int) {
	open := slices.DeleteFunc(slices.Clone(p), func(share *laneShare) bool { return share.quota == 0 })
	wanted := slices.DeleteFunc(slices.Clone(open), func(share *laneShare) bool { return putOff(share.lane) })
	if len(wanted) > 0 {
		open = wanted
	}
	if len(open) == 0 {
		return nil, 0
	}
	share := slices.MinFunc(open, func(a, b *laneShare) int { return cmp.Compare(a.charge(), b.charge()) })
	size := share.batch
	if share.quota > 0 {
		size = min(size, share.quota)
		share.quota -= size
	}
	share.spent += batchTime
	return share, size
}

// charge counts time on real goroutines triple: they reach fewer interleavings than the explorer.
func (s *laneShare) charge() time.Duration {
	if s.Real {
		return 3 * s.spent
	}
	return s.spent
}

// settle accounts for a batch of which only done cases ran.
func (s *laneShare) settle(size, done int, took time.Duration) {
	s.spent += took - batchTime
	if s.quota >= 0 {
		s.quota += size - done
	}
	fitting := int64(done) * int64(batchTime) / int64(max(took, 1))
	s.batch = int(max(1, min(fitting, int64(4*done), largestBatch)))
}

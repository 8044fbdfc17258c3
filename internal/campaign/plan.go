package campaign

import (
	"cmp"
	"slices"
	"time"

	"github.com/lockstep/lockstep/internal/suite"
	"github.com/lockstep/lockstep/internal/worker"
)

// batchTime is long enough to make a request's cost vanish, and short enough to keep variants even.
const (
	batchTime    = 100 * time.Millisecond
	largestBatch = 1000
)

// variantShare is a variant's part of the current run.
type variantShare struct {
	worker.Variant
	// quota is how many more cases it may be given, or negative for no limit.
	quota int
	// spent includes batchTime for each batch that is out, so that workers spread over the variants.
	spent time.Duration
	// batch is the size that took about batchTime when last tried.
	batch int
}

// plan shares a run's time over its variants.
type plan []*variantShare

// newPlan gives each suite ordinary and large cases, under the explorer and, if
// it is concurrent, on real goroutines. cases is the limit per suite, or 0.
func newPlan(suites []suite.Suite, cases int) plan {
	var variants plan
	for position, kind := range []worker.Variant{{}, {Large: true}, {Real: true}, {Large: true, Real: true}} {
		for _, each := range suites {
			kinds := 2
			if each.Concurrent {
				kinds = 4
			}
			if position >= kinds {
				continue
			}
			kind.Suite = each.Name
			share := &variantShare{Variant: kind, quota: -1, batch: 1}
			if cases > 0 {
				share.quota = (cases + kinds - 1 - position) / kinds
			}
			variants = append(variants, share)
		}
	}
	return variants
}

// take picks the variant that is furthest behind its suite's share of the time, among those
// that are not put off if there are any, and the size of its batch. It returns nil at the end.
func (p plan) take(shares map[string]float64, putOff func(worker.Variant) bool) (*variantShare, int) {
	open := slices.DeleteFunc(slices.Clone(p), func(share *variantShare) bool { return share.quota == 0 })
	wanted := slices.DeleteFunc(slices.Clone(open), func(share *variantShare) bool { return putOff(share.Variant) })
	if len(wanted) > 0 {
		open = wanted
	}
	if len(open) == 0 {
		return nil, 0
	}
	share := slices.MinFunc(open, func(a, b *variantShare) int {
		return cmp.Compare(a.charge().Seconds()/shares[a.Suite], b.charge().Seconds()/shares[b.Suite])
	})
	size := share.batch
	if share.quota > 0 {
		size = min(size, share.quota)
		share.quota -= size
	}
	share.spent += batchTime
	return share, size
}

// charge counts time on real goroutines triple: they reach fewer interleavings than the explorer.
func (s *variantShare) charge() time.Duration {
	if s.Real {
		return 3 * s.spent
	}
	return s.spent
}

// settle accounts for a batch of which only done cases ran.
func (s *variantShare) settle(size, done int, took time.Duration) {
	s.spent += took - batchTime
	if s.quota >= 0 {
		s.quota += size - done
	}
	fitting := int64(done) * int64(batchTime) / int64(max(took, 1))
	s.batch = int(max(1, min(fitting, int64(4*done), largestBatch)))
}

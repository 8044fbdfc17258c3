package cores

import (
	"errors"
	"fmt"
)

const (
	// PerCluster is the number of cores in a cluster: AIC, AIV0 and AIV1.
	PerCluster = 3
	// MaxClusters is the number of clusters that one tracker holds.
	MaxClusters = maskBits / PerCluster
	// MaxSchedulers is the largest number of schedulers that can share a device.
	MaxSchedulers = 64

	// A2A3 is the number of clusters in the device a2a3.
	A2A3 = 24
	// A5 is the number of clusters in the device a5.
	A5 = 36
)

// One scheduler must be able to own the largest device: this overflows if it cannot.
const _ uint = MaxClusters - max(A2A3, A5)

// The causes of a refusal. A refused call changes nothing.
var (
	ErrClusters   = errors.New("cluster count out of range")
	ErrSchedulers = errors.New("scheduler count out of range")
	ErrCapacity   = errors.New("too many clusters for one scheduler")
	ErrIndex      = errors.New("index out of range")
	ErrOccupied   = errors.New("core is occupied")
)

// Check reports whether that many schedulers can share that many clusters.
// Schedulers may outnumber clusters; the spare ones own no cores.
func Check(clusters, schedulers int) error {
	if err := checkCounts(clusters, schedulers); err != nil {
		return err
	}
	return checkCapacity(clusters, schedulers)
}

func checkCounts(clusters, schedulers int) error {
	if clusters < 1 {
		return fmt.Errorf("%w: %d, need at least 1", ErrClusters, clusters)
	}
	if schedulers < 1 || schedulers > MaxSchedulers {
		return fmt.Errorf("%w: %d, need 1 to %d", ErrSchedulers, schedulers, MaxSchedulers)
	}
	return nil
}

// checkCapacity judges the largest share, so that all schedulers reach one verdict.
func checkCapacity(clusters, schedulers int) error {
	if largest := (clusters-1)/schedulers + 1; largest > MaxClusters {
		return fmt.Errorf("%w: %d of %d clusters, and a tracker holds %d", ErrCapacity, largest, clusters, MaxClusters)
	}
	return nil
}

// Assign is the serial path: one thread deals cluster c to scheduler c mod
// schedulers, and returns each scheduler's tracker with every core idle.
func Assign(clusters, schedulers int) ([]Tracker, error) {
	if err := Check(clusters, schedulers); err != nil {
		return nil, err
	}
	trackers := make([]Tracker, schedulers)
	for cluster := range clusters {
		trackers[cluster%schedulers].add(cluster, clusters)
	}
	return trackers, nil
}

// AssignShare is the barrier-free path: a scheduler computes its own share,
// and gets the tracker that [Assign] would give it. Earlier state is dropped.
func (t *Tracker) AssignShare(clusters, schedulers, scheduler int) error {
	if err := Check(clusters, schedulers); err != nil {
		return err
	}
	if scheduler < 0 || scheduler >= schedulers {
		return fmt.Errorf("%w: scheduler %d of %d", ErrIndex, scheduler, schedulers)
	}
	*t = Tracker{}
	for cluster := scheduler; cluster < clusters; cluster += schedulers {
		t.add(cluster, clusters)
	}
	return nil
}

// add appends one of the device's clusters as the next local one.
func (t *Tracker) add(cluster, clusters int) {
	first := t.count
	t.ids[first] = int32(cluster)
	t.ids[first+1] = int32(clusters + 2*cluster)
	t.ids[first+2] = int32(clusters + 2*cluster + 1)
	t.count += PerCluster
	t.aic = t.aic.Or(Bit(first))
	t.all = t.all.Or(MIX.At(first))
	t.idle = t.all
}

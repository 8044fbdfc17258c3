package suite

import (
	"fmt"

	"github.com/lockstep/lockstep/model/tracker"
	"github.com/lockstep/lockstep/runtime/cores"
)

// CheckDevice refuses counts that no device can have. It asks the model: if the
// runtime refuses a sound device, that is a bug for a suite to find, not bad input.
func CheckDevice(clusters, schedulers int) error {
	limits := tracker.Limits{Clusters: cores.MaxClusters, Schedulers: cores.MaxSchedulers}
	if _, err := tracker.Assign(limits, clusters, schedulers, 0); err != nil {
		return fmt.Errorf("%w: a device has 1 to %d schedulers, and from 1 cluster to %d for each scheduler",
			err, limits.Schedulers, limits.Clusters)
	}
	return nil
}

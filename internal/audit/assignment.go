package audit

import (
	"slices"

	"github.com/lockstep/lockstep/internal/formats/capture"
)

// checkAssignment checks that cluster c belongs to scheduler c mod S. The file
// does not give S, and unassigned cores may hide the last scheduler, so it
// judges by the S that fits best.
func (a *auditor) checkAssignment() {
	schedulers := a.records.Schedulers
	if len(schedulers) == 0 || slices.Max(schedulers) == capture.Unassigned {
		a.notef("core_to_thread is absent or assigns no core, so the assignment of clusters was not checked")
		return
	}
	clusterOf, clusters := a.clusters()
	if clusters == 0 {
		a.notef("the cores are not in clusters of one AIC and two AIV, so their assignment was not checked")
		return
	}
	misfits := func(count int) (cores []int) {
		for core, scheduler := range schedulers {
			if scheduler != capture.Unassigned && scheduler != clusterOf[core]%count {
				cores = append(cores, core)
			}
		}
		return cores
	}
	best := slices.Max(schedulers) + 1
	wrong := misfits(best)
	for count := 1; count <= clusters && len(wrong) > 0; count++ {
		if others := misfits(count); len(others) < len(wrong) {
			best, wrong = count, others
		}
	}
	for _, core := range wrong {
		a.violated("assignment", evidence{cores: []int{core}},
			"core %d is assigned to thread %d, but with %d schedulers its cluster, %d, belongs to thread %d",
			core, schedulers[core], best, clusterOf[core], clusterOf[core]%best)
	}
}

// clusters returns each core's cluster and their number, or 0 if the cores do not
// form clusters. Cluster c has the AIC numbered c among AICs, and the AIVs 2c and 2c+1 among AIVs.
func (a *auditor) clusters() (clusterOf []int, count int) {
	vectors := 0
	for _, coreType := range a.records.CoreTypes {
		if coreType == capture.AIC {
			clusterOf = append(clusterOf, count)
			count++
		} else {
			clusterOf = append(clusterOf, vectors/2)
			vectors++
		}
	}
	if vectors != 2*count {
		return nil, 0
	}
	return clusterOf, count
}

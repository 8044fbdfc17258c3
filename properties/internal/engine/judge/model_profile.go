package judge

import (
	"slices"

	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/model/tasks"
	"github.com/lockstep/lockstep/runtime/profiler"
)

// checkProfile compares what a profile says of the device and the tasks. Its records and edges have checkers of their own.
func (m *model) checkProfile(profile *profiler.Capture) *search.Violation {
	switch {
	case profile == nil:
		return nil
	case profile.Clusters != m.Clusters || profile.Schedulers != m.Schedulers:
		return differs("the profile's clusters and schedulers", [2]int{m.Clusters, m.Schedulers}, [2]int{profile.Clusters, profile.Schedulers})
	case len(profile.Tasks) != len(m.Steps):
		return differs("the number of tasks in the profile", len(m.Steps), len(profile.Tasks))
	}
	numbers, names := map[string]int32{}, map[int32]string{}
	for id, got := range profile.Tasks {
		step, name := m.Steps[id], m.SubmittedName(id, -1)
		shape := step.Shape
		if shape == tasks.AIV1 {
			shape = tasks.AIV0 // the format's place for either vector core
		}
		var lanes tasks.Shape
		for lane, kernel := range got.Kernels {
			if kernel == profiler.NoKernel {
				continue
			}
			lanes |= 1 << lane
			_, nameKnown := numbers[name]
			if _, numberKnown := names[kernel]; nameKnown != numberKnown || nameKnown && numbers[name] != kernel {
				return violated("model", "a kernel's number in the profile", "%s is named %q and numbered %d, after the numbers %v",
					m.name(&m.tasks[id]), name, kernel, numbers)
			}
			numbers[name], names[kernel] = kernel, name
		}
		if got.ID != uint64(id) || lanes != shape || lanes != 0 && (got.Blocks != step.Blocks || got.SyncStart != step.SyncStart) {
			return violated("model", "a task in the profile", "the profile describes %s, of shape %s and %d blocks, as %+v",
				m.name(&m.tasks[id]), shapeName(step.Shape), step.Blocks, got)
		}
	}
	return nil
}

// KeptProfile is the latest run's profile, which belongs to the caller, and a copy of it.
type KeptProfile struct {
	given  *profiler.Capture
	copied profiler.Capture
}

// Replace checks that the run which made next has left the kept profile alone, and keeps next.
func (k *KeptProfile) Replace(next *profiler.Capture) *search.Violation {
	if old := k.given; old != nil &&
		(!slices.Equal(old.Tasks, k.copied.Tasks) || !slices.Equal(old.Edges, k.copied.Edges) || !slices.Equal(old.Records, k.copied.Records)) {
		return violated("no-lost-buffer", "two owners", "a later run changed the profile of an earlier one")
	}
	if k.given = next; next != nil {
		k.copied = profiler.Capture{Tasks: slices.Clone(next.Tasks), Edges: slices.Clone(next.Edges), Records: slices.Clone(next.Records)}
	}
	return nil
}

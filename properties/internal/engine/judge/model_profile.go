package judge

import (
	"cmp"
	"slices"

	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/model/tasks"
	"github.com/lockstep/lockstep/runtime/profiler"
)

// checkProfile compares what a profile says of the device, the tasks and the launches.
// Its records, and the edges between tasks, have checkers of their own.
func (m *model) checkProfile(profile *profiler.Capture) *search.Violation {
	switch {
	case profile == nil:
		return nil
	case profile.Clusters != m.Clusters || profile.Schedulers != m.Schedulers:
		return differs("the profile's clusters and schedulers", [2]int{m.Clusters, m.Schedulers}, [2]int{profile.Clusters, profile.Schedulers})
	case len(profile.Tasks) != len(m.Steps):
		return differs("the number of tasks in the profile", len(m.Steps), len(profile.Tasks))
	}
	if distinct := slices.Compact(slices.Sorted(slices.Values(profile.Names))); len(distinct) != len(profile.Names) {
		return violated("model", "a kernel's number in the profile", "a name has two numbers among %q", profile.Names)
	}
	for id, got := range profile.Tasks {
		if violation := m.checkDescription(profile, got, &m.tasks[id]); violation != nil {
			return violation
		}
	}
	return m.checkLaunches(profile)
}

// checkDescription compares what a profile says of one task or node.
func (m *model) checkDescription(profile *profiler.Capture, got profiler.Task, u *unit) *search.Violation {
	node := -1
	if u.outer != nil {
		node = u.ID
	}
	name := m.SubmittedName(u.task().ID, node)
	shape := u.Shape
	if shape == tasks.AIV1 {
		shape = tasks.AIV0 // the format's place for either vector core
	}
	var lanes tasks.Shape
	for lane, kernel := range got.Kernels {
		if kernel == profiler.NoKernel {
			continue
		}
		lanes |= 1 << lane
		if kernel < 0 || int(kernel) >= len(profile.Names) || profile.Names[kernel] != name {
			return violated("model", "a kernel's number in the profile", "%s is named %q and numbered %d among %q",
				m.name(u), name, kernel, profile.Names)
		}
	}
	sameBlocks := got.Blocks == u.Blocks && got.SyncStart == u.SyncStart
	if got.ID != uint64(u.ID) || lanes != shape || lanes != 0 && !sameBlocks {
		return violated("model", "a task in the profile", "the profile describes %s, of shape %s and %d blocks, as %+v",
			m.name(u), shapeName(u.Shape), u.Blocks, got)
	}
	return nil
}

// checkLaunches wants every launch in order, and one description for all launches of a graph.
func (m *model) checkLaunches(profile *profiler.Capture) *search.Violation {
	const cause = "a launch in the profile"
	described := map[*tasks.Graph]*profiler.Graph{}
	launches := profile.Launches
	for id := range m.Steps {
		launch := &m.tasks[id]
		if launch.Graph == nil {
			continue
		}
		if len(launches) == 0 || launches[0].Task != uint64(id) || launches[0].Graph == nil {
			return violated("model", cause, "the profile does not describe %s as its next launch", m.name(launch))
		}
		got := launches[0].Graph
		launches = launches[1:]
		if earlier := described[launch.Graph]; earlier == got {
			continue
		} else if earlier != nil {
			return violated("model", cause, "%s has a description of its own, though its graph has one", m.name(launch))
		}
		described[launch.Graph] = got
		if violation := cmp.Or(m.checkNodes(profile, got, launch), m.checkNodeEdges(got, launch)); violation != nil {
			return violation
		}
	}
	if len(launches) > 0 {
		return violated("model", cause, "the profile has one launch too many, of task %d", launches[0].Task)
	}
	return nil
}

func (m *model) checkNodes(profile *profiler.Capture, got *profiler.Graph, launch *unit) *search.Violation {
	nodes := launch.Graph.Steps()
	if len(got.Nodes) != len(nodes) {
		return m.about(launch, differs("the number of nodes in the profile", len(nodes), len(got.Nodes)))
	}
	for index, node := range nodes {
		violation := m.checkDescription(profile, got.Nodes[index], &unit{Step: node, outer: launch})
		if violation != nil {
			return violation
		}
	}
	return nil
}

func (m *model) checkNodeEdges(got *profiler.Graph, launch *unit) *search.Violation {
	nodes := launch.Graph.Steps()
	present := map[profiler.Edge]bool{}
	for _, edge := range got.Edges {
		inGraph := edge.From < edge.To && edge.To < uint64(len(nodes))
		if !inGraph || edge.Explicit || !justified(nodes[edge.From], nodes[edge.To]) {
			return violated("edges", "false edge in the profile",
				"the profile lists %+v in the graph of %s, which has no such edge", edge, m.name(launch))
		}
		present[edge] = true
	}
	for to, node := range nodes {
		for _, from := range node.Required {
			if !present[profiler.Edge{From: uint64(from), To: uint64(to)}] {
				return violated("edges", "edge missing from the profile",
					"node %d of %s must wait for node %d, but the profile does not say so", to, m.name(launch), from)
			}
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
	if k.given != nil && !k.intact() {
		return violated("no-lost-buffer", "two owners", "a later run changed the profile of an earlier one")
	}
	k.given = next
	if next != nil {
		k.copied = profiler.Capture{
			Tasks: slices.Clone(next.Tasks), Edges: slices.Clone(next.Edges), Records: slices.Clone(next.Records),
			Names: slices.Clone(next.Names), Launches: slices.Clone(next.Launches),
		}
	}
	return nil
}

func (k *KeptProfile) intact() bool {
	old, copied := k.given, &k.copied
	return slices.Equal(old.Tasks, copied.Tasks) && slices.Equal(old.Edges, copied.Edges) &&
		slices.Equal(old.Records, copied.Records) && slices.Equal(old.Names, copied.Names) &&
		slices.Equal(old.Launches, copied.Launches)
}

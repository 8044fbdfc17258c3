package campaign

import (
	"cmp"
	"slices"
	"strings"
)

// Group is the open failures that one faulty component explains.
//
// One bug shows in several ways, and again in every suite that runs its
// component. So failures are grouped under the lowest suite that fails. That can
// put two bugs in one group, which is why each failure keeps its own case.
type Group struct {
	// Suite is that of the component at fault.
	Suite string `json:"suite"`
	// Invariant, Cause and File are those of the first failure.
	Invariant string `json:"invariant"`
	Cause     string `json:"cause"`
	File      string `json:"file"`
	Count     int64  `json:"count"`
	// Failures has the component's own first, and the smallest of those first.
	Failures []Failure `json:"failures"`
}

// group takes failures with the best examples first.
func group(failures []Failure, suites []SuiteTotal) []Group {
	open := slices.DeleteFunc(slices.Clone(failures), func(failure Failure) bool { return failure.Status != Open })
	below := map[string][]string{}
	for _, failure := range open {
		below[failure.Suite] = components(failure.Suite, suites)
	}
	// A suite has fewer components than any that uses it, so its group exists by the time they look for it.
	slices.SortStableFunc(open, func(a, b Failure) int {
		return cmp.Or(len(below[a.Suite])-len(below[b.Suite]), cmp.Compare(a.Suite, b.Suite))
	})
	groups := []Group{}
	for _, failure := range open {
		explains := func(group Group) bool {
			return slices.Contains(below[failure.Suite], group.Suite) || sharesCause(failure, group.Failures[0])
		}
		index := slices.IndexFunc(groups, func(group Group) bool {
			return explains(group) && group.Invariant == failure.Invariant
		})
		if index < 0 {
			index = slices.IndexFunc(groups, explains)
		}
		if index < 0 {
			index = len(groups)
			groups = append(groups, Group{
				Suite: failure.Suite, Invariant: failure.Invariant, Cause: failure.Cause, File: failure.File,
			})
		}
		groups[index].Count += failure.Count
		groups[index].Failures = append(groups[index].Failures, failure)
	}
	return groups
}

// sharesCause reports whether two tests of one origin fail at the same place, which is most likely for one bug.
func sharesCause(one, other Failure) bool {
	namesPlace := strings.HasPrefix(one.Cause, "in ") || strings.Contains(one.Cause, " at ")
	return one.isUsersTest() && one.Origin == other.Origin && one.bug() == other.bug() && namesPlace
}

// components returns name and every suite that it uses, directly or not.
func components(name string, suites []SuiteTotal) []string {
	found := []string{name}
	for next := 0; next < len(found); next++ {
		for _, suite := range suites {
			for _, used := range suite.Uses {
				if suite.Name == found[next] && !slices.Contains(found, used) {
					found = append(found, used)
				}
			}
		}
	}
	return found
}

package gotest

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/lockstep/lockstep/internal/gotest/testjob"
	"github.com/lockstep/lockstep/internal/search"
)

// sideBySide returns a task for each set of tests that go test would run in parallel, of those that have held alone.
func sideBySide(tasks []*task) []*task {
	var groups []*task
	for _, each := range tasks {
		if each.reported || each.held.Skipped || !slices.Contains(each.held.Goals, testjob.Parallel) {
			continue
		}
		index := slices.IndexFunc(groups, func(group *task) bool {
			return group.process.Binary == each.process.Binary && group.input.Subtests == each.input.Subtests
		})
		if index < 0 {
			index, groups = len(groups), append(groups, &task{process: each.process, input: each.input})
		}
		groups[index].members = append(groups[index].members, each)
	}
	groups = slices.DeleteFunc(groups, func(group *task) bool { return len(group.members) < 2 })
	for _, group := range groups {
		group.gather()
		group.weight = float64(len(group.members)) / 2
	}
	return groups
}

// gather makes the input from the members.
func (t *task) gather() {
	var names, omitted []string
	for _, member := range t.members {
		names, omitted = append(names, member.input.Test), append(omitted, member.input.OmittedSubtests()...)
		t.process.mayWrite = t.process.mayWrite || member.process.mayWrite
		t.process.dialling = append(slices.Clip(t.process.dialling), member.process.dialling...)
	}
	t.input.Test, t.input.Together, t.input.Omitted = names[0], strings.Join(names, "\n"), strings.Join(omitted, "\n")
}

// exploreTogether returns what it finds by the member that it is about. It goes on without each such member.
func (s *Search) exploreTogether(ctx context.Context, group *task, budget time.Duration) (map[*task]Report, error) {
	reports := map[*task]Report{}
	defer func() {
		for _, member := range group.members {
			member.beside = group.held.Schedules
		}
	}()
	for until := time.Now().Add(budget); len(group.members) > 1; {
		report, err := s.explore(ctx, group, time.Until(until))
		if report == nil || err != nil {
			return reports, err
		}
		test := report.Test
		if report.Verdict == search.Inconclusive {
			if ctx.Err() != nil {
				break
			}
			test, _, _ = strings.Cut(report.Part, "/")
			report.Reason = "beside other parallel tests, " + report.Reason
		}
		index := max(0, slices.IndexFunc(group.members, func(member *task) bool { return member.input.Test == test }))
		report.Test = group.members[index].input.Test
		reports[group.members[index]] = *report
		group.members = slices.Delete(group.members, index, index+1)
		group.gather()
		if time.Now().After(until) {
			break
		}
	}
	return reports, nil
}

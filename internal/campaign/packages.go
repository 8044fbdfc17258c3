package campaign

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/lockstep/lockstep/internal/gotest"
	"github.com/lockstep/lockstep/internal/gotest/testjob"
	"github.com/lockstep/lockstep/internal/search"
)

// A campaign over users' packages has a suite for each test. It goes in rounds, each of which is
// what "lockstep test" does with a fresh seed, and counts as one case of each test that is in it.

// Packages are users' tests, built.
type Packages struct {
	Search *gotest.Search
	Plan   *gotest.Plan
	// AllowInconclusive keeps a test that has no verdict from casting doubt on the campaign.
	AllowInconclusive bool
}

// foundFolder has failures from when they are found until they have been shrunk and entered in the summary.
const foundFolder = "found"

// A round lasts for so long for each test, within bounds. A kill loses at most one round's counts.
const (
	roundPerTest                = 250 * time.Millisecond
	shortestRound, longestRound = 2 * time.Second, 10 * time.Minute
)

// listTests gives each test its total. What an earlier run learnt of one may no longer be true.
func (s *supervisor) listTests() {
	for i := range s.record.Suites {
		s.record.Suites[i].Inconclusive, s.record.Suites[i].Excused = "", false
	}
	s.record.Suites = slices.DeleteFunc(s.record.Suites, func(total SuiteTotal) bool {
		return total.Package != "" && total.Cases == 0
	})
	for _, test := range s.Packages.Plan.Tests {
		if s.total(test.String()) == nil {
			s.record.Suites = append(s.record.Suites,
				SuiteTotal{Name: test.String(), Package: test.Package, GoalsMissed: []string{}})
		}
	}
}

// explorePackages is work for users' tests.
func (s *supervisor) explorePackages(ctx context.Context) error {
	exploration, plan := s.Packages.Search, s.Packages.Plan
	exploration.Out = filepath.Join(s.Folder, foundFolder)
	defer os.Remove(exploration.Out) //nolint:errcheck // it stays if a failure is left in it
	err := s.recheckOld(ctx)
	exploration.Done = func(report gotest.Report) { err = errors.Join(err, s.enter(report)) }
	for round := 0; err == nil && len(plan.Tests) > 0 && (s.Cases == 0 || round < s.Cases); round++ {
		left := s.Budget - time.Since(s.started)
		if ctx.Err() != nil || round > 0 && left < shortestRound/4 {
			break
		}
		// Later rounds are longer, since a strategy learns as it goes, and a fuzz target keeps inputs.
		length := max(roundPerTest*time.Duration(len(plan.Tests)), shortestRound, time.Since(s.started)/20)
		exploration.Budget = max(1, min(length, longestRound, left))
		exploration.Seed = s.Shard.caseSeed(s.record.Seed, s.record.NextCase)
		s.record.NextCase++
		if _, err := s.checkpoint(); err != nil {
			return err
		}
		searchErr := exploration.Search(ctx, plan)
		err = errors.Join(err, searchErr)
	}
	return err
}

// recheckOld replays the campaign's own cases, those that a killed run left, and those that the packages keep.
func (s *supervisor) recheckOld(ctx context.Context) error {
	left, _ := filepath.Glob(filepath.Join(s.Packages.Search.Out, "*.json")) // the pattern is good
	old := slices.Clone(s.Packages.Plan.Kept)
	for _, path := range slices.Concat(s.oldCases, left) {
		saved, err := gotest.ReadCase(path)
		if err != nil {
			s.leftOut(path, err.Error())
			continue
		}
		test, isGoTest := saved.Input.(*testjob.Input)
		known := s.failure((&finding{Case: saved.Case}).failure().File)
		switch {
		case isGoTest && slices.ContainsFunc(s.Packages.Plan.Tests, test.IsOfSameTest):
			old = append(old, saved)
		case known != nil && known.Status == Open:
			s.leftOut(path, "its test is gone, or is not selected; delete the case to dismiss its failure")
		}
	}
	for _, saved := range old {
		if err := s.recheck(ctx, saved); err != nil {
			return err
		}
	}
	return nil
}

func (s *supervisor) leftOut(path, why string) {
	s.record.Unreplayed = append(s.record.Unreplayed, path+" was not replayed: "+why)
}

func (s *supervisor) recheck(ctx context.Context, saved gotest.Saved) error {
	stored := (&finding{Case: saved.Case}).failure()
	isOwn := saved.File == filepath.Join(s.Folder, stored.File)
	if isOwn {
		s.adopt(stored)
	}
	report, err := s.Packages.Search.Recheck(ctx, s.Packages.Plan, saved)
	if err != nil {
		return err
	}
	s.record.Replayed++
	switch known := s.failure(stored.File); {
	case report.Failed != nil:
		err = s.enterFailure(report, 0)
	case report.Verdict == search.Inconclusive:
		if isOwn || !s.Packages.AllowInconclusive {
			s.leftOut(saved.File, report.Reason)
		}
		return nil
	case isOwn && !s.seen[stored.File] && known.Build != s.build:
		known.Status = Fixed
	}
	if err == nil && filepath.Dir(saved.File) == s.Packages.Search.Out {
		_ = os.Remove(saved.File) // it may be the very file that enterFailure has removed
	}
	return err
}

// enter takes in what one round came to for a test, which has further rounds only if those could show more.
func (s *supervisor) enter(report gotest.Report) error {
	total := s.total(report.String())
	total.Cases++
	total.Schedules += int64(report.Schedules + report.Beside)
	total.Seconds += report.Spent.Seconds() / float64(s.Workers)
	isParallel := slices.Contains(report.Goals, testjob.Parallel)
	switch {
	case report.Failed != nil:
		return s.enterFailure(report, 1)
	case report.WasInterrupted():
		total.Cases--
	case report.Verdict == search.Inconclusive:
		total.Inconclusive, total.Excused = report.Reason, s.Packages.AllowInconclusive
		s.retire(report)
	case report.Skipped:
		total.Cases--
		s.record.Suites = slices.DeleteFunc(s.record.Suites, func(each SuiteTotal) bool {
			return each.Name == report.String() && each.Cases == 0
		})
		s.retire(report)
	case report.Sequential && !isParallel:
		s.retire(report)
	}
	return nil
}

func (s *supervisor) retire(report gotest.Report) {
	plan := s.Packages.Plan
	plan.Tests = slices.DeleteFunc(plan.Tests, report.IsOfSameTest)
}

// enterFailure retires the test, since each round would find the same failure again, and spend its time shrinking.
func (s *supervisor) enterFailure(report gotest.Report, count int64) error {
	s.retire(report)
	if total := s.total(report.String()); total != nil {
		total.Cases = max(total.Cases, 1)
	}
	if _, err := s.keep(&finding{Case: report.Failed}, count); err != nil {
		return err
	}
	_ = os.Remove(report.File) // a spare case does no harm
	return nil
}

// sharesCause reports whether two tests of a package fail at the same place, which is most likely for one bug.
func sharesCause(one, other Failure) bool {
	namesPlace := strings.HasPrefix(one.Cause, "in ") || strings.Contains(one.Cause, " at ")
	return one.Package != "" && one.Package == other.Package && one.bug() == other.bug() && namesPlace
}

package campaign

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/lockstep/lockstep/internal/search"
)

// A campaign over a user's tests has a suite for each test. It goes in rounds, each of which is what
// "lockstep test" or "lockstep run" does with a fresh seed, and counts as one case of each test that is in it.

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
		return total.isUsersTest() && total.Cases == 0
	})
	s.remaining = map[string]bool{}
	for _, test := range s.inventory.tests {
		s.remaining[test.name] = true
		if s.total(test.name) == nil {
			total := SuiteTotal{Name: test.name, Origin: test.Origin, GoalsMissed: []string{}}
			s.record.Suites = append(s.record.Suites, total)
		}
	}
}

func (s *supervisor) foundPath() string { return filepath.Join(s.Folder, foundFolder) }

// exploreTests is work for a user's tests.
func (s *supervisor) exploreTests(ctx context.Context) error {
	defer os.Remove(s.foundPath()) //nolint:errcheck // it stays if a failure is left in it
	err := s.recheckOld(ctx)
	next := round{tests: s.remaining, out: s.foundPath()}
	next.done = func(report testReport) { err = errors.Join(err, s.enter(report)) }
	for number := 0; err == nil && len(s.remaining) > 0 && (s.Cases == 0 || number < s.Cases); number++ {
		left := s.Budget - time.Since(s.started)
		if ctx.Err() != nil || number > 0 && left < shortestRound/4 {
			break
		}
		// Later rounds are longer, since a strategy learns as it goes, and a fuzz target keeps inputs.
		length := max(roundPerTest*time.Duration(len(s.remaining)), shortestRound, time.Since(s.started)/20)
		next.budget = max(1, min(length, longestRound, left))
		next.seed = s.Shard.caseSeed(s.record.Seed, s.record.NextCase)
		s.record.NextCase++
		if _, err := s.checkpoint(); err != nil {
			return err
		}
		searchErr := s.Tests.explore(ctx, next)
		err = errors.Join(err, searchErr)
	}
	return err
}

// recheckOld replays the campaign's own cases, those that a killed run left, and those that the tests keep.
func (s *supervisor) recheckOld(ctx context.Context) error {
	left, _ := filepath.Glob(filepath.Join(s.foundPath(), "*.json")) // the pattern is good
	old := slices.Clone(s.inventory.kept)
	for _, path := range slices.Concat(s.oldCases, left) {
		saved, err := readCase(path, s.inventory.newInput)
		if err != nil {
			s.leftOut(path, err.Error())
			continue
		}
		stored := (&finding{Case: saved}).failure()
		switch known := s.failure(stored.File); {
		case s.remaining[stored.Suite]:
			old = append(old, savedCase{Case: saved, file: path})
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

func (s *supervisor) recheck(ctx context.Context, saved savedCase) error {
	stored := (&finding{Case: saved.Case}).failure()
	isOwn := saved.file == filepath.Join(s.Folder, stored.File)
	if isOwn {
		s.adopt(stored)
	}
	report, err := s.Tests.recheck(ctx, saved, s.foundPath())
	if err != nil {
		return err
	}
	s.record.Replayed++
	switch known := s.failure(stored.File); {
	case report.Failed != nil:
		err = s.enterFailure(report, 0)
	case report.Verdict == search.Inconclusive:
		if isOwn || !s.AllowInconclusive {
			s.leftOut(saved.file, report.Reason)
		}
		return nil
	case isOwn && !s.seen[stored.File] && known.Build != s.build:
		known.Status = Fixed
	}
	if err == nil && filepath.Dir(saved.file) == s.foundPath() {
		_ = os.Remove(saved.file) // it may be the very file that enterFailure has removed
	}
	return err
}

// enter takes in what one round came to for a test, which has further rounds only if those could show more.
func (s *supervisor) enter(report testReport) error {
	total := s.total(report.name)
	total.Cases++
	total.Schedules += int64(report.Schedules)
	total.Seconds += report.spent.Seconds() / float64(s.Workers)
	switch {
	case report.Failed != nil:
		return s.enterFailure(report, 1)
	case report.wasInterrupted:
		total.Cases--
	case report.Verdict == search.Inconclusive:
		total.Inconclusive, total.Excused = report.Reason, s.AllowInconclusive
		delete(s.remaining, report.name)
	case report.Skipped:
		total.Cases--
		s.record.Suites = slices.DeleteFunc(s.record.Suites, func(each SuiteTotal) bool {
			return each.Name == report.name && each.Cases == 0
		})
		delete(s.remaining, report.name)
	case report.Sequential:
		delete(s.remaining, report.name)
	}
	return nil
}

// enterFailure ends the test's rounds, since each would find the same failure again, and spend its time shrinking.
func (s *supervisor) enterFailure(report testReport, count int64) error {
	delete(s.remaining, report.name)
	if total := s.total(report.name); total != nil {
		total.Cases = max(total.Cases, 1)
	}
	if _, err := s.keep(&finding{Case: report.Failed}, count); err != nil {
		return err
	}
	_ = os.Remove(report.file) // a spare case does no harm
	return nil
}

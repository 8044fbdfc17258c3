package campaign

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/lockstep/lockstep/internal/check"
	"github.com/lockstep/lockstep/internal/driver"
	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/search/casefile"
	"github.com/lockstep/lockstep/internal/suite"
	"github.com/lockstep/lockstep/internal/worker"
)

// maxFailures bounds the folder and the supervisor's memory when causes vary without end.
const maxFailures = 200

// failure returns the entry for a case file, or nil. The caller holds the mutex.
func (s *supervisor) failure(file string) *Failure {
	index := slices.IndexFunc(s.record.Failures, func(failure Failure) bool { return failure.File == file })
	if index >= 0 {
		return &s.record.Failures[index]
	}
	return nil
}

// keep adds count to a finding's failure, and saves its case if that is the
// best so far. It reports whether the case should now be shrunk.
func (s *supervisor) keep(found *finding, count int64) (wantsShrinking bool, err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	fresh := found.failure()
	fresh.Build, fresh.Fault, found.Fault = s.build, s.Fault, s.Fault
	fresh.Count = max(count, 1)
	known := s.failure(fresh.File)
	if known == nil && s.isFull() {
		return false, nil
	}
	s.seen[fresh.File] = true
	isCurrent := known != nil && known.Build == s.build && known.Confirmed == fresh.Confirmed
	if known != nil {
		known.Count += count
		fresh.Count = known.Count
	}
	if (found.leavesWorkerSound() || fresh.endsWorker()) && !s.shrinking[fresh.File] && (!isCurrent || !known.Shrunk) {
		wantsShrinking = true
		s.shrinking[fresh.File] = true
	}
	if isCurrent && compareExamples(fresh, *known) >= 0 {
		return wantsShrinking, nil
	}
	content, err := found.Encode()
	if err == nil {
		err = s.folder.write(fresh.File, content)
	}
	if err != nil {
		return false, fmt.Errorf("%s could not be saved: %w", fresh.title(), err)
	}
	if known != nil {
		*known = fresh
	} else {
		s.record.Failures = append(s.record.Failures, fresh)
	}
	_, err = s.saveLocked()
	return wantsShrinking && err == nil, err
}

// isFull is never true before a failure is open, so that the first violation is always kept.
func (s *supervisor) isFull() bool {
	isOpen := func(each Failure) bool { return each.Status == Open }
	return len(s.record.Failures) >= maxFailures && slices.ContainsFunc(s.record.Failures, isOpen)
}

// report counts a finding and saves it, and shrinks it if it is the first of its kind.
func (s *slot) report(ctx context.Context, found *finding, count int64) error {
	keeper := &keeper{slot: s, found: found, count: count}
	_, err := driver.Keep(ctx, found.Case, keeper, keeper)
	return err
}

func (s *supervisor) nextOldCase() (path string) {
	s.locked(func() {
		if len(s.oldCases) > 0 {
			path, s.oldCases = s.oldCases[0], s.oldCases[1:]
		}
	})
	return path
}

func readCase(path string, newInput casefile.NewInput) (*casefile.Case, error) {
	content, err := check.ReadCase(path)
	if err != nil {
		return nil, err
	}
	return casefile.Decode(content, newInput)
}

// replayOld runs a saved case. One that cannot be read casts doubt on the run, but does not end it.
func (s *slot) replayOld(ctx context.Context, path string) error {
	doubt := func(reason string) {
		s.locked(func() { s.record.Unreplayed = append(s.record.Unreplayed, path+" was not replayed: "+reason) })
	}
	saved, err := readCase(path, check.Inputs(s.AllSuites))
	if err != nil {
		doubt(err.Error())
		return nil
	}
	err = s.replayCase(ctx, path, saved)
	if errors.Is(err, context.DeadlineExceeded) {
		doubt("the budget ended first") // It may hang, with the timeout yet to catch it.
	} else if lacksWorker(err) {
		doubt(err.Error())
	}
	return err
}

func (s *slot) replayCase(ctx context.Context, path string, saved *casefile.Case) error {
	if !slices.ContainsFunc(s.Suites, func(each suite.Suite) bool { return each.Name == saved.Suite }) {
		return nil
	}
	stored := (&finding{Case: saved}).failure()
	own := path == filepath.Join(s.Folder, stored.File)
	if own {
		s.adopt(stored)
	}
	found, err := s.rerun(ctx, saved, s.mayBeLarge(saved))
	if err != nil {
		return err
	}
	s.locked(func() {
		s.record.Replayed++
		if known := s.failure(stored.File); own && !s.seen[stored.File] {
			known.Status = s.statusAfterReplay(*known, found)
		}
	})
	if found == nil {
		return nil
	}
	return s.report(ctx, found, 0)
}

// replayRequest asks for what a case itself prescribes, and then for more tries until budget is spent.
func replayRequest(saved *casefile.Case, large bool, budget time.Duration) worker.Request {
	request := driver.Request{Action: driver.Replay, Case: saved, Budget: max(budget, 1)}
	if saved.Mode == casefile.Exact {
		request.Action = driver.Search
	}
	variant := worker.Variant{Suite: saved.Suite, Large: large, Real: saved.Mode == casefile.Real}
	return worker.Request{Request: request, Variant: variant}
}

// rerun replays a case, and returns nil if it holds.
func (s *slot) rerun(ctx context.Context, saved *casefile.Case, large bool) (*finding, error) {
	request := replayRequest(saved, large, s.replayBudget)
	reply, err := s.ask(ctx, request, s.CaseTimeout+request.Budget)
	return s.conclude(ctx, request, reply, err)
}

// statusAfterReplay says what becomes of a known failure whose replay found this, or nil.
func (s *supervisor) statusAfterReplay(known Failure, found *finding) Status {
	switch {
	case known.Status == Fixed || seamrun.Unseen(known.bug()) != "":
		return known.Status
	case found != nil && found.failure().File == known.File:
		return known.Status
	case found != nil && found.failure().Cause == machineCause && known.mayBeTheMachine():
		return Unsettled
	case found != nil && found.failure().Status == Unsettled:
		return known.Status
	case known.Build != s.build || known.Status == Unsettled || known.mayBeTheMachine():
		return Fixed
	}
	return known.Status // A bug that comes and goes is not fixed by failing to show with the same code.
}

// adopt enters a case whose run was killed between saving it and saving the summary.
func (s *supervisor) adopt(failure Failure) {
	s.locked(func() {
		failure.Build, failure.Fault = s.earlier.Build, s.earlier.Fault
		failure.Count = 1
		if s.failure(failure.File) == nil {
			s.record.Failures = append(s.record.Failures, failure)
		}
	})
}

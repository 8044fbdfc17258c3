package campaign

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/lockstep/lockstep/internal/explorer/casefile"
	"github.com/lockstep/lockstep/internal/suite"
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
func (s *supervisor) keep(found finding, count int64) (wantsShrinking bool, err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	fresh := found.Failure
	fresh.File = fresh.caseFile()
	fresh.Build, fresh.Fault = s.build, s.Fault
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
	if (found.Shrinkable || fresh.endsWorker()) && !s.shrinking[fresh.File] && (!isCurrent || !known.Shrunk) {
		wantsShrinking = true
		s.shrinking[fresh.File] = true
	}
	if isCurrent && compareExamples(fresh, *known) >= 0 {
		return wantsShrinking, nil
	}
	if err := s.folder.write(fresh.File, found.Case); err != nil {
		return false, fmt.Errorf("%s could not be saved: %w", fresh.title(), err)
	}
	if known != nil {
		*known = fresh
	} else {
		s.record.Failures = append(s.record.Failures, fresh)
	}
	_, err = s.saveLocked()
	return wantsShrinking, err
}

// isFull is never true before a failure is open, so that the first violation is always kept.
func (s *supervisor) isFull() bool {
	isOpen := func(each Failure) bool { return each.Status == Open }
	return len(s.record.Failures) >= maxFailures && slices.ContainsFunc(s.record.Failures, isOpen)
}

// report saves a finding as it is, and only then shrinks it, if it is the first of its kind.
func (d *driver) report(ctx context.Context, found finding, count int64) error {
	wantsShrinking, err := d.keep(found, count)
	if err != nil || !wantsShrinking || ctx.Err() != nil {
		return err
	}
	shrink := d.shrinkInWorker
	if !found.Shrinkable {
		shrink = d.shrinkAcrossWorkers
	}
	// If shrinking fails, the case stands as it is, and the next run tries again.
	if smaller := shrink(ctx, found); smaller != nil {
		_, err = d.keep(*smaller, 0)
	}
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

// replayOld runs a saved case. One that cannot be read casts doubt on the run, but does not end it.
func (d *driver) replayOld(ctx context.Context, path string) error {
	doubt := func(reason any) {
		d.locked(func() {
			d.record.Unreplayed = append(d.record.Unreplayed, fmt.Sprintf("%s was not replayed: %v", path, reason))
		})
	}
	content, err := casefile.ReadFile(path)
	if err == nil {
		err = d.replayContent(ctx, path, content)
		if errors.Is(err, context.DeadlineExceeded) {
			doubt("the budget ended first") // It may hang, with the timeout yet to catch it.
		}
		if _, noWorker := errors.AsType[workerError](err); noWorker {
			doubt(err)
		}
		if _, unreadable := errors.AsType[refusal](err); !unreadable {
			return err
		}
	}
	doubt(err)
	return nil
}

func (d *driver) replayContent(ctx context.Context, path string, content []byte) error {
	stored, err := d.askToDescribe(ctx, request{Case: content})
	if err != nil {
		return err
	}
	isItsSuite := func(each suite.Suite) bool { return each.Name == stored.Finding.Failure.Suite }
	if !slices.ContainsFunc(d.Suites, isItsSuite) {
		return nil
	}
	file := stored.Finding.Failure.caseFile()
	own := path == filepath.Join(d.Folder, file)
	if own {
		d.adopt(stored.Finding.Failure)
	}
	found, err := d.rerun(ctx, content, stored.Finding.Lane)
	if err != nil {
		return err
	}
	d.locked(func() {
		d.record.Replayed++
		if known := d.failure(file); own && !d.seen[file] {
			known.Status = d.statusAfterReplay(*known, found)
		}
	})
	if found == nil {
		return nil
	}
	return d.report(ctx, *found, 0)
}

// rerun replays a case, and returns nil if it holds.
func (d *driver) rerun(ctx context.Context, content []byte, each lane) (*finding, error) {
	message := request{Action: replay, Lane: each, Case: content, Patience: d.replayPatience}
	result, err := d.ask(ctx, message, d.CaseTimeout+message.Patience)
	result, err = d.conclude(ctx, message, result, err)
	return result.Finding, err
}

// statusAfterReplay says what becomes of a known failure whose replay found this, or nil.
func (s *supervisor) statusAfterReplay(known Failure, found *finding) Status {
	switch {
	case known.Status == Fixed || known.bug().Unseen() != "":
		return known.Status
	case found != nil && found.Failure.caseFile() == known.File:
		return known.Status
	case found != nil && found.Failure.Cause == machineCause && known.mayBeTheMachine():
		return Unsettled
	case found != nil && found.Failure.Status == Unsettled:
		return known.Status
	case known.Build != s.build || known.Status == Unsettled || known.mayBeTheMachine():
		return Fixed
	}
	return known.Status // A bug that comes and goes is not fixed by failing to show with the same code.
}

// adopt enters a case whose run was killed between saving it and saving the summary.
func (s *supervisor) adopt(failure Failure) {
	s.locked(func() {
		failure.File = failure.caseFile()
		failure.Build, failure.Fault = s.earlier.Build, s.earlier.Fault
		failure.Count = 1
		if s.failure(failure.File) == nil {
			s.record.Failures = append(s.record.Failures, failure)
		}
	})
}

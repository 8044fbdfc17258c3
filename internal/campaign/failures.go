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
	if index := slices.IndexFunc(s.record.Failures, func(failure Failure) bool { return failure.File == file }); index >= 0 {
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
	fresh.File, fresh.Build, fresh.Fault, fresh.Count = fresh.caseFile(), s.build, s.Fault, max(count, 1)
	known := s.failure(fresh.File)
	if known == nil && len(s.record.Failures) >= maxFailures && slices.ContainsFunc(s.record.Failures, func(each Failure) bool { return each.Status == Open }) {
		return false, nil
	}
	if known != nil {
		known.Count += count
		fresh.Count = known.Count
	}
	wantsShrinking = (found.Shrinkable || found.Failure.endsWorker()) && !s.shrinking[fresh.File] && (known == nil || !known.Shrunk || known.Build != s.build)
	s.shrinking[fresh.File] = s.shrinking[fresh.File] || wantsShrinking
	if known != nil && known.Build == s.build && compareExamples(fresh, *known) >= 0 {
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
	if smaller := shrink(ctx, found); smaller != nil { // Otherwise the case stands as it is, and the next run tries again.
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
		if _, unreadable := errors.AsType[refusal](err); !unreadable {
			return err
		}
	}
	doubt(err)
	return nil
}

func (d *driver) replayContent(ctx context.Context, path string, content []byte) error {
	stored, err := d.ask(ctx, request{Action: describe, Case: content}, 0)
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(d.Suites, func(each suite.Suite) bool { return each.Name == stored.Finding.Failure.Suite }) {
		return nil
	}
	file := stored.Finding.Failure.caseFile()
	own := path == filepath.Join(d.Folder, file)
	if own {
		d.adopt(stored.Finding.Failure)
	}
	found, err := d.rerun(ctx, content)
	if err != nil {
		return err
	}
	d.locked(func() {
		d.record.Replayed++
		if known := d.failure(file); own && d.clears(known, found) {
			known.Status = Fixed
		}
	})
	if found == nil {
		return nil
	}
	return d.report(ctx, *found, 0)
}

// rerun replays a case, and returns nil if it holds.
func (d *driver) rerun(ctx context.Context, content []byte) (*finding, error) {
	message := request{Action: replay, Case: content, Patience: d.replayPatience}
	result, err := d.ask(ctx, message, 0)
	if died, ok := errors.AsType[*death](err); ok {
		return d.describe(ctx, message, died.violation())
	}
	if result.Finding != nil && !result.Finding.Shrinkable {
		d.retire() // The case may have left goroutines behind.
	}
	return result.Finding, err
}

// clears reports whether a replay that found this, or nil, shows that a known failure is gone.
func (s *supervisor) clears(known *Failure, found *finding) bool {
	if found != nil && (found.Failure.caseFile() == known.File || found.Failure.Status == Unsettled) {
		return false
	}
	// A failure that comes and goes is not fixed by failing to show with the same code.
	return known.bug().Unseen() == "" && (known.Build != s.build || known.Status == Unsettled)
}

// adopt enters a case whose run was killed between saving it and saving the summary.
func (s *supervisor) adopt(failure Failure) {
	s.locked(func() {
		failure.File, failure.Build, failure.Fault, failure.Count = failure.caseFile(), s.earlier.Build, s.earlier.Fault, 1
		if s.failure(failure.File) == nil {
			s.record.Failures = append(s.record.Failures, failure)
		}
	})
}

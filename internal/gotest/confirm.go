package gotest

import (
	"context"
	"os"
	"slices"

	"github.com/lockstep/lockstep/internal/driver"
	"github.com/lockstep/lockstep/internal/gotest/testjob"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/worker"
)

// confirm shrinks and saves a failure. It is reported only once it has replayed in a fresh process, so earlier
// schedules had no part in it. A data race is the exception: what the detector reports is one, whatever came before.
func (s *Search) confirm(ctx context.Context, handler testProcess, report Report, isFirst bool) (Report, error) {
	found := report.Outcome
	doubt := func(reason string) Report {
		return Report{Input: report.Input, Outcome: driver.Outcome{
			Verdict: search.Inconclusive, Schedules: found.Schedules,
			Reason: reason + ": " + found.Failed.Violation.Headline(),
		}}
	}
	handler.scheduleLimit = replayLimit
	// What a test asserts after a property may be about all of its checks, and a run has only one.
	afterChecks := slices.Contains(found.Goals, testjob.FailedAfterChecks)
	if afterChecks || isFirst && !slices.Contains(found.Goals, testjob.Unseeded) {
		falseAlarm, err := handler.isFalseAlarm(ctx, found.Failed)
		if err != nil && ctx.Err() == nil {
			return report, err
		}
		if falseAlarm {
			return doubt("it fails in the same way on every schedule tried, yet passes under plain go test"), nil
		}
	}
	folder := &driver.Folder{Path: s.Out}
	report.Failed, report.Unsaved = driver.Keep(ctx, found.Failed, handler, folder)
	// After an interrupt, what was found is still worth a moment to explain.
	showing, cancel := worker.Linger(ctx)
	defer cancel()
	replayed, err := handler.Do(showing, driver.Request{Action: driver.Replay, Case: report.Failed})
	isRace := found.Failed.Violation.IsRace()
	if isRace && replayed.Failed == nil && showing.Err() == nil {
		report.Failed, report.Unsaved = found.Failed, folder.SaveShrunk(found.Failed)
		replayed, err = handler.Do(showing, driver.Request{Action: driver.Replay, Case: report.Failed})
	}
	report.File = folder.File
	switch {
	case replayed.Failed != nil:
		report.Failed, report.Trace, report.Output = replayed.Failed, replayed.Trace, replayed.Output
	case showing.Err() != nil:
		report.Trace = &search.Trace{} // there was no time for the steps
	case isRace:
		report.Trace = &search.Trace{}
		report.Output += "  The detector remembers only recent accesses, and did not report this again in a replay.\n"
	default:
		_ = os.Remove(folder.File) // it shows nothing
		report = doubt("it behaves differently on the same schedule, and this failure did not recur in a fresh process")
	}
	return report, err
}

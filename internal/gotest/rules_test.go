package gotest

import (
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/driver"
	"github.com/lockstep/lockstep/internal/search"
)

// replayAll expects each failure to come again, in so many fresh processes.
func replayAll(t *testing.T, options Options, reports map[string]Report, times int) {
	t.Helper()
	handlers := map[string]driver.Handler{}
	for test, report := range reports {
		if report.Failed == nil {
			continue
		}
		if handlers[report.Package] == nil {
			handler, release, err := Open(t.Context(), options, report.Failed)
			if err != nil {
				t.Fatal(err)
			}
			defer release()
			handlers[report.Package] = handler
		}
		for range times {
			outcome, err := handlers[report.Package].Do(t.Context(), driver.Request{Action: driver.Replay, Case: report.Failed})
			if err != nil || outcome.Failed == nil || !outcome.Failed.Violation.SameBug(report.Failed.Violation) {
				t.Errorf("%s replays as %s: %s, %v", test, outcome.Verdict, detail(outcome), err)
				break
			}
		}
	}
}

func withDelays(s *Search) { s.MaxDelay = search.UsualDelay }

func TestTimersRaceWithGoroutinesWithinTheDelay(t *testing.T) {
	t.Parallel()
	reports := explore(t, subjects(t, false, "./timers"), "", 200, withDelays)
	for test, report := range reports {
		if safe := strings.HasPrefix(test, "TestSafe"); safe != (report.Verdict == search.Held) || safe == (report.Failed != nil) {
			t.Errorf("%s is %s: %s", test, report.Verdict, detail(report.Outcome))
		}
	}
	for test, want := range map[string]string{
		"TestDeadlineNearSleep": "to be 10 µs late\n", "TestDeadlineNoSleep": " to be 11 µs late\n",
		"TestAnExpiryByTheClockAlone": " to be 128 µs late\n",
	} {
		if !strings.Contains(detail(reports[test].Outcome), want) {
			t.Errorf("%s: want %q in %s", test, want, detail(reports[test].Outcome))
		}
	}
	if needless := reports["TestDeadlineSameSleep"].Failed; needless != nil && needless.Schedule.Delay() > 0 {
		t.Errorf("a delay of %v was not shrunk away", needless.Schedule.Delay())
	}
	replayAll(t, subjects(t, false), reports, 20)
}

func TestWithoutDelaysATimerWaitsForEveryone(t *testing.T) {
	long(t)
	checkWants(t, explore(t, subjects(t, false, "./timers"), "NoSleep|NearSleep|Short|Beats|Expiry", 1000))
}

func TestLeaksAreViolationsOnlyIfAsked(t *testing.T) {
	t.Parallel()
	failing := explore(t, subjects(t, false, "./leaks"), "", 200, func(s *Search) { s.Leaks = true })
	checkWants(t, failing, "leaks")
	replayAll(t, subjects(t, false), failing, 20)
	noted := explore(t, subjects(t, false, "./leaks"), "", 200)
	checkWants(t, noted)
	for test, report := range noted {
		if strings.Contains(report.Note, "nothing can ever wake it") != (failing[test].Failed != nil) {
			t.Errorf("%s has the note %q", test, report.Note)
		}
	}
}

func TestParallelTestsRunSideBySide(t *testing.T) {
	t.Parallel()
	reports := explore(t, subjects(t, false, "./together"), "", 500)
	checkWants(t, reports, "together")
	replayAll(t, subjects(t, false), reports, 1)
	if reports["TestBystander"].Beside == 0 || reports["TestSerial"].Beside != 0 {
		t.Errorf("got %+v and %+v", reports["TestBystander"], reports["TestSerial"])
	}
}

func TestReadsAreSplitOnlyIfAsked(t *testing.T) {
	long(t)
	checkWants(t, explore(t, subjects(t, false, "./reads"), "", 200, func(s *Search) { s.SplitReads = true }), "reads")
	checkWants(t, explore(t, subjects(t, false, "./reads"), "", 200))
}

func TestSplitReadsAndDelaysFailNoCorrectService(t *testing.T) {
	long(t)
	checkWants(t, explore(t, subjects(t, false, "./world"), "HTTP|Pipes|HalfClose|SQL|TimesOut", 30,
		withDelays, func(s *Search) { s.SplitReads = true }))
}

func TestBugsBehindLongLoopsAreFoundAndShrunk(t *testing.T) {
	long(t)
	reports := explore(t, subjects(t, false, "./long"), "", 300)
	checkWants(t, reports, "long")
	for test, report := range reports {
		// Both loads have to show, however many steps lie between them.
		text := detail(report.Outcome)
		if report.Failed == nil || strings.Count(text, " loads ")+strings.Count(text, " locks ") < 3 {
			t.Errorf("%s: %s", test, text)
		} else if from := report.Failed.ShrunkFrom; from == nil || report.Failed.Schedule.Preemptions() > from.Preemptions {
			t.Errorf("%s was not shrunk: %s", test, text)
		}
	}
}

package campaign

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/lockstep/lockstep/internal/driver"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/casefile"
	"github.com/lockstep/lockstep/internal/worker"
)

// oneCase is a campaign of a single ordinary case, which acts out bug.
func oneCase(t *testing.T, bug string) Options {
	t.Helper()
	if runtime.GOOS == "windows" && strings.HasPrefix(bug, "killed") {
		t.Skip("a killed process looks like one that exited")
	}
	t.Setenv(bugVariable, bug)
	t.Setenv(logVariable, t.TempDir())
	options := fakeOptions(t.TempDir())
	options.Suites = options.Suites[:1]
	options.Cases = 1
	options.Budget = time.Hour
	return options
}

func wantDoubt(t *testing.T, summary Summary, want string) {
	t.Helper()
	if !strings.Contains(strings.Join(summary.Doubts, "\n"), want) {
		t.Errorf("got doubts %q, want %q", summary.Doubts, want)
	}
}

func TestALimitOfTheMachineIsADoubtThatTheSameBuildClears(t *testing.T) {
	for bug, want := range map[string]string{
		"small machine":      "even alone, the case ran out of memory",
		"small machine once": "ran out of memory, but held",
		"no threads":         "even alone, the case was refused a thread",
		"no threads once":    "was refused a thread or a file by the system, but held",
		"killed":             "even alone, the case was killed from outside",
		"stalled once":       "ran out of time, but held",
	} {
		t.Run(bug, func(t *testing.T) {
			options := oneCase(t, bug)
			impatient := options
			if bug == "stalled once" {
				impatient.CaseTimeout = 2 * time.Second
			}
			summary, err := Run(t.Context(), impatient)
			if err != nil || summary.Verdict != search.Inconclusive {
				t.Fatalf("got %s, %v\n%s", summary.Verdict, err, summary.markdown())
			}
			wantDoubt(t, summary, want)
			t.Setenv(bugVariable, "")
			mustRun(t, options, search.Held)
		})
	}
}

func TestABugThatLooksLikeALimitStaysOpen(t *testing.T) {
	for bug, want := range map[string]string{
		"huge allocation": worker.MemoryCause,
		"panic once":      "panic: out of memory in the ring",
	} {
		t.Run(bug, func(t *testing.T) {
			options := oneCase(t, bug)
			if got := mustRun(t, options, search.Violated).Groups[0].Cause; got != want {
				t.Errorf("got cause %q, want %q", got, want)
			}
			t.Setenv(bugVariable, "")
			mustRun(t, options, search.Violated)
		})
	}
}

func TestAHangIsKnownByWhatItUses(t *testing.T) {
	const allowed = 200 * time.Millisecond
	for bug, limits := range map[string]worker.Usage{
		"stalled": {CPU: time.Hour, Blocked: allowed},
		"spin":    {CPU: allowed, Blocked: time.Hour},
	} {
		t.Run(bug, func(t *testing.T) {
			s := (&supervisor{Options: oneCase(t, bug)}).newSlot()
			defer s.client.Stop()
			one := worker.Request{Variant: worker.Variant{Suite: "part"}, Seeds: []uint64{1}, Alone: true}
			must(t, s.send(t.Context(), one))
			_, err := s.client.Receive(t.Context(), time.Minute, &limits)
			died, _ := errors.AsType[*worker.Death](err)
			if died == nil || violationAlone(died, one.Variant).Cause != worker.SilenceCause {
				t.Errorf("got %v", err)
			}
		})
	}
	starved := &worker.Death{Timeout: time.Hour, Used: worker.Usage{CPU: time.Second}}
	if got := violationAlone(starved, worker.Variant{}); got.Invariant != unknownInvariant {
		t.Errorf("a case that got no processor time: %v", got)
	}
}

func TestAHangOnRealGoroutinesNeedsEvidenceOrMustRecur(t *testing.T) {
	for want, used := range map[Status]worker.Usage{Open: {Blocked: time.Minute}, Unsettled: {CPU: time.Second}} {
		s := (&supervisor{Options: oneCase(t, "")}).newSlot()
		one := worker.Request{Variant: worker.Variant{Suite: "part", Real: true}, Seeds: []uint64{1}}
		hang, err := s.blame(one, search.Violation{Invariant: "live", Cause: "hang", Message: "no progress for 1m0s on real goroutines"})
		must(t, err)
		found, err := s.conclude(t.Context(), one, worker.Reply{Outcome: driver.Outcome{Failed: hang.Case}, Used: used}, nil)
		must(t, err)
		if got := found.failure(); got.Status != want || got.mayBeTheMachine() {
			t.Errorf("after %+v: got %+v, want it %s", used, got, want)
		}
	}
}

func TestWhatTheReleaseBlamedOnTheCodeIsJudgedAnew(t *testing.T) {
	const threads = "the process ended with exit status 2\nruntime: failed to create new OS thread (have 5 already)"
	memory := search.Violation{Invariant: "crash", Cause: "fatal error: out of memory"}
	for _, test := range []struct {
		saved search.Violation
		bug   string
		want  search.Verdict
	}{
		{memory, "", search.Held},
		{memory, "small machine", search.Inconclusive},
		{memory, "huge allocation", search.Violated},
		{search.Violation{Invariant: "live", Cause: "no answer"}, "", search.Held},
		{search.Violation{Invariant: "crash", Cause: "signal: killed"}, "", search.Held},
		{search.Violation{Invariant: "crash", Cause: "fatal error: newosproc", Message: threads}, "", search.Held},
		{search.Violation{Invariant: "crash", Cause: "exit status 2", Message: threads}, "", search.Held},
		{search.Violation{Invariant: "crash", Cause: "fatal error: concurrent map writes"}, "", search.Violated},
		{search.Violation{Invariant: "live", Cause: "deadlock"}, "", search.Violated},
	} {
		t.Run(test.saved.Cause+" "+test.bug, func(t *testing.T) {
			options := oneCase(t, "")
			record := mustRun(t, options, search.Held).Shards[0]
			failure := Failure{Suite: "part", Status: Open, Count: 1, Build: record.Build}
			failure.Invariant, failure.Cause = test.saved.Invariant, test.saved.Cause
			failure.Message = test.saved.Message
			failure.File = failure.caseFile()
			saved := casefile.Case{Suite: "part", Mode: casefile.Sampled}
			saved.Input = &fakeInput{Suite: "part", Values: []int{1, 2}}
			saved.Violation = test.saved
			content, err := saved.Encode()
			must(t, err)
			must(t, os.WriteFile(filepath.Join(options.Folder, failure.File), content, 0o600))
			record.Failures = []Failure{failure}
			saveRecord(t, options.Folder, record)
			t.Setenv(bugVariable, test.bug)
			mustRun(t, options, test.want)
		})
	}
}

func TestWorkersThatCannotStart(t *testing.T) {
	_, err := Run(t.Context(), oneCase(t, "no start"))
	wantError(t, err, "cannot start a worker: the process ended with exit status 2: runtime/cgo: pthread_create failed")
	wantError(t, err, "shard 0/1, seed 1")

	// The only worker replays an old case, and none can be started after it.
	options := oneCase(t, "one start")
	options.Workers = 1
	options.Corpus = t.TempDir()
	old := casefile.Case{Suite: "part", Mode: casefile.Sampled}
	old.Input = &fakeInput{Suite: "part", Values: []int{1}}
	_, err = old.Save(options.Corpus, "")
	must(t, err)
	summary := mustRun(t, options, search.Inconclusive)
	wantDoubt(t, summary, "went on without 1 of its 1 workers")
}

func TestASavedCaseIsLargeUnlessShownToBeSmall(t *testing.T) {
	s := &supervisor{Options: fakeOptions("")}
	saved, err := s.generate(worker.Variant{Suite: "part"}, 1)
	must(t, err)
	if s.mayBeLarge(saved) {
		t.Error("an ordinary case counts as large")
	}
	saved.Input = &fakeInput{Suite: "part", Values: []int{1}}
	if !s.mayBeLarge(saved) {
		t.Error("a case of unknown origin counts as small")
	}
	saved.Mode = casefile.Exact
	saved.ShrunkFrom = new(saved.Size())
	if s.mayBeLarge(saved) {
		t.Error("a shrunk case with a short schedule counts as large")
	}
}

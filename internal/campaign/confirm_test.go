package campaign

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/lockstep/lockstep/internal/explorer"
	"github.com/lockstep/lockstep/internal/explorer/casefile"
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
			if err != nil || summary.Verdict != explorer.Inconclusive {
				t.Fatalf("got %s, %v\n%s", summary.Verdict, err, summary.markdown())
			}
			wantDoubt(t, summary, want)
			t.Setenv(bugVariable, "")
			mustRun(t, options, explorer.Held)
		})
	}
}

func TestABugThatLooksLikeALimitStaysOpen(t *testing.T) {
	for bug, want := range map[string]string{
		"huge allocation": memoryCause,
		"panic once":      "panic: out of memory in the ring",
	} {
		t.Run(bug, func(t *testing.T) {
			options := oneCase(t, bug)
			if got := mustRun(t, options, explorer.Violated).Groups[0].Cause; got != want {
				t.Errorf("got cause %q, want %q", got, want)
			}
			t.Setenv(bugVariable, "")
			mustRun(t, options, explorer.Violated)
		})
	}
}

func TestAHangIsKnownByWhatItUses(t *testing.T) {
	const allowed = 200 * time.Millisecond
	for bug, limits := range map[string]usage{
		"stalled": {CPU: time.Hour, Blocked: allowed},
		"spin":    {CPU: allowed, Blocked: time.Hour},
	} {
		t.Run(bug, func(t *testing.T) {
			d := &driver{supervisor: &supervisor{Options: oneCase(t, bug)}}
			defer d.retire()
			one := request{Action: runCases, Lane: lane{Suite: "part"}, Seeds: []uint64{1}, Alone: true}
			if err := d.send(t.Context(), one); err != nil {
				t.Fatal(err)
			}
			_, err := d.receive(t.Context(), patience{silence: time.Minute, usage: &limits})
			died, _ := errors.AsType[*death](err)
			if died == nil || died.violationAlone(one.Lane).Cause != silenceCause {
				t.Errorf("got %v", err)
			}
		})
	}
	starved := &death{timeout: time.Hour, used: usage{CPU: time.Second}}
	if got := starved.violationAlone(lane{}); got.Invariant != unknownInvariant {
		t.Errorf("a case that got no processor time: %v", got)
	}
}

func TestAHangOnRealGoroutinesNeedsEvidenceOrMustRecur(t *testing.T) {
	for want, used := range map[Status]usage{Open: {Blocked: time.Minute}, Unsettled: {CPU: time.Second}} {
		d := &driver{supervisor: &supervisor{Options: oneCase(t, "")}}
		hang := Failure{Invariant: "live", Cause: "hang", Status: Open}
		hang.Message = "no progress for 1m0s on real goroutines"
		one := request{Action: runCases, Lane: lane{Suite: "part", Real: true}, Seeds: []uint64{1}}
		result, err := d.conclude(t.Context(), one, reply{Finding: &finding{Failure: hang}, used: used}, nil)
		if err != nil {
			t.Fatal(err)
		}
		if got := result.Finding.Failure; got.Status != want || got.mayBeTheMachine() {
			t.Errorf("after %+v: got %+v, want it %s", used, got, want)
		}
	}
}

func TestWhatTheReleaseBlamedOnTheCodeIsJudgedAnew(t *testing.T) {
	const threads = "the process ended with exit status 2\nruntime: failed to create new OS thread (have 5 already)"
	memory := explorer.Violation{Invariant: "crash", Cause: "fatal error: out of memory"}
	for _, test := range []struct {
		saved explorer.Violation
		bug   string
		want  explorer.Verdict
	}{
		{memory, "", explorer.Held},
		{memory, "small machine", explorer.Inconclusive},
		{memory, "huge allocation", explorer.Violated},
		{explorer.Violation{Invariant: "live", Cause: "no answer"}, "", explorer.Held},
		{explorer.Violation{Invariant: "crash", Cause: "signal: killed"}, "", explorer.Held},
		{explorer.Violation{Invariant: "crash", Cause: "fatal error: newosproc", Message: threads}, "", explorer.Held},
		{explorer.Violation{Invariant: "crash", Cause: "exit status 2", Message: threads}, "", explorer.Held},
		{explorer.Violation{Invariant: "crash", Cause: "fatal error: concurrent map writes"}, "", explorer.Violated},
		{explorer.Violation{Invariant: "live", Cause: "deadlock"}, "", explorer.Violated},
	} {
		t.Run(test.saved.Cause+" "+test.bug, func(t *testing.T) {
			options := oneCase(t, "")
			record := mustRun(t, options, explorer.Held).Shards[0]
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
	_, err = old.Save(options.Corpus)
	must(t, err)
	summary := mustRun(t, options, explorer.Inconclusive)
	wantDoubt(t, summary, "went on without 1 of its 1 workers")
}

func TestASavedCaseIsLargeUnlessShownToBeSmall(t *testing.T) {
	w := &worker{suites: fakeSuites()}
	saved, err := w.generate(lane{Suite: "part"}, 1)
	must(t, err)
	if w.mayBeLarge(saved) {
		t.Error("an ordinary case counts as large")
	}
	saved.Input = &fakeInput{Suite: "part", Values: []int{1}}
	if !w.mayBeLarge(saved) {
		t.Error("a case of unknown origin counts as small")
	}
	saved.Mode = casefile.Exact
	saved.ShrunkFrom = new(saved.Size())
	if w.mayBeLarge(saved) {
		t.Error("a shrunk case with a short schedule counts as large")
	}
}

func TestTheSizeOfARefusedAllocation(t *testing.T) {
	for stderr, want := range map[string]uint64{
		"runtime: out of memory: cannot allocate 400-byte block (1000 in use)":              1400,
		"fatal error: runtime: out of memory\nruntime.sysMapOS(0xc000, 0x1000, {0x5, 0x4})": 4096,
		"fatal error: runtime: out of memory\nruntime.sysMapOS(0xc000?, 0x1000?)":           7,
	} {
		if got := (&death{stderr: stderr, used: usage{Memory: 7}}).memoryWanted(); got != want {
			t.Errorf("%q: got %d, want %d", stderr, got, want)
		}
	}
}

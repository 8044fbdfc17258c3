//go:build unix

package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/check"
	"github.com/lockstep/lockstep/internal/check/checktest"
	"github.com/lockstep/lockstep/internal/search/explain"
)

// withSubject runs a command line in this process.
func withSubject(t *testing.T, subject string, arguments ...string) (string, error) {
	t.Helper()
	var out bytes.Buffer
	root := newRoot()
	root.SetOut(&out)
	root.SetArgs(append(arguments, "--subject", subject))
	err := root.ExecuteContext(t.Context())
	return out.String(), err
}

// subjectFailure checks a subject that must fail, and returns the shrunk failure and its file's text.
func subjectFailure(t *testing.T, suite, subject string) (*check.FailureReport, string) {
	t.Helper()
	out, err := withSubject(t, subject, "check", suite, "--seed", "1", "--cases", "200", "--json", "--out", t.TempDir())
	var report check.Report
	if !errors.Is(err, exitViolated) || json.Unmarshal([]byte(out), &report) != nil {
		t.Fatalf("got %v:\n%s", err, out)
	}
	failure := report.Suites[0].Failure
	if out, err := withSubject(t, subject, "replay", failure.File); !errors.Is(err, exitViolated) || !strings.Contains(out, failure.String()) {
		t.Fatalf("the replay gives %v:\n%s", err, out)
	}
	saved, err := os.ReadFile(failure.File)
	if err != nil {
		t.Fatal(err)
	}
	return failure, string(saved)
}

func compileSubject(t *testing.T, source string, flags ...string) string {
	t.Helper()
	if _, err := exec.LookPath("g++"); err != nil {
		if checktest.Long() {
			t.Fatal("the long tests need g++")
		}
		t.Skip("needs g++")
	}
	binary := filepath.Join(t.TempDir(), "subject")
	if out, err := exec.Command("g++", append(flags, "-std=c++17", "-o", binary, source)...).CombinedOutput(); err != nil {
		t.Fatalf("%v:\n%s", err, out)
	}
	return explain.ShellWord(binary)
}

func TestExampleSubjects(t *testing.T) {
	for _, example := range []struct{ suite, source, bug, shrunk string }{
		{"tracker", "tracker.cpp", "-DNARROW_MASK", "22 clusters, 1 scheduler"},
		{"heap", "heap.cpp", "-DROUND_DOWN", "64 bytes, window 1, 2 operations"},
		{"handoff", "ring.cpp", "-DDROP_ON_FULL", "capacity 1, 2 items"},
	} {
		t.Run(example.suite, func(t *testing.T) {
			cases := "8"
			if checktest.Long() {
				cases = "150"
			} else if example.suite != "tracker" {
				t.Skip("set LOCKSTEP_LONG=1")
			}
			source := filepath.Join("..", "..", "examples", "cpp", example.source)
			healthy := compileSubject(t, source)
			out, err := withSubject(t, healthy, "check", example.suite, "--seed", "1", "--cases", cases, "--out", t.TempDir())
			if err != nil || checktest.Long() && strings.Contains(out, "missed") {
				t.Fatalf("got %v:\n%s", err, out)
			}
			failure, saved := subjectFailure(t, example.suite, compileSubject(t, source, example.bug))
			if !strings.Contains(saved, `"summary": "`+example.shrunk) {
				t.Errorf("not shrunk to %s:\n%s", example.shrunk, saved)
			}
			if out, err := withSubject(t, healthy, "replay", failure.File); err != nil || !strings.Contains(out, "no longer fails") {
				t.Errorf("after the fix, the replay gives %v:\n%s", err, out)
			}
		})
	}
}

func TestSanitizedSubjects(t *testing.T) {
	if !checktest.Long() {
		t.Skip("set LOCKSTEP_LONG=1")
	}
	ring, err := os.ReadFile(filepath.Join("..", "..", "examples", "cpp", "ring.cpp"))
	if err != nil {
		t.Fatal(err)
	}
	for _, test := range []struct{ sanitizer, store, report string }{
		{"address", "slots_[head] = item;", "heap-buffer-overflow"},
		{"undefined", "slots_[head % slots_.size()] = item; volatile int wide = 1 << (30 + item); (void)wide;", "shift exponent"},
	} {
		source := filepath.Join(t.TempDir(), "ring.cpp")
		broken := strings.Replace(string(ring), "slots_[head % slots_.size()] = item;", test.store, 1)
		if err := os.WriteFile(source, []byte(broken), 0o600); err != nil {
			t.Fatal(err)
		}
		failure, _ := subjectFailure(t, "handoff", compileSubject(t, source, "-fsanitize="+test.sanitizer))
		if failure.String() != "crash: sanitizer report" || !strings.Contains(failure.Message, test.report) {
			t.Errorf("%s: got %v: %s", test.sanitizer, failure.Violation, failure.Message)
		}
	}
}

// shellRing is a subject that holds one item, and does something else when it should say that it is full.
func shellRing(settings, whenFull string) string {
	return `read hello; echo ready 1 ` + settings + `; while read verb number; do case $verb,$item in
		new,) echo ok 1;; push,) item=$number; echo ok;; push,*) ` + whenFull + `;;
		pop,) echo empty;; pop,*) echo ok $item; item=;; esac; done`
}

func TestCrashingSubjectIsShrunkAndNeverRunFromItsFile(t *testing.T) {
	crashing := shellRing("timeout_ms=60000", "echo 'out of '\"slots\" >&2; exit 9")
	failure, saved := subjectFailure(t, "handoff", crashing)
	if failure.Invariant != "crash" || failure.Operations != 2 || !strings.Contains(failure.Message, "out of slots") {
		t.Errorf("got %+v", failure)
	}
	if strings.Contains(saved, "read hello") {
		t.Errorf("the case holds the command:\n%s", saved)
	}
	_, quoted, _ := strings.Cut(failure.Replay, " --subject ")
	if echoed, err := exec.Command("sh", "-c", "printf %s "+quoted).Output(); string(echoed) != crashing {
		t.Errorf("a shell reads the printed command as %q: %v", echoed, err)
	}
	if out, err := withSubject(t, crashing, "shrink", failure.File, "--out", t.TempDir()); !errors.Is(err, exitViolated) || !strings.Contains(out, " --subject ") {
		t.Errorf("shrink gives %v:\n%s", err, out)
	}
	for _, verb := range []string{"replay", "shrink"} {
		root := newRoot()
		root.SetArgs([]string{verb, failure.File})
		if err := root.ExecuteContext(t.Context()); err == nil || !strings.Contains(err.Error(), "name that again with --subject") {
			t.Errorf("%s without a subject gives %v", verb, err)
		}
	}
}

func TestHangingSubjectIsShrunk(t *testing.T) {
	if !checktest.Long() {
		t.Skip("set LOCKSTEP_LONG=1")
	}
	if failure, _ := subjectFailure(t, "handoff", shellRing("timeout_ms=200", "sleep 600")); failure.String() != "live: subject hangs" || failure.Operations > 4 {
		t.Errorf("got %+v", failure)
	}
}

func TestSubjectsThatCannotBeChecked(t *testing.T) {
	const ready = "read hello; echo ready 1 "
	for _, test := range []struct{ subject, arguments, want string }{
		{"echo hello", "check heap", "does not speak the protocol"},
		{shellRing("timeout_ms=60000", "echo no room"), "check handoff --cases 50 --seed 1", `it printed "no room"`},
		{"true", "check", "exactly one suite"},
		{"true", "check engine", `not by "engine"`},
		{"", "check heap", "needs a command"},
		{"true", "check heap --fault narrow-mask", "not both"},
		{"true", "check tracker --clusters -1", "cluster count out of range"},
		{ready + "clusters=24", "check tracker --clusters 25", "declares clusters=24"},
		{ready + "schedulers=4", "check tracker --schedulers 5", "declares schedulers=4"},
		{ready + "min_schedulers=2", "check tracker --schedulers 1", "declares min_schedulers=2"},
		{ready + "min_schedulers=5 schedulers=4", "check tracker", "more than its schedulers=4"},
		{ready + "clusters=0", "check tracker", "clusters must be a number from 1 to"},
		{ready + "clusters=24 clusters=36", "check tracker", "declared twice, as 24 and as 36"},
		{ready + "min_window=3", "check heap", "a window is a power of two"},
		{shellHeap("", "holds=1; echo ok $first"), "check heap --cases 50 --seed 1", "declare min_window=N"},
		{"true", "replay ../../corpus/cases/narrow-mask.json", "lockstep's own runtime"},
	} {
		var status exitStatus // any other error exits 2
		if _, err := withSubject(t, test.subject, strings.Fields(test.arguments)...); err == nil || errors.As(err, &status) || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: got %v, want %q", test.arguments, err, test.want)
		}
	}
}

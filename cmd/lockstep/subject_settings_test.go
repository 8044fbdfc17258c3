//go:build unix

package main

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/search/explain"
)

func pythonSubject(t *testing.T, script string) string {
	t.Helper()
	if _, err := exec.LookPath("python3"); err != nil {
		t.Skip("needs python3")
	}
	return "python3 -S testdata/subjects/" + script
}

// shellHeap is a subject that refuses a window below 4, and does onNew for any other.
// It grants one block at a time if that sets $holds, and else puts every block at offset 0.
func shellHeap(settings, onNew string) string {
	return `read hello; echo ready 1 timeout_ms=60000 ` + settings + `; while read verb first second; do case $verb in
		new) bytes=$first; if [ $second -lt 4 ]; then echo refused; else ` + onNew + `; fi;;
		allocate) if [ $second -lt 1 ] || [ $second -gt $bytes ]; then echo refused
			elif [ $held ]; then echo full; else held=$holds; echo ok 0; fi;;
		release) held=; echo ok;; esac; done`
}

// checkSubject runs a seeded check, and fails the test unless it ends in want and prints text.
func checkSubject(t *testing.T, subject, arguments string, want error, text string) string {
	t.Helper()
	line := append(strings.Fields("check "+arguments), "--out", t.TempDir())
	if !strings.Contains(arguments, "--exhaustive") {
		line = append(line, "--seed", "1")
	}
	out, err := withSubject(t, subject, line...)
	if !errors.Is(err, want) || !strings.Contains(out, text) {
		t.Fatalf("check %s gives %v, want %v and %q:\n%s", arguments, err, want, text, out)
	}
	return out
}

func savedCase(output string) string {
	return regexp.MustCompile(`replay: .* replay (\S+) --subject`).FindStringSubmatch(output)[1]
}

// refusingTracker is a subject that has no cores, and takes none.
func refusingTracker(settings string) string {
	return `read hello; echo ready 1 timeout_ms=60000 schedulers=4 ` + settings + `
		while read verb rest; do case $verb in assign|share) echo refused;; *) echo ok;; esac; done`
}

func TestATrackerMustFitItsDevice(t *testing.T) {
	const tooSmall = "too small for the device: 24 clusters on 1 scheduler"
	declared, undeclared := refusingTracker("capacity=21 clusters=24"), refusingTracker("capacity=21")
	checkSubject(t, declared, "tracker --cases 1", exitViolated, tooSmall)
	checkSubject(t, declared, "tracker --exhaustive --cases 1", exitViolated, tooSmall)
	checkSubject(t, undeclared, "tracker --cases 1 --clusters 85", exitViolated, "85 clusters on 4 schedulers")
	file := savedCase(checkSubject(t, undeclared, "tracker --cases 1 --clusters 24 --schedulers 1", exitViolated, tooSmall))
	for _, test := range []struct {
		subject string
		want    error
	}{
		{refusingTracker("capacity=23"), exitViolated},
		{refusingTracker("clusters=20"), exitInconclusive},
	} {
		if out, err := withSubject(t, test.subject, "replay", file); !errors.Is(err, test.want) {
			t.Errorf("the replay gives %v, want %v:\n%s", err, test.want, out)
		}
	}
}

func TestATrackerThatFitsItsDeviceHolds(t *testing.T) {
	checkSubject(t, pythonSubject(t, "tracker.py 24 24"), "tracker --cases 8", nil, "HELD")
	checkSubject(t, pythonSubject(t, "tracker.py 21 24"), "tracker --cases 2 --schedulers 2", nil, "HELD")
	checkSubject(t, pythonSubject(t, "tracker.py 21 24"), "tracker --cases 2 --clusters 21", nil, "HELD")
	checkSubject(t, pythonSubject(t, "tracker.py 21"), "tracker --cases 2 --clusters 24", nil, "HELD")
}

func TestNoWindowBelowTheLeastIsSent(t *testing.T) {
	const sound, overlapping = "holds=1; echo ok $first", "echo ok $first"
	checkSubject(t, shellHeap("min_window=4", sound), "heap --cases 20", nil, "HELD")
	checkSubject(t, shellHeap("min_window=4", overlapping), "heap --exhaustive --cases 5", exitViolated, "new 64 4 ->")
	out := checkSubject(t, shellHeap("min_window=4", overlapping), "heap --cases 50", exitViolated, "window 4, 2 operations")
	out, err := withSubject(t, shellHeap("min_window=8", sound), "replay", savedCase(out))
	if !errors.Is(err, exitInconclusive) || !strings.Contains(out, "declares min_window=8") {
		t.Errorf("the replay gives %v:\n%s", err, out)
	}
}

func TestARingMayWaitButNotDrop(t *testing.T) {
	const waits = "timeout_ms=60000 push_waits=1"
	checkSubject(t, shellRing(waits, "echo ok"), "handoff --cases 200", exitViolated, "push 2 -> ok")
	checkSubject(t, shellRing(waits, "echo ok"), "handoff --exhaustive", exitViolated, "push 2 -> ok")
	checkSubject(t, pythonSubject(t, "blocking_ring.py"), "handoff --cases 20", nil, "2 of 2 goals")
}

func TestAKillThatDoesNotRecurIsNoVerdictOfAnExhaustiveSearch(t *testing.T) {
	// With a bound on preemptions no samples come first, so the search itself meets the kill.
	once := explain.ShellWord(filepath.Join(t.TempDir(), "once"))
	subject := `read hello; echo ready 1 timeout_ms=60000
		while read verb rest; do if mkdir ` + once + ` 2>/dev/null; then kill -s KILL $$; fi
		case $verb in new) echo ok 1;; *) echo empty;; esac; done`
	checkSubject(t, subject, "handoff --exhaustive --preemptions 0 --cases 1", exitInconclusive, "fails only sometimes")
}

func TestFailuresShowTheProtocolAndNoSource(t *testing.T) {
	source := regexp.MustCompile(`\w\.go:\d|is still running|try_push:|assigns `)
	for _, test := range []struct{ suite, subject, line string }{
		{"heap", shellHeap("min_window=4", "echo ok $first"), "allocate 1 1 -> ok 0"},
		{"handoff", shellRing("timeout_ms=60000", "exit 9"), "push 2 -> (the subject ends)"},
		{"tracker", `read hello; echo ready 1 timeout_ms=60000
			while read request; do case $request in "idle 3") echo ok 7;; *) echo ok;; esac; done`, "idle 3 -> ok 7"},
	} {
		checked := checkSubject(t, test.subject, test.suite+" --cases 50", exitViolated, test.line)
		replayed, _ := withSubject(t, test.subject, "replay", "--all-steps", savedCase(checked))
		file := filepath.Join(t.TempDir(), "page.html")
		_, _ = withSubject(t, test.subject, "report", savedCase(checked), "-o", file)
		page, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, text := range []string{checked, replayed, strings.ReplaceAll(string(page), `\u003e`, ">")} {
			if !strings.Contains(text, test.line) || source.MatchString(text) {
				t.Errorf("%s: want %q and not %q:\n%.2000s", test.suite, test.line, source.FindString(text), text)
			}
		}
	}
}

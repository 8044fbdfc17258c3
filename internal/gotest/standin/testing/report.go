package testing

import (
	"context"
	"fmt"
	"io"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/lockstep/lockstep/internal/frames"
	"github.com/lockstep/lockstep/internal/gotest/standin"
	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/search"
)

// shownLogs is how many of a test's last log lines its failure shows.
const shownLogs = 5

// placeLine matches a line of a call stack, such as testify prints.
var placeLine = regexp.MustCompile(`(?m)\n\s+\S.*\.(go|s):\d+$`)

func withoutMachinery(message string) string {
	return placeLine.ReplaceAllStringFunc(message, func(line string) string {
		if frames.IsMachinery("", strings.TrimSpace(line)) {
			return ""
		}
		return line
	})
}

func (t *T) fail(message string) {
	if t.m == nil {
		set(&t.failed)
		return
	}
	standin.Self().Do(func() {}) // a thread that is only being unwound ends here
	place, lines := t.place(), []string{}
	if reason := standin.Distrusted(); reason != "" {
		t.m.Env.GiveUp("it fails at " + place + ", but " + reason)
	}
	for line := range each(&t.logs) {
		if lines = append(lines, "logged: "+line); len(lines) == shownLogs {
			break
		}
	}
	message = strings.ReplaceAll(withoutMachinery(message), "\t", " ")
	lines = append(lines, t.name+": "+place+": "+strings.TrimSpace(message))
	slices.Reverse(lines)
	t.m.Env.Fail(search.Violation{Invariant: "test", Cause: "fails at " + place, Message: strings.Join(lines, "\n")})
}

// place is the innermost line of the program's that is not in a helper.
func (t *T) place() string {
	helpers := map[string]bool{}
	for test := t; test != nil; test = test.parent {
		for caller := range each(&test.helpers) {
			frame, _ := runtime.CallersFrames([]uintptr{caller}).Next()
			helpers[frames.FunctionName(frame.Function)] = true
		}
	}
	place := "its end"
	for _, frame := range seamrun.Callers() {
		if place = frame.String(); !helpers[frame.Function] {
			break
		}
	}
	return place
}

// Helper is testing.T.Helper.
func (t *T) Helper() {
	var caller [1]uintptr
	runtime.Callers(2, caller[:])
	if !contains(&t.helpers, caller[0]) {
		push(&t.helpers, caller[0])
	}
}

// Name is testing.T.Name.
func (t *T) Name() string { return t.name }

// Fail is testing.T.Fail.
func (t *T) Fail() { t.fail("failed") }

// FailNow is testing.T.FailNow.
func (t *T) FailNow() { t.Fatal("failed") }

// Failed is testing.T.Failed.
func (t *T) Failed() bool { return standin.Peek(&t.failed) }

// Error is testing.T.Error.
func (t *T) Error(values ...any) { t.fail(fmt.Sprintln(values...)) }

// Errorf is testing.T.Errorf.
func (t *T) Errorf(format string, values ...any) { t.fail(fmt.Sprintf(format, values...)) }

// Fatal is testing.T.Fatal.
func (t *T) Fatal(values ...any) {
	t.Error(values...)
	runtime.Goexit()
}

// Fatalf is testing.T.Fatalf.
func (t *T) Fatalf(format string, values ...any) { t.Fatal(fmt.Sprintf(format, values...)) }

// Log is testing.T.Log.
func (t *T) Log(values ...any) { push(&t.logs, strings.TrimSpace(fmt.Sprintln(values...))) }

// Logf is testing.T.Logf.
func (t *T) Logf(format string, values ...any) { t.Log(fmt.Sprintf(format, values...)) }

// Attr is testing.T.Attr.
func (t *T) Attr(key, value string) { t.Log(key, value) }

// Output is testing.T.Output.
func (t *T) Output() io.Writer { return logWriter{t} }

type logWriter struct{ t *T }

func (w logWriter) Write(text []byte) (int, error) {
	w.t.Log(string(text))
	return len(text), nil
}

// Skip is testing.T.Skip.
func (t *T) Skip(...any) { t.SkipNow() }

// Skipf is testing.T.Skipf.
func (t *T) Skipf(string, ...any) { t.SkipNow() }

// Skipped is testing.T.Skipped.
func (t *T) Skipped() bool { return standin.Peek(&t.skipped) }

// Cleanup is testing.T.Cleanup.
func (t *T) Cleanup(f func()) { push(&t.cleanups, f) }

// Context is testing.T.Context.
func (t *T) Context() context.Context { return t.ctx }

// Deadline reports that there is none.
func (t *T) Deadline() (deadline time.Time, ok bool) { return time.Time{}, false }

// Setenv is testing.T.Setenv.
func (t *T) Setenv(key, value string) {
	previous, wasSet := os.LookupEnv(key)
	if err := os.Setenv(key, value); err != nil {
		t.Fatalf("cannot set environment variable: %v", err)
	}
	t.Cleanup(func() {
		// Neither can fail, since the key has just been accepted.
		if wasSet {
			_ = os.Setenv(key, previous)
		} else {
			_ = os.Unsetenv(key)
		}
	})
}

// TempDir makes the run inconclusive.
func (t *T) TempDir() string {
	standin.Escape("calls t.TempDir")
	return ""
}

// ArtifactDir makes the run inconclusive.
func (t *T) ArtifactDir() string {
	standin.Escape("calls t.ArtifactDir")
	return ""
}

// Chdir makes the run inconclusive.
func (t *T) Chdir(string) { standin.Escape("calls t.Chdir") }

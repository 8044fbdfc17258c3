package gotest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/search"
)

// failsPlainly reports whether any of so many runs of a test fails under plain Go.
func failsPlainly(t *testing.T, binary *Binary, test string, runs string) bool {
	t.Helper()
	file, err := binary.plainFile(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	timeout := "-test.timeout=5m"
	if strings.Contains(test, "SleepsHoldingMutex") {
		timeout = "-test.timeout=2s" // it hangs
	}
	command := exec.CommandContext(t.Context(), file, "-test.run=^"+test+"$", "-test.count="+runs, "-test.failfast", timeout)
	command.Dir, command.Env = binary.layout.Folder, append(os.Environ(), "PLAIN_GO=1")
	return command.Run() != nil
}

// conform runs each test of some packages under both plain Go and lockstep, and compares the outcomes.
func conform(t *testing.T, plainRuns string, schedules int, want search.Verdict, patterns ...string) {
	t.Helper()
	builder, err := NewBuilder(t.Context(), subjects(t, false, patterns...))
	if err != nil {
		t.Fatal(err)
	}
	defer builder.Close()
	var reports []Report
	exploration := newSearch(t, "", schedules)
	exploration.Done = func(report Report) { reports = append(reports, report) }
	if err := exploration.Explore(t.Context(), builder); err != nil || len(reports) == 0 {
		t.Fatal(len(reports), err)
	}
	binaries := map[string]*Binary{}
	for _, report := range reports {
		if binaries[report.Package] == nil {
			binaries[report.Package] = &Binary{builder: builder, path: report.Package, folder: t.TempDir()}
			binaries[report.Package].layout.Folder = builder.listed[report.Package].Dir
		}
		if report.Verdict != want {
			t.Errorf("%s: want %s under lockstep, got %s: %s", &report.Input, want, report.Verdict, detail(report.Outcome))
		}
		// These need a rare order of goroutines, which plain Go need not show on every machine.
		if report.Test == "TestChildIsCancelledWithParent" || report.Test == "TestLogAfterEnd" {
			continue
		}
		if failsPlainly(t, binaries[report.Package], report.Test, plainRuns) != (want == search.Violated) {
			t.Errorf("%s: plain Go disagrees that it is %s", &report.Input, want)
		}
	}
}

func TestFilesAndNetworksConformToGo(t *testing.T) {
	t.Parallel()
	conform(t, "1", 30, search.Held, "./world")
}

func TestWhatPassesInGoHolds(t *testing.T) {
	long(t)
	packages, _ := filepath.Glob("testdata/subjects/holds/*/*_test.go")
	patterns := []string{"./correct", "./holds"}
	for _, file := range packages {
		// Go 1.27 has no old timers.
		if name := filepath.Base(filepath.Dir(file)); name != "oldtimers" || hasOldTimers(t) {
			patterns = append(patterns, "./holds/"+name)
		}
	}
	conform(t, "1", 20, search.Held, patterns...)
}

func TestWhatFailsInGoIsViolated(t *testing.T) {
	long(t)
	conform(t, "200", 500, search.Violated, "./fails")
}

package gotest

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/driver"
	"github.com/lockstep/lockstep/internal/gotest/testjob"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/casefile"
)

// generated selects packages that are in lockstep's own module, and so can import rapid and linear.
func generated(race bool, name string) Options {
	return Options{Folder: ".", Patterns: []string{"./testdata/generated/" + name}, Race: race}
}

func withFuzz(pattern string) func(*Search) {
	return func(s *Search) { s.Fuzz = regexp.MustCompile(pattern) }
}

// reopened takes each failure from its file, as a later command would.
func reopened(t *testing.T, reports map[string]Report) map[string]Report {
	t.Helper()
	reports = maps.Clone(reports)
	for test, report := range reports {
		if report.Failed != nil {
			saved, err := casefile.Load(report.File, Inputs)
			if err != nil {
				t.Fatal(err)
			}
			report.Failed = saved
			reports[test] = report
		}
	}
	return reports
}

func TestPropertiesShrinkAndReplay(t *testing.T) {
	long(t)
	before := snapshot(t, "testdata/generated")
	reports := explore(t, generated(false, "properties"), "", 300)
	replayAll(t, generated(false, "properties"), reopened(t, reports), 3)
	if text := detail(reports["TestStateMachine"].Outcome); strings.Count(text, "draw action") != 3 {
		t.Errorf("want three actions in %s", text)
	}
	checkWants(t, reports, "../generated/properties")
	if !maps.Equal(before, snapshot(t, "testdata/generated")) {
		t.Error("a fail file was written")
	}
}

func TestAnInputShrinksWithItsSchedule(t *testing.T) {
	t.Parallel()
	report := explore(t, generated(false, "properties"), "InputAndSchedule", 300)["TestInputAndSchedule"]
	if text := detail(report.Outcome); !strings.Contains(text, "[]int{5, 5}") || !strings.Contains(text, ", 1 preemption") {
		t.Errorf("got %s", text)
	}
}

func TestFuzzTargetsAreMutatedOnlyIfAsked(t *testing.T) {
	long(t)
	options := generated(false, "fuzzed")
	reports := explore(t, options, "", 15_000, withFuzz("."))
	checkWants(t, reports, "../generated/fuzzed")
	replayAll(t, options, reopened(t, reports), 3)
	for test, report := range explore(t, options, "", 100) {
		if fails := test == "FuzzFromFile"; fails != strings.Contains(detail(report.Outcome), "/needle: ") ||
			fails == (report.Verdict == search.Held) {
			t.Errorf("with its seeds alone, %s is %s: %s", test, report.Verdict, detail(report.Outcome))
		}
	}
}

func TestObjectsAreCheckedBesideTheirReferences(t *testing.T) {
	long(t)
	options := generated(false, "objects")
	reports := explore(t, options, "", 1000, func(s *Search) { s.Leaks = true })
	checkWants(t, reports, "../generated/objects")
	replayAll(t, options, reopened(t, reports), 3)
	trace := reports["TestLostUpdate"].Trace
	if len(trace.History) != 2 {
		t.Errorf("the trace has the calls %v", trace.History)
	}
	for _, step := range trace.Steps {
		if len(step.Frames) > 0 && filepath.Base(step.Frames[0].File) != "objects_test.go" {
			t.Errorf("the trace has a step of the checker's own: %+v", step)
		}
	}
}

func TestCheckersHaveNoRacesOfTheirOwn(t *testing.T) {
	long(t)
	needC(t)
	checkWants(t, explore(t, generated(true, "objects"), "TestQueue|Roles|Goroutine", 100))
	checkWants(t, explore(t, generated(true, "properties"), "Every|Some|Holds", 30))
}

func TestAVariableThatKernelsCaptureIsARace(t *testing.T) {
	long(t)
	needC(t)
	reports := explore(t, generated(true, "kernels"), "Captured|Declared", 500)
	if failed := reports["TestCaptured"].Failed; failed == nil || failed.Violation.Invariant != "race" {
		t.Errorf("captured: got %+v", reports["TestCaptured"].Outcome)
	}
	if declared := reports["TestDeclared"]; declared.Verdict != search.Held {
		t.Errorf("declared: got %+v", declared.Outcome)
	}
}

func TestGeneratedValuesWorkWithAProcessForEachSchedule(t *testing.T) {
	if os.Getenv("LOCKSTEP_LONG") != "1" {
		t.Skip("set LOCKSTEP_LONG=1")
	}
	t.Setenv(resetVariable, "process")
	if report := explore(t, generated(false, "objects"), "LostUpdate", 100)["TestLostUpdate"]; report.Failed == nil {
		t.Errorf("got %+v", report.Outcome)
	}
	if report := explore(t, generated(false, "fuzzed"), "^$", 500, withFuzz("Rapid"))["FuzzRapid"]; report.Failed == nil {
		t.Errorf("got %+v", report.Outcome)
	}
}

// The tests of package changing read CHANGE, which stands for an edit of their source.
func TestACasePassesOnlyIfItsValuesAreCheckedAgain(t *testing.T) {
	if os.Getenv("LOCKSTEP_LONG") != "1" {
		t.Skip("set LOCKSTEP_LONG=1")
	}
	reports := reopened(t, explore(t, generated(false, "changing"), "", 300, withFuzz(".")))
	for _, each := range []struct {
		test, change string
		holds        bool
	}{
		{"TestValue", "fixed", true}, {"TestValue", "draws first", false}, {"TestValue", "other range", false},
		{"TestValue", "skips", false}, {"TestValue", "renamed", false},
		{"TestMachine", "fixed", true}, {"FuzzValue", "fixed", true}, {"FuzzValue", "skips", false},
	} {
		t.Setenv("CHANGE", each.change)
		saved := reports[each.test].Failed
		handler, release, err := Open(t.Context(), Options{Folder: "."}, saved)
		if err != nil {
			t.Fatal(err)
		}
		outcome, err := handler.Do(t.Context(), driver.Request{Action: driver.Sample, Case: saved, Schedules: 3})
		release()
		if err != nil || outcome.Verdict != search.Held || outcome.Skipped == each.holds {
			t.Errorf("%+v: got %+v, %v", each, outcome, err)
		}
	}
}

func TestWhatChecksNothingDoesNotHold(t *testing.T) {
	long(t)
	reports := explore(t, generated(false, "vacuous"), "", 200, withFuzz("Skips"))
	for test, want := range map[string]string{
		"TestAllInputsSkipped": "all of its 200 inputs", "TestNothingSideBySide": "all of its 200 inputs",
		"FuzzSkips": "skipped all of its 200 inputs", "TestAssertsOnAllChecks": "passes under plain go test",
		"TestStartsAProcess": "[rapid] draw n: ",
	} {
		if report := reports[test]; report.Verdict != search.Inconclusive || !strings.Contains(report.Reason, want) {
			t.Errorf("%s: want inconclusive with %q, got %+v", test, want, report.Outcome)
		}
	}
	if report := reports["FuzzWithoutSeeds"]; !report.Skipped {
		t.Errorf("got %+v", report.Outcome)
	}
}

const rapidTest = `package user

import (
	"testing"

	"pgregory.net/rapid"
)

func TestNeedle(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		if rapid.Uint64().Draw(t, "n") == 0x123456789abcdef {
			t.Fatal("found")
		}
	})
}
`

// rapidProgram has a failure that only a fail file leads to.
func rapidProgram(t *testing.T) Options {
	t.Helper()
	return counterProgram(t, map[string]string{
		"user/main.go": "package user\n", "user/main_test.go": rapidTest, "user/go.sum": read(t, "../../go.sum"),
		"user/go.mod": "module example.com/user\n\ngo 1.25\n\nrequire pgregory.net/rapid v1.3.0\n",
		"user/testdata/rapid/TestNeedle/TestNeedle-1.fail": "v0.4.8#0\n0x1f200000000000\n0x123456789abcdef\n",
	})
}

func TestRapidIsDrivenWhereverItsSourceIs(t *testing.T) {
	long(t)
	for _, command := range []string{"version", "mod vendor", "work init ."} {
		options := rapidProgram(t)
		goCommand(t, options.Folder, strings.Fields(command)...)
		before := snapshot(t, options.Folder)
		report := explore(t, options, "", 20)["TestNeedle"]
		if report.Failed == nil || report.Failed.Input.(*testjob.Input).Draws == nil {
			t.Errorf("after go %s: got %+v", command, report.Outcome)
		}
		if !maps.Equal(before, snapshot(t, options.Folder)) {
			t.Errorf("after go %s: the user's files changed", command)
		}
	}
}

func TestARapidThatCannotBeDrivenIsInconclusive(t *testing.T) {
	long(t)
	options := rapidProgram(t)
	goCommand(t, options.Folder, "mod", "vendor")
	for name, text := range snapshot(t, filepath.Join(options.Folder, "vendor")) {
		if err := os.WriteFile(name, []byte(strings.ReplaceAll(text, "loadFailFile", "renamed")), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	report := explore(t, options, "", 20)["TestNeedle"]
	if report.Verdict != search.Inconclusive || !strings.Contains(report.Reason, "release of rapid") {
		t.Errorf("got %+v", report.Outcome)
	}
}

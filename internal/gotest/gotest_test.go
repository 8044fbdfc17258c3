package gotest

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	_ "github.com/lockstep/lockstep" // embeds what is carried into the tests' builds

	"github.com/lockstep/lockstep/internal/driver"
	"github.com/lockstep/lockstep/internal/gotest/patch"
	"github.com/lockstep/lockstep/internal/gotest/testjob"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/casefile"
	"github.com/lockstep/lockstep/internal/search/explain"
)

func long(t *testing.T) {
	t.Helper()
	if os.Getenv("LOCKSTEP_LONG") != "1" {
		t.Skip("set LOCKSTEP_LONG=1")
	}
	t.Parallel()
}

func subjects(t *testing.T, race bool, patterns ...string) Options {
	t.Helper()
	folder, err := filepath.Abs("testdata/subjects")
	if err != nil {
		t.Fatal(err)
	}
	return Options{Folder: folder, Patterns: patterns, Race: race}
}

// newSearch is bounded by schedules, so that no verdict depends on the machine's speed.
func newSearch(t *testing.T, run string, schedules int) *Search {
	t.Helper()
	return &Search{Run: run, Seed: 1, Budget: 24 * time.Hour, Schedules: schedules, Out: t.TempDir()}
}

func explore(t *testing.T, options Options, run string, schedules int, rules ...func(*Search)) map[string]Report {
	t.Helper()
	builder, err := NewBuilder(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	defer builder.Close()
	reports := map[string]Report{}
	exploration := newSearch(t, run, schedules)
	for _, rule := range rules {
		rule(exploration)
	}
	exploration.Done = func(report Report) { reports[report.Test] = report }
	if err := exploration.Explore(t.Context(), builder); err != nil {
		t.Fatal(err)
	}
	if len(reports) == 0 {
		t.Fatal("no test ran")
	}
	return reports
}

// detail is what the user is told.
func detail(outcome driver.Outcome) string {
	if outcome.Failed == nil {
		return outcome.Reason
	}
	return outcome.Explain(explain.Options{})
}

var (
	testLine = regexp.MustCompile(`^func ((?:Test|Fuzz)\w+)`)
	wantLine = regexp.MustCompile(`// want (Test\w+ )?(unplaced )?(\w+): (.*)`)
)

// checkWants compares reports with the "want" comments in a package. A test
// without one must hold.
func checkWants(t *testing.T, reports map[string]Report, folders ...string) {
	t.Helper()
	reports = maps.Clone(reports)
	var files []string
	for _, folder := range folders {
		found, _ := filepath.Glob(filepath.Join("testdata/subjects", folder, "*.go"))
		files = append(files, found...)
	}
	for _, file := range files {
		test := ""
		for i, line := range strings.Split(read(t, file), "\n") {
			if match := testLine.FindStringSubmatch(line); match != nil {
				test = match[1]
			}
			want := wantLine.FindStringSubmatch(line)
			if want == nil {
				continue
			}
			if want[1] != "" {
				test = strings.TrimSpace(want[1])
			}
			report, place := reports[test], fmt.Sprintf("%s:%d", filepath.Base(file), i+1)
			if want[2] != "" {
				place = filepath.Base(file)
			}
			if string(report.Verdict) != want[3] || !strings.Contains(detail(report.Outcome), want[4]) || !strings.Contains(detail(report.Outcome), place) {
				t.Errorf("%s: want %s with %q at %s, got %s: %s", test, want[3], want[4], place, report.Verdict, detail(report.Outcome))
			}
			delete(reports, test)
		}
	}
	for test, report := range reports {
		if report.Verdict != search.Held || report.Skipped {
			t.Errorf("%s: want held, got %+v", test, report.Outcome)
		}
	}
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func snapshot(t *testing.T, folder string) map[string]string {
	t.Helper()
	files := map[string]string{}
	err := filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files[path] = read(t, path)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func goCommand(t *testing.T, folder string, arguments ...string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), "go", arguments...)
	command.Dir = folder
	if output, err := command.CombinedOutput(); err != nil {
		t.Fatalf("go %s: %v\n%s", strings.Join(arguments, " "), err, output)
	}
}

func TestCorrectTestsHoldAndNoFileChanges(t *testing.T) {
	t.Parallel()
	before := snapshot(t, "testdata")
	checkWants(t, explore(t, subjects(t, false, "./correct"), "", 3), "correct")
	if !maps.Equal(before, snapshot(t, "testdata")) {
		t.Error("the user's files changed")
	}
}

func TestFailuresAndEscapesNameTheirPlace(t *testing.T) {
	long(t)
	checkWants(t, explore(t, subjects(t, false, "./faulty"), "", 1000), "faulty")
}

func TestSCTBench(t *testing.T) {
	long(t)
	checkWants(t, explore(t, subjects(t, false, "./sctbench"), "", 500), "sctbench")
}

func needC(t *testing.T) {
	t.Helper()
	if output, _ := exec.CommandContext(t.Context(), "go", "env", "CGO_ENABLED").Output(); strings.TrimSpace(string(output)) != "1" {
		t.Skip("there is no C compiler")
	}
}

func TestNothingOutsideControlPassesOrHangs(t *testing.T) {
	long(t)
	checkWants(t, explore(t, subjects(t, false, "./foreign"), "", 2), "foreign")
}

func TestCIsResetOrInconclusive(t *testing.T) {
	long(t)
	needC(t)
	checkWants(t, explore(t, subjects(t, false, "./withc"), "", 5), "withc")
}

func TestWhatIsOutsideIsInconclusiveWithItsPlace(t *testing.T) {
	t.Setenv("SHARED_FILE", filepath.Join(t.TempDir(), "shared"))
	checkWants(t, explore(t, subjects(t, false, "./outside"), "", 500), "outside")
}

func TestATestThatWritesOutsideItsFolderNeedsLeave(t *testing.T) {
	file := filepath.Join(t.TempDir(), "shared")
	t.Setenv("SHARED_FILE", file)
	saved := &casefile.Case{Suite: testjob.Suite, Failure: search.Failure{Input: &testjob.Input{
		Package: "example.com/subjects/outside", Test: "TestOneFileOfThePackage", Engine: testjob.OnRuntime,
	}}}
	handler, release, err := Open(t.Context(), subjects(t, false), saved)
	if err != nil {
		t.Fatal(err)
	}
	defer release()
	process := handler.(testProcess)
	for _, process.mayWrite = range []bool{false, true} {
		outcome, err := process.Do(t.Context(), driver.Request{Action: driver.Sample, Case: saved, Schedules: 3})
		if err != nil || strings.HasPrefix(outcome.Reason, testjob.WritesOutside) == process.mayWrite {
			t.Errorf("with leave %t: got %+v, %v", process.mayWrite, outcome, err)
		}
	}
}

func TestAProcessForEachScheduleGivesTheSameCase(t *testing.T) {
	options := counterProgram(t, nil)
	fast := findLostUpdate(t, options)
	t.Setenv(resetVariable, "process")
	handler, release, err := Open(t.Context(), options, fast.Failed)
	if err != nil {
		t.Fatal(err)
	}
	defer release()
	outcome, err := handler.Do(t.Context(), driver.Request{Action: driver.Replay, Case: fast.Failed})
	if err != nil || detail(outcome) != detail(fast.Outcome) {
		t.Errorf("got %s, %v; want %s", detail(outcome), err, detail(fast.Outcome))
	}
	checkWants(t, explore(t, subjects(t, false, "./world"), "Pipe|Deadlines|AsItBegan", 2))
}

func TestRunSelectsWhatGoTestDoes(t *testing.T) {
	long(t)
	for pattern, want := range map[string]string{
		"TestA/ok|TestB": "TestB: ", "TestTable/empty queue": "TestTable/empty_queue: ",
		"^TestTable$/^GET_$/^users$": "TestTable/GET_/users: ", "TestTable/dup#01": "TestTable/dup#01: ",
		"TestTable/#00": "TestTable/#00: ", "TestTable/typo|Table/dup#": "TestTable/dup#01: ", "TestTable/typo": "",
	} {
		got := ""
		for _, report := range explore(t, subjects(t, false, "./selection"), pattern, 1) {
			if report.Failed != nil {
				got += report.Failed.Violation.Message
			}
			if report.Unmatched != (want == "") {
				t.Errorf("%s: %s is unmatched: %t", pattern, report.Test, report.Unmatched)
			}
		}
		if !strings.HasPrefix(got, want) || want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", pattern, got, want)
		}
	}
}

func TestFlagsComeFromGOFLAGS(t *testing.T) {
	t.Setenv("GOFLAGS", "-short '-ldflags=-X example.com/subjects/flags.Version=1'")
	checkWants(t, explore(t, subjects(t, false, "./flags"), "", 1))
}

func TestTheUsersCompilerFlagsKeepAtomicsAsSteps(t *testing.T) {
	t.Setenv("GOFLAGS", "-gcflags=-l")
	if report := explore(t, subjects(t, false, "./faulty"), "TestLostUpdate", 200)["TestLostUpdate"]; report.Failed == nil {
		t.Errorf("got %+v", report.Outcome)
	}
}

func TestRaceDetectorSeesOnlyTrueRaces(t *testing.T) {
	long(t)
	needC(t)
	const allButCrowds = "^Test([^C]|C[^r])" // thousands of goroutines are slow here
	reports := explore(t, subjects(t, true, "./correct", "./world", "./races"), allButCrowds, 8)
	replayAll(t, subjects(t, true), reports, 20)
	// The race is that of whichever test comes to the variable second.
	if one, two := reports["TestParallelOne"], reports["TestParallelTwo"]; (one.Failed == nil) == (two.Failed == nil) {
		t.Errorf("side by side, got %s and %s", one.Verdict, two.Verdict)
	}
	delete(reports, "TestParallelOne")
	delete(reports, "TestParallelTwo")
	checkWants(t, reports, "races")
}

func TestOldModulesKeepTheirTimers(t *testing.T) {
	long(t)
	if !hasOldTimers(t) {
		t.Skip("Go 1.27 has no old timers")
	}
	options := subjects(t, false, "./timers")
	options.Folder = filepath.Join(options.Folder, "../old")
	if report := explore(t, options, "", 8)["TestTimersKeepStaleValues"]; report.Verdict != search.Held {
		t.Errorf("got %+v", report.Outcome)
	}
}

func TestWhatCannotBeBuiltIsRefused(t *testing.T) {
	t.Parallel()
	for pattern, want := range map[string]string{
		"./uncompilable":  "uncompilable_test.go:5:34: undefined: missing",
		"./absent":        "absent",
		"example.com/old": "no test files",
	} {
		builder, err := NewBuilder(t.Context(), subjects(t, false, pattern))
		if err == nil {
			err = new(Search).Explore(t.Context(), builder)
			builder.Close()
		}
		if err == nil || errors.Is(err, patch.ErrMisfit) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", pattern, err, want)
		}
	}
}

const (
	counter = `package counter

import "sync/atomic"

func Increment(n *atomic.Int32) { n.Store(n.Load() + 1) }
`
	counterTest = `package main

import (
	"sync"
	"sync/atomic"
	"testing"

	counter "example.com/counter/v2"
)

func TestCount(t *testing.T) {
	t.Run("unwanted", func(t *testing.T) { t.Fatal("it ran") })
	t.Run("wanted", func(t *testing.T) {
		var n atomic.Int32
		var group sync.WaitGroup
		group.Go(func() { counter.Increment(&n) })
		counter.Increment(&n)
		if group.Wait(); n.Load() != 2 {
			t.Fatal("lost an update")
		}
	})
}
`
)

// counterProgram writes a command whose bug is in another module.
func counterProgram(t *testing.T, extra map[string]string) Options {
	t.Helper()
	texts := map[string]string{
		"user/main.go": "package main\n\nfunc main() {}\n", "user/main_test.go": counterTest,
		"user/go.mod":    "module example.com/user\n\ngo 1.25\n\nrequire example.com/counter/v2 v2.0.0\n\nreplace example.com/counter/v2 => ../counter\n",
		"counter/go.mod": "module example.com/counter/v2\n\ngo 1.19\n", "counter/counter.go": counter,
	}
	maps.Copy(texts, extra)
	files, root := fstest.MapFS{}, filepath.Join(t.TempDir(), "with space")
	for name, text := range texts {
		files[name] = &fstest.MapFile{Data: []byte(text)}
	}
	if err := os.CopyFS(root, files); err != nil {
		t.Fatal(err)
	}
	return Options{Folder: filepath.Join(root, "user"), Patterns: []string{"."}}
}

func findLostUpdate(t *testing.T, options Options) Report {
	t.Helper()
	report := explore(t, options, "Count/^wanted", 1000)["TestCount"]
	if report.Failed == nil || report.Failed.Schedule.Preemptions() != 1 || !strings.Contains(detail(report.Outcome), "counter.go:5") {
		t.Fatalf("want a lost update with one preemption in counter.go, got %+v", report.Outcome)
	}
	return report
}

func TestABugInADependencyIsFoundAndShrunk(t *testing.T) {
	t.Parallel()
	findLostUpdate(t, counterProgram(t, nil))
}

func TestWorkspaces(t *testing.T) {
	long(t)
	findLostUpdate(t, counterProgram(t, map[string]string{
		"go.work": "go 1.25\n\nuse ./user\nuse ./counter\n", "user/go.mod": "module example.com/user\n\ngo 1.25\n",
	}))
}

func TestVendoredModules(t *testing.T) {
	long(t)
	options := counterProgram(t, nil)
	goCommand(t, options.Folder, "mod", "vendor")
	if err := os.RemoveAll(filepath.Join(options.Folder, "../counter")); err != nil {
		t.Fatal(err)
	}
	findLostUpdate(t, options)
}

func TestReplayFailsUntilTheCodeChanges(t *testing.T) {
	long(t)
	options := counterProgram(t, nil)
	saved := findLostUpdate(t, options).Failed
	options.Patterns = nil
	for _, step := range []struct {
		body    string
		verdict search.Verdict
		detail  string
	}{
		{"n.Store(n.Load() + 1)", search.Violated, "lost an update"},
		{"n.Store(n.Load()*0 + 2)", search.Held, ""},
		{"n.Add(1)", search.Inconclusive, "diverged at step"},
	} {
		source := strings.Replace(counter, "n.Store(n.Load() + 1)", step.body, 1)
		if err := os.WriteFile(filepath.Join(options.Folder, "../counter/counter.go"), []byte(source), 0o600); err != nil {
			t.Fatal(err)
		}
		handler, release, err := Open(t.Context(), options, saved)
		if err != nil {
			t.Fatal(err)
		}
		outcome, err := handler.Do(t.Context(), driver.Request{Action: driver.Replay, Case: saved})
		release()
		if err != nil || outcome.Verdict != step.verdict || !strings.Contains(detail(outcome), step.detail) {
			t.Errorf("%s: got %+v, %v", step.body, outcome, err)
		}
	}
}

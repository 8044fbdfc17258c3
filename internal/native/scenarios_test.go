package native

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lockstep/lockstep/internal/driver"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/casefile"
)

// explore returns the report on each test of a program.
func explore(t *testing.T, schedules int, program string, arguments ...string) (reports []Report) {
	t.Helper()
	exploration := Search{Seed: 1, Budget: time.Hour, Schedules: schedules, Out: t.TempDir()}
	exploration.Done = func(report Report) { reports = append(reports, report) }
	whole := Input{Program: program, Arguments: arguments, MaxDelay: search.UsualDelay.String()}
	if err := exploration.Plan(t.Context(), whole); err != nil {
		t.Fatal(err)
	}
	if err := exploration.Explore(t.Context()); err != nil {
		t.Fatal(err)
	}
	return reports
}

// sampleOnly leaves out shrinking, which would take most of the time.
func sampleOnly(t *testing.T, program string, arguments ...string) Report {
	t.Helper()
	report := Report{Input: Input{Program: program, Arguments: arguments, MaxDelay: search.UsualDelay.String()}}
	of := newDriver(report.Input)
	defer of.Close()
	report.Outcome = of.Sample(t.Context(), of.CaseOf(new(report.Input), 1), driver.Limits{Schedules: 200})
	if report.Failed != nil {
		var err error
		if report.File, err = report.Failed.Save(t.TempDir(), ""); err != nil {
			t.Fatal(err)
		}
	}
	return report
}

// expect checks a report, and that its failure, if it has one, replays from its file.
func expect(t *testing.T, report Report, verdict search.Verdict, pattern string) {
	t.Helper()
	said := report.Reason
	if report.Failed != nil {
		said = report.Failed.Violation.String() + ": " + report.Failed.Violation.Message
	}
	if report.Verdict != verdict || !regexp.MustCompile(pattern).MatchString(said) {
		t.Fatalf("%s is %s: %s\nwant %s: %s", report.String(), report.Verdict, said, verdict, pattern)
	}
	if report.Failed == nil {
		return
	}
	saved, err := casefile.Load(report.File, Inputs)
	if err != nil {
		t.Fatal(err)
	}
	of, err := Open(saved, false)
	if err != nil {
		t.Fatal(err)
	}
	defer of.Close()
	replayed, err := of.Do(t.Context(), driver.Request{Action: driver.Replay, Case: saved})
	if err != nil || replayed.Failed == nil || replayed.Failed.Violation != saved.Violation {
		t.Fatalf("the replay of %v is %s: %s (%v)", saved.Violation, replayed.Verdict, replayed.Reason, err)
	}
	// Even the last steps of a long run, which lockstep does not pick, are shown with their places.
	steps := replayed.Trace.Steps
	hasPlace := func(step search.TraceStep) bool { return step.Kind != "fail" && len(step.Frames) > 0 }
	if !slices.ContainsFunc(steps[max(len(steps)-10, 0):], hasPlace) {
		t.Errorf("the trace ends without a place: %v", steps[max(len(steps)-10, 0):])
	}
}

func buildScenarios(t testing.TB, compiler, optimization string) string {
	sources, _ := filepath.Glob("testdata/scenarios/*.cpp") // the pattern is good
	return build(t, compiler, append(sources, optimization)...)
}

func TestScenarios(t *testing.T) {
	for compiler, optimization := range map[string]string{*gcc: "-O0", *clang: "-O2"} {
		t.Run(filepath.Base(compiler), func(t *testing.T) {
			program := buildScenarios(t, compiler, optimization)
			listing, err := exec.CommandContext(t.Context(), program).Output()
			if err != nil || len(listing) == 0 {
				t.Fatalf("no scenarios are listed: %v", err)
			}
			for line := range strings.Lines(string(listing)) {
				fields := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
				name, verdict, pattern := fields[0], search.Verdict(fields[1]), fields[2]
				t.Run(name, func(t *testing.T) {
					expect(t, sampleOnly(t, program, name), verdict, pattern)
					if verdict == search.Held && !strings.HasSuffix(name, "ForHours") {
						if err := exec.CommandContext(t.Context(), program, name).Run(); err != nil {
							t.Errorf("without lockstep: %v", err)
						}
					}
				})
			}
		})
	}
}

func TestTheHandOffExample(t *testing.T) {
	for definition, pattern := range map[string]string{
		"NO_BUG":          "",
		"DROP_BUFFER":     "(?s)exit status 1.*5 buffers were sent",
		"LOSE_WAKE_UP":    "lost wake-up.* at handoff.cpp",
		"RELAXED_PUBLISH": "data race.* at handoff.cpp",
	} {
		verdict := search.Violated
		if pattern == "" {
			verdict = search.Held
		}
		for _, compiler := range []string{*gcc, *clang} {
			t.Run(definition+"/"+filepath.Base(compiler), func(t *testing.T) {
				program := build(t, compiler, "-O1", "-D"+definition, "../../examples/cpp/handoff.cpp")
				expect(t, explore(t, 1000, program)[0], verdict, pattern)
			})
		}
	}
}

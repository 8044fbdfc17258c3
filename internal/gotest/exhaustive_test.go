package gotest

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/driver"
	"github.com/lockstep/lockstep/internal/gotest/testdata/generated/channels"
	"github.com/lockstep/lockstep/internal/gotest/testjob"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/casefile"
	"github.com/lockstep/lockstep/internal/search/exhaustive"
)

func TestExhaustiveSearchAgreesWithBruteForce(t *testing.T) {
	t.Parallel()
	programs := uint64(40)
	if os.Getenv("LOCKSTEP_LONG") == "1" {
		programs = 500
	}
	input := &testjob.Input{
		Package: "github.com/lockstep/lockstep/internal/gotest/testdata/generated/channels", Test: "TestProgram",
		Engine: testjob.OnRuntime,
	}
	saved := &casefile.Case{Suite: testjob.Suite, Failure: search.Failure{Input: input}}
	handler, release, err := Open(t.Context(), Options{Folder: "."}, saved)
	if err != nil {
		t.Fatal(err)
	}
	defer release()
	schedules := map[int]int{} // by the bound
	outcomes := func(seed uint64, preemptions int) map[string]bool {
		log := filepath.Join(t.TempDir(), "log")
		input.Args = []string{fmt.Sprint("-program=", seed), "-log=" + log}
		found, err := handler.Do(t.Context(), driver.Request{Action: driver.Exhaust, Case: saved, Preemptions: preemptions})
		if err != nil || !found.Exhausted {
			t.Fatalf("program %d: got %+v, %v", seed, found, err)
		}
		schedules[preemptions] += found.Schedules
		lines := strings.Split(strings.TrimSpace(read(t, log)), "\n")
		seen := map[string]bool{}
		for _, line := range lines[len(lines)-found.Schedules:] { // those before are of samples
			seen[line] = true
		}
		return seen
	}
	all, unpreempted := 0, 0
	for seed := range programs {
		want := channels.Generate(seed).Outcomes()
		if got := outcomes(seed, exhaustive.Unbounded); !maps.Equal(got, want) {
			t.Errorf("program %d, %+v:\ngot  %v\nwant %v", seed, channels.Generate(seed),
				slices.Sorted(maps.Keys(got)), slices.Sorted(maps.Keys(want)))
		}
		// A bounded search reduces nothing, so it is slow on the larger programs.
		if seed%5 != 0 || channels.Generate(seed).Goroutines() > 3 {
			continue
		}
		all += len(want)
		for outcome := range outcomes(seed, 0) {
			unpreempted++
			if !want[outcome] {
				t.Errorf("program %d cannot give %s", seed, outcome)
			}
		}
	}
	t.Logf("%d programs took %d schedules", programs, schedules[exhaustive.Unbounded])
	if unpreempted >= all {
		t.Error("the programs would not show a search that leaves schedules out")
	}
}

func exhausting(preemptions int) func(*Search) {
	return func(s *Search) { s.Exhaustive, s.Preemptions = true, preemptions }
}

func TestExhaustiveSearchFindsWhatSamplesMiss(t *testing.T) {
	long(t)
	options := subjects(t, false, "./exhausted")
	reports := explore(t, options, "", 0, exhausting(exhaustive.Unbounded))
	checkWants(t, reports, "exhausted")
	replayAll(t, options, reopened(t, reports), 2)
	if report := reports["TestOneOrderOfMany"]; report.Failed == nil || report.Failed.Input.(*testjob.Input).Steps == "" {
		t.Errorf("want a failure that no sample has found, got %+v", report.Outcome)
	}
	if report := explore(t, options, "Spins", 0, exhausting(1))["TestSpins"]; !report.Exhausted || !report.Spun {
		t.Errorf("under a bound, got %+v", report.Outcome)
	}
}

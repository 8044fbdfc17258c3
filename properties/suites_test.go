package properties_test

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/lockstep/lockstep/internal/check"
	"github.com/lockstep/lockstep/internal/check/checktest"
	"github.com/lockstep/lockstep/internal/explorer"
	"github.com/lockstep/lockstep/internal/explorer/casefile"
	"github.com/lockstep/lockstep/internal/explorer/hook"
	"github.com/lockstep/lockstep/internal/suite"
	"github.com/lockstep/lockstep/properties"
)

var (
	seed  = flag.Uint64("lockstep.seed", 1, "seed of the generated cases")
	cases = flag.Int("lockstep.cases", defaultCases(), "cases for each suite")
)

// defaultCases keeps `go test -race`, where a case costs about 15 times as much,
// well inside the go command's timeout. The nightly run sets LOCKSTEP_LONG.
func defaultCases() int {
	if hook.RaceEnabled && os.Getenv("LOCKSTEP_LONG") == "" {
		return 200
	}
	return 600
}

// TestSuites runs each suite under the explorer, and every fourth case of the
// concurrent ones on real goroutines too.
func TestSuites(t *testing.T) {
	for _, each := range properties.Suites() {
		t.Run(each.Name, func(t *testing.T) {
			covered, err := check.Run(t.Context(), check.Options{Suites: []suite.Suite{each}, Seed: *seed, Cases: *cases, RealEvery: 4})
			if err != nil {
				t.Fatal(err)
			}
			switch coverage := covered[0]; {
			case coverage.Failed != nil:
				t.Fatal(checktest.Report(t, coverage.Failed))
			case coverage.Inconclusive != "":
				t.Fatalf("inconclusive: %s", coverage.Inconclusive)
			case len(coverage.GoalsMissed()) > 0:
				t.Fatalf("%d cases missed the goals %q", coverage.Cases, coverage.GoalsMissed())
			default:
				for goal := range coverage.Reached {
					if !slices.Contains(each.Goals, goal) {
						t.Errorf("the goal %q is reached but not declared", goal)
					}
				}
				t.Logf("held: %d cases, %d schedules sampled, %d runs on real goroutines", coverage.Cases, coverage.Schedules, coverage.RealRuns)
			}
		})
	}
}

// TestCorpus keeps every saved counterexample from coming back.
func TestCorpus(t *testing.T) {
	paths, err := filepath.Glob("../corpus/cases/*.json")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no saved cases: %v", err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			saved, err := casefile.Load(path, check.Inputs(properties.Suites()))
			if err != nil {
				t.Fatal(err)
			}
			var runner explorer.Runner
			defer runner.Close()
			switch replayed := check.Search(t.Context(), &runner, saved); {
			case replayed.Failed != nil:
				t.Fatal(checktest.Report(t, replayed.Failed))
			case saved.Violation.Unseen() != "":
				t.Skip(saved.Violation.Unseen())
			case replayed.Verdict != explorer.Held:
				t.Fatalf("inconclusive: %s", replayed.Detail)
			}
		})
	}
}

// TestCasesSurviveTheirFiles holds every suite to exact replay: an input read
// back from a case file takes the same steps as the one that was generated.
func TestCasesSurviveTheirFiles(t *testing.T) {
	var runner explorer.Runner
	defer runner.Close()
	for _, each := range properties.Suites() {
		for index := range uint64(40) {
			generated, err := check.NewCase(each, suite.Params{Large: index%10 == 0}, check.CaseSeed(*seed, each.Name, index))
			if err != nil {
				t.Fatal(err)
			}
			first := runner.RunInput(generated.Input, &explorer.Replay{})
			generated.Mode, generated.Schedule = casefile.Exact, slices.Clone(first.Schedule)
			encoded, err := generated.Encode()
			if err != nil {
				t.Fatal(err)
			}
			decoded, err := casefile.Decode(encoded, check.Inputs(properties.Suites()))
			if err != nil {
				t.Fatalf("%s: %v\n%s", each.Name, err, encoded)
			}
			replay := &explorer.Replay{Schedule: decoded.Schedule}
			second := runner.RunInput(decoded.Input, replay)
			if replay.Divergence() != "" || second.Steps != first.Steps || !slices.Equal(decoded.Schedule, generated.Schedule) {
				t.Fatalf("%s: %d steps became %d; %s\n%s", each.Name, first.Steps, second.Steps, replay.Divergence(), encoded)
			}
		}
	}
}

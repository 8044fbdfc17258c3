package properties_test

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/lockstep/lockstep/internal/check"
	"github.com/lockstep/lockstep/internal/check/checktest"
	"github.com/lockstep/lockstep/internal/hook"
	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/casefile"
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
				of := check.NewDriver(each, suite.Params{})
				defer of.Close()
				t.Fatal(checktest.Report(t, of, coverage.Failed))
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
			itsSuite, _ := check.Find(properties.Suites(), saved.Suite) // Load has found it
			of := check.NewDriver(itsSuite, suite.Params{})
			defer of.Close()
			switch replayed := of.Search(t.Context(), saved, time.Time{}); {
			case replayed.Failed != nil:
				t.Fatal(checktest.Report(t, of, replayed.Failed))
			case replayed.Unproven:
				t.Skip(replayed.Reason)
			case replayed.Verdict != search.Held:
				t.Fatalf("inconclusive: %s", replayed.Reason)
			}
		})
	}
}

// TestCasesSurviveTheirFiles holds every suite to exact replay: an input read
// back from a case file takes the same steps as the one that was generated.
func TestCasesSurviveTheirFiles(t *testing.T) {
	var executor seamrun.Executor
	defer executor.Close()
	for _, each := range properties.Suites() {
		for index := range uint64(40) {
			generated, err := check.NewDriver(each, suite.Params{Large: index%10 == 0}).NewCase(check.CaseSeed(*seed, each.Name, index))
			if err != nil {
				t.Fatal(err)
			}
			first := executor.Run(t.Context(), generated.Input, &search.Replay{})
			generated.Mode, generated.Schedule = casefile.Exact, slices.Clone(first.Schedule)
			encoded, err := generated.Encode()
			if err != nil {
				t.Fatal(err)
			}
			decoded, err := casefile.Decode(encoded, check.Inputs(properties.Suites()))
			if err != nil {
				t.Fatalf("%s: %v\n%s", each.Name, err, encoded)
			}
			replay := &search.Replay{Schedule: decoded.Schedule}
			second := executor.Run(t.Context(), decoded.Input, replay)
			if replay.Divergence() != "" || second.Steps != first.Steps || !slices.Equal(decoded.Schedule, generated.Schedule) {
				t.Fatalf("%s: %d steps became %d; %s\n%s", each.Name, first.Steps, second.Steps, replay.Divergence(), encoded)
			}
		}
	}
}

package sim_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/lockstep/lockstep/internal/hook"
	"github.com/lockstep/lockstep/properties/sim"
	"github.com/lockstep/lockstep/runtime/seam"
	"github.com/lockstep/lockstep/runtime/seam/atomic"
)

// racy writes a slot after publishing it, but only from the third item on.
func racy(t *sim.T) {
	slots := make([]int, t.Draw("items", 0, 40))
	var published atomic.Int64
	seam.Go("producer", func() {
		for index := range slots {
			if published.Add(1); index >= 2 {
				slots[index] = index
			}
		}
	})
	sum := 0
	for index := range slots {
		for published.Load() <= int64(index) {
			seam.Yield()
		}
		sum += slots[index]
	}
	t.Logf("the sum is %d", sum)
}

// TestAsAUser is what the tests below run in other processes, since it fails.
func TestAsAUser(t *testing.T) {
	version := os.Getenv("SIM_TEST_VERSION")
	if version == "" {
		t.Skip("run by other tests")
	}
	t.Run("ring (v1.0)", func(t *testing.T) {
		sim.Check(t, sim.Config{Schedules: 1}, adders)
		sim.Check(t, sim.Config{Seed: 1}, map[string]func(*sim.T){
			"broken":    inOrder((*ring).pushEarly),
			"rewritten": inOrder((*ring).push),
			"redrawn":   adders,
			"racy":      racy,
			"direct":    func(run *sim.T) { adders(run); t.Error("directly") },
		}[version])
	})
	t.Run("another", func(t *testing.T) { sim.Check(t, sim.Config{Schedules: 1}, adders) })
}

// asUser runs TestAsAUser, or the part that pattern matches, and requires it to fail with want.
func asUser(t *testing.T, version, pattern, want string, environment ...string) string {
	t.Helper()
	command := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run="+pattern)
	command.Env = append(append(os.Environ(), "SIM_TEST_VERSION="+version, "GORACE=atexit_sleep_ms=0"), environment...)
	output, err := command.CombinedOutput()
	if err == nil || !regexp.MustCompile(want).Match(output) {
		t.Fatalf("%s %v: want a failure with %s; got %v:\n%s", version, environment, want, err, output)
	}
	return string(output)
}

// find fails once, and returns the printed replay command's setting and pattern.
func find(t *testing.T, version, want, flags string) (setting, pattern string) {
	t.Helper()
	folder := filepath.Join(t.TempDir(), "a b")
	output := asUser(t, version, "TestAsAUser", want, "LOCKSTEP_OUT="+folder)
	command := regexp.MustCompile(`replay: LOCKSTEP_REPLAY='(.*)' go test ` + flags + ` -run '(.*)' \S+/properties/sim\n`).FindStringSubmatch(output)
	if saved, _ := filepath.Glob(filepath.Join(folder, "*")); command == nil || len(saved) != 1 || saved[0] != command[1] {
		t.Fatalf("saved %v, and printed:\n%s", saved, output)
	}
	return "LOCKSTEP_REPLAY=" + command[1], command[2]
}

func TestThePrintedCommandReplays(t *testing.T) {
	const failure = `capacity 1, items 1, 1 preemption.*\n +popped 0, want 1`
	setting, pattern := find(t, "broken", failure, "-count=1 -v")
	if output := asUser(t, "broken", pattern, failure, setting); strings.Contains(output, "another") || strings.Contains(output, "nothing was checked") {
		t.Errorf("the pattern %s runs more than it should:\n%s", pattern, output)
	}
	asUser(t, "rewritten", pattern, `INCONCLUSIVE: the case no longer fits the code; it diverged at step \d`, setting)
	asUser(t, "redrawn", pattern, `INCONCLUSIVE: the case cannot be replayed: the body draws "threads"`, setting)
	asUser(t, "broken", "TestAsAUser/another", `INCONCLUSIVE: nothing was checked`, setting)
	asUser(t, "broken", pattern, `INCONCLUSIVE: LOCKSTEP_REPLAY: .*missing.json`, "LOCKSTEP_REPLAY=missing.json")
}

func TestAFixedCaseHolds(t *testing.T) {
	path := filepath.Join(t.TempDir(), "case.json")
	saved := `{"version": 1, "suite": "TestAFixedCaseHolds", "input": {"draws": [{"name": "n", "value": 7}]}, "schedule": []}`
	if err := os.WriteFile(path, []byte(saved), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("LOCKSTEP_REPLAY", path)
	sum := 0
	if sim.Check(t, sim.Config{}, func(t *sim.T) { sum += t.Draw("n", 0, 9) }); sum != 7 {
		t.Errorf("the draws add up to %d, want one run with 7", sum)
	}
}

func TestACaseThatCannotBeSavedIsStillExplained(t *testing.T) {
	asUser(t, "broken", "TestAsAUser", `(?s)popped 0, want 1.*could not be saved`, "LOCKSTEP_OUT="+filepath.Join(os.Args[0], "below"))
}

func TestFailingTheTestDirectlyEndsTheSearch(t *testing.T) {
	if output := asUser(t, "direct", "TestAsAUser", `fail a run with the \*sim.T`); strings.Count(output, ": directly") != 1 {
		t.Errorf("the search went on:\n%s", output)
	}
}

func TestARaceIsShrunkExplainedAndReplayed(t *testing.T) {
	if !hook.RaceEnabled {
		t.Skip("needs -race")
	}
	const failure = `(?s)WARNING: DATA RACE.*VIOLATED race: data race\n +items 3, 0 preemptions.*producer +check_test.go`
	setting, pattern := find(t, "racy", failure, "-count=1 -v -race")
	asUser(t, "racy", pattern, failure, setting)
}

package sim

import (
	"cmp"
	"fmt"
	"os"
	"runtime/debug"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/lockstep/lockstep/internal/draws"
	"github.com/lockstep/lockstep/internal/driver"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/casefile"
	"github.com/lockstep/lockstep/internal/search/explain"
	"github.com/lockstep/lockstep/internal/worker"
)

const (
	replayVariable = "LOCKSTEP_REPLAY"
	failedDirectly = "the body failed the test directly; " +
		"fail a run with the *sim.T, so that it can be shrunk and replayed"
)

// Check searches for a run of body that fails. If there is none it logs what it
// covered. Otherwise, and also if the search is inconclusive, it calls t.Fatal.
//
// A failure is shrunk, explained, and saved in the folder that LOCKSTEP_OUT
// names, or else lockstep-out. Check prints the command that replays it, which
// sets LOCKSTEP_REPLAY to the case's path; with that set, it runs only that case.
func Check(t testing.TB, config Config, body func(*T)) {
	t.Helper()
	test := recordOf(t)
	e := newExploration(t.Context(), test.nextName(t), config, body)
	defer e.driver.Close()
	var result Result
	switch served, path := os.Getenv(worker.Variable), os.Getenv(replayVariable); {
	case served == e.driver.Name:
		e.target.test = t
		worker.Serve(func(worker.Request) (*driver.Driver, error) { return e.driver, nil })
	case served != "":
		return // the call to serve is still to come
	case path != "":
		result = e.replay(test, path)
	default:
		result = e.check(t, config)
	}
	if result.Verdict != Held {
		t.Fatal("\n" + strings.TrimSuffix(result.Report, "\n"))
	}
	t.Log(result.Report)
}

func (e *exploration) check(t testing.TB, config Config) Result {
	body, searching := e.target.body, !t.Failed()
	e.target.body = func(run *T) {
		if searching && t.Failed() {
			run.env.GiveUp(failedDirectly)
		}
		body(run)
	}
	outcome := e.search(config)
	searching = false
	if outcome.Failed == nil {
		return e.result(outcome)
	}
	outcome.Failed.Package = testedPackage()
	name, folder := e.driver.Name, driver.TestFolder()
	shrinker := worker.ShrinkerFor(outcome.Failed, e.driver, []string{"-test.run=" + draws.RunPattern(name)},
		worker.Variable+"="+name)
	var err error
	outcome.Failed, err = driver.Keep(e.ctx, outcome.Failed, shrinker, folder)
	result := e.result(outcome)
	if folder.File == "" {
		result.Report += "the case could not be saved: " + err.Error()
	} else {
		result.Report += "replay: " + replayCommand(outcome.Failed, folder.File)
	}
	return result
}

// replay runs the case at path, if it is this call's.
func (e *exploration) replay(test *record, path string) Result {
	saved, err := casefile.Load(path, e.driver.Inputs)
	if err != nil {
		return e.result(inconclusive("%s: %v", replayVariable, err))
	}
	test.wanted = saved.Suite
	if saved.Suite != e.driver.Name {
		return Result{Held, "not run: " + replayVariable + " names a case of " + explain.Printable(saved.Suite)}
	}
	test.found = true
	outcome := e.driver.Conclude(e.driver.Replay(e.ctx, saved, time.Time{}))
	if outcome.Verdict == search.Held {
		outcome.Reason += "; no other schedule was tried"
	}
	return e.result(outcome)
}

// A record is what Check keeps about a running test.
type record struct {
	calls int
	// wanted is the call whose case is being replayed, and found says that it came.
	wanted string
	found  bool
}

var (
	records      = map[testing.TB]*record{}
	recordsMutex sync.Mutex
)

func recordOf(t testing.TB) *record {
	recordsMutex.Lock()
	defer recordsMutex.Unlock()
	test := records[t]
	if test == nil {
		test = &record{}
		records[t] = test
		t.Cleanup(func() { test.finish(t) })
	}
	return test
}

func (r *record) nextName(t testing.TB) string {
	r.calls++
	return draws.CallName(t.Name(), r.calls)
}

// finish keeps a test that replayed nothing from passing.
func (r *record) finish(t testing.TB) {
	recordsMutex.Lock()
	delete(records, t)
	recordsMutex.Unlock()
	if r.wanted != "" && !r.found && !strings.HasPrefix(r.wanted, t.Name()+"/") {
		t.Errorf("INCONCLUSIVE: nothing was checked, because %s names a case of %s",
			replayVariable, explain.Printable(r.wanted))
	}
}

// testedPackage returns "" for a test that was built from a list of files.
func testedPackage() string {
	info, ok := debug.ReadBuildInfo()
	if !ok || strings.HasPrefix(info.Path, "command-line-arguments") {
		return ""
	}
	return strings.TrimSuffix(info.Path, ".test")
}

func replayCommand(failed *casefile.Case, path string) string {
	flags, target := "-count=1 -v", cmp.Or(failed.Package, ".")
	if failed.Violation.IsRace() {
		flags += " -race"
	}
	return fmt.Sprintf("%s=%s go test %s -run %s %s", replayVariable,
		explain.ShellWord(path), flags, explain.ShellWord(draws.RunPattern(failed.Suite)), explain.ShellWord(target))
}

package sim

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"strings"
	"sync"
	"testing"

	"github.com/lockstep/lockstep/internal/explorer/casefile"
	"github.com/lockstep/lockstep/internal/explorer/explain"
	"github.com/lockstep/lockstep/internal/explorer/races"
)

const (
	replayVariable = "LOCKSTEP_REPLAY"
	outVariable    = "LOCKSTEP_OUT"
	// callMark numbers the second and later calls of Check in one test. The
	// testing package allows no space in a name.
	callMark = " call "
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
	e := &exploration{ctx: t.Context(), body: body, name: test.nextName(t)}
	defer e.runner.Close()
	var result Result
	if path := cmp.Or(races.Requested(), os.Getenv(replayVariable)); path != "" {
		result = e.revisit(test, path)
	} else {
		result = e.check(t, config)
	}
	if result.Verdict != Held {
		t.Fatal("\n" + strings.TrimSuffix(result.Report, "\n"))
	}
	t.Log(result.Report)
}

func (e *exploration) check(t testing.TB, config Config) Result {
	body, searching := e.body, !t.Failed()
	e.body = func(run *T) {
		if searching && t.Failed() {
			run.env.GiveUp("the body failed the test directly; fail a run with the *sim.T, so that it can be shrunk and replayed")
		}
		body(run)
	}
	result, failed := e.search(config)
	if searching = false; failed == nil {
		return result
	}
	folder := cmp.Or(os.Getenv(outVariable), "lockstep-out")
	if absolute, err := filepath.Abs(folder); err == nil {
		folder = absolute
	}
	// The case is saved as found first, so that nothing is lost if shrinking is killed.
	asFound, firstErr := failed.Save(folder)
	e.shrink(failed)
	path, err := failed.Save(folder)
	switch result.Report = e.explain(failed); {
	case err != nil && firstErr != nil:
		result.Report += "the case could not be saved: " + err.Error()
		return result
	case err != nil:
		path = asFound
	case path != asFound:
		_ = os.Remove(asFound) // a spare case does no harm
	}
	result.Report += "replay: " + replayCommand(failed, path)
	return result
}

// revisit replays or shrinks the case at path, if it is this call's.
func (e *exploration) revisit(test *record, path string) Result {
	saved, err := casefile.Load(path, e.exactInput)
	if err != nil {
		return inconclusive("%s: %v", replayVariable, err)
	}
	if test.wanted = saved.Suite; saved.Suite != e.name {
		return Result{Held, "not run: " + replayVariable + " names a case of " + explain.Printable(saved.Suite)}
	}
	if test.found = true; races.Requested() == "" {
		return e.replay(saved)
	}
	return inconclusive("this process only shrinks a race: %v", races.Serve(e.ctx, e.looseInput))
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
	if r.calls++; r.calls == 1 {
		return t.Name()
	}
	return fmt.Sprint(t.Name(), callMark, r.calls)
}

// finish keeps a test that replayed nothing from passing.
func (r *record) finish(t testing.TB) {
	recordsMutex.Lock()
	delete(records, t)
	recordsMutex.Unlock()
	if r.wanted != "" && !r.found && !strings.HasPrefix(r.wanted, t.Name()+"/") {
		t.Errorf("INCONCLUSIVE: nothing was checked, because %s names a case of %s", replayVariable, explain.Printable(r.wanted))
	}
}

func replayCommand(failed *casefile.Case, path string) string {
	flags, target := "-count=1 -v", "."
	if failed.Violation.IsRace() {
		flags += " -race"
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Path != "" && !strings.HasPrefix(info.Path, "command-line-arguments") {
		target = strings.TrimSuffix(info.Path, ".test")
	}
	return fmt.Sprintf("%s=%s go test %s -run %s %s", replayVariable,
		explain.ShellWord(path), flags, explain.ShellWord(runPattern(failed.Suite)), explain.ShellWord(target))
}

// runPattern matches one test or subtest, and no other.
func runPattern(name string) string {
	name, _, _ = strings.Cut(name, callMark)
	return "^" + strings.ReplaceAll(regexp.QuoteMeta(name), "/", "$/^") + "$"
}

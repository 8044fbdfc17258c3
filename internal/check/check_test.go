package check_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/lockstep/lockstep/internal/check"
	"github.com/lockstep/lockstep/internal/check/checktest"
	"github.com/lockstep/lockstep/internal/hook"
	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/casefile"
	"github.com/lockstep/lockstep/internal/suite"
	"github.com/lockstep/lockstep/runtime/seam"
	"github.com/lockstep/lockstep/runtime/seam/atomic"
)

// toy fails if a number reaches Limit and its second thread runs first.
type toy struct {
	Numbers  []int
	Limit    int `shrink:"-"`
	OnlyReal bool
}

func (t *toy) Operations() int { return len(t.Numbers) }
func (t *toy) String() string  { return fmt.Sprint(t.Numbers) }

func (t *toy) Validate() error {
	if t.Limit < 0 {
		return errors.New("negative limit")
	}
	return nil
}

func (t *toy) Run(env *seamrun.Env) {
	var overtaken atomic.Bool
	seam.Go("second", func() { overtaken.Store(true) })
	env.Reach("started")
	if t.OnlyReal && !env.Controlled() {
		env.Failf("order", "real", "")
	}
	if overtaken.Load() && env.Controlled() && slices.ContainsFunc(t.Numbers, func(n int) bool { return n >= t.Limit }) {
		env.Failf("order", "overtaken", "")
	}
}

func toySuite(template toy) suite.Suite {
	return suite.Suite{
		Name: "toy", Goals: []string{"started", "never"}, Concurrent: true, New: func() seamrun.Input { return &toy{} },
		Generate: func(t *rapid.T, _ suite.Params) seamrun.Input {
			input := template
			input.Numbers = rapid.SliceOf(rapid.IntRange(0, 1000)).Draw(t, "numbers")
			return &input
		},
	}
}

func run(ctx context.Context, t *testing.T, template toy, options check.Options) check.Coverage {
	t.Helper()
	options.Suites = []suite.Suite{toySuite(template)}
	covered, err := check.Run(ctx, options)
	if err != nil {
		t.Fatal(err)
	}
	return covered[0]
}

func TestCountsDependOnTheSeedAlone(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for _, limit := range []int{1000, 1001} {
		var seen []check.Coverage
		for _, processors := range []int{1, 2, 7} {
			runtime.GOMAXPROCS(processors)
			coverage := run(t.Context(), t, toy{Limit: limit}, check.Options{Seed: 3, Cases: 60, RealEvery: 4})
			if !slices.Equal(coverage.GoalsMissed(), []string{"never"}) || (coverage.Failed != nil) != (limit == 1000) {
				t.Fatalf("limit %d: %+v", limit, coverage)
			}
			coverage.Suite = suite.Suite{}
			if seen = append(seen, coverage); !reflect.DeepEqual(coverage, seen[0]) {
				t.Errorf("on %d processors: %+v; on one: %+v", processors, coverage, seen[0])
			}
		}
	}
}

func TestWhatDidNotRunIsNoPass(t *testing.T) {
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	for want, coverage := range map[string]check.Coverage{
		"interrupted":    run(ended, t, toy{}, check.Options{Budget: time.Hour}),
		"budget ran out": run(t.Context(), t, toy{}, check.Options{}),
	} {
		if coverage.Verdict() != search.Inconclusive || !strings.Contains(coverage.Inconclusive, want) {
			t.Errorf("got %+v, want %q", coverage, want)
		}
	}
	if _, err := check.Run(t.Context(), check.Options{Suites: []suite.Suite{toySuite(toy{Limit: -1})}, Cases: 1}); err == nil {
		t.Error("a generator's invalid input is no error")
	}
}

func TestAFailureIsShrunkAndSaved(t *testing.T) {
	t.Setenv("LOCKSTEP_OUT", t.TempDir())
	of := check.NewDriver(toySuite(toy{}), suite.Params{})
	defer of.Close()
	text := checktest.Report(t, of, run(t.Context(), t, toy{Limit: 500}, check.Options{Budget: time.Hour}).Failed)
	_, path, _ := strings.Cut(text, "cmd/lockstep replay ")
	saved, err := casefile.Load(strings.Trim(path, "'"), check.Inputs([]suite.Suite{toySuite(toy{})}))
	if files, _ := os.ReadDir(os.Getenv("LOCKSTEP_OUT")); err != nil || len(files) != 1 || saved.Input.String() != "[500]" {
		t.Fatalf("%v, %d files:\n%s", err, len(files), text)
	}
}

func TestAFailureOnRealGoroutinesIsKept(t *testing.T) {
	coverage := run(t.Context(), t, toy{Limit: 1001, OnlyReal: true}, check.Options{Cases: 1, RealEvery: 1})
	if coverage.Failed == nil || coverage.Failed.Mode != casefile.Real || coverage.Failed.Violation.Cause != "real" {
		t.Errorf("got %+v", coverage.Failed)
	}
}

func TestBytesDriveWorkloadAndSchedule(t *testing.T) {
	of := check.NewDriver(toySuite(toy{}), suite.Params{})
	defer of.Close()
	workloads := map[string]bool{}
	for variant := range byte(20) {
		// One turn that gives the second thread the processor, then a workload.
		data := append([]byte{1, 0x1f}, slices.Repeat([]byte{variant + 1, 7, 9}, 20)...)
		result, err := check.RunBytes(t.Context(), of, data)
		if err != nil {
			t.Fatal(err)
		}
		if result.Failed != nil {
			if workloads[result.Failed.Input.String()] = true; result.Schedules != 1 {
				t.Errorf("the spelled schedule did not fail, but schedule %d did", result.Schedules)
			}
		}
	}
	if len(workloads) < 3 {
		t.Errorf("the bytes gave only the workloads %v", workloads)
	}
}

func FuzzFuzzFile(f *testing.F) {
	f.Add([]byte("\x00\"a)\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _ = check.ParseFuzzFile(data) // it must not panic
		file := fmt.Appendf(nil, "go test fuzz v1\r\n[]byte(%q)\r\n", data)
		if parsed, err := check.ParseFuzzFile(file); err != nil || !slices.Equal(parsed, data) || !check.IsFuzzFile(file) {
			t.Errorf("%q became %q: %v", data, parsed, err)
		}
		if _, err := check.ParseFuzzFile(file[:len(file)-3]); err == nil {
			t.Error("a truncated file is accepted")
		}
	})
}

func TestACaseFileOpensInUTF16(t *testing.T) {
	path := filepath.Join(t.TempDir(), "case.json")
	if err := os.WriteFile(path, []byte("\xff\xfe{\x00}\x00"), 0o600); err != nil {
		t.Fatal(err)
	}
	if text, err := check.ReadCase(path); err != nil || string(text) != "{}" {
		t.Errorf("got %q, %v", text, err)
	}
}

// maze has a thread take one path or another for each number, so it takes many cases to see them all.
type maze struct {
	Numbers []int
	ran     *sync.Map // the inputs so far
}

func (*maze) Validate() error   { return nil }
func (m *maze) Operations() int { return len(m.Numbers) }
func (m *maze) String() string  { return fmt.Sprint(m.Numbers) }

func (m *maze) Run(env *seamrun.Env) {
	m.ran.Store(m.String(), true)
	var shared atomic.Int32
	seam.Go("second", func() { shared.Store(1) })
	for _, number := range m.Numbers {
		env.Reach(strconv.Itoa(number % 50))
		if number%7 == 0 {
			shared.Add(1)
		}
	}
}

func TestGuidedCasesDependOnTheSeedAlone(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	inputs := func(processors int, unguided bool) string {
		runtime.GOMAXPROCS(processors)
		var ran sync.Map
		mazes := suite.Suite{Name: "maze", Generate: func(t *rapid.T, _ suite.Params) seamrun.Input {
			return &maze{rapid.SliceOf(rapid.IntRange(0, 1000)).Draw(t, "numbers"), &ran}
		}}
		options := check.Options{Suites: []suite.Suite{mazes}, Seed: 3, Cases: 200, Unguided: unguided}
		if covered, err := check.Run(t.Context(), options); err != nil || covered[0].Cases != options.Cases {
			t.Fatal(covered, err)
		}
		var all []string
		for input := range ran.Range {
			all = append(all, input.(string))
		}
		slices.Sort(all)
		return strings.Join(all, "")
	}
	if one := inputs(1, false); one != inputs(2, false) || one != inputs(40, false) || one == inputs(1, true) {
		t.Error("the cases depend on the processors, or not on guidance")
	}
}

func TestEachExtremeGetsAnEarlyTurn(t *testing.T) {
	if hook.RaceEnabled {
		t.Skip("extremes are left out under the race detector")
	}
	withExtremes := toySuite(toy{Limit: 1001})
	withExtremes.Extremes = []suite.Generator{withExtremes.Generate, func(*rapid.T, suite.Params) seamrun.Input { return &toy{Limit: -1} }}
	for cases, reached := range map[int]bool{100: false, 128: true} {
		_, err := check.Run(t.Context(), check.Options{Suites: []suite.Suite{withExtremes}, Cases: cases})
		if (err != nil) != reached {
			t.Errorf("in %d cases, the invalid extreme gives %v", cases, err)
		}
	}
}

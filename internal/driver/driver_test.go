package driver_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	standard "sync/atomic"
	"testing"
	"time"

	"github.com/lockstep/lockstep/internal/driver"
	"github.com/lockstep/lockstep/internal/hook"
	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/casefile"
	"github.com/lockstep/lockstep/internal/search/exhaustive"
	"github.com/lockstep/lockstep/runtime/seam"
	"github.com/lockstep/lockstep/runtime/seam/atomic"
)

// A toy is an input that runs whatever its target says.
type toy struct {
	Numbers []int
	target  *target
}

func (*toy) Validate() error        { return nil }
func (t *toy) Operations() int      { return len(t.Numbers) }
func (t *toy) String() string       { return fmt.Sprint(t.Numbers) }
func (t *toy) Run(env *seamrun.Env) { t.target.program(t, env) }

type target struct {
	seamrun.Executor
	program   func(*toy, *seamrun.Env)
	mustRecur bool
}

func (t *target) Generate(uint64) (search.Input, error) { return &toy{[]int{3, 700, 9}, t}, nil }
func (t *target) NewInput() search.Input                { return &toy{target: t} }
func (t *target) MustRecur(search.Violation) bool       { return t.mustRecur }

func drive(t *testing.T, of *target) (*driver.Driver, *casefile.Case) {
	t.Helper()
	d := &driver.Driver{Name: "toy", Target: of}
	t.Cleanup(d.Close)
	generated, err := d.NewCase(1)
	if err != nil {
		t.Fatal(err)
	}
	return d, generated
}

func expect(t *testing.T, outcome driver.Outcome, verdict search.Verdict, reason string) {
	t.Helper()
	if outcome.Verdict != verdict || !strings.Contains(outcome.Reason, reason) || (outcome.Failed != nil) != (verdict == search.Violated) {
		t.Errorf("got %+v, want %s: %s", outcome, verdict, reason)
	}
}

// overtaken fails if a number reaches 500 and the second thread runs first.
func overtaken(input *toy, env *seamrun.Env) {
	var second atomic.Bool
	seam.Go("second", func() { second.Store(true) })
	if second.Load() && slices.ContainsFunc(input.Numbers, func(n int) bool { return n >= 500 }) {
		env.Failf("order", "overtaken", "")
	}
}

var noDeadline time.Time

func TestAFailureIsKeptAndReplayed(t *testing.T) {
	d, generated := drive(t, &target{program: overtaken})
	folder := &driver.Folder{Path: t.TempDir()}
	if _, err := driver.Keep(t.Context(), d.Sample(t.Context(), generated, driver.Usual()).Failed, d, folder); err != nil {
		t.Fatal(err)
	}
	saved, err := casefile.Load(folder.File, d.Inputs)
	if files, _ := os.ReadDir(folder.Path); err != nil || len(files) != 1 || saved.Input.String() != "[500]" {
		t.Fatalf("%v, and %d files", err, len(files))
	}
	expect(t, d.Replay(t.Context(), saved, noDeadline), search.Violated, "")
	saved.Schedule[0].Value++
	expect(t, d.Replay(t.Context(), saved, noDeadline), search.Inconclusive, "diverged at step 1")
	expect(t, d.Search(t.Context(), saved, noDeadline), search.Violated, "")
	saved.Schedule[0].Value--
	saved.Input = d.NewInput()
	expect(t, d.Replay(t.Context(), saved, noDeadline), search.Held, "no longer fails")
	saved.Mode = casefile.Real
	expect(t, d.Replay(t.Context(), saved, noDeadline), search.Inconclusive, "has no schedule")
}

// A dyingShrinker is a worker that crashes, after a look at the folder.
type dyingShrinker struct {
	folder string
	saw    []os.DirEntry
}

func (s *dyingShrinker) Do(context.Context, driver.Request) (driver.Outcome, error) {
	s.saw, _ = os.ReadDir(s.folder)
	return driver.Outcome{}, errors.New("it died")
}

func TestAFailureIsSavedBeforeItIsShrunk(t *testing.T) {
	d, generated := drive(t, &target{program: overtaken})
	found := d.Sample(t.Context(), generated, driver.Usual()).Failed
	folder := &driver.Folder{Path: t.TempDir()}
	shrinker := &dyingShrinker{folder: folder.Path}
	kept, err := driver.Keep(t.Context(), found, shrinker, folder)
	if _, missing := os.Stat(folder.File); err != nil || missing != nil || kept != found || len(shrinker.saw) != 1 {
		t.Errorf("got %v and %v, with %v on disk meanwhile", err, missing, shrinker.saw)
	}
}

func TestAReplayThatCouldNotSeeTheFailureDoesNotPass(t *testing.T) {
	d, saved := drive(t, &target{program: func(*toy, *seamrun.Env) {}})
	interrupted, cancel := context.WithCancel(t.Context())
	cancel()
	for _, saved.Mode = range []casefile.Mode{casefile.Exact, casefile.Sampled} {
		saved.Violation = search.Violation{}
		expect(t, d.Replay(interrupted, saved, noDeadline), search.Inconclusive, "interrupted")
		saved.Violation = search.DataRace("")
		if hook.RaceEnabled {
			saved.Violation = search.Violation{Invariant: "live", Cause: "lost wake-up"}
		}
		expect(t, d.Replay(t.Context(), saved, noDeadline), search.Inconclusive, "shows only in a build")
		expect(t, d.Search(t.Context(), saved, noDeadline), search.Inconclusive, "shows only in a build")
	}
}

func TestARealRunIsReplayedHoweverLittleTimeIsLeft(t *testing.T) {
	d, saved := drive(t, &target{program: func(_ *toy, env *seamrun.Env) { env.Failf("model", "always", "") }})
	saved.Mode = casefile.Real
	expect(t, d.Replay(t.Context(), saved, time.Unix(1, 0)), search.Violated, "")
}

func TestAProgramThatDiffersOnOneScheduleIsNoPass(t *testing.T) {
	var runs standard.Int32
	d, generated := drive(t, &target{program: func(*toy, *seamrun.Env) {
		var word atomic.Int32
		seam.Go("second", func() {})
		if runs.Add(1) > 1 {
			word.Load()
		}
		word.Store(1)
	}})
	outcome := d.Sample(t.Context(), generated, driver.Usual())
	expect(t, outcome, search.Inconclusive, "it behaves differently on the same schedule, at driver_test.go:")
	runs.Store(0)
	d = &driver.Driver{Target: d.Target}
	outcome, _ = d.Exhaust(t.Context(), generated.Input, exhaustive.Options{Preemptions: exhaustive.Unbounded})
	expect(t, outcome, search.Inconclusive, "it behaves differently")
}

func TestAFailureThatDoesNotRecurCountsUnlessItsTargetDoubtsIt(t *testing.T) {
	for _, failingRun := range []int32{1, 2} { // the second is the rerun of a pass
		for mustRecur, want := range map[bool]search.Verdict{false: search.Violated, true: search.Inconclusive} {
			var runs standard.Int32
			d, generated := drive(t, &target{mustRecur: mustRecur, program: func(_ *toy, env *seamrun.Env) {
				if runs.Add(1) == failingRun {
					env.Failf("live", "slow", "no reply")
				}
			}})
			expect(t, d.Sample(t.Context(), generated, driver.Usual()), want, "")
		}
	}
}

func TestAGoroutineThatEscapesAfterTheLastRunUndoesThePass(t *testing.T) {
	var strays sync.WaitGroup
	release := make(chan struct{})
	d, generated := drive(t, &target{program: func(_ *toy, env *seamrun.Env) {
		strays.Go(func() {
			<-release
			env.Observe(func() {})
		})
	}})
	outcome := d.Sample(t.Context(), generated, driver.Usual())
	expect(t, outcome, search.Held, "")
	close(release)
	strays.Wait()
	expect(t, d.Conclude(outcome), search.Inconclusive, "outside the seam")
}

func TestAnInterruptStopsAScheduleThatHasNoEnd(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	d, generated := drive(t, &target{program: func(_ *toy, env *seamrun.Env) {
		for word := new(atomic.Int32); ; word.Add(1) {
			env.Progress()
			if word.Load() == 100 {
				interrupt()
			}
		}
	}})
	if outcome := d.Sample(ctx, generated, driver.Usual()); outcome.Schedules != 0 || outcome.Failed != nil {
		t.Errorf("got %+v", outcome)
	}
}

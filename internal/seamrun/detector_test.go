package seamrun_test

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/lockstep/lockstep/internal/hook"
	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/strategy"
	"github.com/lockstep/lockstep/runtime/handoff"
	"github.com/lockstep/lockstep/runtime/seam"
	"github.com/lockstep/lockstep/runtime/seam/atomic"
	"github.com/lockstep/lockstep/runtime/seam/sync"
)

// A world is what the two threads of a program share.
type world struct {
	env    *seamrun.Env
	flag   atomic.Bool
	lock   sync.Mutex
	rw     sync.RWMutex
	cond   sync.Cond
	group  sync.WaitGroup
	once   sync.Once
	parker *seam.Parker
	ring   *handoff.Ring[int]
	ready  bool
}

// A program is two threads, each given a function that writes one plain variable.
type program struct {
	name          string
	racy          bool
	first, second func(w *world, write func())
}

func (p program) run(env *seamrun.Env) {
	w := &world{env: env, parker: seam.NewParker("parker")}
	w.ring, _ = handoff.New[int](1)
	w.cond.L = &w.lock
	w.group.Add(1)
	plain := 0
	seam.Go("first", func() { p.first(w, func() { plain++ }) })
	p.second(w, func() { plain++ })
}

// unordered uses one operation on both sides of each write, which must not order them.
func unordered(name string, operation func(*world)) program {
	both := func(w *world, write func()) { operation(w); write(); operation(w) }
	return program{name, true, both, both}
}

func locked(w *world, write func())     { w.lock.Lock(); write(); w.lock.Unlock() }
func readLocked(w *world, write func()) { w.rw.RLock(); write(); w.rw.RUnlock() }
func once(w *world, write func())       { w.once.Do(write) }

func awaitFlag(w *world, write func()) {
	for !w.flag.Load() {
		seam.Yield()
	}
	write()
}

var racePrograms = []program{
	{"mutex", false, locked, locked},
	{"writer and reader", false, readLocked, func(w *world, write func()) { w.rw.Lock(); write(); w.rw.Unlock() }},
	{"atomic", false, func(w *world, write func()) { write(); w.flag.Store(true) }, awaitFlag},
	{"once", false, once, func(w *world, write func()) { once(w, write); write() }},
	{"wait group", false, func(w *world, write func()) { write(); w.group.Done() }, func(w *world, write func()) { w.group.Wait(); write() }},
	{"parker", false, func(w *world, write func()) { write(); w.parker.Unpark() }, func(w *world, write func()) { w.parker.Park(); write() }},
	{"condition", false, func(w *world, write func()) {
		write()
		locked(w, func() { w.ready = true })
		w.cond.Signal()
	}, func(w *world, write func()) {
		locked(w, func() {
			for !w.ready {
				w.cond.Wait()
			}
		})
		write()
	}},
	{"ring", false, func(w *world, write func()) {
		_, _ = w.ring.PushBatch([]int{1, 2})
		write()
		_ = w.ring.Push(3)
	}, func(w *world, write func()) {
		for range 3 {
			_, _ = w.ring.Pop()
		}
		write()
	}},
	{"unwinding", false, func(w *world, write func()) {
		defer w.group.Done()
		defer write()
		w.flag.Load()
	}, func(w *world, write func()) {
		defer write()
		w.group.Wait()
	}},

	{"published early", true, func(w *world, write func()) { w.flag.Store(true); write() }, awaitFlag},
	{"two readers", true, readLocked, readLocked},
	{"two locks", true, locked, readLocked},
	unordered("nothing", func(*world) {}),
	unordered("load", func(w *world) { w.flag.Load() }),
	unordered("yield", func(*world) { seam.Yield() }),
	unordered("sleep", func(*world) { seam.Sleep(time.Second) }),
	unordered("clock", func(*world) { seam.Now() }),
	unordered("choice", func(*world) { seam.Choose(2) }),
	unordered("spawn", func(*world) { seam.Go("", func() {}) }),
	unordered("observer", func(w *world) { w.env.Observe(func() { w.ready = true }) }),
	unordered("goal", func(w *world) { w.env.Reach("goal") }),
	unordered("signal", func(w *world) { w.cond.Signal() }),
	unordered("unpark", func(w *world) { w.parker.Unpark() }),
}

const schedules = 20

// TestReportVerdicts is run by the next test, in a process that is allowed to race.
func TestReportVerdicts(t *testing.T) {
	if os.Getenv("RACES_TEST_CHILD") == "" {
		t.Skip("run by another test")
	}
	var runner seamrun.Runner
	defer runner.Close()
	for _, p := range racePrograms {
		races, portfolio, before := 0, strategy.NewPortfolio(1), hook.Races()
		for steps := range schedules {
			result := runner.Run(seamrun.Config{}, portfolio.Next(), p.run)
			if portfolio.Learn(&result); result.Violation.IsRace() {
				races++
			} else if result.Verdict == search.Held {
				// A run that is cut short must not race either.
				prefix := append(search.Schedule(nil), result.Schedule[:steps%len(result.Schedule)]...)
				runner.Run(seamrun.Config{}, &search.Replay{Schedule: prefix, Then: search.Halt{}}, p.run)
			}
		}
		fmt.Printf("%s: %d violations, reports %t\n", p.name, races, hook.Races() > before)
	}
	fmt.Printf("real goroutines: %s\n", seamrun.RunReal(t.Context(), 1, unordered("", func(*world) {}).run).Violation)
}

func TestTheDetectorSeesOnlyTheProgramsOwnOrder(t *testing.T) {
	if !hook.RaceEnabled {
		t.Skip("needs -race")
	}
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=TestReportVerdicts")
	child.Env = append(os.Environ(), "RACES_TEST_CHILD=1", "GORACE=suppress_equal_stacks=0 suppress_equal_addresses=0 atexit_sleep_ms=0")
	output, _ := child.Output() // it has raced, and so fails
	for _, p := range racePrograms {
		want := p.name + ": 0 violations, reports false\n"
		if p.racy {
			want = fmt.Sprintf("%s: %d violations, reports true\n", p.name, schedules)
		}
		if !strings.Contains(string(output), want) {
			t.Errorf("no line %q", want)
		}
	}
	if !strings.Contains(string(output), "real goroutines: race: data race\n") {
		t.Error("a race on real goroutines was no violation")
	}
	if t.Failed() {
		t.Logf("the verdicts were:\n%s", output)
	}
}

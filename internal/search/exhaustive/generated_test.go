package exhaustive_test

import (
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/lockstep/lockstep/internal/hook"
	"github.com/lockstep/lockstep/internal/opcode"
	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/exhaustive"
	"github.com/lockstep/lockstep/internal/search/strategy"
	"github.com/lockstep/lockstep/runtime/seam"
	"github.com/lockstep/lockstep/runtime/seam/atomic"
	"github.com/lockstep/lockstep/runtime/seam/sync"
)

// A world is the shared state of a generated program, and what each thread saw.
type world struct {
	cells   [2]atomic.Int32
	locks   [2]sync.Mutex
	guarded [2]int32
	rw      sync.RWMutex
	cond    sync.Cond
	group   sync.WaitGroup
	parker  *seam.Parker
	context context.Context
	cancel  func()
	seen    [4][]int32
}

// An actor is one thread of a world. Its statement works on object k of two.
type actor struct {
	*world
	id, k int32
}

func (a actor) see(value int32) { a.seen[a.id] = append(a.seen[a.id], value) }

func (a actor) seeIf(holds bool) bool {
	a.see(map[bool]int32{true: 1}[holds])
	return holds
}

func (a actor) locked(k int32, body func()) {
	a.locks[k].Lock()
	a.see(a.guarded[k])
	a.guarded[k] = a.id + 1
	body()
	a.locks[k].Unlock()
}

func (a actor) load()  { a.see(a.cells[a.k].Load()) }
func (a actor) store() { a.cells[a.k].Store(a.id + 1) }

var statements = map[string]func(actor){
	"load":  actor.load,
	"store": actor.store,
	"add":   func(a actor) { a.see(a.cells[a.k].Add(4)) },
	"cas":   func(a actor) { a.seeIf(a.cells[a.k].CompareAndSwap(0, a.id+1)) },
	"branch": func(a actor) {
		if a.seeIf(a.cells[a.k].Load() == 0) {
			a.cells[1-a.k].Store(9)
		}
	},
	"choose": func(a actor) {
		if a.seeIf(seam.Choose(2) == 1) {
			a.store()
		}
	},
	"spawn": func(a actor) {
		if a.id == 1 && len(a.seen[1]) == 0 {
			a.see(0)
			seam.Go("", actor{a.world, 3, a.k}.load)
		}
	},
	"lock":   func(a actor) { a.locked(a.k, func() {}) },
	"inside": func(a actor) { a.locked(0, a.store) },
	"nest":   func(a actor) { a.locked(a.k, func() { a.locked(1-a.k, func() {}) }) },
	"keep":   func(a actor) { a.locks[a.k].Lock() },
	"try": func(a actor) {
		if a.seeIf(a.locks[a.k].TryLock()) {
			a.locks[a.k].Unlock()
		}
	},
	"read":  func(a actor) { a.rw.RLock(); a.load(); a.rw.RUnlock() },
	"again": func(a actor) { a.rw.RLock(); a.rw.RLock(); a.see(0); a.rw.RUnlock(); a.rw.RUnlock() },
	"write": func(a actor) { a.rw.Lock(); a.store(); a.rw.Unlock() },
	"try-read": func(a actor) {
		if a.seeIf(a.rw.TryRLock()) {
			a.rw.RUnlock()
		}
	},
	"try-write": func(a actor) {
		if a.seeIf(a.rw.TryLock()) {
			a.rw.Unlock()
		}
	},
	"wait":      func(a actor) { a.locked(0, func() { a.cond.Wait(); a.see(a.guarded[0]) }) },
	"signal":    func(a actor) { a.cond.Signal() },
	"broadcast": func(a actor) { a.cond.Broadcast() },
	"enter":     func(a actor) { a.group.Add(1); a.store(); a.group.Done() },
	"raise":     func(a actor) { a.group.Add(1) },
	"join":      func(a actor) { a.group.Wait(); a.load() },
	"park":      func(a actor) { a.parker.Park() },
	"park-for":  func(a actor) { a.seeIf(a.parker.ParkFor(time.Duration(a.k), nil)) },
	"unpark":    func(a actor) { a.parker.Unpark() },
	"sleep":     func(a actor) { seam.Sleep(time.Duration(a.k)); a.see(int32(seam.Nanotime())) },
	"cancel":    func(a actor) { a.cancel() },
	"err":       func(a actor) { a.seeIf(seam.Err(a.context) != nil) },
	"after":     func(a actor) { a.seeIf(seam.AfterCancel(a.context, a.store)()) },
	"spin":      func(a actor) { a.spinUntil(func() bool { return a.cells[a.k].Load() != 0 }) },
	"spin-both": func(a actor) { a.spinUntil(func() bool { return a.cells[0].Load() != a.cells[1].Load() }) },
}

// spinUntil gives up once time has moved, which is when nothing else can happen.
func (a actor) spinUntil(done func() bool) {
	for !done() {
		if seam.Nanotime() > 0 {
			a.see(-2)
			return
		}
		seam.Yield()
	}
}

var themes = [][]string{
	{"load", "store", "add", "cas", "branch", "choose", "spawn"},
	{"load", "store", "lock", "inside", "nest", "keep", "try"},
	{"load", "store", "read", "again", "write", "try-read", "try-write"},
	{"load", "store", "lock", "wait", "wait", "signal", "broadcast"},
	{"load", "store", "enter", "raise", "join", "branch"},
	{"load", "store", "park", "park-for", "unpark", "unpark", "sleep", "lock"},
	{"load", "cancel", "err", "after"},
	{"cas", "choose", "inside", "try", "read", "write", "wait", "signal", "enter", "join", "park-for", "unpark", "sleep"},
}

type statement struct {
	Name string
	K    int32
}

// A script lists each thread's statements.
type script [][]statement

func generate(random *rand.Rand, theme []string, length int) script {
	threads := make(script, 2+random.IntN(2))
	for index := range length {
		if index >= len(threads) {
			index = random.IntN(len(threads))
		}
		threads[index] = append(threads[index], statement{theme[random.IntN(len(theme))], random.Int32N(2)})
	}
	return threads
}

// program returns the script as a program, and a function that describes its last run.
func (s script) program() (program func(*seamrun.Env), describe func() string) {
	var w *world
	return func(*seamrun.Env) {
			w = &world{parker: seam.NewParker("")}
			w.cond.L = &w.locks[0]
			w.context, w.cancel = seam.WithCancel(context.Background())
			for id, body := range s {
				seam.Go("", func() {
					for _, statement := range body {
						self := actor{w, int32(id), statement.K}
						statements[statement.Name](self)
						self.see(-1)
					}
				})
			}
		}, func() string {
			return fmt.Sprint(w.seen, peek(&w.cells[0]), peek(&w.cells[1]), w.guarded)
		}
}

// bruteForce tries every order of the steps that have an object.
type bruteForce struct {
	path  [][2]int // the answer, and how many there are
	depth int
	// A thread yields at most twice while another has work, to keep the orders finite.
	yields [16]int
}

func (b *bruteForce) Pick(state *search.State) search.ThreadID {
	var candidates []search.ThreadID
	for _, thread := range state.Enabled {
		next := state.Threads[thread].Next
		if next.Kind == opcode.Yield && b.yields[thread] >= 2 {
			continue
		}
		if next.Object == 0 {
			if next.Kind == opcode.Yield {
				b.yields[thread]++
			}
			return thread
		}
		candidates = append(candidates, thread)
	}
	if len(candidates) == 0 {
		return state.Unpreempted()
	}
	return candidates[b.Choose(state, len(candidates))]
}

func (b *bruteForce) Choose(_ *search.State, n int) int {
	if b.depth++; b.depth > len(b.path) {
		b.path = append(b.path, [2]int{0, n})
	}
	return b.path[b.depth-1][0]
}

// outcomes returns everything that the script can do, or nil if that takes more than limit runs.
func (s script) outcomes(executor *seamrun.Executor, limit int) map[string]bool {
	program, describe := s.program()
	found := map[string]bool{}
	for b := (&bruteForce{}); limit > 0; limit-- {
		executor.Runner.Run(seamrun.Config{}, b, program)
		found[describe()] = true
		for len(b.path) > 0 && b.path[len(b.path)-1][0]+1 == b.path[len(b.path)-1][1] {
			b.path = b.path[:len(b.path)-1]
		}
		if len(b.path) == 0 {
			return found
		}
		b.path[len(b.path)-1][0]++
		*b = bruteForce{path: b.path}
	}
	return nil
}

func (s script) reducedOutcomes(t *testing.T, executor *seamrun.Executor, limit int) (map[string]bool, exhaustive.Outcome) {
	t.Helper()
	program, describe := s.program()
	found := map[string]bool{}
	return found, exhaustive.Search(t.Context(), executor, onSeam(program), exhaustive.Options{
		Preemptions: exhaustive.Unbounded, Executions: limit,
		Visit: func(*search.Result) bool { found[describe()] = true; return true },
	})
}

// compare reports whether brute force finished, and so whether there was anything to compare.
func compare(t *testing.T, executor *seamrun.Executor, s script, limit int, exactly bool) bool {
	t.Helper()
	want := s.outcomes(executor, limit)
	if want == nil {
		return false
	}
	got, outcome := s.reducedOutcomes(t, executor, 100*limit)
	if outcome.Verdict != search.Held {
		t.Fatalf("%v: %+v", s, outcome)
	}
	for _, expected := range slices.Sorted(maps.Keys(want)) {
		if !got[expected] {
			t.Fatalf("%v: reduction missed %s", s, expected)
		}
	}
	if exactly && len(got) != len(want) {
		t.Fatalf("%v: reduction found %d outcomes, brute force %d", s, len(got), len(want))
	}
	return true
}

func compareGenerated(t *testing.T, theme []string, programs, limit int, exactly bool) {
	t.Helper()
	if hook.RaceEnabled {
		t.Skip("a deadlocked world is read without synchronization")
	}
	var executor seamrun.Executor
	defer executor.Close()
	random := rand.New(rand.NewPCG(1, uint64(len(theme))))
	for compared := 0; compared < programs; {
		if compare(t, &executor, generate(random, theme, 3+random.IntN(4)), limit, exactly) {
			compared++
		}
	}
}

func TestAgreesWithBruteForce(t *testing.T) {
	programs, limit := 15, 300
	if long {
		programs, limit = 100, 2000
	}
	for _, theme := range themes {
		compareGenerated(t, theme, programs, limit, true)
	}
}

func TestSpinLoopsLoseNoOutcome(t *testing.T) {
	programs := 15
	if long {
		programs = 150
	}
	compareGenerated(t, []string{"store", "store", "add", "branch", "load", "spin", "spin-both"}, programs, 100, false)
}

// Programs too big for brute force must at least show nothing to sampling that reduction missed.
func TestSamplingFindsNothingMore(t *testing.T) {
	if hook.RaceEnabled {
		t.Skip("a deadlocked world is read without synchronization")
	}
	programs := 3
	if long {
		programs = 40
	}
	var executor seamrun.Executor
	defer executor.Close()
	random := rand.New(rand.NewPCG(2, 2))
	for index := range programs * len(themes) {
		s := generate(random, themes[index%len(themes)], 7+random.IntN(4))
		program, describe := s.program()
		got, outcome := s.reducedOutcomes(t, &executor, 2000)
		portfolio := strategy.NewPortfolio(uint64(index))
		for runs := 0; runs < 200 && !outcome.OutOfBudget; runs++ {
			result := executor.Runner.Run(seamrun.Config{}, portfolio.Next(), program)
			if portfolio.Learn(&result); !got[describe()] {
				t.Fatalf("%v: reduction missed %s", s, describe())
			}
		}
	}
}

package seamrun

import (
	"context"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lockstep/lockstep/internal/hook"
	"github.com/lockstep/lockstep/internal/search"
)

// realPatience is how long a run on real goroutines may go without progress.
// It is long, because a loaded machine must not look like a hang.
const realPatience = 60 * time.Second

// A realRun judges a program on real goroutines.
type realRun struct {
	oracles      sync.Mutex
	observations atomic.Int64
	extraTicks   atomic.Int64 // see Env.ExtendPatience

	mutex   sync.Mutex // guards the rest
	random  *rand.Rand
	goals   []string
	running map[int]string
	started int
	ended   chan search.Result
}

// RunReal runs program on real goroutines, with Go's own scheduler and clock.
// A failure has no schedule to replay, and leaves the other goroutines behind.
// When ctx ends it gives up waiting, as Stopped.
func RunReal(ctx context.Context, seed uint64, program func(*Env)) search.Result {
	if hook.RaceEnabled {
		oneRaceAtATime.Lock()
		defer oneRaceAtATime.Unlock()
	}
	racesBefore := hook.Races()
	result := runReal(ctx, seed, realPatience, program)
	if hook.Races() != racesBefore {
		result.Verdict, result.Reason = search.Violated, ""
		result.Violation = search.DataRace("real goroutines took part in a data race" + search.RaceReportNote)
	}
	return result
}

func runReal(ctx context.Context, seed uint64, patience time.Duration, program func(*Env)) search.Result {
	r := &realRun{random: rand.New(rand.NewPCG(seed, 0)), running: map[int]string{}, ended: make(chan search.Result, 1)}
	r.spawn("main", func() { program(&Env{real: r}) })
	ticker := time.NewTicker(patience / watchdogTicks)
	defer ticker.Stop()
	lastSeen, idleTicks := int64(0), 0
	for {
		select {
		case result := <-r.ended:
			return result
		case <-ctx.Done():
			r.end(search.Result{Verdict: search.Stopped})
		case <-ticker.C:
			idleTicks++
			if seen := r.observations.Load(); seen != lastSeen {
				lastSeen, idleTicks = seen, 0
			}
			if idleTicks >= watchdogTicks+int(r.extraTicks.Load()) {
				r.end(search.Result{Verdict: search.Violated,
					Violation: r.hang(patience / watchdogTicks * time.Duration(idleTicks))})
			}
		}
	}
}

var hangMessage = regexp.MustCompile(`^no progress for \S+ on real goroutines`)

// IsRealHang reports whether a violation's message is that of a run on real goroutines that outlasted its
// patience. That goes by the clock, so a starved machine can cause it. Saved cases hold such messages.
func IsRealHang(message string) bool { return hangMessage.MatchString(message) }

func (r *realRun) hang(patience time.Duration) search.Violation {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	var names []string
	for _, name := range r.running {
		names = append(names, name)
	}
	slices.Sort(names)
	message := fmt.Sprintf("no progress for %v on real goroutines; still running: %q", patience, names)
	if _, mainRuns := r.running[0]; !mainRuns {
		return search.Violation{Invariant: "quiet", Cause: "thread left", Message: message}
	}
	return search.Violation{Invariant: "live", Cause: "hang", Message: message}
}

func (r *realRun) spawn(name string, body func()) {
	r.mutex.Lock()
	id := r.started
	r.started++
	r.running[id] = name
	r.mutex.Unlock()
	go func() {
		(&hook.Binding{Spawn: r.spawn}).Bind()
		defer func() {
			if value := recover(); value != nil {
				r.end(search.Result{Verdict: search.Violated, Violation: newCrash(value).violation(name)})
			}
			r.mutex.Lock()
			delete(r.running, id)
			last := len(r.running) == 0
			r.mutex.Unlock()
			if last {
				r.end(search.Result{Verdict: search.Held})
			}
		}()
		body()
	}()
}

// end settles the result; the first call wins.
func (r *realRun) end(result search.Result) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	result.Goals, result.Final = slices.Clone(r.goals), &search.State{}
	select {
	case r.ended <- result:
	default:
	}
}

func (r *realRun) observe(f func()) {
	r.oracles.Lock()
	defer r.oracles.Unlock()
	r.observations.Add(1)
	f()
}

func (r *realRun) reach(goal string) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.goals = withGoal(r.goals, goal)
}

func (r *realRun) choose(n int) int {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.random.IntN(max(n, 1))
}

package seamrun

import (
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/lockstep/lockstep/internal/hook"
	"github.com/lockstep/lockstep/internal/search"
)

// A Runner runs programs one after another, reusing its threads and buffers.
// The zero value is ready. Use one per goroutine, and Close it.
type Runner struct {
	run      *run
	watchdog *time.Ticker
}

// oneRaceAtATime serializes runs under the race detector, whose count of races
// is the whole process's.
var oneRaceAtATime sync.Mutex

// watchdogTicks divides Config.StuckAfter. Counting ticks rather than time
// keeps a suspended process from looking stuck.
const watchdogTicks = 10

// RunInput runs input under its own rules.
func (r *Runner) RunInput(input Input, strategy search.Strategy) search.Result {
	return r.Run(ConfigFor(input), strategy, input.Run)
}

// Run runs program as thread 0, with strategy making every decision. No thread
// outlives it, except when one is stuck outside the seam.
func (r *Runner) Run(config Config, strategy search.Strategy, program func(*Env)) search.Result {
	if hook.RaceEnabled {
		oneRaceAtATime.Lock()
		defer oneRaceAtATime.Unlock()
	}
	r.start(config.withDefaults(), strategy, program, nil)
	if !r.finishes() {
		return r.abandon()
	}
	return r.run.conclude()
}

// repeat is search.Executor's Repeat. It is faster than a loop of Run, which wakes an idle processor
// twice for each run.
func (r *Runner) repeat(
	config Config, strategy search.Strategy, program func(*Env), next func(*search.Result) search.Strategy,
) {
	for config = config.withDefaults(); strategy != nil; {
		var result search.Result
		if config.Channels {
			result = r.Run(config, strategy, program)
		} else {
			r.start(config, strategy, program, next)
			if r.finishes() {
				return
			}
			result = r.abandon()
		}
		strategy = next(&result)
	}
}

func (r *Runner) start(
	config Config, strategy search.Strategy, program func(*Env), again func(*search.Result) search.Strategy,
) {
	if r.run != nil && r.run.oversized() {
		r.Close()
	}
	if r.run == nil {
		atomic.AddInt32(&hook.Active, 1)
		r.run = &run{finished: make(chan struct{}, 1), inbox: make(chan *thread, 1)}
		r.watchdog = time.NewTicker(config.StuckAfter / watchdogTicks)
	} else if config.StuckAfter != r.run.config.StuckAfter {
		r.watchdog.Reset(config.StuckAfter / watchdogTicks)
	}
	r.run.program, r.run.again = program, again
	r.run.begin(config, strategy)
	if config.Channels {
		go r.run.driveChannels()
	} else {
		go r.run.driveCoroutines()
	}
}

// oversized reports whether a huge run has grown the buffers. Kept, they would
// hold a night's memory at that of its largest case.
func (r *run) oversized() bool {
	return cap(r.result.Schedule) > 1<<18 || cap(r.table.objects) > 1<<15 || len(r.idle) > 1<<10
}

// finishes waits for the run, and returns false if a thread gets stuck.
func (r *Runner) finishes() bool {
	lastRequests, idleTicks := -1, 0
	for idleTicks < watchdogTicks {
		select {
		case <-r.run.finished:
			return true
		case <-r.watchdog.C:
			idleTicks++
			if requests := r.run.peekRequests(); requests != lastRequests {
				lastRequests, idleTicks = requests, 0
			}
		}
	}
	return false
}

// abandon leaves the run to its stuck thread. It unwinds if that ever comes back.
func (r *Runner) abandon() search.Result {
	result := r.run.abandon()
	left := *r
	*r = Runner{}
	left.watchdog.Stop()
	go func() {
		<-left.run.finished
		left.Close()
	}()
	return result
}

// strayGrace is how long LateEscape lets stray goroutines run.
const strayGrace = 2 * time.Millisecond

// LateEscape says why the runs so far cannot be trusted, or is empty. A run may
// end before a goroutine that it started by a plain go statement has even begun,
// and then looks like a pass or a deadlock. This gives such goroutines a moment
// to show themselves, so call it once, at the end of a search.
func (r *Runner) LateEscape() string {
	if r.run == nil {
		return ""
	}
	time.Sleep(strayGrace)
	if reason := r.run.escaped.Swap(nil); reason != nil {
		return *reason
	}
	return ""
}

// Close releases the Runner's threads. It may be used again afterwards.
func (r *Runner) Close() {
	if r.run == nil {
		return
	}
	for _, idle := range r.run.idle {
		idle.stop()
	}
	r.watchdog.Stop()
	r.run = nil
	atomic.AddInt32(&hook.Active, -1)
}

//go:norace
func (r *run) peekRequests() int { return r.requests }

//go:norace
func (r *run) abandon() search.Result {
	r.abandoned = true
	if r.result.Verdict == search.Violated && r.escaped.Load() == nil {
		// Only the unwinding is stuck, and that changes no result.
		result := r.result
		result.Steps, result.Final = r.steps, &search.State{}
		return result
	}
	name := r.current.name
	if name == "" {
		name = fmt.Sprintf("thread %d", r.current.id)
	}
	return search.Result{Verdict: search.Inconclusive, Final: &search.State{}, Reason: fmt.Sprintf(
		"%s %s %v%s", name, Stuck, r.config.StuckAfter, stuckPlace())}
}

// Stuck is in the reason of a run whose thread outlasted Config.StuckAfter.
const Stuck = "is stuck, computing or waiting for something that lockstep does not control: it took no step for"

package execute

import (
	"slices"
	"time"

	"github.com/lockstep/lockstep/internal/gotest/handover"
	"github.com/lockstep/lockstep/internal/opcode"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/splitmix"
)

// The strategy decides in windows, and between them a fair scheduler gives time slices, which are not recorded.
// A window opens as the run begins, when a thread ends, at code that the run has seldom been in, and now and then
// at random. So a bug behind a long warm-up or a long loop gets decisions of its own.

const (
	firstWindow = 20_000
	shortWindow = 512
	// mostLooks bounds what the strategy may cost, counted in enabled threads at its decisions.
	mostLooks = 5_000_000
	// aloneSteps in a row with only one enabled thread leave the rest of that stretch to the fair scheduler.
	aloneSteps = 256
	// longestSlice is the most steps that a thread takes in one turn of the fair scheduler.
	longestSlice = 2048

	// A thread that the strategy passed over for the last starvedSteps of a window may be kept waiting until
	// the next. That lasts for mostHeldOperations in a run, or until the others have yielded mostHeldYields times.
	starvedSteps       = 128
	mostHeldOperations = 4_000_000
	mostHeldYields     = 64
	mostHeldAmong      = 64
)

// decisions is the state of who decides.
type decisions struct {
	// concurrent says that the run has had a choice of threads, or of a delay. Until then no pick is recorded.
	concurrent bool
	chose      bool
	choices    int // since the last recorded pick
	window     int // decisions left
	nextWindow int // the operation at which one opens at random
	looks      int
	alone      int
	fairState  uint64

	held, free     []search.ThreadID
	heldSince      int
	heldOperations int
	heldYields     int

	// ordering sums orderings, which hashes for each object who took steps on it, and where.
	ordering  uint64
	orderings []uint64
}

// openWindow does nothing once the strategy has cost that many looks.
func (r *run) openWindow(length, looks int) {
	if r.looks < looks && !r.glancing {
		r.window, r.alone = max(r.window, length), 0
		r.release()
	}
}

// schedule says what runs next: a thread, or the clock.
func (r *run) schedule() handover.Command {
	state := &r.state
	_, state.LastEnabled = slices.BinarySearch(state.Enabled, state.Last.Thread)
	// A thread that has had to wait has lost its turn, even if it is woken at once.
	state.LastEnabled = state.LastEnabled && r.threads[state.Last.Thread].at.reason != handover.Blocked &&
		!r.threads[state.Last.Thread].atGate
	if r.input.Steps != "" {
		return r.pickAlways()
	}
	if muted, found := r.mutedTurn(); found {
		return r.take(muted)
	}
	delay, toTimer := r.nextDelay()
	state.CanDelay = delay > 0
	r.alone++
	if len(state.Enabled) > 1 || toTimer {
		r.concurrent, r.alone = true, 0
	}
	if r.window == 0 && r.event.Operations >= r.nextWindow {
		r.openWindow(shortWindow, 2*mostLooks)
		r.planWindow()
	}
	if !r.concurrent || r.window == 0 || r.alone > aloneSteps {
		return r.take(r.fairTurn())
	}
	command := r.pick(delay)
	if command.Thread == handover.Clock || r.ended {
		return command
	}
	r.looks += len(state.Enabled)
	r.window--
	if r.window == 0 {
		r.closeWindow()
	}
	return command
}

// pick asks the strategy. delay is how long a delay would be.
func (r *run) pick(delay time.Duration) handover.Command {
	state := &r.state
	id := r.strategy.Pick(state)
	switch id {
	case search.Stop:
		r.end(search.Stopped)
		return handover.Command{}
	case search.Delay:
		return r.delay(delay)
	}
	next := &state.Threads[id].Next
	step := search.Step{Thread: id, Kind: next.Kind, Value: int32(next.Object), Preemption: state.Preempts(id)}
	r.record(step)
	r.threads[id].lastOffered, r.choices = state.Step, 0
	r.fuzzing.step(id, next)
	r.order(id, next)
	return r.take(turn{thread: id, recorded: true, preemption: step.Preemption})
}

// A turn is one step of a thread, and perhaps a slice of more.
type turn struct {
	thread               search.ThreadID
	slice                int
	recorded, preemption bool
}

func (r *run) take(t turn) handover.Command {
	next := r.state.Threads[t.thread].Next
	r.state.Last, r.state.Delayed = search.Event{Thread: t.thread, Op: next, ReadOnly: isRead(next.Kind)}, false
	r.threads[t.thread].lastOperation, r.threads[t.thread].lastRan = r.event.Operations, r.event.Now
	r.threads[t.thread].atGate = r.threads[t.thread].atGate && r.threads[t.thread].muted
	r.tracer.stepped(r, t.recorded, t.preemption)
	return handover.Command{Thread: int32(t.thread), Slice: int32(t.slice)}
}

// isRead is true of a compare-and-swap too, until that is known to have succeeded.
func isRead(kind opcode.Kind) bool {
	return kind == opcode.Load || kind == opcode.CompareAndSwap || kind == opcode.Read
}

func (r *run) planWindow() {
	const shortestGap, gapScales = 4096, 10
	r.nextWindow = r.event.Operations + shortestGap + r.fairChoice(shortestGap<<r.fairChoice(gapScales))
}

// closeWindow may keep waiting the threads that the strategy was holding back. Then one
// can stay in the middle of an update for as long as another takes to finish a long loop.
func (r *run) closeWindow() {
	r.planWindow()
	if len(r.state.Enabled) > mostHeldAmong || r.heldOperations >= mostHeldOperations {
		return
	}
	for _, id := range r.state.Enabled {
		if r.state.Step-r.threads[id].lastOffered >= starvedSteps {
			r.held = append(r.held, id)
		}
	}
	if len(r.held) > 0 && r.ask(3) == 0 {
		r.held = r.held[:0]
	}
	r.heldSince, r.heldYields = r.event.Operations, 0
}

func (r *run) release() {
	if len(r.held) > 0 {
		r.held = r.held[:0]
		r.heldOperations += r.event.Operations - r.heldSince
	}
}

// hasHeldEnough is also true once a real clock would have reached the next timer. The run's
// own stands still meanwhile, and the others may be working until that timer stops them.
func (r *run) hasHeldEnough() bool {
	event := r.event
	if event.Reason == handover.Stepping && event.Kind == opcode.Yield {
		r.heldYields++
	}
	operations := event.Operations - r.heldSince
	return r.heldYields >= mostHeldYields || r.heldOperations+operations >= mostHeldOperations ||
		event.NextTimer != 0 && int64(operations)*int64(operationTime) >= event.NextTimer-event.Now
}

func (r *run) fairTurn() turn {
	candidates := r.state.Enabled
	if len(r.held) > 0 {
		r.free = slices.DeleteFunc(append(r.free[:0], candidates...), func(id search.ThreadID) bool {
			return slices.Contains(r.held, id)
		})
		if len(r.free) == 0 || len(r.free) > mostHeldAmong || r.hasHeldEnough() {
			r.release()
		} else {
			candidates = r.free
		}
	}
	if len(candidates) == 1 {
		return turn{thread: candidates[0], slice: longestSlice}
	}
	r.result.FairPhase = true
	// Most turns are short, so that threads still meet, and a few are long, so that the run is quick.
	const sliceScales = 11
	return turn{thread: candidates[r.fairChoice(len(candidates))], slice: r.fairChoice(2 << r.fairChoice(sliceScales))}
}

// fairChoice is pseudo-random, because strict turns can keep two correct
// threads retrying in step for ever. It follows from the run's seed, so it needs no record.
func (r *run) fairChoice(n int) int {
	r.fairState += splitmix.Step
	return int(splitmix.Mix(r.fairState+r.setup.Seed) >> 33 * uint64(n) >> 31)
}

func (r *run) record(step search.Step) {
	const looksPerStep = 4
	r.result.Schedule = append(r.result.Schedule, step)
	r.state.Step++
	r.looks += looksPerStep
}

// order adds a step to the hash of the run's ordering.
func (r *run) order(id search.ThreadID, op *search.Op) {
	if op.Object == 0 || op.Object > firstWindow {
		return
	}
	for len(r.orderings) <= int(op.Object) {
		r.orderings = append(r.orderings, 0)
	}
	hash := &r.orderings[op.Object]
	r.ordering -= *hash
	*hash = splitmix.Mix(*hash + uint64(id)<<40 + uint64(op.Site))
	r.ordering += *hash
}

package seamrun

import (
	"fmt"
	"slices"
	"time"

	"github.com/lockstep/lockstep/internal/hook"
	"github.com/lockstep/lockstep/internal/opcode"
	"github.com/lockstep/lockstep/internal/search"
)

const (
	// rereadsPerSpin loads of unchanged values count as one turn of a spin loop.
	rereadsPerSpin = 32
	// Spinning is fruitless once every enabled thread has earned this much credit:
	// idleSpinCredit for a turn in which nothing changed, 1 for any other.
	fruitlessCredit = 2048
	idleSpinCredit  = 8
	// busyRereads loads of unchanged values, with nothing written and no Park between them, are a busy wait.
	// That is four times what FewSpins turns take if each polls every core of a tracker.
	busyRereads     = 8192
	rereadsPerYield = 64
	// firstQuantum is the time that the first round of fruitless spinning takes.
	// It doubles with each round, so a long bounded spin sets off no long timeout.
	firstQuantum = time.Microsecond
	// forGood is how long the first thread must be blocked, while only timers keep
	// others busy, to count as blocked for good. It is go test's own timeout.
	forGood = 10 * time.Minute
	// forGoodSteps is how many steps the others must take meanwhile.
	forGoodSteps = 50_000
	// reviewEvery is the most steps between two looks at the run's context.
	reviewEvery = 20_000
)

const lostWakeUp = "lost wake-up"

// liveness is the state behind virtual time, the fair phase and the verdicts on hangs.
type liveness struct {
	lastProgress int // the step of the last Env.Observe, Env.Progress or thread exit
	lastChange   int // the step of the last write or wake-up
	nextReview   int
	fair         bool
	fairState    uint64
	quantum      time.Duration
	longWaits    bool          // see Env.AllowLongWaits
	delayed      time.Duration // see Config.MaxDelay
	busyTime     time.Duration // how far it has moved while threads could run
}

func (r *run) progress() {
	r.lastProgress, r.quantum = r.steps, 0
	if r.fair {
		r.fair, r.nextReview = false, r.steps
	}
}

// fairChoice is pseudo-random, because strict turns can keep two correct
// threads retrying in step for ever. Its seed is fixed, so it needs no record.
func (r *run) fairChoice(n int) int {
	r.fairState = r.fairState*6364136223846793005 + 1442695040888963407
	return int((r.fairState >> 33) * uint64(n) >> 31)
}

func (r *run) noteSpin(t *thread) {
	r.state.Spinning = true
	r.judgeBusyWait(t)
	switch {
	case t.lastYield < r.lastProgress:
		t.spinCredit = 0
	case t.lastYield < r.lastChange:
		t.spinCredit++
	case t.kind == opcode.Yield:
		t.spinCredit += idleSpinCredit
	default:
		t.spinCredit += rereadsPerSpin
	}
	t.rereads, t.lastYield = 0, r.steps
}

// judgeBusyWait holds a thread that spins to Config.Parks.
func (r *run) judgeBusyWait(t *thread) {
	switch {
	case !r.config.Parks || t.lastYield < max(r.lastProgress, r.lastChange):
		t.idleRereads = 0
	case t.kind == opcode.Yield:
		t.idleRereads += rereadsPerYield + t.rereads
	default:
		t.idleRereads += t.rereads
	}
	if t.idleRereads >= busyRereads && r.allSpinningIdly() {
		r.failHung("busy wait", r.state.Label(t.id)+" keeps spinning while it waits, and should park")
	}
}

// allSpinningIdly is false while a thread that could end the wait is merely not being run.
func (r *run) allSpinningIdly() bool {
	return !slices.ContainsFunc(r.state.Enabled, func(id search.ThreadID) bool {
		return r.threads[id].idleRereads < busyRereads
	})
}

// review does what is too rare for every step: it moves the clock and applies
// the step budgets. Afterwards a thread is enabled, or the run has ended.
func (r *run) review() {
	for len(r.state.Enabled) == 0 && !r.ended {
		r.awaitTimer()
	}
	if r.ended {
		return
	}
	if r.state.Spinning && r.current.spinCredit >= fruitlessCredit && r.allSpinning() {
		r.spendQuantum()
	}
	if r.steps >= r.nextReview {
		r.applyBudgets()
	}
}

func (r *run) awaitTimer() {
	deadline := r.nextDeadline()
	if deadline == opcode.Forever {
		// Outside the explorer, waiting for a cancellation takes no goroutine, so none is left.
		if r.threads[0].done && !slices.ContainsFunc(r.live,
			func(t *thread) bool { return t.kind != opcode.AwaitCancel }) {
			r.end(search.Held)
		}
		r.failHung("deadlock", "no thread can run")
		return
	}
	// The race detector would take these loads, made on the explorer's goroutine, for the program's.
	for _, t := range r.live {
		if t.kind == opcode.Park && t.deadline == deadline && t.wait.Ready != nil && !hook.RaceEnabled &&
			r.evaluate(t.wait.Ready) {
			r.failHung(lostWakeUp, r.state.Label(t.id)+"'s wait would time out although its condition holds")
			return
		}
	}
	r.state.Now, r.quantum = deadline, 0
	r.listEnabled()
}

// nextDeadline returns the first time after now at which a timer fires, or opcode.Forever.
func (r *run) nextDeadline() time.Duration {
	next := time.Duration(opcode.Forever)
	for _, t := range r.live {
		if t.deadline > r.state.Now && (next == opcode.Forever || t.deadline < next) {
			next = t.deadline
		}
	}
	return next
}

func (r *run) allSpinning() bool {
	for _, id := range r.state.Enabled {
		if t := r.threads[id]; t.spinCredit < fruitlessCredit || t.lastYield < r.lastProgress {
			return false
		}
	}
	return true
}

func (r *run) spendQuantum() {
	r.quantum = min(max(2*r.quantum, firstQuantum), 24*time.Hour)
	for _, id := range r.state.Enabled {
		r.threads[id].spinCredit = 0
	}
	r.advance(r.quantum)
}

// advance moves the clock by d while threads can run, but not past the next timer.
func (r *run) advance(d time.Duration) {
	now := r.state.Now + min(d, endOfTime-r.state.Now)
	if deadline := r.nextDeadline(); deadline != opcode.Forever && deadline <= now {
		now, r.quantum = deadline, 0
	}
	r.busyTime += now - r.state.Now
	r.state.Now = now
	r.listEnabled()
}

func (r *run) applyBudgets() {
	select {
	case <-r.config.stop:
		r.end(search.Stopped)
		return
	default:
	}
	stalled, limit := r.steps-r.lastProgress, r.config.UnfairSteps+r.config.FairSteps
	switch {
	case r.steps >= r.config.MaxSteps:
		reason := fmt.Sprintf("the run had not ended after %d steps", r.steps)
		if frames := Callers(); len(frames) > 0 { // only the coroutine back end is on the thread's stack
			reason += ", the last at " + frames[0].String()
		}
		r.giveUp(reason)
	case stalled < r.config.UnfairSteps:
		r.nextReview = r.lastProgress + r.config.UnfairSteps
	case stalled < limit:
		r.fair, r.result.FairPhase, r.nextReview = true, true, r.lastProgress+limit
	default:
		r.judgeFairPhase()
		r.nextReview = r.steps + r.config.UnfairSteps
	}
	r.nextReview = min(r.nextReview, r.config.MaxSteps, r.steps+reviewEvery)
}

// judgeFairPhase decides whether a program that has used up a fair phase is
// hung, or merely long.
func (r *run) judgeFairPhase() {
	since := r.steps - r.config.FairSteps
	onlySpinning := r.lastChange <= since && r.nextDeadline() == opcode.Forever
	for _, t := range r.live {
		onlySpinning = onlySpinning && (t.lastStep <= since || t.lastYield > since)
	}
	if r.config.Finite || onlySpinning {
		r.failHung("livelock", fmt.Sprintf("%d fair steps made no progress", r.config.FairSteps))
	}
	r.judgeFirstThread()
}

// judgeFirstThread keeps an endless ticker from hiding that the first thread is blocked for good.
func (r *run) judgeFirstThread() {
	since, first := r.steps-min(r.config.FairSteps, forGoodSteps), r.threads[0]
	if r.longWaits {
		return
	}
	firstHasTimer := first.deadline != opcode.Forever
	if !first.done && first.lastStep <= since && !firstHasTimer && r.state.Now-first.lastRan-r.busyTime >= forGood {
		r.failHung("blocked for good", fmt.Sprintf("%s has been blocked for %v of virtual time, "+
			"while others only ran on timers",
			r.state.Label(0), r.state.Now-first.lastRan))
	}
}

// failHung reports a run that cannot end, with what each thread waits for.
func (r *run) failHung(cause, summary string) {
	violation := search.Violation{Invariant: "live", Cause: cause, Message: summary}
	if r.threads[0].done {
		violation = search.Violation{
			Invariant: "quiet", Cause: "thread left", Message: "threads remain after the first one ended",
		}
	}
	r.fail(violation)
}

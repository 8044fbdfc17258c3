package seamrun

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/lockstep/lockstep/internal/hook"
	"github.com/lockstep/lockstep/internal/opcode"
	"github.com/lockstep/lockstep/internal/search"
)

// A run is the explorer's state during one run of a program.
type run struct {
	config   Config
	strategy search.Strategy
	program  func(*Env)
	again    func(*search.Result) search.Strategy // see Runner.repeat
	sites    bool
	state    search.State
	result   search.Result
	table    objectTable
	tracer   *tracer

	threads []*thread
	live    []*thread
	current *thread // the thread that holds the processor
	served  *thread // the last to ask; with coroutines, the explorer runs on its goroutine
	next    *thread // the thread for the back end to resume; nil once the run has ended

	// listIsStale says that state.Enabled may be out of date. polled has the threads whose wait any code could end.
	listIsStale bool
	polled      []*thread

	steps    int
	requests int // the watchdog's sign of life
	liveness

	ended         bool
	abandoned     bool
	inOracle      bool
	escaped       atomic.Pointer[string]
	racesBefore   int
	expectedPanic string // see Env.ExpectPanic

	finished chan struct{}
	inbox    chan *thread
	idle     []*coroutine
	exiting  *coroutine // waits for the driver to let it end
	spare    []*thread
}

func (r *run) begin(config Config, strategy search.Strategy) {
	if !r.config.Channels {
		// Clearing them now frees the last run's memory before this one needs its own.
		for _, t := range r.threads {
			*t = thread{run: r, binding: t.binding} // a stray goroutine may still hold the binding
		}
		r.spare = append(r.spare, r.threads...)
	}
	r.config, r.strategy = config, strategy
	_, r.sites = strategy.(interface{ UsesSites() })
	r.state = search.State{Threads: r.state.Threads[:0], Enabled: r.state.Enabled[:0], Objects: r}
	r.result = search.Result{Verdict: search.Held, Schedule: r.result.Schedule[:0], Goals: r.result.Goals[:0]}
	r.table.reset()
	r.expectedPanic = ""
	r.threads, r.live, r.polled = r.threads[:0], r.live[:0], r.polled[:0]
	r.steps, r.liveness, r.ended, r.racesBefore, r.tracer = 0, liveness{}, false, hook.Races(), nil
	if config.Trace {
		r.tracer = &tracer{observerSource: config.ObserverSource, proxy: config.Proxy}
	}
	env, program := &Env{run: r}, r.program
	first := r.newThread("main", func() { program(env) })
	r.adopt(first, search.NoThread)
	first.started, r.current, r.next = true, first, first
}

//go:norace
func (r *run) newThread(name string, body func()) *thread {
	var t *thread
	if last := len(r.spare) - 1; last >= 0 && !r.config.Channels {
		t, r.spare = r.spare[last], r.spare[:last]
	} else {
		t = &thread{}
	}
	t.run, t.name, t.body, t.deadline, t.binding.Thread = r, name, body, opcode.Forever, t
	if r.config.Channels {
		t.startGoroutine()
	}
	return t
}

func (r *run) adopt(t *thread, parent search.ThreadID) {
	t.id = search.ThreadID(len(r.threads))
	r.threads, r.live = append(r.threads, t), append(r.live, t)
	r.state.Threads = append(r.state.Threads, search.ThreadState{Name: t.name, Parent: parent})
	r.lastChange, r.listIsStale = r.steps, true
}

// serve answers t's request and returns the thread that runs next, or nil once
// the run has ended.
func (r *run) serve(t *thread) *thread {
	r.requests++
	r.served = t
	if r.abandoned {
		r.ended = true
	}
	next := t
	switch t.request {
	case requestSpawn:
		r.adopt(t.child, t.id)
		r.tracer.spawned(t)
	case requestExit:
		r.retire(t)
		next = r.schedule()
	case requestCall:
		if !r.ended {
			r.guard(t.call)
		}
	case requestChoice:
		r.choose(t)
	case requestStep, requestAwait:
		r.announce(t)
		next = r.schedule()
	}
	if r.ended {
		return nil
	}
	return next
}

func (r *run) announce(t *thread) {
	if r.state.Last.Kind == opcode.CompareAndSwap && t.kind == opcode.Resume && t.child == nil {
		r.state.Last.ReadOnly = false
		r.signal(t, &r.table.objects[t.object])
		r.tracer.swapped()
	}
	t.child, t.object, t.deadline = nil, 0, opcode.Forever
	if t.address != nil {
		t.object = r.table.number(t.address)
	}
	t.blocking = waitsOnObject(t.kind)
	if t.request == requestAwait {
		t.blocking = t.blocking || t.wait.Ready != nil
		if t.wait.Timeout >= 0 {
			t.deadline = r.state.Now + min(t.wait.Timeout, endOfTime-r.state.Now)
		}
	} else if t.wait.Kind != opcode.Start {
		t.wait = hook.Wait{}
	}
	if t.blocking {
		r.beginWait(t)
	}
	// Here and in step, fields are set in place: copying a struct that was just built stalls the processor.
	next := &r.state.Threads[t.id].Next
	next.Kind, next.Object, next.Site = t.kind, t.object, t.site
	r.state.Spinning = false
	if t.kind == opcode.Yield || t.rereads >= rereadsPerSpin {
		r.noteSpin(t)
	}
}

func (r *run) retire(t *thread) {
	if t.crash != nil && r.expectedPanic != "" && t.crash.message == r.expectedPanic {
		r.end(search.Held)
	} else if t.crash != nil {
		if t.crash.inExplorer() {
			r.giveUp("lockstep itself panicked: " + t.crash.message)
		}
		r.tracer.crashed(t)
		r.fail(t.crash.violation(r.state.Label(t.id)))
	}
	if t.id == 0 && !t.returned {
		r.giveUp("main ended early by runtime.Goexit, as it does at Fatal or Skip of a testing.T")
	}
	if !r.ended {
		r.tracer.exited(t)
		t.done, r.state.Threads[t.id].Done, r.state.Spinning = true, true, false
		r.lastChange = r.steps
		r.progress()
	}
	index := len(r.live) - 1 // threads unwind from the end
	for r.live[index] != t {
		index--
	}
	r.live, r.listIsStale = slices.Delete(r.live, index, index+1), true
	if len(r.live) == 0 {
		r.end(search.Held)
	}
}

// schedule picks the next step and applies it to the explorer's objects.
func (r *run) schedule() *thread {
	if r.ended {
		return nil
	}
	r.updateEnabled()
	if len(r.state.Enabled) == 0 || r.state.Spinning || r.steps >= r.nextReview {
		r.review()
		if r.ended {
			return nil
		}
	}
	var id search.ThreadID
	recorded := len(r.threads) > 1 && !r.fair
	if recorded {
		id = r.pick()
		if id == search.Stop {
			r.end(search.Stopped)
			return nil
		}
	} else {
		id = r.state.Enabled[r.fairChoice(len(r.state.Enabled))]
	}
	return r.step(r.threads[id], recorded)
}

// pick asks the strategy for a thread, and lets time pass first as often as it wants.
func (r *run) pick() search.ThreadID {
	if r.config.MaxDelay == 0 {
		return r.strategy.Pick(&r.state)
	}
	for r.state.Delayed = false; ; r.state.Delayed = true {
		deadline := r.nextDeadline()
		delay := deadline - r.state.Now
		r.state.CanDelay = deadline != opcode.Forever && delay <= r.config.MaxDelay-r.delayed
		if id := r.strategy.Pick(&r.state); id != search.Delay {
			return id
		}
		r.record(search.DelayStep(r.state.Last.Thread, delay))
		r.tracer.delayed(r, delay)
		r.delayed += delay
		r.advance(delay)
	}
}

func (r *run) step(t *thread, recorded bool) *thread {
	id := t.id
	preemption := recorded && r.state.Preempts(id)
	if recorded {
		r.record(search.Step{Thread: id, Kind: t.kind, Value: int32(t.object), Preemption: preemption})
	}
	r.steps++
	r.current, t.started, t.lastStep, t.lastRan = t, true, r.steps, r.state.Now
	last := &r.state.Last
	last.Thread, last.Kind, last.Object, last.Site = id, t.kind, t.object, t.site
	last.ReadOnly = t.kind == opcode.Load || t.kind == opcode.CompareAndSwap
	t.reply = r.perform(t)
	if r.tracer != nil {
		r.tracer.stepped(r, t, recorded, preemption)
	}
	return t
}

func (r *run) choose(t *thread) {
	if r.ended {
		return
	}
	var choice int
	if r.fair {
		choice = r.fairChoice(int(t.argument))
	} else if choice = r.strategy.Choose(&r.state, int(t.argument)); choice < 0 {
		r.end(search.Stopped)
		return
	} else {
		r.record(search.Step{Thread: t.id, Kind: opcode.Choose, Value: int32(choice)})
	}
	t.reply = int64(choice)
	r.tracer.chose(t)
}

func (r *run) record(step search.Step) {
	if limit := r.config.MaxRecorded; limit == 0 || r.state.Step < limit {
		r.result.Schedule = append(r.result.Schedule, step)
	} else {
		r.result.Unrecorded++
	}
	r.state.Step++
}

// end settles the verdict; the first call wins.
func (r *run) end(verdict search.Verdict) {
	if !r.ended {
		r.result.Verdict, r.ended = verdict, true
		r.tracer.finish(r)
	}
}

func (r *run) fail(violation search.Violation) {
	if !r.ended {
		r.result.Violation = violation
		r.end(search.Violated)
	}
}

func (r *run) giveUp(reason string) {
	if !r.ended {
		r.result.Reason = reason
		r.end(search.Inconclusive)
	}
}

// escape may be called from any goroutine.
func (r *run) escape(reason string) {
	if r.escaped.Load() == nil {
		var stack callStack
		stack.capture()
		if frames := stack.frames(); len(frames) > 0 {
			reason += " (" + frames[0].String() + ")"
		}
		r.escaped.CompareAndSwap(nil, &reason)
	}
}

// nextToUnwind returns a thread that the ended run still has to unwind, or nil.
func (r *run) nextToUnwind() *thread {
	for !r.config.Channels && len(r.live) > 0 && r.live[len(r.live)-1].coroutine == nil {
		r.live = r.live[:len(r.live)-1]
	}
	if len(r.live) == 0 {
		return nil
	}
	r.current = r.live[len(r.live)-1]
	return r.current
}

func (r *run) conclude() search.Result {
	result := r.result
	result.Steps, result.Final = r.steps, &r.state
	result.Sequential = len(result.Schedule) == 0 && !result.FairPhase
	if r.escaped.Load() != nil {
		// Neither a pass nor a failure can be trusted, or replayed.
		result.Verdict, result.Reason, result.Violation = search.Inconclusive, *r.escaped.Swap(nil), search.Violation{}
	}
	return result
}

// endOfTime keeps deadlines from overflowing.
const endOfTime time.Duration = 1<<63 - 1

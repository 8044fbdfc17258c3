package execute

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/lockstep/lockstep/internal/gotest/handover"
	"github.com/lockstep/lockstep/internal/opcode"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/explain"
)

// A tracer builds a Trace. Its methods do nothing on nil.
type tracer struct {
	trace search.Trace
	steps int
	// open is the index, plus 1, of the step whose outcome the next event tells.
	open     int
	openKind opcode.Kind
	words    words
	lastStep map[search.ThreadID]int
	touches  map[search.ObjectID]touch
	naming
	output
}

// A touch is the last step that could have released a waiter, or taken what it waits for.
type touch struct {
	by    search.ThreadID
	step  int
	holds bool
}

func newTracer(echo io.Writer) *tracer {
	return &tracer{
		lastStep: map[search.ThreadID]int{}, touches: map[search.ObjectID]touch{}, output: output{echo: echo},
		naming: naming{map[search.ThreadID]string{}, map[search.ThreadID]bool{}},
	}
}

func (t *tracer) add(r *run, entry search.TraceStep) { t.addFor(r, r.state.Last.Thread, entry) }

func (t *tracer) addFor(r *run, id search.ThreadID, entry search.TraceStep) {
	if r.threads[id].muted && entry.Kind != "fail" && entry.Kind != "panic" && entry.Kind != search.Output {
		return
	}
	if len(t.trace.Steps) == 2*search.MaxTraceSteps {
		t.thinOut()
	}
	entry.Step, entry.Thread, entry.Now = t.steps, id, r.state.Now
	t.trace.Steps = append(t.trace.Steps, entry)
}

// thinOut makes room among the older entries. It drops first those that no strategy picked, so that a preemption
// long before the failure still shows. It keeps the run's beginning, which is what matters of a hang beside a ticker.
func (t *tracer) thinOut() {
	const beginning, half = 1000, search.MaxTraceSteps / 2
	steps := t.trace.Steps
	recent := len(steps) - search.MaxTraceSteps
	older := slices.DeleteFunc(slices.Clone(steps[beginning:recent]), func(step search.TraceStep) bool {
		return step.Forced
	})
	t.trace.Steps = slices.Replace(steps, beginning, recent, older[max(0, len(older)-half):]...)
	t.trace.Dropped += len(steps) - len(t.trace.Steps)
	t.open = 0
}

func (t *tracer) addHere(r *run, kind, text string) {
	t.add(r, search.TraceStep{Kind: kind, Text: text, Frames: r.machine.Stack(r.state.Last.Thread).shown()})
}

// absorb settles the open step by what has followed it.
func (t *tracer) absorb(r *run) {
	if t == nil {
		return
	}
	event := r.event
	if t.open > 0 && event.Reason != handover.Chooses && event.Reason != handover.Splits {
		t.settle(r, &t.trace.Steps[t.open-1])
		t.open = 0
	}
	t.printed(r, event.Printed)
	for id := search.ThreadID(len(r.threads) - event.Born); int(id) < len(r.threads); id++ {
		origin := r.machine.Origin(id)
		t.names[id], t.isFinal[id] = origin.Name, origin.IsUsers
		if event.Reason != handover.Ticked {
			t.addHere(r, spawn, strconv.Itoa(int(id)))
		}
	}
}

func (t *tracer) settle(r *run, step *search.TraceStep) {
	event, kind := r.event, t.openKind
	switch {
	case event.Reason == handover.Blocked && search.ObjectID(event.Object) == step.Object && event.Kind == kind &&
		step.Object != 0 && (kind == opcode.Lock || !t.words.woken):
		step.Text, step.Wrote = t.words.blocks, false
		return
	case kind == opcode.Select && event.Outcome != "":
		step.Text = event.Outcome + t.words.within
	case event.Swapped:
		step.Text, step.Wrote = t.words.swaps, true
	case (kind == opcode.Signal || kind == opcode.Broadcast) && len(event.Woken) == 0:
		step.Text += ": nobody is waiting"
	}
	if step.Wrote && kind != opcode.CondEnlist && kind != opcode.Select {
		holds := kind == opcode.Lock || kind == opcode.ReadLock
		t.touches[step.Object] = touch{step.Thread, step.Step, holds}
	}
}

// stepped notes the step that the last thread is about to take.
func (t *tracer) stepped(r *run, recorded, preemption bool) {
	if t == nil || r.threads[r.state.Last.Thread].muted {
		return
	}
	last := r.state.Last
	var stack Stack
	if last.Kind != opcode.Start {
		stack = r.machine.Stack(last.Thread)
	}
	t.steps++
	t.lastStep[last.Thread] = t.steps
	t.words = describe(last.Op, r.threads[last.Thread].at, stack.Inside)
	t.nameByStack(last.Thread, stack)
	step := search.TraceStep{
		Kind: last.Kind.String(), Object: last.Object, Text: t.words.does, Frames: stack.shown(),
		Wrote: last.Object != 0 && !last.ReadOnly, Preemption: preemption, Forced: !recorded,
		Noun: objectName(last.Op, r.threads[last.Thread].at), Inside: stack.Inside,
	}
	switch {
	case stack.Inside != "":
		step.Caller = stack.Frames[0]
	case !stack.User && len(stack.Frames) > 0:
		step.Inside = stack.Frames[len(step.Frames)-1].Function
	}
	t.add(r, step)
	t.open, t.openKind = len(t.trace.Steps), last.Kind
}

// passed notes a step that was taken without asking. The run's own state must stay as it would be untraced.
func (t *tracer) passed(r *run) {
	event, current := r.event, &r.threads[r.state.Last.Thread]
	last, at := r.state.Last, current.at
	r.state.Last.Op = search.Op{Kind: event.Kind, Object: search.ObjectID(event.Object), Several: event.Several}
	r.state.Last.ReadOnly = isRead(event.Kind)
	current.at = stop{reason: event.Reason, noun: event.Text}
	t.stepped(r, false, false)
	r.state.Last, current.at = last, at
}

func (t *tracer) chose(r *run, choice int) {
	if t != nil && !r.ended {
		t.addHere(r, opcode.Choose.String(), fmt.Sprintf("takes ready case %d of %d", choice+1, r.event.Number))
	}
}

// called turns the step before a call into its beginning. A thread that is alone has taken none.
func (t *tracer) called(r *run, call string) {
	if t == nil {
		return
	}
	if last := len(t.trace.Steps) - 1; last >= 0 {
		step := &t.trace.Steps[last]
		if step.Thread == r.state.Last.Thread && step.Kind == opcode.Resume.String() {
			step.Kind, step.Text, step.Frames = "note", "calls "+call, nil
			return
		}
	}
	t.note(r, "calls "+call)
}

func (t *tracer) note(r *run, text string) {
	if t != nil {
		t.add(r, search.TraceStep{Kind: "note", Text: text})
	}
}

func (t *tracer) split(r *run, returned, waiting int) {
	if t != nil && returned < waiting {
		text := fmt.Sprintf("the read returns at most %s, not %d", explain.Count(returned, "byte"), waiting)
		t.addHere(r, "note", text)
	}
}

func (t *tracer) delayed(r *run, delay time.Duration) {
	if t == nil {
		return
	}
	for _, id := range r.state.Enabled[:min(len(r.state.Enabled), explain.MostHeldUp)] {
		t.addFor(r, id, explain.HeldUp(delay, r.machine.Stack(id).shown()))
	}
}

func (t *tracer) exited(r *run) {
	if t != nil {
		t.add(r, search.TraceStep{Kind: "exit", Text: "exits"})
	}
}

func (t *tracer) ends(r *run, kind, text string) {
	if t != nil {
		t.endLine(r)
		t.addHere(r, kind, text)
		t.nameByStack(r.state.Last.Thread, r.machine.Stack(r.state.Last.Thread))
		t.number(r)
	}
}

// finish records where each thread stands.
func (t *tracer) finish(r *run) {
	if t == nil {
		return
	}
	t.endLine(r)
	for id, state := range r.state.Threads {
		if id := search.ThreadID(id); !state.Done && t.lastStep[id] > 0 {
			t.nameByStack(id, r.machine.Stack(id))
		}
	}
	t.number(r)
	t.nameSpawned(r)
	for index, state := range r.state.Threads {
		id := search.ThreadID(index)
		final := search.TraceThread{Name: r.state.Label(id), Exited: state.Done}
		_, enabled := slices.BinarySearch(r.state.Enabled, id)
		switch {
		case state.Done:
			final.ExitedAt = t.lastStep[id]
		case t.lastStep[id] > 0:
			stack := r.machine.Stack(id)
			final.Frames, final.Blocked = stack.shown(), !enabled
			if final.Blocked {
				final.Waits = t.describeWait(r, id, stack)
				final.Wait = search.TraceStep{
					Kind: state.Next.Kind.String(), Object: state.Next.Object, Inside: stack.Inside,
					Noun: objectName(state.Next, r.threads[id].at),
				}
			}
		}
		t.trace.Threads = append(t.trace.Threads, final)
	}
	if r.result.Violation.Cause == blockedForGood {
		t.cutIdleEnd()
	}
	t.trace.History = r.history()
	r.result.Trace = &t.trace
}

// cutIdleEnd drops the steps after the last of any thread that is blocked for good.
// Only timers run after that, and would fill the screen.
func (t *tracer) cutIdleEnd() {
	end := 0
	for id, thread := range t.trace.Threads {
		if last := t.lastStep[search.ThreadID(id)]; thread.Blocked && last < t.steps/2 {
			end = max(end, last)
		}
	}
	t.trace.Steps = slices.DeleteFunc(t.trace.Steps, func(step search.TraceStep) bool { return step.Step > end })
}

func (t *tracer) describeWait(r *run, id search.ThreadID, stack Stack) string {
	next, at := r.state.Threads[id].Next, r.threads[id].at
	switch {
	case next.Kind == opcode.Sleep:
		return fmt.Sprintf("sleeps for another %v", time.Duration(at.since+at.number-r.event.Now))
	case stack.Inside == "testing.(*T).Run" || id == 0 && !stack.User:
		return "waits for a test to end"
	}
	text := "waits on " + objectName(next, at) + within(stack.Inside)
	last, touched := t.touches[next.Object]
	switch {
	case next.Object == 0 || next.Several || at.unseen || stack.Inside != "" && !touched:
		return text
	case !touched:
		return text + " (never signalled)"
	}
	exitedAt := 0
	if r.state.Threads[last.by].Done {
		exitedAt = t.lastStep[last.by]
	}
	return text + explain.History(r.state.Label(last.by), last.holds, last.step, exitedAt)
}

// markStranded says in a trace after which step nobody could wake a thread.
func markStranded(trace *search.Trace, id search.ThreadID, step int) {
	thread := &trace.Threads[id]
	thread.Waits += fmt.Sprintf("; nobody could wake it after step %d", step)
	after, _ := slices.BinarySearchFunc(trace.Steps, step+1, func(entry search.TraceStep, step int) int {
		return entry.Step - step
	})
	if after == 0 || trace.Steps[after-1].Step != step {
		return // the entry was dropped
	}
	entry := trace.Steps[after-1]
	trace.Steps = slices.Insert(trace.Steps, after, search.TraceStep{
		Step: step, Thread: entry.Thread, Kind: "stranded", Frames: entry.Frames, Now: entry.Now,
		Text: "from here on, nobody can wake " + thread.Name,
	})
}

package explorer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/explorer/hook"
)

// A tracer builds a Trace. Its methods do nothing on nil, except stepped and note.
type tracer struct {
	trace  Trace
	names  []string
	taken  map[string]bool
	frames map[callStack][]Frame
}

func (tr *tracer) resolve(stack callStack) []Frame {
	frames, known := tr.frames[stack]
	if !known {
		if tr.frames == nil {
			tr.frames = map[callStack][]Frame{}
		}
		frames = stack.frames()
		tr.frames[stack] = frames
	}
	return frames
}

// name tells apart threads that the program gave one name, or none.
func (tr *tracer) name(t *thread) string {
	for id := len(tr.names); id <= int(t.id); id++ {
		name := threadLabel(&t.run.state, ThreadID(id))
		if tr.taken[name] {
			name = fmt.Sprintf("%s (thread %d)", name, id)
		}
		if tr.taken == nil {
			tr.taken = map[string]bool{}
		}
		tr.names, tr.taken[name] = append(tr.names, name), true
	}
	return tr.names[t.id]
}

func (tr *tracer) add(t *thread, entry TraceStep) {
	if t.run.ended {
		return
	}
	if len(tr.trace.Steps) == 2*MaxTraceSteps {
		tr.trace.Steps = slices.Delete(tr.trace.Steps, 0, MaxTraceSteps)
		tr.trace.Dropped += MaxTraceSteps
	}
	entry.Step, entry.Thread, entry.Now = t.run.steps, t.id, t.run.state.Now
	tr.trace.Steps = append(tr.trace.Steps, entry)
}

func (tr *tracer) addHere(t *thread, kind, text string) {
	tr.add(t, TraceStep{Kind: kind, Text: text, Frames: tr.resolve(t.stack)})
}

func (tr *tracer) stepped(r *run, t *thread, recorded, preemption bool) {
	tr.add(t, TraceStep{
		Kind: t.kind.String(), Object: t.object, Text: describeStep(t), Frames: tr.resolve(t.stack),
		Wrote: t.object != 0 && !r.state.Last.ReadOnly, Preemption: preemption, Forced: !recorded,
	})
}

// swapped corrects the last step, a compare-and-swap, once it is known to have succeeded.
func (tr *tracer) swapped() {
	if tr == nil || len(tr.trace.Steps) == 0 {
		return
	}
	last := &tr.trace.Steps[len(tr.trace.Steps)-1]
	last.Wrote, last.Text = true, strings.Replace(last.Text, "fails to swap", "swaps", 1)
}

func (tr *tracer) note(r *run, text string, view *View) {
	if view != nil {
		tr.add(r.current, TraceStep{Kind: "view", View: view})
		return
	}
	tr.addHere(r.current, "note", text)
}

func (tr *tracer) chose(t *thread) {
	if tr != nil {
		tr.addHere(t, hook.Choose.String(), fmt.Sprintf("chooses %d of 0 to %d", t.reply, t.argument-1))
	}
}

func (tr *tracer) spawned(t *thread) {
	if tr != nil {
		tr.addHere(t, "spawn", "starts "+tr.name(t.child))
	}
}

func (tr *tracer) exited(t *thread) {
	if tr != nil {
		tr.add(t, TraceStep{Kind: "exit", Text: "exits"})
	}
}

func (tr *tracer) crashed(t *thread) {
	if tr != nil {
		tr.add(t, TraceStep{Kind: "panic", Text: "panics: " + t.crash.message, Frames: tr.resolve(t.crash.stack)})
	}
}

func (tr *tracer) failedAt(t *thread) {
	if tr != nil {
		tr.addHere(t, "fail", "fails here")
	}
}

// finish records where each thread stands, before the run unwinds them.
func (tr *tracer) finish(r *run) {
	if tr == nil {
		return
	}
	for _, t := range r.threads {
		final := TraceThread{Name: tr.name(t), Exited: t.done}
		switch {
		case t.done:
			final.ExitedAt = t.lastStep
		case t.started:
			final.Frames = tr.resolve(t.stack)
			announced := t.request == requestStep || t.request == requestAwait
			if final.Blocked = announced && !slices.Contains(r.state.Enabled, t.id); final.Blocked {
				final.Waits = tr.describeWait(r, t)
			}
		}
		tr.trace.Threads = append(tr.trace.Threads, final)
	}
	r.result.Trace = &tr.trace
}

func (tr *tracer) describeWait(r *run, t *thread) string {
	if t.kind == hook.Sleep {
		return fmt.Sprintf("sleeps for another %v", t.deadline-r.state.Now)
	}
	text := "waits on " + objectName(t)
	if t.kind == hook.GroupWait || t.kind == hook.AwaitReaders {
		text += fmt.Sprintf(" with a count of %d", r.table.objects[t.object].count)
	}
	if t.deadline != hook.Forever {
		text += fmt.Sprintf(", for another %v", t.deadline-r.state.Now)
	}
	object := &r.table.objects[t.object]
	other, history := object.signaller, "last signalled by %s at step %d"
	switch {
	case t.object == 0:
		return text
	case other == nil:
		return text + " (never signalled)"
	case object.holder == other:
		history = "held by %s since step %d"
	}
	history = fmt.Sprintf(history, tr.name(other), object.signalledAt)
	if other.done {
		history += fmt.Sprintf(", which exited after step %d", other.lastStep)
	}
	return text + " (" + history + ")"
}

func objectName(t *thread) string {
	if t.wait.Name != "" {
		return t.wait.Name
	}
	noun := "object"
	switch t.kind {
	case hook.Load, hook.Store, hook.Update, hook.CompareAndSwap:
		noun = "atomic"
	case hook.Lock, hook.TryLock, hook.AwaitReaders, hook.Unlock, hook.ReadLock, hook.TryReadLock, hook.ReadUnlock:
		noun = "mutex"
	case hook.CondEnlist, hook.CondWait, hook.Signal, hook.Broadcast:
		noun = "condition"
	case hook.GroupAdd, hook.GroupWait:
		noun = "wait group"
	case hook.Send, hook.Receive, hook.Close:
		noun = "channel"
	case hook.Select:
		return "a select"
	case hook.Cancel, hook.AwaitCancel:
		return "a context"
	default:
	}
	return fmt.Sprintf("%s %d", noun, t.object)
}

var stepPhrases = map[hook.Kind]string{
	hook.Load: "loads %s", hook.Store: "stores to %s", hook.Update: "updates %s", hook.CompareAndSwap: "fails to swap %s",
	hook.Lock: "locks %s", hook.TryLock: "locks %s", hook.AwaitReaders: "finds no readers of %s", hook.Unlock: "unlocks %s",
	hook.ReadLock: "read-locks %s", hook.TryReadLock: "read-locks %s", hook.ReadUnlock: "read-unlocks %s",
	hook.CondEnlist: "begins to wait on %s", hook.CondWait: "is woken from %s", hook.Signal: "signals %s", hook.Broadcast: "broadcasts on %s",
	hook.GroupAdd: "counts %s", hook.GroupWait: "passes %s", hook.Park: "is woken from %s", hook.Unpark: "signals %s",
	hook.Cancel: "cancels or leaves %s", hook.AwaitCancel: "stops watching %s",
	hook.Send: "sends on %s", hook.Receive: "receives from %s", hook.Close: "closes %s", hook.Select: "passes %s",
}

// describeStep puts the step that t has just taken into words.
func describeStep(t *thread) string {
	switch {
	case t.wait.Describe != nil:
		return t.wait.Describe()
	case t.kind == hook.Start:
		return "starts"
	case t.kind == hook.Resume:
		return "goes on"
	case t.kind == hook.Yield:
		return "spins"
	case t.kind == hook.Sleep:
		return fmt.Sprintf("has slept for %v", t.wait.Timeout)
	case t.reply == 0 && t.request == requestAwait:
		return "times out on " + objectName(t)
	case t.reply == 0 && (t.kind == hook.TryLock || t.kind == hook.TryReadLock):
		return "fails to lock " + objectName(t)
	}
	text := fmt.Sprintf(stepPhrases[t.kind], objectName(t))
	switch {
	case t.kind == hook.GroupAdd:
		text += fmt.Sprintf(" to %d", t.reply)
	case t.reply == 0 && (t.kind == hook.Signal || t.kind == hook.Broadcast):
		text += ": nobody is waiting"
	}
	return text
}

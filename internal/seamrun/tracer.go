package seamrun

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lockstep/lockstep/internal/opcode"
	"github.com/lockstep/lockstep/internal/picture"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/explain"
)

// A tracer builds a Trace. Its methods do nothing on nil, except stepped and note.
type tracer struct {
	trace  search.Trace
	names  []string
	taken  map[string]bool
	frames map[callStack][]search.Frame

	observerSource string
	proxy          bool
}

func (tr *tracer) resolve(stack callStack) []search.Frame {
	if tr.proxy {
		return nil
	}
	frames, known := tr.frames[stack]
	if !known {
		if tr.frames == nil {
			tr.frames = map[callStack][]search.Frame{}
		}
		frames = stack.innermost(shownFrames, tr.observerSource)
		tr.frames[stack] = frames
	}
	return frames
}

// name tells apart threads that the program gave one name, or none.
func (tr *tracer) name(t *thread) string {
	for id := len(tr.names); id <= int(t.id); id++ {
		name := t.run.state.Label(search.ThreadID(id))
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

func (tr *tracer) add(t *thread, entry search.TraceStep) {
	if t.run.ended {
		return
	}
	if len(tr.trace.Steps) == 2*search.MaxTraceSteps {
		tr.trace.Steps = slices.Delete(tr.trace.Steps, 0, search.MaxTraceSteps)
		tr.trace.Dropped += search.MaxTraceSteps
	}
	entry.Step, entry.Thread, entry.Now = t.run.steps, t.id, t.run.state.Now
	tr.trace.Steps = append(tr.trace.Steps, entry)
}

func (tr *tracer) addHere(t *thread, kind, text string) {
	tr.add(t, search.TraceStep{Kind: kind, Text: text, Frames: tr.resolve(t.stack)})
}

func (tr *tracer) stepped(r *run, t *thread, recorded, preemption bool) {
	tr.add(t, search.TraceStep{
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

func (tr *tracer) note(r *run, text string, view *picture.View) {
	if view != nil {
		tr.add(r.current, search.TraceStep{Kind: "view", View: view})
		return
	}
	tr.addHere(r.current, "note", text)
}

func (tr *tracer) chose(t *thread) {
	if tr != nil {
		tr.addHere(t, opcode.Choose.String(), fmt.Sprintf("chooses %d of 0 to %d", t.reply, t.argument-1))
	}
}

func (tr *tracer) delayed(r *run, delay time.Duration) {
	if tr == nil {
		return
	}
	for _, id := range r.state.Enabled[:min(len(r.state.Enabled), explain.MostHeldUp)] {
		tr.add(r.threads[id], explain.HeldUp(delay, tr.resolve(r.threads[id].stack)))
	}
}

func (tr *tracer) spawned(t *thread) {
	if tr != nil {
		tr.addHere(t, "spawn", "starts "+tr.name(t.child))
	}
}

func (tr *tracer) exited(t *thread) {
	if tr != nil {
		tr.add(t, search.TraceStep{Kind: "exit", Text: "exits"})
	}
}

func (tr *tracer) crashed(t *thread) {
	if tr != nil {
		tr.add(t, search.TraceStep{Kind: "panic",
			Text: "panics: " + t.crash.message, Frames: tr.resolve(t.crash.stack)})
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
		final := search.TraceThread{Name: tr.name(t), Exited: t.done || tr.proxy}
		switch {
		case final.Exited:
			final.ExitedAt = t.lastStep
		case t.started:
			final.Frames = tr.resolve(t.stack)
			announced := t.request == requestStep || t.request == requestAwait
			final.Blocked = announced && !slices.Contains(r.state.Enabled, t.id)
			if final.Blocked {
				final.Waits = tr.describeWait(r, t)
			}
		}
		tr.trace.Threads = append(tr.trace.Threads, final)
	}
	r.result.Trace = &tr.trace
}

func (tr *tracer) describeWait(r *run, t *thread) string {
	if t.kind == opcode.Sleep {
		return fmt.Sprintf("sleeps for another %v", t.deadline-r.state.Now)
	}
	text := "waits on " + objectName(t)
	if t.kind == opcode.GroupWait || t.kind == opcode.AwaitReaders {
		text += fmt.Sprintf(" with a count of %d", r.table.objects[t.object].count)
	}
	if t.deadline != opcode.Forever {
		text += fmt.Sprintf(", for another %v", t.deadline-r.state.Now)
	}
	object := &r.table.objects[t.object]
	other := object.signaller
	switch {
	case t.object == 0:
		return text
	case other == nil:
		return text + " (never signalled)"
	}
	exitedAt := 0
	if other.done {
		exitedAt = other.lastStep
	}
	return text + explain.History(tr.name(other), object.holder == other, object.signalledAt, exitedAt)
}

func objectName(t *thread) string { return cmp.Or(t.wait.Name, explain.ObjectName(t.kind, t.object)) }

// describeStep puts the step that t has just taken into words.
func describeStep(t *thread) string {
	switch {
	case t.kind == opcode.Sleep:
		return fmt.Sprintf("has slept for %v", t.wait.Timeout)
	case t.reply == 0 && t.request == requestAwait:
		return "times out on " + objectName(t)
	case t.reply == 0 && (t.kind == opcode.TryLock || t.kind == opcode.TryReadLock):
		return "fails to lock " + objectName(t)
	}
	text := explain.Does(t.kind, objectName(t))
	switch {
	case t.kind == opcode.GroupAdd:
		text += fmt.Sprintf(" to %d", t.reply)
	case t.reply == 0 && (t.kind == opcode.Signal || t.kind == opcode.Broadcast):
		text += ": nobody is waiting"
	}
	return text
}

package native

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lockstep/lockstep/internal/opcode"
	"github.com/lockstep/lockstep/internal/search"
	"github.com/lockstep/lockstep/internal/search/explain"
)

// A tracer puts a run in words. It sees each event after the run has.
type tracer struct {
	*run
	trace   search.Trace
	threads []tracedThread
	objects map[search.ObjectID]*tracedObject
	// latest is the entry of the step in hand, and shown how much of the output is in the trace.
	latest int
	shown  int64
}

type tracedThread struct {
	frames   []search.Frame // of its next step
	exitedAt int
	// inSemaphore says that its next step is in a std::counting_semaphore, and lastResult is what it last saw.
	inSemaphore bool
	lastResult  string
}

type tracedObject struct {
	name, noun string
	// The last step that took it or signalled on it, if any.
	by   search.ThreadID
	step int
}

func newTracer(of *run) *tracer {
	return &tracer{run: of, threads: make([]tracedThread, 1), objects: map[search.ObjectID]*tracedObject{}, latest: -1}
}

func (t *tracer) see(next event) {
	switch words := next.words; next.kind {
	case objectEvent:
		t.nameObject(search.ObjectID(words[0]), words[1], string(next.text))
	case spawnEvent:
		child, frames := search.ThreadID(len(t.threads)), t.symbols.frames(t.stack)
		t.threads = append(t.threads, tracedThread{frames: frames})
		t.add(search.ThreadID(words[0]), search.TraceStep{
			Kind: "spawn", Text: "starts " + t.state.Label(child), Child: child, Frames: frames,
		})
	case announceEvent:
		if t.stack != nil {
			t.threads[words[0]].frames = t.symbols.frames(t.stack)
			t.threads[words[0]].inSemaphore = t.symbols.passesThrough(t.stack, "/bits/semaphore_base.h")
		}
	case exitEvent:
		t.threads[words[0]].exitedAt = t.state.Step
		t.add(search.ThreadID(words[0]), search.TraceStep{Kind: "exit", Text: "exits"})
	case pickEvent:
		if t.answer >= 0 {
			t.addStep(t.schedule[len(t.schedule)-1])
		}
	case unpickedEvent:
		next := t.state.Threads[words[0]].Next
		t.addStep(search.Step{Thread: search.ThreadID(words[0]), Kind: next.Kind, Value: int32(next.Object)})
	case delayedEvent:
		for _, thread := range t.state.Enabled[:min(len(t.state.Enabled), explain.MostHeldUp)] {
			t.add(thread, explain.HeldUp(time.Duration(words[0]), t.threads[thread].frames))
		}
	case outputEvent:
		t.addOutput(int64(words[0]))
	case resultEvent:
		t.addResult(string(next.text))
	case spunEvent:
		steps := explain.Count(int(words[0]), "more step")
		t.add(t.current(), search.TraceStep{Kind: "note", Text: "threads take turns for " + steps})
	default:
	}
}

func (t *tracer) nameObject(id search.ObjectID, address uint64, noun string) {
	name := fmt.Sprint(noun, " ", id)
	switch variable := t.symbols.nameOr(address, ""); {
	case noun == "thread":
		name = t.state.Label(search.ThreadID(address))
	case address == 0:
		name = noun
	case variable != "":
		name = noun + " " + variable
	}
	t.objects[id] = &tracedObject{name: name, noun: noun}
}

func (t *tracer) current() search.ThreadID {
	if t.latest < 0 {
		return 0
	}
	return t.trace.Steps[t.latest].Thread
}

func (t *tracer) add(thread search.ThreadID, entry search.TraceStep) {
	if steps := t.trace.Steps; len(steps) == 2*search.MaxTraceSteps {
		t.trace.Steps = slices.Delete(steps, 0, search.MaxTraceSteps)
		t.trace.Dropped += search.MaxTraceSteps
		t.latest -= search.MaxTraceSteps
	}
	entry.Step, entry.Thread, entry.Now = t.state.Step, thread, t.state.Now
	t.trace.Steps = append(t.trace.Steps, entry)
}

// ownVerbs are for the kinds that mean something else in Go.
var ownVerbs = map[opcode.Kind]string{
	opcode.CompareAndSwap: "tries to swap", opcode.TryLock: "tries to lock", opcode.TryReadLock: "tries to read-lock",
	opcode.CondWait: "stops waiting on", opcode.Park: "stops waiting on",
	opcode.GroupWait: "joins", opcode.Sleep: "wakes",
}

var takesOrSignals = []opcode.Kind{opcode.Lock, opcode.ReadLock, opcode.Signal, opcode.Broadcast, opcode.Unpark}

func (t *tracer) addStep(step search.Step) {
	entry := search.TraceStep{
		Kind: step.Kind.String(), Object: search.ObjectID(step.Value), Preemption: step.Preemption,
		Frames: t.threads[step.Thread].frames, Text: explain.Does(step.Kind, ""),
	}
	if verb := ownVerbs[step.Kind]; verb != "" {
		entry.Text = verb + " "
	}
	if object := t.objects[entry.Object]; object != nil {
		entry.Text, entry.Noun = entry.Text+object.name, object.name
		entry.Wrote = !slices.Contains([]opcode.Kind{opcode.Load, opcode.CompareAndSwap, opcode.GroupWait}, step.Kind)
		if slices.Contains(takesOrSignals, step.Kind) {
			object.by, object.step = step.Thread, t.state.Step
		}
	}
	entry.Text = strings.TrimSpace(entry.Text)
	t.add(step.Thread, entry)
	t.latest = len(t.trace.Steps) - 1
}

func (t *tracer) addResult(text string) {
	if t.latest >= 0 {
		entry := &t.trace.Steps[t.latest]
		entry.Text += "; " + text
		t.threads[entry.Thread].lastResult = text
		entry.Wrote = entry.Wrote || strings.HasPrefix(text, "writes")
	}
}

func (t *tracer) addOutput(size int64) {
	const mostShown = 1 << 20
	for line := range strings.Lines(t.printed(max(t.shown, size-mostShown), size)) {
		t.add(t.current(), search.TraceStep{Kind: search.Output, Text: strings.TrimSuffix(line, "\n")})
	}
	t.shown = size
}

// finish returns the trace of a run that has been judged.
func (t *tracer) finish(result *search.Result) *search.Trace {
	t.addOutput(t.outputSize())
	if result.Verdict == search.Violated {
		t.addFailure()
	}
	for index, thread := range t.state.Threads {
		traced := search.TraceThread{
			Name: thread.Name, Exited: thread.Done,
			ExitedAt: t.threads[index].exitedAt, Frames: t.threads[index].frames,
		}
		if _, enabled := slices.BinarySearch(t.state.Enabled, search.ThreadID(index)); !enabled && !thread.Done {
			traced.Blocked, traced.Waits = true, t.waitOf(thread.Next)+t.threads[index].blame()
		}
		t.trace.Threads = append(t.trace.Threads, traced)
	}
	return &t.trace
}

// addFailure marks where the run failed. For gtest that is at its report, and what came after is left out.
func (t *tracer) addFailure() {
	isReport := func(entry search.TraceStep) bool {
		return entry.Kind == search.Output && strings.HasSuffix(entry.Text, ": Failure")
	}
	if index := slices.IndexFunc(t.trace.Steps, isReport); index >= 0 {
		report := t.trace.Steps[index]
		report.Kind, report.Text, report.Frames = "fail", "fails here", placeOfReport(report.Text)
		t.trace.Steps = append(t.trace.Steps[:index], report)
		return
	}
	if t.failure != nil && t.failure.kind != deadlocked && t.failure.kind != spun {
		frames := t.symbols.frames(t.failure.stack)
		t.add(t.failure.thread, search.TraceStep{Kind: "fail", Text: "fails here", Frames: frames})
	}
}

// blame points out a hang that is no fault of the program's own code, though it is real.
func (t tracedThread) blame() string {
	if !t.inSemaphore || t.lastResult == "reads 0" || !strings.HasPrefix(t.lastResult, "reads ") {
		return ""
	}
	return ", though the semaphore has a permit: that is GCC's bug 104928; build with -D_GLIBCXX_USE_POSIX_SEMAPHORE"
}

func (t *tracer) waitOf(next search.Op) string {
	object := t.objects[next.Object]
	switch {
	case object == nil:
		return "sleeps"
	case next.Kind == opcode.GroupWait:
		return "waits for " + object.name + " to end"
	case object.step == 0 && object.noun != "mutex":
		return "waits on " + object.name + " (never signalled)"
	case object.step == 0:
		return "waits on " + object.name
	}
	holds := next.Kind == opcode.Lock || next.Kind == opcode.ReadLock
	history := explain.History(t.state.Label(object.by), holds, object.step, t.threads[object.by].exitedAt)
	return "waits on " + object.name + history
}

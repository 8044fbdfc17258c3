package execute

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/lockstep/lockstep/internal/gotest/handover"
	"github.com/lockstep/lockstep/internal/gotest/testjob"
	"github.com/lockstep/lockstep/internal/search"
)

// shownLogs is how many earlier lines of a test's log, or of the output, go with a failure.
const shownLogs = 5

// testState is what package testing, and the patches beside it, have said during a run.
type testState struct {
	ran, skipped bool
	// awaitsSubtest says that a saved case is of some subtests, and that none has begun.
	awaitsSubtest bool
	logs          []string
	// doubt says why a failure cannot be trusted, and hangDoubt why a hang cannot.
	doubt, hangDoubt suspicion
}

// A suspicion is something that the program did, with the place, and the test that did it.
type suspicion struct{ what, test string }

// hear takes in an event that is no step.
func (r *run) hear() {
	event, id := r.event, r.state.Last.Thread
	current := &r.threads[id]
	switch event.Reason {
	case handover.TestBegan:
		current.test, current.isTest = event.Text, true
		r.awaitsSubtest = r.awaitsSubtest && !strings.Contains(event.Text, "/")
		// The body of a synctest bubble has the name of its test.
		if parent := r.state.Threads[id].Parent; r.threads[parent].test != event.Text {
			r.state.Threads[id].Name = event.Text
			r.tracer.rename(r, event.Text)
		}
	case handover.TestsRan:
		r.ran = true
		r.reach(testjob.Ran)
	case handover.Parallel:
		r.reach(testjob.Parallel)
	case handover.Skipped:
		r.skipped = true
		if event.Text != "" {
			r.reach(event.Text)
		}
	case handover.Logged:
		current.logged = event.Text
		r.tracer.logged(r, event.Text)
		r.logs = append(r.logs[max(0, len(r.logs)-shownLogs):], event.Text)
	case handover.Doubted:
		if r.doubt.what == "" {
			r.doubt = suspicion{event.Text + r.place(" at"), current.test}
		}
	case handover.CalledC:
		r.hangDoubt = suspicion{event.Text + r.place(" at"), current.test}
	case handover.Failed:
		r.failTest()
	case handover.Panicked:
		r.panicked()
	case handover.Exited:
		r.failExit()
	case handover.Escaped:
		r.giveUp(event.Text, "")
		r.result.Reason += ", which is outside lockstep's control"
	default:
		r.giveUp(event.Text, "")
	}
}

// gopterFails is all that gopter tells the test. The property and its arguments are in the output.
const gopterFails = ": failed with initial seed: "

func (r *run) failTest() {
	name, place := r.event.Text, r.event.Place
	logs, message := r.logs, place+": the test is marked as failed"
	// Error and Fatal log first, and Fail does not.
	if logged := r.threads[r.state.Last.Thread].logged; strings.HasPrefix(logged, place+": ") {
		logs, message = logs[:len(logs)-1], logged
	}
	if strings.Contains(message, gopterFails) {
		message = strings.TrimSpace(message) + r.lastPrinted()
	}
	r.tracer.ends(r, "fail", "fails here")
	r.failWithLogs("fails at "+place, logs, name+": "+message)
}

func (r *run) failWithLogs(cause string, logs []string, message string) {
	var text strings.Builder
	for _, line := range logs[max(0, len(logs)-shownLogs):] {
		text.WriteString(search.LoggedPrefix + line)
	}
	message = strings.ReplaceAll(strings.TrimSpace(text.String()+message), "\t", " ")
	r.fail(search.Violation{Invariant: "test", Cause: cause, Message: message})
}

func (r *run) panicked() {
	id, message := r.state.Last.Thread, r.event.Text
	r.tracer.ends(r, "panic", "panics: "+message) // which names the thread
	violation := search.Violation{Invariant: "panic", Cause: "panic"}
	violation.Message = r.state.Label(id) + " panicked: " + message
	if frames := r.machine.Stack(id).Frames; len(frames) > 0 {
		violation.Cause = "in " + frames[0].Function
		violation.Message = fmt.Sprintf("%s panicked at %s: %s", r.state.Label(id), frames[0], message)
	}
	r.fail(violation)
}

func (r *run) reach(goal string) {
	if !slices.Contains(r.result.Goals, goal) {
		r.result.Goals = append(r.result.Goals, goal)
	}
}

func (r *run) failExit() {
	place := strings.TrimSpace(r.place(""))
	test := cmp.Or(r.threads[r.state.Last.Thread].test, r.setup.Tests[0])
	message := fmt.Sprintf("%s: %s: exits with status %d", test, place, r.event.Number)
	r.tracer.ends(r, "fail", "exits here")
	r.failWithLogs("fails at "+place, r.logs, message+r.lastPrinted()) // a program that exits says why in its output
}

func (r *run) lastPrinted() string {
	var text strings.Builder
	// Package flag says what is wrong, and then lists every flag.
	output, _, _ := strings.Cut(r.machine.Output(), "\nUsage of ")
	printed := strings.FieldsFunc(output, func(r rune) bool { return r == '\n' })
	for _, line := range printed[max(0, len(printed)-2*shownLogs):] {
		text.WriteString("\nprinted: " + line)
	}
	return text.String()
}

// place gives lead and then where the last thread is, or nothing. A thread
// with none of the user's code on its stack is where its parent is.
func (r *run) place(lead string) string {
	own := r.machine.Stack(r.state.Last.Thread)
	stack := own
	for id := r.state.Last.Thread; !stack.User && id > 0; {
		id = r.state.Threads[id].Parent
		stack = r.machine.Stack(id)
	}
	if !stack.User {
		stack = own
	}
	if len(stack.Frames) == 0 {
		return ""
	}
	if frame := stack.Frames[0]; frame.Line <= 0 { // the compiler gives an empty loop no line
		return lead + " " + strings.TrimSuffix(frame.String(), fmt.Sprint(":", frame.Line))
	}
	return lead + " " + stack.Frames[0].String()
}

// end settles the verdict. The first call wins.
func (r *run) end(verdict search.Verdict) {
	if !r.ended {
		r.result.Verdict, r.ended = verdict, true
	}
}

func (r *run) fail(violation search.Violation) {
	switch {
	case r.ended:
	case r.doubt.what != "" && !violation.IsRace():
		r.distrust(r.doubt, violation)
	default:
		if tests := r.setup.Tests; len(tests) > 1 {
			violation.Message += "\nwith these tests side by side: " + strings.Join(tests, ", ")
		}
		r.result.Part = cmp.Or(r.result.Part, r.threads[r.state.Last.Thread].test)
		violation.Message += r.showValues() + r.showHistory(violation)
		r.result.Violation = violation
		r.end(search.Violated)
	}
}

func (r *run) hang(cause, summary string) {
	violation := search.Violation{Invariant: "live", Cause: cause, Message: summary}
	for id, each := range r.threads {
		if each.isTest && !r.state.Threads[id].Done && each.at.reason == handover.Blocked {
			r.result.Part = each.test
		}
	}
	if r.hangDoubt.what != "" && !r.ended {
		r.distrust(r.hangDoubt, violation)
	}
	r.fail(violation)
}

func (r *run) distrust(doubt suspicion, violation search.Violation) {
	r.result.Reason = fmt.Sprintf("%s, so this may be lockstep's doing: %s", doubt.what, violation)
	r.result.Part = doubt.test
	r.end(search.Inconclusive)
}

// giveUp ends a run that has no verdict. The place follows what and lead.
func (r *run) giveUp(what, lead string) {
	if !r.ended {
		r.result.Reason = what + r.place(lead+" at")
		r.result.Part = r.threads[r.state.Last.Thread].test
		r.end(search.Inconclusive)
	}
}

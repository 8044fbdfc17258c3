package execute

import (
	"slices"

	"github.com/lockstep/lockstep/internal/gotest/handover"
	"github.com/lockstep/lockstep/internal/history"
	"github.com/lockstep/lockstep/internal/search"
)

// Package linear mutes its goroutines except while they call the object that it checks. A muted thread runs
// before any other, so the strategy has no decision to make about it, and the trace does not show it.

// A mutedThread is the part of a thread's record that package linear changes.
type mutedThread struct {
	muted bool
	// inherited marks a thread that is muted only because its parent was, such as one that a reference has started.
	inherited bool
	// atGate marks a thread that was born muted and has yet to make a call. It has not chosen
	// to run so far, so passing it over is no preemption.
	atGate bool
	// call is the index of its last call, in its test's history.
	call int
}

// calls is the state of the histories that are being made.
type calls struct {
	anyMuted bool
	moment   int64
	// histories are by the names of their tests.
	histories map[string]history.History
}

// followCalls answers an event from package linear.
func (r *run) followCalls() int64 {
	event, id := r.event, r.state.Last.Thread
	current := &r.threads[id]
	switch event.Reason {
	case handover.Calls:
		if r.histories == nil {
			r.histories = map[string]history.History{}
		}
		// The object may share goroutines with a reference, such as the workers of a package's pool.
		for i := range r.threads {
			if each := &r.threads[i]; each.inherited {
				each.mutedThread = mutedThread{}
			}
		}
		r.moment++
		call := history.Call{Goroutine: int(event.Draw.Word), Text: event.Text, Began: r.moment}
		current.call = len(r.histories[current.test])
		r.histories[current.test] = append(r.histories[current.test], call)
		if call.Goroutine > 0 {
			r.tracer.rename(r, history.Label(call.Goroutine))
		}
		r.tracer.called(r, call.Text)
	case handover.Returns:
		r.moment++
		call := &r.histories[current.test][current.call]
		call.Result, call.Ended = event.Text, r.moment
		if call.Result != "" {
			r.tracer.note(r, call.Text+" returns "+call.Result)
		}
	case handover.HistoryHolds:
		delete(r.histories, current.test)
	default:
		current.muted, current.inherited, r.anyMuted = event.Reason == handover.Mutes, false, true
	}
	return r.moment
}

// mutedTurn finds a muted thread that can run. One that spins may be waiting for any other.
func (r *run) mutedTurn() (_ turn, found bool) {
	if !r.anyMuted {
		return turn{}, false
	}
	state := &r.state
	index := slices.IndexFunc(state.Enabled, func(id search.ThreadID) bool { return r.threads[id].muted })
	switch {
	case index < 0:
		return turn{}, false
	case state.Spinning && r.threads[state.Last.Thread].muted:
		index = r.fairChoice(len(state.Enabled))
	}
	return turn{thread: state.Enabled[index]}, true
}

// history is that of the test that has failed.
func (r *run) history() history.History { return r.histories[r.result.Part] }

// showHistory gives the lines of a failure's message that have the calls so far.
func (r *run) showHistory(violation search.Violation) string {
	calls := r.history()
	switch {
	case len(calls) == 0:
		return ""
	case violation.IsHang():
		return "\n" + calls.Table() + "\n" + history.WaitingHint
	}
	return "\n" + calls.Table()
}

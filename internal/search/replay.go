package search

import (
	"fmt"
	"slices"

	"github.com/lockstep/lockstep/internal/opcode"
)

// Replay is the strategy that follows a recorded schedule step for step. Past
// the end of the schedule it goes on without preemptions.
type Replay struct {
	Schedule Schedule
	// Then, if not nil, takes over where the schedule ends or stops fitting.
	// Otherwise a step that does not fit stops the run.
	Then Strategy

	position int
	misfit   string
}

// Pick implements Strategy.
func (r *Replay) Pick(state *State) ThreadID {
	if step, ok := r.peek(); ok {
		r.misfit = misfit(state, step)
		if r.misfit == "" {
			r.position++
			if step.Kind == opcode.Delay {
				return Delay
			}
			return step.Thread
		}
	}
	switch {
	case r.Then != nil:
		return r.Then.Pick(state)
	case r.misfit != "":
		return Stop
	}
	return state.Unpreempted()
}

// Choose implements Strategy.
func (r *Replay) Choose(state *State, n int) int {
	if step, ok := r.peek(); ok {
		if step.Kind == opcode.Choose && step.Thread == state.Last.Thread && int(step.Value) < n {
			r.position++
			return int(step.Value)
		}
		r.misfit = fmt.Sprintf("%s chooses among %d", state.Label(state.Last.Thread), n)
	}
	switch {
	case r.Then != nil:
		return r.Then.Choose(state, n)
	case r.misfit != "":
		return -1
	}
	return 0
}

func (r *Replay) peek() (Step, bool) {
	if r.misfit != "" || r.position == len(r.Schedule) {
		return Step{}, false
	}
	return r.Schedule[r.position], true
}

// Divergence says, after the run, at which step the schedule stopped fitting
// and how. It is empty if every step was followed.
func (r *Replay) Divergence() string {
	if r.position == len(r.Schedule) {
		return ""
	}
	found := r.misfit
	if found == "" {
		found = "the run had ended"
	}
	step := r.Schedule[r.position]
	return fmt.Sprintf("diverged at step %d of %d: the case has thread %d at %q, but %s",
		r.position+1, len(r.Schedule), step.Thread, step, found)
}

func misfit(state *State, step Step) string {
	switch {
	case int(step.Thread) >= len(state.Threads):
		return "that thread has not been started"
	case step.Kind == opcode.Delay && state.CanDelay:
		return ""
	case step.Kind == opcode.Delay:
		return "no timer is near"
	}
	thread := &state.Threads[step.Thread]
	switch next := (Step{Kind: thread.Next.Kind, Value: int32(thread.Next.Object)}); {
	case thread.Done:
		return state.Label(step.Thread) + " has ended"
	case next.Kind != step.Kind || next.Value != step.Value:
		return fmt.Sprintf("%s is at %q", state.Label(step.Thread), next)
	case !slices.Contains(state.Enabled, step.Thread):
		return state.Label(step.Thread) + " is blocked"
	}
	return ""
}

// Label gives a thread's name, or its number if it has none.
func (s *State) Label(thread ThreadID) string {
	if name := s.Threads[thread].Name; name != "" {
		return name
	}
	return fmt.Sprintf("thread %d", thread)
}

// String gives the step's operation as case files store it: "load:3", "resume", "choose:0".
func (s Step) String() string {
	if s.Value == 0 && s.Kind != opcode.Choose {
		return s.Kind.String()
	}
	return fmt.Sprintf("%s:%d", s.Kind, s.Value)
}

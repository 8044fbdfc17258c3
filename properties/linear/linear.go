// Package linear checks that a concurrent object is linearizable: that it behaves as if each call took effect at
// one instant between its beginning and its end (Herlihy and Wing, 1990). Import it from tests only.
//
// [Check] generates scenarios. Each has a few calls that set the object up, a script for each of two or
// three goroutines, and a few calls after those. It runs the scenario, and asks porcupine whether some order
// of the calls gives the same results from a plain sequential reference.
//
// Under "lockstep test", each scenario gets controlled schedules, and a failure shrinks and replays exactly.
// Under plain "go test", each runs many times on real goroutines, and rapid's flags apply.
package linear

import (
	"errors"
	"fmt"
	"testing"

	"pgregory.net/rapid"
)

// A Spec says what to check. T is usually an interface that both the object and its reference satisfy.
type Spec[T any] struct {
	// New makes the object. Each one must be independent of the others, and begin in the same state.
	New func() T
	// Reference makes the specification, which is called by one goroutine at a time. It must give the same results
	// whenever it gets the same calls. If Reference is nil, New is used: the object must then
	// behave beside other goroutines as it does alone.
	Reference func() T
	// Close, if not nil, is called on all that New and Reference make, to stop goroutines of theirs.
	Close func(T)

	Operations []Operation[T]
}

// Check fails the test if it finds a scenario that is not linearizable, that panics, or that does not end.
func Check[T any](t *testing.T, spec Spec[T]) {
	t.Helper()
	if err := spec.validate(); err != nil {
		t.Fatal("linear.Check:", err)
	}
	if spec.Reference == nil {
		spec.Reference = spec.New
	}
	if spec.Close == nil {
		spec.Close = func(T) {}
	}
	run := newStress(&spec).run
	if control, isControlled := any(t).(controller); isControlled {
		run = controlled[T]{control, &spec}.run
	}
	scenarios := spec.scenarios()
	rapid.Check(t, func(t *rapid.T) {
		t.Helper()
		ran, err := run(scenarios.Draw(t, "scenario"))
		if err != nil {
			t.Fatal(err)
		}
		// A check in which this is always so has shown nothing, and must not pass.
		if !ran.isConcurrent() {
			t.Skip("without the calls that could wait for ever, no two goroutines have anything to do")
		}
	})
}

func (s *Spec[T]) validate() error {
	switch {
	case s.New == nil:
		return errors.New("the Spec has no New")
	case len(s.Operations) == 0:
		return errors.New("the Spec has no Operations")
	case len(s.roles()) == 1 && len(s.operationsOf("")) == 0:
		return errors.New("all the operations have one role, so no two would run side by side")
	case len(s.roles()) > mostRoles:
		return fmt.Errorf("the operations have %d roles, and at most %d are allowed", len(s.roles()), mostRoles)
	}
	for i, each := range s.Operations {
		if each.draw == nil {
			return fmt.Errorf("operation %d lacks a function or a generator; make it with Op or Do", i+1)
		}
	}
	return nil
}

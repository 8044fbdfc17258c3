package linear

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/anishathalye/porcupine"
)

// A state is the reference after some calls. A reference cannot be copied, so a
// state hands its own on to the next, and makes another if it is needed again.
type state[T any] struct {
	spec      *Spec[T]
	calls     []*call[T]
	reference T
	isLive    bool
}

func (s *Spec[T]) startAt(calls []*call[T]) *state[T] { return &state[T]{spec: s, calls: calls} }

// after returns nil if the call would have to wait.
func (s *state[T]) after(next *call[T]) (_ *state[T], result any) {
	if !s.isLive {
		s.reference, s.isLive = s.spec.Reference(), true
		for _, each := range s.calls {
			each.apply(s.reference)
		}
	}
	if next.mustWait(s.reference) {
		return nil, nil
	}
	s.isLive = false
	return &state[T]{s.spec, append(slices.Clip(s.calls), next), s.reference, true}, next.apply(s.reference)
}

func (s *state[T]) release() {
	if s.isLive {
		s.isLive = false
		s.spec.Close(s.reference)
	}
}

// An outcome is a call that has been made on the object. ended is 0 until it returns.
type outcome[T any] struct {
	*call[T]
	goroutine    int
	began, ended int64
	result       any
}

var errNotLinearizable = errors.New("not linearizable: no order of these calls gives their results from the reference")

// same is reflect.DeepEqual, except that NaN is the same as NaN.
func same(one, other any) bool {
	if reflect.DeepEqual(one, other) {
		return true
	}
	text := fmt.Sprintf("%#v", one)
	return strings.Contains(text, "NaN") && text == fmt.Sprintf("%#v", other)
}

// judge checks a history in which every call has returned.
func (s *Spec[T]) judge(outcomes []outcome[T]) error {
	states := []*state[T]{s.startAt(nil)}
	defer func() {
		for _, each := range states {
			each.release()
		}
	}()
	// States are equal only to themselves. To compare references, one would have to know what matters in them.
	model := porcupine.Model{
		Init: func() any { return states[0] },
		Step: func(from, input, output any) (bool, any) {
			next, result := from.(*state[T]).after(input.(*call[T]))
			if next == nil {
				return false, nil
			}
			states = append(states, next)
			return same(result, output), next
		},
	}
	var operations []porcupine.Operation
	for _, each := range outcomes {
		operations = append(operations, porcupine.Operation{
			ClientId: each.goroutine, Input: each.call, Call: each.began, Output: each.result, Return: each.ended,
		})
	}
	if porcupine.CheckOperations(model, operations) {
		return nil
	}
	// The orders that porcupine has tried show whether the reference can be trusted.
	for _, each := range states[:min(len(states), trustedAfter)] {
		if err := s.checkRepeats(each.calls); err != nil {
			return err
		}
	}
	return errNotLinearizable
}

// trustedAfter so many orders of calls have each given the same results twice, the reference is taken to be right.
const trustedAfter = 64

func (s *Spec[T]) checkRepeats(calls []*call[T]) error {
	first, second := s.Reference(), s.Reference()
	defer s.Close(first)
	defer s.Close(second)
	for i, each := range calls {
		if each.mustWait(first) || each.mustWait(second) {
			break
		}
		if one, other := each.apply(first), each.apply(second); !same(one, other) {
			return fmt.Errorf("the reference is not deterministic: after %s it has returned both %s and %s",
				listed(calls[:i+1]), show(one), show(other))
		}
	}
	return nil
}

package linear

import (
	"fmt"
	"strings"

	"pgregory.net/rapid"
)

// An Operation is a method of the object, with a generator for each of its arguments. Small ranges find
// more, since calls then meet on the same keys.
//
// Arguments are passed to the object and to the reference, so neither may change them. Results are compared with
// reflect.DeepEqual after the scenario, so they must not point into the object. To return several, put them
// in a struct, or in a string with fmt.Sprint.
type Operation[T any] struct {
	name string
	// draw returns the arguments, and a function that makes the call with them.
	draw  func(*rapid.T) (arguments []any, apply func(T) any)
	role  string
	waits func(T) bool
}

// Op is an operation with a result and no argument.
func Op[T, R any](name string, method func(T) R) Operation[T] {
	return operation(name, method != nil, func(*rapid.T) ([]any, func(T) any) {
		return nil, func(object T) any { return method(object) }
	})
}

// Op1 is an operation with a result and one argument. For more than two arguments, generate a struct.
func Op1[T, A, R any](name string, method func(T, A) R, first *rapid.Generator[A]) Operation[T] {
	return operation(name, method != nil && first != nil, func(t *rapid.T) ([]any, func(T) any) {
		a := first.Draw(t, "first")
		return []any{a}, func(object T) any { return method(object, a) }
	})
}

// Op2 is an operation with a result and two arguments.
func Op2[T, A, B, R any](
	name string, method func(T, A, B) R, first *rapid.Generator[A], second *rapid.Generator[B],
) Operation[T] {
	return operation(name, method != nil && first != nil && second != nil, func(t *rapid.T) ([]any, func(T) any) {
		a, b := first.Draw(t, "first"), second.Draw(t, "second")
		return []any{a, b}, func(object T) any { return method(object, a, b) }
	})
}

// nothing is the result of an operation that has none.
type nothing struct{}

// Do is an operation with no result and no argument.
func Do[T any](name string, method func(T)) Operation[T] {
	return Op(name, func(object T) nothing {
		method(object)
		return nothing{}
	}).needs(method != nil)
}

// Do1 is an operation with no result and one argument.
func Do1[T, A any](name string, method func(T, A), first *rapid.Generator[A]) Operation[T] {
	return Op1(name, func(object T, a A) nothing {
		method(object, a)
		return nothing{}
	}, first).needs(method != nil)
}

// Do2 is an operation with no result and two arguments.
func Do2[T, A, B any](
	name string, method func(T, A, B), first *rapid.Generator[A], second *rapid.Generator[B],
) Operation[T] {
	return Op2(name, func(object T, a A, b B) nothing {
		method(object, a, b)
		return nothing{}
	}, first, second).needs(method != nil)
}

func operation[T any](name string, complete bool, draw func(*rapid.T) ([]any, func(T) any)) Operation[T] {
	return Operation[T]{name: name, draw: draw}.needs(complete)
}

// needs marks an operation that is not complete, for Check to refuse.
func (o Operation[T]) needs(complete bool) Operation[T] {
	if !complete {
		o.draw = nil
	}
	return o
}

// By gives the operation a role, such as "producer". Each role has one goroutine, and no other calls its
// operations at the same time. List an operation twice to give it to two roles. There may be 4 roles.
func (o Operation[T]) By(role string) Operation[T] {
	o.role = role
	return o
}

// WaitsWhile says that the operation blocks as long as condition is true of the reference, as a queue's Take does
// while that is empty. Check then keeps to scenarios that end in whatever order their calls come. So a call
// that never returns is a failure, and so is one that returns when it should still be waiting.
func (o Operation[T]) WaitsWhile(condition func(reference T) bool) Operation[T] {
	o.waits = condition
	return o
}

// A call is an operation with its arguments.
type call[T any] struct {
	text  string
	apply func(T) any
	waits func(T) bool
}

func (o Operation[T]) drawCall(t *rapid.T) *call[T] {
	arguments, apply := o.draw(t)
	var shown []string
	for _, each := range arguments {
		shown = append(shown, show(each))
	}
	return &call[T]{text: o.name + "(" + strings.Join(shown, ", ") + ")", apply: apply, waits: o.waits}
}

func (c *call[T]) mustWait(reference T) bool { return c.waits != nil && c.waits(reference) }

func show(value any) string {
	switch value := value.(type) {
	case nothing:
		return ""
	case string:
		return fmt.Sprintf("%q", value)
	}
	return fmt.Sprint(value)
}

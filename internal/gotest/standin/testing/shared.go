package testing

import (
	"iter"
	"unsafe"

	"github.com/lockstep/lockstep/internal/gotest/standin"
	"github.com/lockstep/lockstep/internal/hook"
	"github.com/lockstep/lockstep/internal/opcode"
)

// A list is a stack that threads share without the race detector seeing it. Only
// the thread that pushed an item is ordered before one that takes it.
type list[T any] struct {
	item T
	next *list[T]
}

//go:norace
func push[T any](top **list[T], item T) {
	*top = &list[T]{item, *top}
	hook.Release(unsafe.Pointer(*top))
}

//go:norace
func pop[T any](top **list[T]) (item T, ok bool) {
	if *top == nil {
		return item, false
	}
	hook.Acquire(unsafe.Pointer(*top))
	item, *top = (*top).item, (*top).next
	return item, true
}

// each yields the items, newest first.
func each[T any](top **list[T]) iter.Seq[T] {
	return func(yield func(T) bool) {
		rest := standin.Peek(top)
		for item, ok := pop(&rest); ok && yield(item); {
			item, ok = pop(&rest)
		}
	}
}

//go:norace
func set(flag *bool) { *flag = true }

//go:norace
func contains[T comparable](top **list[T], item T) bool {
	for rest := *top; rest != nil; rest = rest.next {
		if rest.item == item {
			return true
		}
	}
	return false
}

// An event happens once. Unlike a channel it takes no step to fire or to begin
// waiting for, so the test's own plumbing adds no schedules.
type event struct{ fired bool }

func (e *event) fire() {
	hook.Release(unsafe.Pointer(e))
	standin.Self().Do(func() { e.fired = true })
}

func (e *event) await(test string) {
	standin.Self().Await(hook.Wait{
		Kind: opcode.Receive, Name: test, Timeout: opcode.Forever,
		Ready: func() bool { return e.fired }, Describe: func() string { return "goes on after " + test },
	})
	hook.Acquire(unsafe.Pointer(e))
}

package testing

import (
	"iter"
	"unsafe"

	"github.com/lockstep/lockstep/internal/explorer/hook"
	"github.com/lockstep/lockstep/internal/explorer/standin"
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

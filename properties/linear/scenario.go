package linear

import (
	"slices"
	"strings"

	"pgregory.net/rapid"
)

// Nearly all bugs of this kind need only a few calls, and the cost of checking a history grows steeply with its length.
const (
	mostRoles      = 4
	mostGoroutines = 3
	longestSetUp   = 8
	longestScript  = 4
	longestFinal   = 4
)

// A scenario's setUp and final are called alone, before and after its scripts.
type scenario[T any] struct {
	setUp, final []*call[T]
	scripts      [][]*call[T]
}

// GoString is how rapid shows it: "Put(0, 1); {Len() | Delete(0), Put(1, 1)}".
func (s scenario[T]) GoString() string {
	var scripts []string
	for _, script := range s.scripts {
		scripts = append(scripts, listed(script))
	}
	parts := []string{listed(s.setUp), "{" + strings.Join(scripts, " | ") + "}", listed(s.final)}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "; ")
}

func (s scenario[T]) isConcurrent() bool {
	return len(slices.DeleteFunc(slices.Clone(s.scripts), func(script []*call[T]) bool { return len(script) == 0 })) > 1
}

func listed[T any](calls []*call[T]) string {
	var texts []string
	for _, each := range calls {
		texts = append(texts, each.text)
	}
	return strings.Join(texts, ", ")
}

func (s *Spec[T]) roles() []string {
	var roles []string
	for _, each := range s.Operations {
		if each.role != "" && !slices.Contains(roles, each.role) {
			roles = append(roles, each.role)
		}
	}
	return roles
}

// operationsOf lists what a goroutine with a role may call. The role may be none.
func (s *Spec[T]) operationsOf(role string) []Operation[T] {
	return slices.DeleteFunc(slices.Clone(s.Operations), func(each Operation[T]) bool {
		return each.role != "" && each.role != role
	})
}

func calls[T any](operations []Operation[T], least, most int) *rapid.Generator[[]*call[T]] {
	// rapid's integers favour small values, which would starve the last operations of a long list.
	// A few random bits more than are needed, taken modulo the length, favour none.
	const spread = 1 << 12
	index := rapid.IntRange(0, spread*len(operations)-1)
	return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) *call[T] {
		return operations[index.Draw(t, "operation")%len(operations)].drawCall(t)
	}), least, most)
}

func (s *Spec[T]) scenarios() *rapid.Generator[scenario[T]] {
	var withRoles []*rapid.Generator[[]*call[T]]
	for _, role := range s.roles() {
		withRoles = append(withRoles, calls(s.operationsOf(role), 1, longestScript))
	}
	others := rapid.Just[[][]*call[T]](nil)
	if operations := s.operationsOf(""); len(operations) > 0 && len(withRoles) < mostGoroutines {
		script := calls(operations, 1, longestScript)
		others = rapid.SliceOfN(script, max(0, 2-len(withRoles)), mostGoroutines-len(withRoles))
	}
	setUp, final := calls(s.Operations, 0, longestSetUp), calls(s.Operations, 0, longestFinal)
	return rapid.Custom(func(t *rapid.T) scenario[T] {
		drawn := scenario[T]{setUp: setUp.Draw(t, "set-up")}
		for _, script := range withRoles {
			drawn.scripts = append(drawn.scripts, script.Draw(t, "script"))
		}
		drawn.scripts = append(drawn.scripts, others.Draw(t, "scripts")...)
		drawn.final = final.Draw(t, "final")
		return drawn
	})
}

package suite

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/google/go-cmp/cmp"

	"github.com/lockstep/lockstep/internal/seamrun"
	"github.com/lockstep/lockstep/internal/search"
)

// Equal ends the run with a "model" violation unless the two values are equal.
func Equal[T comparable](env *seamrun.Env, cause string, model, runtime T) {
	if model != runtime {
		Mismatch(env, cause, model, runtime)
	}
}

// EqualSlices is Equal for slices. Nil equals empty.
func EqualSlices[T comparable](env *seamrun.Env, cause string, model, runtime []T) {
	if !slices.Equal(model, runtime) {
		Mismatch(env, cause, model, runtime)
	}
}

// Mismatch ends the run with a "model" violation, for values that the caller
// has found to differ.
func Mismatch[T any](env *seamrun.Env, cause string, model, runtime T) {
	env.Fail(search.Violation{
		Invariant: "model", Cause: cause, Message: "the runtime and the model disagree on " + cause,
		Diff: Diff(model, runtime),
	})
}

// Diff shows model (-) against runtime (+). It is slow: compare cheaply first.
func Diff[T any](model, runtime T) string {
	diff := cmp.Diff(model, runtime, cmp.Exporter(func(reflect.Type) bool { return true }))
	if diff == "" {
		return fmt.Sprintf("- %v\n+ %v\n", model, runtime)
	}
	// go-cmp varies its spaces from one binary to the next, on purpose.
	return strings.ReplaceAll(diff, "\u00a0", " ")
}

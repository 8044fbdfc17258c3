// Package maps stands in for the iterators of the standard maps.
package maps

import (
	"iter"

	"github.com/lockstep/lockstep/internal/gotest/standin"
)

// All is maps.All.
func All[M ~map[K]V, K comparable, V any](m M) iter.Seq2[K, V] {
	return func(yield func(K, V) bool) {
		for loop := standin.RangeMap(m); loop.Next(); {
			if !yield(loop.Key, loop.Value) {
				return
			}
		}
	}
}

// Keys is maps.Keys.
func Keys[M ~map[K]V, K comparable, V any](m M) iter.Seq[K] {
	return func(yield func(K) bool) { All(m)(func(key K, _ V) bool { return yield(key) }) }
}

// Values is maps.Values.
func Values[M ~map[K]V, K comparable, V any](m M) iter.Seq[V] {
	return func(yield func(V) bool) { All(m)(func(_ K, value V) bool { return yield(value) }) }
}

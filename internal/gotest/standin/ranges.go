package standin

// A Loop is a for statement with a range clause. It is not an iterator function
// because the program's files may be written for a Go that has none.
type Loop[K, V any] struct {
	Key   K
	Value V
	// Next moves to the next iteration, and reports whether there is one.
	Next func() bool
}

// Shared also returns the loop variables of a file from before Go 1.22, which
// all iterations share.
func Shared[K, V any](loop *Loop[K, V]) (same *Loop[K, V], key K, value V) { return loop, key, value }

// RangeChannel ranges over a channel. The element is the loop's Key.
func RangeChannel[T any](c <-chan T) *Loop[T, struct{}] {
	loop := &Loop[T, struct{}]{}
	loop.Next = func() (ok bool) {
		loop.Key, ok = ReceiveOK(c)
		return ok
	}
	return loop
}

// RangeMap ranges over a map in an order that the schedule records. It skips
// entries that are deleted before their turn, and those that are added.
func RangeMap[M ~map[K]V, K comparable, V any](m M) *Loop[K, V] {
	keys, values := make([]K, 0, len(m)), make([]V, 0, len(m))
	for key, value := range m {
		keys, values = append(keys, key), append(values, value)
	}
	order, loop := Order(keys), &Loop[K, V]{}
	loop.Next = func() bool {
		for len(order) > 0 {
			var present bool
			index := order[0]
			order, loop.Key = order[1:], keys[index]
			if loop.Value, present = m[loop.Key]; present {
				return true
			}
			if loop.Key != keys[index] { // a NaN, which no lookup finds
				loop.Value = values[index]
				return true
			}
		}
		return false
	}
	return loop
}

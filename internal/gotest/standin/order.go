package standin

import (
	"cmp"
	"reflect"
	"slices"
	"unsafe"
)

// Key numbers the pointers in a key that is about to enter a map. Addresses
// differ from run to run, so such keys are ordered by when they were first seen.
func Key[K any](key K) K {
	if pointers := pointersIn(reflect.ValueOf(key), nil); len(pointers) > 0 {
		Self().Do(func() {
			for _, pointer := range pointers {
				identity(pointer)
			}
		})
	}
	return key
}

func identity(pointer unsafe.Pointer) int {
	number, known := current.identities[pointer]
	if !known {
		number = len(current.identities)
		current.identities[pointer] = number
	}
	return number
}

func pointersIn(v reflect.Value, found []unsafe.Pointer) []unsafe.Pointer {
	switch v.Kind() {
	case reflect.Pointer, reflect.Chan, reflect.UnsafePointer:
		return append(found, v.UnsafePointer())
	case reflect.Interface:
		return pointersIn(v.Elem(), found)
	case reflect.Struct, reflect.Array:
		for i := range parts(v) {
			found = pointersIn(part(v, i), found)
		}
	default:
	}
	return found
}

func parts(v reflect.Value) int {
	if v.Kind() == reflect.Struct {
		return v.NumField()
	}
	return v.Len()
}

func part(v reflect.Value, i int) reflect.Value {
	if v.Kind() == reflect.Struct {
		return v.Field(i)
	}
	return v.Index(i)
}

// Order returns the indices of a map's keys in the order to visit them: sorted,
// and then begun at a place that the explorer chooses.
func Order[K comparable](keys []K) []int {
	return orderOf(len(keys), reflect.ValueOf(keys).Index)
}

func orderOf(count int, key func(int) reflect.Value) []int {
	order := make([]int, count)
	for i := range order {
		order[i] = i
	}
	if count < 2 {
		return order
	}
	thread := Self()
	slices.SortFunc(order, func(a, b int) int { return compare(key(a), key(b)) })
	if Peek(&current.inDependency) {
		return order
	}
	first := thread.Choose(len(order))
	return slices.Concat(order[first:], order[:first])
}

// compare orders two values of one comparable type.
func compare(a, b reflect.Value) int {
	switch {
	case a.CanInt():
		return cmp.Compare(a.Int(), b.Int())
	case a.CanUint():
		return cmp.Compare(a.Uint(), b.Uint())
	case a.CanFloat():
		return cmp.Compare(a.Float(), b.Float())
	case a.CanComplex():
		return cmp.Or(cmp.Compare(real(a.Complex()), real(b.Complex())), cmp.Compare(imag(a.Complex()), imag(b.Complex())))
	}
	switch a.Kind() {
	case reflect.String:
		return cmp.Compare(a.String(), b.String())
	case reflect.Bool:
		return compareBools(a.Bool(), b.Bool())
	case reflect.Interface:
		return compareDynamic(a.Elem(), b.Elem())
	case reflect.Struct, reflect.Array:
		for i := range parts(a) {
			if order := compare(part(a, i), part(b, i)); order != 0 {
				return order
			}
		}
		return 0
	default:
		first, second := a.UnsafePointer(), b.UnsafePointer()
		return Observe(func() int { return cmp.Compare(identity(first), identity(second)) })
	}
}

func compareDynamic(a, b reflect.Value) int {
	switch {
	case !a.IsValid() || !b.IsValid():
		return compareBools(a.IsValid(), b.IsValid())
	case a.Type() == b.Type():
		return compare(a, b)
	}
	return cmp.Or(cmp.Compare(a.Type().String(), b.Type().String()), cmp.Compare(a.Type().PkgPath(), b.Type().PkgPath()))
}

func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case b:
		return -1
	}
	return 1
}

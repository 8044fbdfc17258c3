package shrink

import (
	"reflect"

	"github.com/lockstep/lockstep/internal/search"
)

func valueAt(input search.Input, where path) reflect.Value {
	value := reflect.ValueOf(input)
	for _, index := range where {
		value = part(reflect.Indirect(value), index)
	}
	return value
}

func part(value reflect.Value, index int) reflect.Value {
	if value.Kind() == reflect.Struct {
		return value.Field(index)
	}
	return value.Index(index)
}

// with returns input with one value replaced. Inputs never change, so the
// result shares everything off the path.
func with(input search.Input, where path, replacement reflect.Value) search.Input {
	edited, _ := reflect.TypeAssert[search.Input](replaced(reflect.ValueOf(input), where, replacement))
	return edited
}

func replaced(value reflect.Value, where path, replacement reflect.Value) reflect.Value {
	if len(where) == 0 {
		return replacement
	}
	if value.Kind() == reflect.Pointer {
		return replaced(value.Elem(), where, replacement).Addr()
	}
	copied := reflect.New(value.Type()).Elem()
	if value.Kind() == reflect.Slice {
		copied.Set(reflect.AppendSlice(copied, value))
	} else {
		copied.Set(value)
	}
	part(copied, where[0]).Set(replaced(part(value, where[0]), where[1:], replacement))
	return copied
}

// magnitude is an integer's distance from zero, and 0 for anything else.
func magnitude(value reflect.Value) uint64 {
	switch {
	case value.CanUint():
		return value.Uint()
	case !value.CanInt():
		return 0
	case value.Int() < 0:
		return -uint64(value.Int())
	}
	return uint64(value.Int())
}

// withMagnitude returns input with one integer moved nearer to zero, on its own side.
func withMagnitude(input search.Input, where path, lower uint64) search.Input {
	old := valueAt(input, where)
	number := reflect.New(old.Type()).Elem()
	switch {
	case old.CanUint():
		number.SetUint(lower)
	case old.Int() < 0:
		number.SetInt(-int64(lower))
	default:
		number.SetInt(int64(lower))
	}
	return with(input, where, number)
}

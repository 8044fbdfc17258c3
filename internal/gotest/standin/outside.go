package standin

import (
	"fmt"
	"reflect"
	"strings"
	"sync"
)

// Escape ends the run as inconclusive, because the program does something that
// the explorer cannot schedule or repeat. It does not return.
func Escape(action string) {
	Self().Do(func() {}) // a thread that is only being unwound ends here
	current.GiveUp(action + place(" at ") + ", which is outside the explorer's control")
}

// Distrust says that the program has been told something that is not true of it
// alone. That is harmless unless the test goes on to fail.
//
//go:norace
func Distrust(action string) {
	if Self(); !current.inDependency {
		current.distrusted = place("at ") + " it " + action
	}
}

// Distrusted returns why a failure of this run could be the explorer's doing, or "".
func Distrusted() string { return Peek(&current.distrusted) }

// Outside returns a function of f's type that escapes once it is called.
func Outside[F any](name string, f F) F {
	return replace(f, func([]reflect.Value) []reflect.Value {
		Escape("calls " + name)
		return nil
	})
}

// Query is Outside for a function that returns promptly and starts no goroutine.
// A dependency may call it while it initializes, as many do to learn about the
// machine; refusing would put every test that imports them out of reach.
func Query[F any](name string, f F) F {
	return replace(f, func(arguments []reflect.Value) []reflect.Value {
		Foreign("calls " + name)
		return call(f, arguments)
	})
}

// Fatal wraps a method of log.Logger that would end the process.
func Fatal[F any](name string, f F) F {
	return replace(f, func(arguments []reflect.Value) []reflect.Value {
		values := arguments[len(arguments)-1].Interface().([]any)
		if strings.HasSuffix(name, "Fatalf") {
			values = []any{fmt.Sprintf(arguments[len(arguments)-2].String(), values...)}
		}
		Exit(1, fmt.Sprint(values...))
		return nil
	})
}

// InDependency says whether a dependency is being initialized.
//
//go:norace
func InDependency(initializing bool) { current.inDependency = initializing }

// registered holds the results of Registration's calls. Like the registries of
// the standard library, it lasts as long as the process.
var registered sync.Map

// Registration wraps a function that panics when it is given one name twice,
// such as sql.Register, so that only the first run's call goes through.
func Registration[F any](name string, f F) F {
	return replace(f, func(arguments []reflect.Value) []reflect.Value {
		key := name + " " + arguments[0].String()
		if results, known := registered.Load(key); known {
			return results.([]reflect.Value)
		}
		results := call(f, arguments)
		registered.Store(key, results)
		return results
	})
}

func replace[F any](f F, body func([]reflect.Value) []reflect.Value) F {
	return reflect.MakeFunc(reflect.TypeOf(f), body).Interface().(F)
}

func call(f any, arguments []reflect.Value) []reflect.Value {
	function := reflect.ValueOf(f)
	if function.Type().IsVariadic() {
		return function.CallSlice(arguments)
	}
	return function.Call(arguments)
}

// Foreign is Escape, except while a dependency initializes.
func Foreign(action string) {
	if Self(); !Peek(&current.inDependency) {
		Escape(action)
	}
}

// Variable is Query for a variable, such as os.Stdin.
func Variable[T any](name string, variable *T) *T {
	Foreign("uses " + name)
	return variable
}

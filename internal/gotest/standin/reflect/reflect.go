// Package reflect stands in for the functions of the standard reflect that use
// channels. The methods that do are those of standin.Reflected.
package reflect

import (
	"reflect"

	"github.com/lockstep/lockstep/internal/gotest/standin"
)

// MakeChan is reflect.MakeChan.
func MakeChan(channel reflect.Type, capacity int) reflect.Value {
	return standin.MakeReflected(reflect.MakeChan(channel, capacity))
}

// Select is reflect.Select.
func Select(cases []reflect.SelectCase) (chosen int, received reflect.Value, ok bool) {
	return standin.SelectReflected(cases)
}

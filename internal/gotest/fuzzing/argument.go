// Package fuzzing makes the arguments of a native fuzz target: it mutates them, keeps those that
// reach something new, and makes them smaller.
package fuzzing

import (
	"encoding/binary"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// An Argument is a value of one of the types that testing.F.Fuzz allows.
type Argument struct {
	kind reflect.Kind
	// bytes has a number or a bool in little-endian order. They never change, so arguments can share them.
	bytes []byte
}

// types has each type that an argument may have, by its kind.
var types = map[reflect.Kind]reflect.Type{}

func init() {
	for _, zero := range []any{
		[]byte(nil), "", false, float32(0), float64(0),
		0, int8(0), int16(0), int32(0), int64(0), uint(0), uint8(0), uint16(0), uint32(0), uint64(0),
	} {
		types[reflect.TypeOf(zero).Kind()] = reflect.TypeOf(zero)
	}
}

// ArgumentOf is the inverse of Value.
func ArgumentOf(value reflect.Value) Argument {
	argument := Argument{kind: value.Kind()}
	switch {
	case argument.kind == reflect.Slice:
		return Argument{reflect.Slice, slices.Clone(value.Bytes())}
	case argument.kind == reflect.String:
		return Argument{reflect.String, []byte(value.String())}
	case value.CanInt():
		return argument.withBits(uint64(value.Int()))
	case value.CanUint():
		return argument.withBits(value.Uint())
	case argument.kind == reflect.Float32:
		return argument.withBits(uint64(math.Float32bits(value.Interface().(float32))))
	case argument.kind == reflect.Float64:
		return argument.withBits(math.Float64bits(value.Float()))
	case value.Bool():
		return argument.withBits(1)
	}
	return argument.withBits(0)
}

// Value returns a fresh copy, which the fuzz target may change.
func (a Argument) Value() reflect.Value {
	value := reflect.New(types[a.kind]).Elem()
	switch {
	case a.kind == reflect.Slice:
		value.SetBytes(slices.Clip(append([]byte{}, a.bytes...)))
	case a.kind == reflect.String:
		value.SetString(string(a.bytes))
	case value.CanInt():
		value.SetInt(int64(a.bits()))
	case value.CanUint():
		value.SetUint(a.bits())
	case a.kind == reflect.Float32:
		return reflect.ValueOf(math.Float32frombits(uint32(a.bits())))
	case a.kind == reflect.Float64:
		value.SetFloat(math.Float64frombits(a.bits()))
	default:
		value.SetBool(a.bits()&1 == 1)
	}
	return value
}

func (a Argument) hasLength() bool { return a.kind == reflect.Slice || a.kind == reflect.String }

func (a Argument) bits() uint64 {
	var word [8]byte
	copy(word[:], a.bytes)
	return binary.LittleEndian.Uint64(word[:])
}

func (a Argument) withBits(bits uint64) Argument {
	return Argument{a.kind, binary.LittleEndian.AppendUint64(nil, bits)[:types[a.kind].Size()]}
}

// String gives the argument as a line of a file in testdata/fuzz.
func (a Argument) String() string {
	value := a.Value()
	switch {
	case a.kind == reflect.Slice:
		return fmt.Sprintf("[]byte(%q)", a.bytes)
	case a.kind == reflect.String:
		return fmt.Sprintf("string(%q)", a.bytes)
	case value.CanFloat() && math.IsNaN(value.Float()): // there are many, and the target may tell them apart
		return fmt.Sprintf("math.Float%dfrombits(%#x)", value.Type().Bits(), a.bits())
	}
	return fmt.Sprintf("%v(%v)", a.kind, value)
}

// MarshalText implements encoding.TextMarshaler.
func (a Argument) MarshalText() ([]byte, error) { return []byte(a.String()), nil }

// UnmarshalText is the inverse of String.
func (a *Argument) UnmarshalText(text []byte) error {
	name, literal, _ := strings.Cut(string(text), "(")
	literal, closed := strings.CutSuffix(literal, ")")
	parsed, err := parse(name, literal)
	if err != nil || !closed {
		return fmt.Errorf(`the argument %.60q is not written as int(-3), bool(true) or []byte("text") are`, text)
	}
	*a = parsed
	return nil
}

func parse(name, literal string) (Argument, error) {
	for kind, each := range types {
		switch {
		case name == "[]byte" && kind == reflect.Slice, name == "string" && kind == reflect.String:
			text, err := strconv.Unquote(literal)
			return Argument{kind, []byte(text)}, err
		case name == "math.Float32frombits" && kind == reflect.Float32,
			name == "math.Float64frombits" && kind == reflect.Float64:
			bits, err := strconv.ParseUint(literal, 0, each.Bits())
			return Argument{kind: kind}.withBits(bits), err
		case name == each.Name() && name != "" && kind != reflect.String:
			return parseScalar(each, literal)
		}
	}
	return Argument{}, strconv.ErrSyntax
}

func parseScalar(scalar reflect.Type, literal string) (Argument, error) {
	var parsed any
	var err error
	switch zero := reflect.Zero(scalar); {
	case zero.CanInt():
		parsed, err = strconv.ParseInt(literal, 0, scalar.Bits())
	case zero.CanUint():
		parsed, err = strconv.ParseUint(literal, 0, scalar.Bits())
	case zero.CanFloat():
		parsed, err = strconv.ParseFloat(literal, scalar.Bits())
	default:
		parsed, err = strconv.ParseBool(literal)
	}
	return ArgumentOf(reflect.ValueOf(parsed).Convert(scalar)), err
}

// Arguments are those of one call of a fuzz target, after its *testing.T.
type Arguments []Argument

// Validate refuses what a JSON null leaves.
func (a Arguments) Validate() error {
	for i, each := range a {
		if each.kind == reflect.Invalid {
			return fmt.Errorf("argument %d has no value", i+1)
		}
	}
	return nil
}

// Operations counts the bytes of the strings and slices.
func (a Arguments) Operations() int {
	count := 0
	for _, each := range a {
		if each.hasLength() {
			count += len(each.bytes)
		}
	}
	return count
}

// String has a line for each argument.
func (a Arguments) String() string {
	var text strings.Builder
	for _, each := range a {
		text.WriteString(each.String() + "\n")
	}
	return text.String()
}

// ParseArguments is the inverse of String, for text that lockstep itself wrote.
func ParseArguments(text string) Arguments {
	var arguments Arguments
	for line := range strings.Lines(text) {
		var next Argument
		if err := next.UnmarshalText([]byte(strings.TrimSuffix(line, "\n"))); err != nil {
			panic(err)
		}
		arguments = append(arguments, next)
	}
	return arguments
}

func (a Arguments) with(index int, argument Argument) Arguments {
	changed := slices.Clone(a)
	changed[index] = argument
	return changed
}

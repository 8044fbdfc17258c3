package fuzzing

import (
	"cmp"
	"iter"
	"math"
	"reflect"
	"slices"

	"github.com/lockstep/lockstep/internal/search/shrink"
)

// Compare orders the arguments of one target from the simplest: by their lengths, and then by their values.
func Compare(a, b Arguments) int {
	return cmp.Or(a.Operations()-b.Operations(), slices.CompareFunc(a, b, func(a, b Argument) int {
		if a.hasLength() {
			return cmp.Or(len(a.bytes)-len(b.bytes), slices.Compare(a.bytes, b.bytes))
		}
		return cmp.Compare(a.magnitude(), b.magnitude())
	}))
}

// magnitude grows with a scalar's distance from zero.
func (a Argument) magnitude() uint64 {
	switch value := a.Value(); {
	case value.CanInt() && value.Int() < 0:
		return -uint64(value.Int())
	case value.CanFloat():
		return math.Float64bits(math.Abs(value.Float()))
	}
	return a.bits()
}

// Smaller yields simpler arguments, those that remove the most first.
func (a Arguments) Smaller() iter.Seq[Arguments] {
	return func(yield func(Arguments) bool) {
		for _, edit := range edits {
			for i, each := range a {
				if !edit(each, func(smaller Argument) bool { return yield(a.with(i, smaller)) }) {
					return
				}
			}
		}
	}
}

// Each of the edits yields what it can do with one argument, and reports whether to go on.
var edits = []func(Argument, func(Argument) bool) bool{dropBytes, dropFromHands, dropAndMove, lowerBytes, lower}

func (a Argument) without(from, to int) Argument {
	return Argument{a.kind, slices.Concat(a.bytes[:from], a.bytes[to:])}
}

func dropBytes(a Argument, yield func(Argument) bool) bool {
	const short = 8 // runs up to this length are tried at every offset, since they may be records
	if !a.hasLength() {
		return true
	}
	for from, to := range shrink.Runs(len(a.bytes), short) {
		if !yield(a.without(from, to)) {
			return false
		}
	}
	return true
}

// dropFromHands is for targets that deal bytes out to two or three goroutines in turn. There, to drop
// a byte changes whose the later ones are. So it drops one from a goroutine's hand, and closes up only that.
func dropFromHands(a Argument, yield func(Argument) bool) bool {
	const longest = 12
	var drop func(bytes []byte, hands, left int) bool
	drop = func(bytes []byte, hands, left int) bool {
		last := len(bytes) - 1 // only the hand that was dealt to last can get shorter
		for dropped := last; dropped >= 0 && left > 0; dropped -= hands {
			rest := slices.Clone(bytes[:last])
			for i := dropped; i < last; i += hands {
				rest[i] = bytes[i+hands]
			}
			if !yield(Argument{a.kind, rest}) || !drop(rest, hands, left-1) {
				return false
			}
		}
		return true
	}
	return !a.hasLength() || len(a.bytes) > longest || drop(a.bytes, 2, 2) && drop(a.bytes, 3, 3)
}

// dropAndMove is for the same targets, when a byte has to change hands.
func dropAndMove(a Argument, yield func(Argument) bool) bool {
	const longest = 7
	if !a.hasLength() || len(a.bytes) > longest {
		return true
	}
	for dropped := range a.bytes {
		rest := a.without(dropped, dropped+1)
		for from, moved := range rest.bytes {
			for to := range rest.bytes {
				if to == from || to == from-1 { // the latter is a swap that has been tried
					continue
				}
				if !yield(Argument{a.kind, slices.Insert(rest.without(from, from+1).bytes, to, moved)}) {
					return false
				}
			}
		}
	}
	return true
}

// lowerBytes keeps a string readable.
func lowerBytes(a Argument, yield func(Argument) bool) bool {
	for i := 0; i < len(a.bytes) && a.hasLength(); i++ {
		old := a.bytes[i]
		lesser := []byte{0, old & 0x0f, old & 0xf0, old & (old - 1)}
		if a.kind == reflect.String {
			lesser = []byte{'0', 'a'}
		}
		for _, each := range slices.Compact(slices.Sorted(slices.Values(lesser))) {
			if each < old && !yield(Argument{a.kind, slices.Concat(a.bytes[:i], []byte{each}, a.bytes[i+1:])}) {
				return false
			}
		}
	}
	return true
}

func lower(a Argument, yield func(Argument) bool) bool {
	if a.hasLength() {
		return true
	}
	value := a.Value()
	if value.CanFloat() {
		old := value.Float()
		for _, each := range []float64{0, math.Copysign(1, old), math.Trunc(old / 2), math.Trunc(old)} {
			lesser := ArgumentOf(reflect.ValueOf(each).Convert(value.Type()))
			if lesser.magnitude() < a.magnitude() && !yield(lesser) {
				return false
			}
		}
		return true
	}
	for each := range shrink.Below(a.magnitude()) {
		if value.CanInt() && value.Int() < 0 {
			each = -each
		}
		if !yield(a.withBits(each)) {
			return false
		}
	}
	return true
}

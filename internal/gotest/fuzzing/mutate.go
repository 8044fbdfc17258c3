package fuzzing

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
)

// longest is the length that mutations do not take a string or a slice beyond.
const longest = 64 << 10

// mostGrowth is how many bytes a mutation may add besides doubling. It has room for any constant.
const mostGrowth = 32

type mutator struct {
	*Corpus
	*rand.Rand
}

func pick[T any](m mutator, from []T) T { return from[m.IntN(len(from))] }

// mutate makes one change or a few.
func (m mutator) mutate(arguments Arguments) Arguments {
	for range pick(m, []int{1, 1, 1, 2, 2, 3, 5, 8}) {
		index := m.IntN(len(arguments))
		changed := arguments[index]
		if changed.hasLength() {
			bytes := m.changeBytes(changed.bytes, pick(m, m.kept)[index].bytes)
			// An input grows by degrees, and only as long as that reaches more.
			most := min(2*len(arguments[index].bytes)+mostGrowth, longest)
			changed.bytes = bytes[:min(len(bytes), max(most, len(changed.bytes)))]
		} else {
			changed = m.changeScalar(changed)
		}
		arguments = arguments.with(index, changed)
	}
	return arguments
}

// changeBytes inserts, overwrites or deletes a piece. other is the same argument of another input.
func (m mutator) changeBytes(old, other []byte) []byte {
	at := m.IntN(len(old) + 1)
	piece, replaced := m.piece(old, other), 0
	switch way := m.IntN(10); {
	case way < 2:
		at = len(old)
	case way < 4:
	case way < 7:
		replaced = len(piece)
	case way < 8 && at < len(old):
		piece = []byte{pick(m, []byte{old[at] ^ 1<<m.IntN(8), old[at] + 1, old[at] - 1})}
		replaced = 1
	case way < 9:
		replaced = m.length()
	default:
		piece, replaced = nil, m.length()
	}
	return slices.Concat(old[:at], piece, old[min(at+replaced, len(old)):])
}

// length is mostly short.
func (m mutator) length() int { return 1 + m.IntN(pick(m, []int{1, 1, 1, 2, 4, 8, 8, 32, 256})) }

func (m mutator) piece(old, other []byte) []byte {
	switch way := m.IntN(8); {
	case way < 3 && len(m.constants) > 0:
		constant := slices.Clone(pick(m, m.constants))
		if m.IntN(4) == 0 { // the program may read numbers in big-endian order
			slices.Reverse(constant)
		}
		return constant
	case way < 5:
		from := pick(m, [][]byte{old, other})
		from = from[m.IntN(len(from)+1):]
		return from[:min(len(from), m.length())]
	}
	piece := make([]byte, m.length())
	mask := pick(m, []byte{0xff, 0xff, 0x7f, 0x0f})
	for i := range piece {
		piece[i] = byte(m.Uint32()) & mask
	}
	return piece
}

func (m mutator) changeScalar(old Argument) Argument {
	width, value := 8*len(old.bytes), old.Value()
	switch way := m.IntN(6); {
	case old.kind == reflect.Bool:
		return old.withBits(old.bits() ^ 1)
	case way == 0:
		return old.withBits(m.Uint64() >> m.IntN(64))
	case way == 1:
		return old.withBits(old.bits() ^ 1<<m.IntN(width))
	case value.CanFloat():
		x, step := value.Float(), float64(m.IntN(33)-16)
		changed := pick(m, []float64{x + step, x * step, x / 2, -x, step, math.Inf(int(step)), math.NaN()})
		return ArgumentOf(reflect.ValueOf(changed).Convert(value.Type()))
	case way == 2:
		edge := uint64(1) << m.IntN(width)
		return old.withBits(pick(m, []uint64{0, edge, edge - 1, -edge}))
	case way == 3 || len(m.constants) == 0:
		return old.withBits(old.bits() + uint64(m.IntN(33)-16))
	}
	constant := Argument{bytes: pick(m, m.constants)}.bits()
	return old.withBits(constant + uint64(pick(m, []int{0, 0, 1, -1})))
}

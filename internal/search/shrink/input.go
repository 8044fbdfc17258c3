package shrink

import (
	"iter"
	"reflect"
	"slices"

	"github.com/lockstep/lockstep/internal/search"
)

// Inputs shrink by reflection, so a new suite needs no shrinking code: slices
// lose elements, pointers become nil, numbers approach zero and booleans become
// false. Strings stay, as do unexported fields and those tagged shrink:"-" or json:"-".

// A path leads from an input to a value in it, by field and element indices.
type path []int

// pairLimit is how many numbers an input may have for pairs of them to be tried.
const pairLimit = 24

// leastHash and greater numbers are taken for seeds or hashes, where nearness means nothing.
const leastHash = 1 << 40

// shrinkInput makes one pass of every kind, and reports whether any helped.
func (s *shrinker) shrinkInput(pairs bool) bool {
	// An input's own moves go first: they know which leaps are likely to land.
	improved := s.applyOwnMoves()
	improved = s.walk(nil, s.removeParts) || improved
	improved = s.walk(nil, s.lowerScalar) || improved
	return improved || pairs && s.lowerPairs()
}

func (s *shrinker) applyOwnMoves() (improved bool) {
	_, isDrawn := s.best.Input.(drawn)
	for first := 0; ; improved = true {
		adopted := s.tryOwnMoves(first)
		if adopted < 0 {
			return improved
		}
		// A drawn input has hundreds of moves, so those that have just failed wait for the next pass.
		if isDrawn {
			first = adopted
		}
	}
}

// tryOwnMoves skips those before the first, and returns the index of the one that it adopts, or -1.
func (s *shrinker) tryOwnMoves(first int) int {
	own, ok := s.best.Input.(interface{ Smaller() iter.Seq[search.Input] })
	if !ok {
		return -1
	}
	index := 0
	for candidate := range own.Smaller() {
		if index >= first && !reflect.DeepEqual(candidate, s.best.Input) && s.tryInput(candidate) {
			return index
		}
		if s.spent() {
			break
		}
		index++
	}
	return -1
}

// walk visits the value at where and then all that it contains, as they stand
// after each visit.
func (s *shrinker) walk(where path, visit func(path) bool) bool {
	improved := visit(where)
	for index := 0; !s.spent(); index++ {
		value := reflect.Indirect(s.at(where))
		switch value.Kind() {
		case reflect.Struct:
			if index == value.NumField() {
				return improved
			}
			if field := value.Type().Field(index); !field.IsExported() || field.Tag.Get("shrink") == "-" ||
				field.Tag.Get("json") == "-" {
				continue
			}
		case reflect.Slice, reflect.Array:
			if index >= value.Len() {
				return improved
			}
		default:
			return improved
		}
		improved = s.walk(append(slices.Clip(where), index), visit) || improved
	}
	return improved
}

// removeParts deletes runs of elements, long runs first, or clears a pointer.
func (s *shrinker) removeParts(where path) (improved bool) {
	value := s.at(where)
	if value.Kind() == reflect.Pointer && len(where) > 0 && !value.IsNil() {
		return s.tryInput(with(s.best.Input, where, reflect.Zero(value.Type())))
	}
	if value.Kind() != reflect.Slice {
		return false
	}
	for size := value.Len(); size > 0; size = min(size/2, value.Len()) {
		// From the end, since later operations lean on earlier ones.
		for end := value.Len(); end > 0 && !s.spent(); end -= size {
			rest := reflect.AppendSlice(reflect.Zero(value.Type()), value.Slice(0, max(end-size, 0)))
			rest = reflect.AppendSlice(rest, value.Slice(end, value.Len()))
			if s.tryInput(with(s.best.Input, where, rest)) {
				value, improved = rest, true
			}
		}
	}
	return improved
}

func (s *shrinker) lowerScalar(where path) (improved bool) {
	value := s.at(where)
	if value.Kind() == reflect.Bool && value.Bool() {
		return s.tryInput(with(s.best.Input, where, reflect.Zero(value.Type())))
	}
	for again := true; again; improved = improved || again {
		again = false
		old := magnitude(s.at(where))
		for lower := range Below(old) {
			if old >= leastHash && lower > 2 {
				break
			}
			again = s.tryInput(withMagnitude(s.best.Input, where, lower))
			if again {
				break
			}
		}
	}
	return improved
}

// Runs yields the bounds of runs to drop from so many elements, long runs first. Those no longer than short
// come at every offset. It works from the end, since later operations lean on earlier ones.
func Runs(count, short int) iter.Seq2[int, int] {
	return func(yield func(from, to int) bool) {
		for size := count; size > 0; size = max(size/2, min(size-1, short)) {
			stride := size
			if size <= short {
				stride = 1
			}
			for end := count; end >= size; end -= stride {
				if !yield(end-size, end) {
					return
				}
			}
		}
	}
}

// Below yields 0, 1, 2 and then numbers that close in on n by halves.
func Below(n uint64) iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		for small := range min(n, 3) {
			if !yield(small) {
				return
			}
		}
		for gap := n - n/2; gap > 0; gap /= 2 {
			if n-gap > 2 && !yield(n-gap) {
				return
			}
		}
	}
}

// lowerPairs lowers two numbers at once, such as a capacity and the count that fills it.
func (s *shrinker) lowerPairs() bool {
	var numbers []path
	s.walk(nil, func(where path) bool {
		if magnitude(s.at(where)) > 0 {
			numbers = append(numbers, where)
		}
		return false
	})
	if len(numbers) > pairLimit {
		return false
	}
	for i, first := range numbers {
		for _, second := range numbers[i+1:] {
			a, b := magnitude(s.at(first)), magnitude(s.at(second))
			both := func(a, b uint64) bool {
				return s.tryInput(withMagnitude(withMagnitude(s.best.Input, first, a), second, b))
			}
			if max(a, b) > 2 && both(a/2, b/2) || both(a-1, b-1) {
				return true
			}
		}
	}
	return false
}

func (s *shrinker) at(where path) reflect.Value { return valueAt(s.best.Input, where) }

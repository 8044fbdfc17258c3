package tape

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"github.com/lockstep/lockstep/internal/search/shrink"
)

// Compare orders tapes from the simplest: by their elements, by their words that are not 0, by those
// words, and by their lengths.
func Compare(a, b Tape) int {
	aElements, aWords := a.measure()
	bElements, bWords := b.measure()
	return cmp.Or(aElements-bElements, len(aWords)-len(bWords), slices.Compare(aWords, bWords), len(a)-len(b))
}

func (t Tape) measure() (elements int, words []uint64) {
	for i, each := range t {
		if t.isElement(i) {
			elements++
		}
		if each.word != 0 {
			words = append(words, each.word)
		}
	}
	return elements, words
}

// Smaller yields tapes that are likely to be simpler, those that remove the most first.
func (t Tape) Smaller() iter.Seq[Tape] {
	return func(yield func(Tape) bool) {
		for _, edit := range []func(int, func(Tape) bool) bool{t.dropElements, t.zero, t.lower, t.dropRejected} {
			for i := range t {
				if !edit(i, yield) {
					return
				}
			}
		}
	}
}

// Each edit yields what it can do at one index, and reports whether to go on.

func (t Tape) with(from, to int, tokens ...token) Tape {
	return slices.Concat(t[:from], tokens, t[to:])
}

// dropElements removes runs of a loop's elements, long runs first, if the loop begins at index.
func (t Tape) dropElements(index int, yield func(Tape) bool) bool {
	if index > 0 && t[index-1].kind == endOfElement && t[index-2].kind != Element {
		return true
	}
	bounds := []int{index}
	for next := index; t.isElement(next); {
		next = t.end(next)
		bounds = append(bounds, next)
	}
	const short = 2 // pairs are tried at every offset, since one operation may undo the one before
	for from, to := range shrink.Runs(len(bounds)-1, short) {
		if !yield(t.with(bounds[from], bounds[to])) {
			return false
		}
	}
	return true
}

// zero gives a generator its least value.
func (t Tape) zero(index int, yield func(Tape) bool) bool {
	if t[index].kind != Value {
		return true
	}
	end := t.end(index)
	_, words := t[index:end].measure()
	return len(words) == 0 || yield(t.with(index+1, end-1))
}

func (t Tape) lower(index int, yield func(Tape) bool) bool {
	const whole = 1 << 53
	old := t[index]
	lower := shrink.Below(old.word)
	switch {
	case old.kind == Fraction && index+1 < len(t) && t[index+1].word == math.MaxUint64:
		// This fraction has picked the greatest value outright. A lesser one lets the next word count.
		lower = slices.Values([]uint64{0, whole / 2, whole / 10 * 9})
	case old.kind == Fraction:
		lower = slices.Values([]uint64{0})
	}
	for word := range lower {
		if word < old.word && !yield(t.with(index, index+1, token{old.kind, word})) {
			return false
		}
	}
	return true
}

// dropRejected removes a word or a value that has another after it, as one does that a generator threw away.
func (t Tape) dropRejected(index int, yield func(Tape) bool) bool {
	kind := t[index].kind
	if kind != Word && kind != Value {
		return true
	}
	end := t.end(index)
	return end == len(t) || t[end].kind != kind || yield(t.with(index, end))
}

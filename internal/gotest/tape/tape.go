// Package tape records the random words from which rapid's generators make their values, and plays them back.
//
// A tape keeps the nesting of the generators. So one part of it can be deleted or lowered while the others still
// give the values that they gave. Whatever a tape lacks is played as zeros, which give a generator's least value.
package tape

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// A Kind is what a token is. It is also the character that stands for it in a tape's text.
type Kind byte

// The kinds.
const (
	// Word is a number that a generator uses as it is.
	Word Kind = 0
	// Fraction is a word that stands for a probability, of which only the rough size matters.
	Fraction Kind = '.'
	// Value opens what one generator draws.
	Value Kind = '('
	// Element opens one turn of a loop: an element of a collection, or an action of a state machine.
	// An empty one ends the loop.
	Element Kind = '['

	endOfValue   Kind = ')'
	endOfElement Kind = ']'
)

func (k Kind) opens() bool  { return k == Value || k == Element }
func (k Kind) closes() bool { return k == endOfValue || k == endOfElement }

func (k Kind) closer() Kind {
	if k == Value {
		return endOfValue
	}
	return endOfElement
}

type token struct {
	kind Kind
	word uint64
}

// A Tape is what one run of a property drew. Its brackets are balanced.
type Tape []token

// end returns the index after the token at start, or after the group that it opens.
func (t Tape) end(start int) int {
	depth := 0
	for i := start; ; i++ {
		switch {
		case t[i].kind.opens():
			depth++
		case t[i].kind.closes():
			depth--
		}
		if depth == 0 {
			return i + 1
		}
	}
}

// isElement is false of the empty element that ends a loop.
func (t Tape) isElement(index int) bool {
	return index < len(t) && t[index].kind == Element && t[index+1].kind != endOfElement
}

// Operations counts the elements that have no others inside them.
func (t Tape) Operations() int {
	count, innermostEnd := 0, 0
	for i := range t {
		if !t.isElement(i) {
			continue
		}
		if i >= innermostEnd {
			count++
		}
		innermostEnd = t.end(i)
	}
	return count
}

// String gives the words in hexadecimal, as in "([(.1f3 2)][])".
func (t Tape) String() string {
	var text []byte
	afterWord := false
	for _, each := range t {
		isWord := each.kind == Word || each.kind == Fraction
		if isWord && afterWord {
			text = append(text, ' ')
		}
		if each.kind != Word {
			text = append(text, byte(each.kind))
		}
		if isWord {
			text = strconv.AppendUint(text, each.word, 16)
		}
		afterWord = isWord
	}
	return string(text)
}

var field = regexp.MustCompile(`[][()]|[^][()\s]+`)

// MarshalText implements encoding.TextMarshaler.
func (t Tape) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText is the inverse of String.
func (t *Tape) UnmarshalText(text []byte) error {
	var open []Kind
	*t = nil
	for _, each := range field.FindAllString(string(text), MostTokens+1) {
		next := token{kind: Kind(each[0])}
		switch {
		case len(*t) == MostTokens:
			return fmt.Errorf("the draws have more than %d words and brackets", MostTokens)
		case next.kind.opens():
			open = append(open, next.kind)
		case next.kind.closes():
			if len(open) == 0 || open[len(open)-1].closer() != next.kind {
				return fmt.Errorf("the draws have a %q that closes nothing", each)
			}
			open = open[:len(open)-1]
		default:
			word, err := strconv.ParseUint(strings.TrimPrefix(each, "."), 16, 64)
			if err != nil {
				return fmt.Errorf("the draws have %.40q, which is no 64-bit hexadecimal number", each)
			}
			next.word = word
			if next.kind != Fraction {
				next.kind = Word
			}
		}
		*t = append(*t, next)
	}
	if len(open) > 0 {
		return fmt.Errorf("the draws have a %q that is never closed", string(open[0]))
	}
	return nil
}

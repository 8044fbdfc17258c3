// Package jsonscan reads a JSON document value by value, in one pass.
//
// No library fits the files that users bring. encoding/json, its Decoder's
// tokens and jsontext all reject the NaN and Infinity that Python writes into
// fields we ignore. Parsers that accept them build a tree of the whole document,
// which keeps no place to report a well-formed but wrong value at, and is
// complete before a limit on the number of tasks can be checked.
//
// The first error sticks: after it loops end and values are zero, so callers
// check once, with [Scanner.Finish].
package jsonscan

import (
	"iter"
	"slices"

	"github.com/lockstep/lockstep/internal/formats/textfile"
)

// Scanner is a position in a JSON document.
type Scanner struct {
	file   *textfile.File
	offset int
	depth  int
	err    error
}

// New returns a scanner at the start of file.
func New(file *textfile.File) *Scanner { return &Scanner{file: file} }

// Keys returns those of the wanted keys that the top-level object of file has.
// With an error it still returns the ones that come before the damage.
func Keys(file *textfile.File, wanted ...string) ([]string, error) {
	var found []string
	scanner := New(file)
	for key := range scanner.Object(wanted...) {
		found = append(found, key)
		scanner.Skip()
	}
	return found, scanner.Finish()
}

// Peek returns the first byte of the next value, or 0 at the end or after an error.
func (s *Scanner) Peek() byte {
	for text := s.file.Text; s.err == nil && s.offset < len(text); s.offset++ {
		if next := text[s.offset]; next != ' ' && next != '\n' && next != '\r' && next != '\t' {
			return next
		}
	}
	return 0
}

// Offset returns where the next value starts.
func (s *Scanner) Offset() int {
	s.Peek()
	return s.offset
}

// Failf records an error at offset, unless there is one already.
func (s *Scanner) Failf(offset int, format string, args ...any) {
	if s.err == nil {
		s.err = s.file.Errorf(offset, format, args...)
	}
}

// Check records err, if it is not nil, as an error at offset.
func (s *Scanner) Check(offset int, err error) {
	if err != nil {
		s.Failf(offset, "%v", err)
	}
}

// Finish returns the first error. Text after the document is one.
func (s *Scanner) Finish() error {
	if s.Offset() < len(s.file.Text) {
		s.expected("the end of the file after one JSON document")
	}
	return s.err
}

// Object reads an object. It yields the wanted keys (at most 64), whose values
// the caller must read, and skips the others. A wanted key may appear once.
func (s *Scanner) Object(wanted ...string) iter.Seq[string] {
	return func(yield func(string) bool) {
		var seen uint64
		for more := s.open('{', '}', "an object"); more; more = s.advance('}') {
			start := s.Offset()
			key, ok := s.key()
			if !ok {
				return
			}
			index := slices.IndexFunc(wanted, func(name string) bool { return name == string(key) })
			switch {
			case index < 0:
				s.Skip()
			case seen&(1<<index) != 0:
				s.Failf(start, "duplicate key %q", wanted[index])
			default:
				seen |= 1 << index
				if !yield(wanted[index]) {
					return
				}
			}
		}
	}
}

// Members reads an object. It yields every key, whose value the caller must read.
func (s *Scanner) Members() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for more := s.open('{', '}', "an object"); more; more = s.advance('}') {
			key, ok := s.key()
			if !ok || !yield(key) {
				return
			}
		}
	}
}

// key reads a key and the colon after it.
func (s *Scanner) key() (key []byte, ok bool) {
	key = s.quoted("a key in double quotes")
	if !s.take(':') {
		s.expected(`":" after the key`)
		return nil, false
	}
	return key, true
}

// Array reads an array, or null as an empty one. It yields the index of each
// element, which the caller must read.
func (s *Scanner) Array() iter.Seq[int] {
	return func(yield func(int) bool) {
		if s.Null() {
			return
		}
		index := 0
		for more := s.open('[', ']', "an array"); more && yield(index); more = s.advance(']') {
			index++
		}
	}
}

// Skip reads a value of any kind.
func (s *Scanner) Skip() {
	switch s.Peek() {
	case '{':
		for range s.Members() {
			s.Skip()
		}
	case '[':
		for range s.Array() {
			s.Skip()
		}
	case '"':
		s.quoted("a string")
	default:
		if word := s.word(); isLiteral(word) || isNumber(word) {
			s.offset += len(word)
		} else {
			s.expected("a JSON value")
		}
	}
}

// Raw reads a value of any kind, and returns it as the file spells it.
func (s *Scanner) Raw() []byte {
	start := s.Offset()
	s.Skip()
	return s.file.Text[start:s.offset]
}

// open enters an object or an array, and reports whether it has an element.
func (s *Scanner) open(opening, closing byte, what string) bool {
	if !s.take(opening) {
		s.expected(what)
		return false
	}
	if s.depth == textfile.MaxDepth {
		s.Failf(s.offset-1, "nesting is deeper than the limit of %d levels", textfile.MaxDepth)
		return false
	}
	if s.take(closing) {
		return false
	}
	s.depth++
	return true
}

// advance moves past a separator, and reports whether an element follows.
func (s *Scanner) advance(closing byte) bool {
	if s.take(',') {
		if s.Peek() == closing {
			s.Failf(s.offset, "JSON allows no trailing comma before %q", string(closing))
		}
		return s.err == nil
	}
	if !s.take(closing) {
		s.expected(`"," or "` + string(closing) + `"`)
	}
	s.depth--
	return false
}

func (s *Scanner) take(punctuation byte) bool {
	if s.Peek() != punctuation {
		return false
	}
	s.offset++
	return true
}

func (s *Scanner) expected(what string) {
	if s.err != nil {
		return
	}
	word := s.word()
	rest := s.file.Text[s.offset:]
	switch {
	case len(word) == len(rest) && (s.depth > 0 || len(rest) == 0):
		s.Failf(len(s.file.Text), "truncated: the file ends where %s should be", what)
	case rest[0] == '/' || rest[0] == '#':
		s.Failf(s.offset, "expected %s, found a comment, which JSON does not allow", what)
	case rest[0] == '[' || rest[0] == '{':
		start := s.offset
		s.Skip() // If the value is cut short or nested too deeply, that says more.
		s.Failf(start, "expected %s, found %q", what, string(rest[0]))
	case rest[0] == '"':
		s.Failf(s.offset, "expected %s, found a string", what)
	case len(word) > 0:
		s.Failf(s.offset, "expected %s, found %s", what, textfile.Quote(string(word)))
	default:
		s.Failf(s.offset, "expected %s, found %q", what, firstCharacter(rest))
	}
}

package jsonscan

import (
	"encoding/json"
	"math"
	"math/big"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/lockstep/lockstep/internal/formats/textfile"
)

// Null reads the next value if it is null, and reports whether it was.
func (s *Scanner) Null() bool {
	if s.Peek() != 'n' || string(s.word()) != "null" {
		return false
	}
	s.offset += len("null")
	return true
}

// Text reads a string, or a number as its digits. The result may share the
// file's memory. An error calls the value what.
func (s *Scanner) Text(what string) []byte {
	if s.Peek() == '"' {
		return s.quoted(what)
	}
	word := s.word()
	integer := isInteger(word)
	if !integer && !isNumber(word) {
		s.expected(what)
		return nil
	}
	s.offset += len(word)
	if !integer {
		if whole, ok := wholeFloat(string(word)); ok {
			return strconv.AppendInt(nil, whole, 10)
		}
	}
	return word
}

// Uint64 reads an exact whole number, bare or in a string, where it may also
// be hexadecimal. An error calls the value what.
func (s *Scanner) Uint64(what string) uint64 {
	start := s.Offset()
	text := s.Text(what)
	digits, base := string(text), 10
	if strings.HasPrefix(digits, "0x") {
		digits, base = digits[2:], 16
	}
	value, err := strconv.ParseUint(digits, base, 64)
	if err != nil {
		s.Failf(start, "expected %s, an exact whole number from 0 to 2^64-1, found %s",
			what, textfile.Quote(string(text)))
		return 0
	}
	return value
}

// Int reads a whole number from low to high, bare or in a string. An error
// calls the value what.
func (s *Scanner) Int(what string, low, high int) int {
	start := s.Offset()
	text := s.Text(what)
	value, err := strconv.Atoi(string(text))
	if err != nil || value < low || value > high {
		s.Failf(start, "expected %s, a whole number from %d to %d, found %s",
			what, low, high, textfile.Quote(string(text)))
		return 0
	}
	return value
}

// wholeFloat reads 3.0 or 5e7. From 2^53 on, a tool that wrote a float has
// probably rounded it, so those are not taken for exact.
func wholeFloat(number string) (int64, bool) {
	const longest = 40
	value, err := strconv.ParseFloat(number, 64)
	if err != nil || len(number) > longest || math.Abs(value) >= 1<<53 || value != math.Trunc(value) {
		return 0, false
	}
	if value == 0 {
		mantissa, _, _ := strings.Cut(strings.ToLower(number), "e")
		return 0, strings.Trim(mantissa, "-0.") == ""
	}
	exact, ok := new(big.Rat).SetString(number)
	return int64(value), ok && exact.IsInt()
}

func (s *Scanner) quoted(what string) []byte {
	if s.Peek() != '"' {
		s.expected(what)
		return nil
	}
	text := s.file.Text
	start := s.offset
	escaped := false
	for end := start + 1; end < len(text); end++ {
		switch next := text[end]; {
		case next == '\\':
			escaped = true
			end++
		case next < ' ':
			s.Failf(end, "a string holds the raw character %q: is a closing quote missing?", next)
			return nil
		case next == '"':
			s.offset = end + 1
			if escaped {
				return s.unescape(start)
			}
			return text[start+1 : end]
		}
	}
	s.Failf(start, "truncated: the file ends inside this string")
	return nil
}

func (s *Scanner) unescape(start int) []byte {
	var value string
	if err := json.Unmarshal(s.file.Text[start:s.offset], &value); err != nil {
		s.Failf(start, "%v", err)
	}
	return []byte(value)
}

// word returns the bare number or literal that comes next, without reading it.
func (s *Scanner) word() []byte {
	if s.Peek() == 0 {
		return nil
	}
	rest := s.file.Text[s.offset:]
	for length, next := range rest {
		letter := next | 0x20
		isAlphanumeric := '0' <= next && next <= '9' || 'a' <= letter && letter <= 'z'
		if !isAlphanumeric && next != '-' && next != '+' && next != '.' {
			return rest[:length]
		}
	}
	return rest
}

func isLiteral(word []byte) bool {
	switch string(word) {
	case "true", "false", "null", "NaN", "Infinity", "-Infinity":
		return true
	}
	return false
}

func isNumber(word []byte) bool {
	return isInteger(word) || !isLiteral(word) && json.Valid(word)
}

func isInteger(word []byte) bool {
	if len(word) > 0 && word[0] == '-' {
		word = word[1:]
	}
	for _, next := range word {
		if next < '0' || next > '9' {
			return false
		}
	}
	return len(word) == 1 || len(word) > 1 && word[0] != '0'
}

func firstCharacter(text []byte) string {
	character, _ := utf8.DecodeRune(text)
	return string(character)
}

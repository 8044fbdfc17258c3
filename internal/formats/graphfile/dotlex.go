package graphfile

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/lockstep/lockstep/internal/formats/textfile"
)

// A token's kind is one of these, or its own text for punctuation and keywords.
const (
	tokenEnd  = "the end of the file"
	tokenName = "a name"
)

var (
	dotPunctuation = []string{"->", "--", ";", "[", "]", "=", ",", "{", "}", ":"}
	dotKeywords    = []string{"digraph", "graph", "subgraph", "node", "edge", "strict"}
)

type token struct {
	kind   string
	text   []byte
	offset int
}

// dotLexer holds one token of a DOT file. After an error that is always tokenEnd.
type dotLexer struct {
	file   *textfile.File
	offset int
	token  token
	err    error
}

func (l *dotLexer) failf(offset int, format string, args ...any) {
	if l.err == nil {
		l.err = l.file.Errorf(offset, format, args...)
	}
	l.offset = len(l.file.Text)
	l.token = token{kind: tokenEnd}
}

func (l *dotLexer) rest() []byte { return l.file.Text[l.offset:] }

func (l *dotLexer) at(prefix string) bool {
	rest := l.rest()
	return len(rest) >= len(prefix) && string(rest[:len(prefix)]) == prefix
}

// next returns the current token and reads the one after it.
func (l *dotLexer) next() token {
	current := l.token
	l.refuseAccidentalComment(current)
	l.skipBlanks()
	isValue := current.kind == "="
	if !isValue && l.at("<-") {
		l.failf(l.offset, `DOT has no "<-": write the edge with "->"`)
	}
	start := l.offset
	isHTML := l.at("<")
	kind, text := l.scan()
	if isHTML && !isValue && bytes.HasSuffix(text, []byte("-")) {
		l.failf(start, `this "<" opens an HTML string that swallows the text up to the next "->"`)
	}
	if l.err == nil {
		l.token = token{kind, text, start}
	}
	return current
}

// refuseAccidentalComment refuses color=#f00, a -> #2, step#1 and http://host.
// Graphviz reads a comment in each, which swallows the edges on the rest of the line.
func (l *dotLexer) refuseAccidentalComment(before token) {
	hashFollows := bytes.HasPrefix(bytes.TrimLeft(l.rest(), " \t"), []byte("#"))
	switch {
	case before.kind == "=" && hashFollows:
		l.failf(l.offset, `a value that starts with "#" needs double quotes`)
	case before.kind == "->" && hashFollows, before.kind == tokenName && l.at("#") && l.inWord():
		l.failf(l.offset, `a name with "#" needs double quotes`)
	case before.kind == ":" && l.at("//"):
		l.failf(l.offset, `a name with "//" needs double quotes`)
	}
}

// inWord reports whether the byte before the lexer's place belongs to an unquoted name.
func (l *dotLexer) inWord() bool {
	previous := l.file.Text[l.offset-1]
	return previous >= utf8.RuneSelf || isNameCharacter(rune(previous))
}

// character returns the next character. A byte that is not UTF-8 stands for
// itself, so that Latin-1's no-break space does not become part of a name.
func (l *dotLexer) character() (character rune, width int) {
	character, width = utf8.DecodeRune(l.rest())
	if width == 1 {
		character = rune(l.rest()[0])
	}
	return character, width
}

func (l *dotLexer) scan() (kind string, text []byte) {
	switch {
	case len(l.rest()) == 0:
		return tokenEnd, nil
	case l.at(`"`):
		return tokenName, l.scanConcatenation()
	case l.at("<"):
		return tokenName, l.scanHTML()
	}
	for _, punctuation := range dotPunctuation {
		if l.at(punctuation) {
			l.offset += len(punctuation)
			return punctuation, nil
		}
	}
	text = l.scanBare()
	for _, keyword := range dotKeywords {
		if len(text) == len(keyword) && strings.EqualFold(string(text), keyword) {
			return keyword, nil
		}
	}
	return tokenName, text
}

func (l *dotLexer) skipBlanks() {
	for len(l.rest()) > 0 {
		character, width := l.character()
		switch {
		case unicode.IsSpace(character) || character == '\ufeff':
			l.offset += width
		case character == '#' || l.at("//"):
			if length := bytes.IndexAny(l.rest(), "\r\n"); length >= 0 {
				l.offset += length
			} else {
				l.offset = len(l.file.Text)
			}
		case l.at("/*"):
			if length := bytes.Index(l.rest()[2:], []byte("*/")); length >= 0 {
				l.offset += length + len("/**/")
			} else {
				l.failf(l.offset, "truncated: the file ends inside this comment")
			}
		default:
			return
		}
	}
}

// scanBare reads an identifier or a numeral. Graphviz splits task-1 and 2nd
// into two nodes each, which nobody means, so those are refused.
func (l *dotLexer) scanBare() []byte {
	start := l.offset
	for len(l.rest()) > 0 {
		character, width := l.character()
		if !isNameCharacter(character) && character != '.' && (character != '-' || l.at("->") || l.at("--")) {
			break
		}
		l.offset += width
	}
	text := l.file.Text[start:l.offset]
	character, _ := l.character()
	switch {
	case len(text) == 0:
		l.failf(start, `unexpected character %q: a name with it needs straight double quotes, and an edge is "->"`,
			character)
	case string(text) == "-" && len(l.rest()) == 0:
		l.failf(start, "truncated: the file ends inside an edge")
	case !isNumeral(text) && (bytes.ContainsAny(text, ".-") || unicode.IsDigit(rune(text[0]))):
		l.failf(start, "the name %s needs double quotes", textfile.Quote(string(text)))
	}
	return text
}

// isNameCharacter follows Graphviz in taking characters beyond ASCII, except
// the spaces, quotes, dashes and arrows that word processors substitute.
func isNameCharacter(character rune) bool {
	if character < utf8.RuneSelf {
		return character == '_' || unicode.IsLetter(character) || unicode.IsDigit(character)
	}
	isArrow := '←' <= character && character <= '⇿' || '⟰' <= character && character <= '⟿'
	return !isArrow &&
		!unicode.In(character, unicode.White_Space, unicode.Quotation_Mark, unicode.Dash, unicode.Cc, unicode.Cf)
}

func isNumeral(text []byte) bool {
	whole, fraction, _ := bytes.Cut(bytes.TrimPrefix(text, []byte("-")), []byte("."))
	const digits = "0123456789"
	return len(whole)+len(fraction) > 0 &&
		len(bytes.TrimLeft(whole, digits))+len(bytes.TrimLeft(fraction, digits)) == 0
}

// scanConcatenation reads "one" or "one" + "two".
func (l *dotLexer) scanConcatenation() []byte {
	text := l.appendQuoted(nil)
	for l.skipBlanks(); l.at("+"); l.skipBlanks() {
		l.offset++
		l.skipBlanks()
		if !l.at(`"`) {
			l.failf(l.offset, `expected a quoted string after "+"`)
			return nil
		}
		text = l.appendQuoted(text)
	}
	return text
}

func (l *dotLexer) appendQuoted(text []byte) []byte {
	start := l.offset
	l.offset++
	for len(l.rest()) > 0 {
		plain := bytes.IndexAny(l.rest(), "\"\\")
		if plain < 0 {
			break
		}
		text = append(text, l.rest()[:plain]...)
		l.offset += plain
		switch {
		case l.at(`"`):
			l.offset++
			return text
		case l.at("\\\r\n"):
			l.offset += 3
		case l.at("\\\n"), l.at("\\\r"):
			l.offset += 2
		case l.at(`\"`):
			text = append(text, '"')
			l.offset += 2
		case l.at(`\\`):
			text = append(text, `\\`...)
			l.offset += 2
		default:
			text = append(text, '\\')
			l.offset++
		}
	}
	l.failf(start, "the file ends inside this string: it is truncated, or a quote is missing")
	return nil
}

func (l *dotLexer) scanHTML() []byte {
	rest, depth := l.rest(), 0
	for index, character := range rest {
		switch character {
		case '<':
			depth++
		case '>':
			depth--
			if depth == 0 {
				l.offset += index + 1
				return rest[1:index]
			}
		}
	}
	l.failf(l.offset, "truncated: the file ends inside this <...> string")
	return nil
}

// Package textfile reads the text files that users bring, plain or gzipped,
// and points at places in them.
package textfile

import (
	"bytes"
	"fmt"
	"unicode/utf8"
)

// MaxDepth is the deepest nesting that the parsers of these files accept.
const MaxDepth = 200

// File is a file's text, without a byte-order mark. Marked UTF-16 has become
// UTF-8. Any other bytes are as they were, so Text need not be valid UTF-8.
type File struct {
	Path string
	Text []byte
}

// Place names the line and column of a byte offset, as "path:line:column". It
// takes time linear in the offset, so parsers keep offsets and call it late.
func (f *File) Place(offset int) string {
	before := f.Text[:min(offset, len(f.Text))]
	count := func(ending string) int { return bytes.Count(before, []byte(ending)) }
	line := 1 + count("\n") + count("\r") - count("\r\n")
	column := 1 + utf8.RuneCount(before[bytes.LastIndexAny(before, "\r\n")+1:])
	return fmt.Sprintf("%s:%d:%d", f.Path, line, column)
}

// Errorf returns an error that starts with the place of offset.
func (f *File) Errorf(offset int, format string, args ...any) error {
	return fmt.Errorf("%s: %s", f.Place(offset), fmt.Sprintf(format, args...))
}

// Quote returns a user's text fit for a message: escaped, and cut if it is long.
func Quote(text string) string {
	const longest = 80
	if utf8.RuneCountInString(text) > longest {
		return fmt.Sprintf("%.*q...", longest, text)
	}
	return fmt.Sprintf("%q", text)
}

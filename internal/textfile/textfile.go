// Package textfile reads the text files that users bring, in whichever
// encoding their editor or shell saved them, and points at places in them.
package textfile

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"os"
	"unicode/utf8"

	"github.com/lockstep/lockstep/internal/explorer/charset"
)

// MaxBytes is the size of the largest file that Read accepts.
const MaxBytes = 2000 << 20

// MaxDepth is the deepest nesting that the parsers of these files accept.
const MaxDepth = 200

// File is a file's text in UTF-8, without a byte-order mark.
type File struct {
	Path string
	Text []byte
}

// Read reads and decodes the file at path, which may be a pipe.
func Read(path string) (*File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		return nil, fmt.Errorf("%s: is a folder, not a file", path)
	}
	tooLarge := fmt.Errorf("%s: larger than the limit of %d MiB", path, MaxBytes>>20)
	if info.Size() > MaxBytes {
		return nil, tooLarge
	}
	reader := bufio.NewReader(io.LimitReader(file, MaxBytes+1))
	head, _ := reader.Peek(8) // A short file is fine, and a failed read fails again below.
	if err := refuseBinary(path, head); err != nil {
		return nil, err
	}
	content := bytes.NewBuffer(make([]byte, 0, info.Size()+bytes.MinRead))
	if _, err := content.ReadFrom(reader); err != nil {
		return nil, err
	}
	if content.Len() > MaxBytes {
		return nil, tooLarge
	}
	return Decode(path, content.Bytes())
}

// Decode converts content, which must be text, to UTF-8.
func Decode(path string, content []byte) (*File, error) {
	if err := refuseBinary(path, content); err != nil {
		return nil, err
	}
	text, err := charset.ToUTF8(content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, fmt.Errorf("%s: the file is empty", path)
	}
	return &File{Path: path, Text: text}, nil
}

func refuseBinary(path string, head []byte) error {
	for _, magic := range []string{"\x1f\x8b", "PK\x03\x04", "\x28\xb5\x2f\xfd", "\xfd7zXZ"} {
		if bytes.HasPrefix(head, []byte(magic)) {
			return fmt.Errorf("%s: the file is compressed: unpack it first", path)
		}
	}
	if bytes.HasPrefix(head, []byte{0, 0, 0, 0}) {
		return fmt.Errorf("%s: unknown format: the file starts with zero bytes, not text", path)
	}
	return nil
}

// Place names the line and column of a byte offset, as "path:line:column". It
// takes time linear in the offset, so parsers keep offsets and call it late.
func (f *File) Place(offset int) string {
	before := f.Text[:min(offset, len(f.Text))]
	line := 1 + bytes.Count(before, []byte("\n")) + bytes.Count(before, []byte("\r")) - bytes.Count(before, []byte("\r\n"))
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

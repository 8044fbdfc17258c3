package textfile

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// MaxBytes is the size of the largest file that Read accepts, after decompression.
const MaxBytes = 2000 << 20

// headBytes is how much of a file is looked at to tell what kind it is.
const headBytes = 1024

// ErrNotText is the cause of an error for a binary file.
var ErrNotText = errors.New("unknown format: the file has zero bytes, so it is not text " +
	"in UTF-8, or in UTF-16 with a byte-order mark")

// Read reads and decodes the file at path, which may be a pipe.
func Read(path string) (*File, error) { return read(path, MaxBytes) }

func read(path string, limit int64) (*File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	text, err := readText(file, limit)
	if err != nil {
		return nil, describe(path, err)
	}
	return &File{Path: path, Text: text}, nil
}

// Head is like Read, but returns only the start of the text, which may be empty.
func Head(path string) (*File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	content, err := unpack(bufio.NewReader(file))
	if err != nil {
		return nil, describe(path, err)
	}
	text, err := io.ReadAll(io.LimitReader(decode(content), headBytes))
	if err == nil {
		err = refuseBinary(text)
	}
	if err != nil {
		return nil, describe(path, err)
	}
	return &File{Path: path, Text: text}, nil
}

func readText(file *os.File, limit int64) ([]byte, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		return nil, errors.New("is a folder, not a file")
	}
	size := info.Size()
	stored := bufio.NewReader(file)
	if isGzip(stored) && size <= limit {
		stored, size, err = measureGzip(stored, limit)
		if err != nil {
			return nil, err
		}
	}
	if size > limit {
		return nil, tooLarge(limit)
	}
	content, err := unpack(stored)
	if err != nil {
		return nil, err
	}
	limited := &io.LimitedReader{R: content, N: limit + 1} // A pipe has no size to check beforehand.
	decoded := bufio.NewReader(decode(limited))
	head, _ := decoded.Peek(headBytes) // A short file is fine, and a failed read fails again below.
	if err := refuseBinary(head); err != nil {
		return nil, err
	}
	text := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead))
	_, err = text.ReadFrom(decoded)
	switch {
	case err != nil:
		return nil, err
	case limited.N == 0:
		return nil, tooLarge(limit)
	case len(bytes.TrimSpace(text.Bytes())) == 0:
		return nil, errors.New("the file is empty")
	}
	return text.Bytes(), nil
}

// Decode gives the text of bytes that are already in memory.
func Decode(content []byte) ([]byte, error) {
	text, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), content)
	return text, err
}

func decode(content io.Reader) io.Reader {
	return transform.NewReader(content, unicode.BOMOverride(transform.Nop))
}

func tooLarge(limit int64) error { return fmt.Errorf("larger than the limit of %d MiB", limit>>20) }

// describe puts the path before the cause of a failed read.
func describe(path string, err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("%s: truncated: the file ends inside its gzip data", path)
	}
	return fmt.Errorf("%s: %w", path, err)
}

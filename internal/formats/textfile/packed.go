package textfile

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
)

// ErrPacked is the cause of an error for an archive, or for compression other than one layer of gzip.
var ErrPacked = errors.New("unpack it first")

const gzipMagic = "\x1f\x8b"

// packings holds the signatures of the formats that are refused by name.
var packings = []struct {
	offset      int
	magic, kind string
}{
	{0, gzipMagic, "compressed twice with gzip"},
	{0, "\x28\xb5\x2f\xfd", "compressed with zstd"},
	{0, "\xfd7zXZ", "compressed with xz"},
	{4, "1AY&SY", "compressed with bzip2"},
	{0, "\x04\x22\x4d\x18", "compressed with lz4"},
	{0, "PK\x03\x04", "a zip archive"},
	{0, "7z\xbc\xaf\x27\x1c", "a 7z archive"},
	{0, "Rar!\x1a\x07", "a RAR archive"},
	{257, "ustar\x00", "a tar archive"},
	{257, "ustar  \x00", "a tar archive"},
}

// refuseBinary names the kind of a file whose first bytes are not text.
func refuseBinary(head []byte) error {
	for _, packing := range packings {
		if bytes.HasPrefix(head[min(packing.offset, len(head)):], []byte(packing.magic)) {
			return fmt.Errorf("the file is %s: %w", packing.kind, ErrPacked)
		}
	}
	if bytes.IndexByte(head, 0) >= 0 {
		return ErrNotText
	}
	return nil
}

func isGzip(stored *bufio.Reader) bool {
	head, _ := stored.Peek(len(gzipMagic)) // A failed read fails again when the content is read.
	return string(head) == gzipMagic
}

// unpack returns the content of a file that may be gzipped.
func unpack(stored *bufio.Reader) (io.Reader, error) {
	if !isGzip(stored) {
		return stored, nil
	}
	return gzip.NewReader(stored)
}

// measureGzip returns the decompressed size of stored, and a reader that gives
// stored again. Measuring first refuses a small file that expands past the
// limit without holding what it expands to.
func measureGzip(stored io.Reader, limit int64) (again *bufio.Reader, size int64, err error) {
	var compressed bytes.Buffer
	content, err := gzip.NewReader(io.TeeReader(io.LimitReader(stored, limit), &compressed))
	if err == nil {
		size, err = io.Copy(io.Discard, io.LimitReader(content, limit+1))
	}
	switch {
	case err != nil:
		return nil, 0, fmt.Errorf("damaged gzip data: %w", err)
	case size > limit:
		return nil, 0, fmt.Errorf("%w once decompressed", tooLarge(limit))
	}
	return bufio.NewReader(&compressed), size, nil
}

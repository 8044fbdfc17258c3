// Package charset undoes what editors and shells do to the encoding of a text file.
package charset

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"unicode/utf16"
	"unicode/utf8"
)

// ToUTF8 converts content to UTF-8 without a byte-order mark. It knows UTF-8,
// UTF-16 and UTF-32, marked or not, and takes anything else for Latin-1: names
// are only compared and shown, and that reading keeps different names different.
func ToUTF8(content []byte) ([]byte, error) {
	if width, order := wideEncoding(content); width > 1 {
		if len(content)%width != 0 {
			return nil, fmt.Errorf("truncated: the file ends in the middle of a UTF-%d character", 8*width)
		}
		content = fromWide(content, width, order)
	}
	content = bytes.TrimLeft(content, "\ufeff")
	if !utf8.Valid(content) {
		return fromLatin1(content), nil
	}
	return content, nil
}

// wideEncoding finds the bytes per code unit and their order. Every format we
// read starts with an ASCII character, so without a mark its zeros tell.
func wideEncoding(content []byte) (int, binary.ByteOrder) {
	opens := func(unit uint32) bool { return unit == 0xfeff || 0 < unit && unit < utf8.RuneSelf }
	orders := []binary.ByteOrder{binary.LittleEndian, binary.BigEndian}
	for _, order := range orders {
		if len(content) >= 4 && opens(order.Uint32(content)) {
			return 4, order
		}
	}
	for _, order := range orders {
		if len(content) >= 2 && opens(uint32(order.Uint16(content))) {
			return 2, order
		}
	}
	return 1, nil
}

func fromWide(content []byte, width int, order binary.ByteOrder) []byte {
	text := make([]byte, 0, len(content)/width)
	for ; len(content) > 0; content = content[width:] {
		character := rune(order.Uint16(content))
		if width == 4 {
			character = rune(order.Uint32(content))
		} else if utf16.IsSurrogate(character) && len(content) >= 4 {
			if pair := utf16.DecodeRune(character, rune(order.Uint16(content[2:]))); pair != utf8.RuneError {
				character, content = pair, content[2:]
			}
		}
		text = utf8.AppendRune(text, character)
	}
	return text
}

func fromLatin1(content []byte) []byte {
	text := make([]byte, 0, len(content))
	for _, character := range content {
		text = utf8.AppendRune(text, rune(character))
	}
	return text
}

// Package text turns the bytes of a file into text, and back. Every reader of what users give
// goes through it, so that they all take the same encodings.
package text

import (
	"bytes"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Decode returns data without its byte order mark, and as UTF-8 if the mark says UTF-16, which is
// what PowerShell's > writes. Other bytes stay as they are, so that a reader can point at a stray one.
func Decode(data []byte) []byte {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data) // neither decoder fails
	return text
}

// EncodeLike returns text in the encoding of original, for writing an edited file back.
func EncodeLike(original []byte, text string) ([]byte, error) {
	switch {
	case bytes.HasPrefix(original, []byte{0xFF, 0xFE}):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().Bytes([]byte(text))
	case bytes.HasPrefix(original, []byte{0xFE, 0xFF}):
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewEncoder().Bytes([]byte(text))
	case bytes.HasPrefix(original, []byte("\uFEFF")):
		return []byte("\uFEFF" + text), nil
	}
	return []byte(text), nil
}

package document

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/standpat/standpat/internal/text"
)

// ReadFile reads no more of a file than it takes to tell that it is over the limit.
func ReadFile(file string) (data []byte, err error) {
	f, err := os.Open(file)
	if err == nil {
		data, err = io.ReadAll(io.LimitReader(f, MaxBytes+1))
		err = errors.Join(err, f.Close())
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, fmt.Errorf("cannot read %s: %w", file, cause.Err)
	}
	return data, err
}

// Parse reads the content of a file, whose top level must be a map. If no tree can be had, the
// Value does not exist.
func (d *Diagnostics) Parse(file string, data []byte) Value {
	top := Value{at: Position{file, 1, 1}, diagnostics: d}
	d.Files = append(d.Files, file)
	text, ok := d.text(file, data)
	if !ok {
		return top
	}
	var root *node
	// JSON is nearly YAML, but the YAML parser refuses its surrogate pairs and long keys.
	if strings.EqualFold(filepath.Ext(file), ".json") || json.Valid(text) {
		root = d.parseJSON(file, text)
	} else {
		root = d.parseYAML(file, text)
	}
	switch {
	case root == nil:
	case root.kind == null:
		d.errorf(top.at, "the file is empty; start it with version: 1")
	case root.kind != mapping:
		d.errorf(root.at, "the file holds %s; it must hold keys and values, such as version: 1", root.kind)
	default:
		top.node, top.at = root, root.at
	}
	return top
}

// text returns data as UTF-8 without a byte order mark.
func (d *Diagnostics) text(file string, data []byte) ([]byte, bool) {
	if len(data) > MaxBytes {
		d.errorf(Position{file, 1, 1}, "the file is larger than the limit of %d MiB; split it with extends", MaxBytes>>20)
		return nil, false
	}
	text := text.Decode(data)
	if countValueStarts(text) > maxValues {
		d.errorf(Position{file, 1, 1}, "the file has more than the limit of %d lines, keys and values; split it into environments", maxValues)
		return nil, false
	}
	for offset := 0; offset < len(text); {
		r, size := utf8.DecodeRune(text[offset:])
		if r == 0 || r == utf8.RuneError && size == 1 {
			d.errorf(newCursor(file, text).moveTo(offset), "the byte 0x%02X is not text in UTF-8; save the file as UTF-8", text[offset])
			return nil, false
		}
		offset += size
	}
	return text, true
}

// countValueStarts counts what can start a key or a value. Each of those costs the parser some hundred bytes,
// so their number must be known before it runs.
func countValueStarts(text []byte) int {
	count := max(bytes.Count(text, []byte("\n")), bytes.Count(text, []byte("\r")))
	for _, mark := range []string{",", "[", "{", ": ", "- ", "? "} {
		count += bytes.Count(text, []byte(mark))
	}
	return count
}

// A cursor turns rising offsets into positions.
type cursor struct {
	text   []byte
	offset int
	at     Position
}

func newCursor(file string, text []byte) *cursor {
	return &cursor{text: text, at: Position{file, 1, 1}}
}

func (c *cursor) moveTo(offset int) Position {
	for c.offset < min(offset, len(c.text)) {
		r, size := utf8.DecodeRune(c.text[c.offset:])
		c.offset += size
		if r == '\n' {
			c.at.Line, c.at.Column = c.at.Line+1, 1
		} else {
			c.at.Column++
		}
	}
	return c.at
}

// A builder makes the nodes of one file, and enforces the limits.
type builder struct {
	*Diagnostics
	file   string
	failed bool // no tree can be had
}

func (b *builder) fail(at Position, format string, args ...any) {
	if !b.failed {
		b.errorf(at, format, args...)
	}
	b.failed = true
}

func (b *builder) descend(at Position, depth int) bool {
	if depth > maxDepth {
		b.fail(at, "values are nested deeper than the limit of %d levels; flatten them", maxDepth)
	}
	return !b.failed
}

func (b *builder) scalar(at Position, text string, quoted bool) node {
	if strings.ContainsRune(text, 0) {
		b.fail(at, "text cannot hold a NUL character; remove it")
	}
	return node{kind: scalar, at: at, text: text, quoted: quoted, size: 1 + len(text)/valueSize}
}

func (b *builder) grow(n, child *node) {
	n.depth = max(n.depth, child.depth+1)
	b.descend(n.at, n.depth)
	if n.size += child.size; n.size > maxValues {
		b.fail(n.at, "with its aliases expanded this holds more than the limit of %d values; use fewer aliases of aliases", maxValues)
	}
}

func (b *builder) addEntry(n *node, e entry) {
	if first := n.find(e.key); first >= 0 {
		b.errorf(e.at, "the key %q is repeated from line %d; keep one of them", e.key, n.entries[first].at.Line)
		return
	}
	n.add(e)
	n.size += len(e.key) / valueSize
	b.grow(n, e.value)
}

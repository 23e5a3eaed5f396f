package document

import (
	"bytes"
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/standpat/standpat/internal/text"
)

var errLayout = errors.New("it cannot be set without changing something else, as where an anchor or an alias shares it")

// Set returns a file's content with the text at a path of keys set to value. All else stays as it
// is, byte for byte: comments, layout, line ends and encoding.
func Set(file string, data []byte, path []string, value string) ([]byte, error) {
	var d Diagnostics
	before := d.Parse(file, data)
	if err := d.Err(); err != nil {
		return nil, err
	}
	edited, err := text.EncodeLike(data, newEditor(data).set(before.node, path, value))
	if err != nil {
		return nil, err
	}

	// The editor knows the common layouts. Reading the result back is what makes it safe.
	want := &node{kind: scalar, text: value}
	for _, key := range slices.Backward(path) {
		want = &node{kind: mapping, entries: []entry{{key: key, value: want}}}
	}
	if after := d.Parse(file, edited); d.Err() != nil || !after.node.equal(d.merge(before.node, want)) {
		return nil, errLayout
	}
	return edited, nil
}

func (n *node) equal(other *node) bool {
	if n.kind != other.kind || n.text != other.text || len(n.entries) != len(other.entries) {
		return false
	}
	for _, e := range n.entries {
		if i := other.find(e.key); i < 0 || !e.value.equal(other.entries[i].value) {
			return false
		}
	}
	return slices.EqualFunc(n.items, other.items, (*node).equal)
}

type editor struct {
	text    string
	json    bool
	newline string
}

func newEditor(data []byte) editor {
	content := text.Decode(data)
	e := editor{text: string(content), json: json.Valid(content), newline: "\n"}
	if bytes.Contains(content, []byte("\r\n")) {
		e.newline = "\r\n"
	}
	return e
}

func (e editor) set(root *node, path []string, value string) string {
	parent := entry{value: root}
	for len(path) > 0 && parent.value.kind == mapping {
		i := parent.value.find(path[0])
		if i < 0 || parent.value.entries[i].borrowed {
			break
		}
		parent, path = parent.value.entries[i], path[1:]
	}
	switch {
	case len(path) == 0:
		return e.replace(parent.value, value)
	case parent.value.flow:
		return e.insertInBraces(parent.value, path, value)
	case parent.value == root:
		return e.appendLines(e.lines(strings.Repeat(" ", root.at.Column-1), path, value))
	default:
		return e.insertBelow(parent.at, path, value)
	}
}

func (e editor) offset(at Position) int {
	c := newCursor("", []byte(e.text))
	for c.offset < len(e.text) && (c.at.Line < at.Line || c.at.Column < at.Column) {
		c.moveTo(c.offset + 1)
	}
	return c.offset
}

func (e editor) replace(old *node, value string) string {
	start := e.offset(old.at)
	if old.quoted {
		start++
	} else {
		value = e.quote(value)
	}
	return e.text[:start] + value + e.text[min(start+len(old.text), len(e.text)):]
}

var leadingSpace = regexp.MustCompile(`^\s*`)

func (e editor) insertInBraces(n *node, path []string, value string) string {
	item := e.quote(value)
	for i, key := range slices.Backward(path) {
		if item = e.quote(key) + ": " + item; i > 0 {
			item = "{" + item + "}"
		}
	}
	return e.insertFirst(n, item)
}

// insertFirst writes item at the start of a map or list that is in braces or brackets.
func (e editor) insertFirst(n *node, item string) string {
	start := e.offset(n.at)
	start += strings.IndexAny(e.text[start:], "{[") + 1
	if len(n.entries)+len(n.items) > 0 {
		space := leadingSpace.FindString(e.text[start:])
		if item = space + item + ","; space == "" {
			item += " "
		}
	}
	return e.text[:start] + item + e.text[start:]
}

var documentEnd = regexp.MustCompile(`(?m)^(---|\.\.\.)\s*\z`)

func (e editor) appendLines(lines string) string {
	end := documentEnd.FindString(e.text)
	return strings.TrimSuffix(strings.TrimSuffix(e.text, end), e.newline) + e.newline + lines + end
}

var firstIndent = regexp.MustCompile(`(?m)^( *)[^\s#]`)

func (e editor) insertBelow(key Position, path []string, value string) string {
	start := e.offset(Position{Line: key.Line + 1, Column: 1})
	indent := firstIndent.FindStringSubmatch(e.text[start:])
	if indent == nil {
		return e.text
	}
	return e.text[:start] + e.lines(indent[1], path, value) + e.text[start:]
}

func (e editor) lines(indent string, path []string, value string) string {
	if len(path) == 1 {
		return indent + e.quote(path[0]) + ": " + e.quote(value) + e.newline
	}
	return indent + e.quote(path[0]) + ":" + e.newline + e.lines(indent+"  ", path[1:], value)
}

var bare = regexp.MustCompile(`^[A-Za-z][\w/-]*$`)

func (e editor) quote(text string) string {
	if !e.json && bare.MatchString(text) && !strings.EqualFold(text, "null") {
		return text
	}
	quoted, _ := json.Marshal(text) // a string always marshals
	return string(quoted)
}

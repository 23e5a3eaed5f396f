package document

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/standpat/standpat/internal/text"
)

// Unlike [Set], the edits in this file leave it to the caller to read the result back.

// KeyPosition returns where a key of this map is written.
func (v Value) KeyPosition(key string) Position {
	if v.node == nil || v.node.find(key) < 0 {
		return v.at
	}
	return v.node.entries[v.node.find(key)].at
}

// Replace returns a file's content with one word changed to another at each of the places. The word
// is a key there, or a whole value.
func Replace(data []byte, from, to string, places []Position) ([]byte, error) {
	e := newEditor(data)
	lastFirst := func(a, b Position) int { return cmp.Or(cmp.Compare(b.Line, a.Line), cmp.Compare(b.Column, a.Column)) }
	for _, at := range slices.Compact(slices.SortedFunc(slices.Values(places), lastFirst)) {
		rest := e.text[e.offset(at):]
		quoted := strings.HasPrefix(rest, `"`+from+`"`) || strings.HasPrefix(rest, "'"+from+"'")
		if !quoted && !strings.HasPrefix(rest, from) {
			return nil, fmt.Errorf("%s is not written out at %s, as where an anchor or an alias shares it", from, at)
		}
		e.text = e.replace(&node{at: at, text: from, quoted: quoted}, to)
	}
	return text.EncodeLike(data, e.text)
}

// Prepend returns a file's content with a new first item in the list under a top-level key. The
// item is a map, given as its keys and values in turn.
func Prepend(file string, data []byte, key string, item ...string) ([]byte, error) {
	var d Diagnostics
	root := d.Parse(file, data)
	if err := d.Err(); err != nil {
		return nil, err
	}
	e := newEditor(data)
	var pairs []string
	for pair := range slices.Chunk(item, 2) {
		pairs = append(pairs, e.quote(pair[0])+": "+e.quote(pair[1]))
	}
	return text.EncodeLike(data, e.prepend(root.node, key, "{"+strings.Join(pairs, ", ")+"}"))
}

func (e editor) prepend(root *node, key, item string) string {
	i := root.find(key)
	switch indent := strings.Repeat(" ", root.at.Column-1); {
	case i < 0 && root.flow:
		return e.insertFirst(root, e.quote(key)+": ["+item+"]")
	case i < 0:
		return e.appendLines(indent + key + ":" + e.newline + indent + "  - " + item + e.newline)
	}
	items := root.entries[i].value
	if items.flow {
		return e.insertFirst(items, item)
	}
	start := e.offset(items.at)
	return e.text[:start] + "- " + item + e.newline + strings.Repeat(" ", items.at.Column-1) + e.text[start:]
}

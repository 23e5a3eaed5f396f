package document

import (
	"fmt"
	"slices"
	"strings"

	"github.com/standpat/standpat/internal/text/problem"
)

func indexOf(fields []Field, key string) int {
	return slices.IndexFunc(fields, func(f Field) bool { return f.Key == key })
}

// unknownKey reports a key, once however many objects inherit it, and returns the key that was
// probably meant, or "". The value is then read in silence under that one, so that a slip in
// "zone" or "protocol" does not also get the blame for a missing zone, or ports without a protocol.
func (v Value) unknownKey(e entry, fields []Field) (meant string) {
	d := v.diagnostics
	if meant, reported := d.meant[e.at]; reported || d.full() {
		return meant
	}
	meant, remedy := v.guess(e, fields)
	if !v.unread {
		key, _, _ := strings.Cut(e.key, ":") // what follows is a value, and may be a secret
		d.add(&d.errors, e.at, v.path, fmt.Sprintf("unknown key %q; %s", key, remedy))
	}
	if d.meant == nil {
		d.meant = map[Position]string{}
	}
	d.meant[e.at] = meant
	return meant
}

func (v Value) guess(e entry, fields []Field) (meant, remedy string) {
	known := make([]string, len(fields))
	for i, field := range fields {
		if field.Tag.Get("aka") == e.key && e.key != "" {
			return field.Key, "here it is called " + field.Key
		}
		known[i] = field.Key
	}
	key, _, joined := strings.Cut(e.key, ":")
	switch meant = problem.Nearest(key, known); {
	case joined:
		return meant, "put a space after the colon"
	case meant == "" && e.value.kind == null && e.value.text == "" && v.node.flow:
		return "", "inside braces a comma ends a value, so quote text that holds one, and put a list in [brackets]"
	}
	return meant, problem.Suggest(key, known)
}

// findMisspelt returns the index of the entry that is read as key, or -1.
func (d *Diagnostics) findMisspelt(n *node, key string) int {
	if len(d.meant) == 0 || key == "" || d.full() {
		return -1
	}
	return slices.IndexFunc(n.entries, func(e entry) bool { return d.meant[e.at] == key })
}

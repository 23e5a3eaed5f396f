package document

import (
	"fmt"
	"path/filepath"

	"github.com/standpat/standpat/internal/text/problem"
)

// A Value is a place in a config: what is written there, if anything, and the way to it. What is
// reported at a Value that does not exist is shown at the nearest one that does.
type Value struct {
	node        *node
	at          Position
	path        problem.Path
	unread      bool // something on the way here did not decode, or is misspelt
	diagnostics *Diagnostics
}

// Exists reports whether a value other than null is written here.
func (v Value) Exists() bool { return v.node != nil && v.node.kind != null }

// IsNull reports whether null is written here, in so many words.
func (v Value) IsNull() bool { return v.node != nil && v.node.kind == null && v.node.text != "" }

// Position returns where the value is written. For a list or map that is where its key is.
func (v Value) Position() Position { return v.at }

// Get follows keys (string) and list positions (int).
func (v Value) Get(steps ...any) Value {
	path := v.path.At(steps...)
	for _, step := range steps {
		if v.node == nil {
			break
		}
		v.unread = v.unread || v.diagnostics.unread[v.node]
		switch step := step.(type) {
		case int:
			switch {
			case v.node.kind == list && step >= 0 && step < len(v.node.items):
				v.node = v.node.items[step]
				v.at = v.node.at
			case v.node.kind == list || step != 0:
				v.node = nil
			} // otherwise a list of one, written without brackets
		default:
			key, ok := step.(string)
			if !ok {
				key = fmt.Sprint(step)
			}
			i := v.node.find(key)
			if i < 0 {
				if i = v.diagnostics.findMisspelt(v.node, key); i < 0 {
					v.node = nil
					break
				}
				v.unread = true
			}
			e := v.node.entries[i]
			if v.node, v.at = e.value, e.at; e.value.kind == scalar {
				v.at = e.value.at
			}
		}
	}
	v.path = path
	return v
}

// Text returns a single value as it was typed, or else "". Unlike [Value.Decode] it reports nothing.
func (v Value) Text() string {
	if !v.Exists() {
		return ""
	}
	return v.node.text
}

// Keys returns the keys of a map in the order written, less those that are null.
func (v Value) Keys() []string {
	if v.node == nil {
		return nil
	}
	var keys []string
	for _, e := range v.node.entries {
		if e.value.kind != null {
			keys = append(keys, e.key)
		}
	}
	return keys
}

// Steps returns the keys of a map, or the positions of a list, for [Value.Get].
func (v Value) Steps() []any {
	var steps []any
	for _, key := range v.Keys() {
		steps = append(steps, key)
	}
	for i := 0; v.node != nil && i < len(v.node.items); i++ {
		steps = append(steps, i)
	}
	return steps
}

// With returns v as if the single value were written at a path of keys too.
func (v Value) With(text string, at Position, path ...any) Value {
	v.node = v.node.with(&node{kind: scalar, at: at, text: text, size: 1}, path)
	return v
}

func (n *node) with(value *node, path []any) *node {
	if len(path) == 0 {
		return value
	}
	if n.kind != mapping && n.kind != null {
		return n // Decode reports that
	}
	key, changed := fmt.Sprint(path[0]), &node{kind: mapping, at: n.at, flow: n.flow}
	for _, e := range n.entries {
		if e.key == key {
			e.value = e.value.with(value, path[1:])
		}
		changed.add(e)
	}
	if n.find(key) < 0 && len(path) == 1 {
		changed.add(entry{key: key, at: value.at, value: value})
	}
	return changed
}

// Without returns a map less some of its keys.
func (v Value) Without(keys ...string) Value {
	if v.node == nil || v.node.kind != mapping {
		return v
	}
	dropped := make(map[string]bool, len(keys))
	for _, key := range keys {
		dropped[key] = true
	}
	rest := &node{kind: mapping, at: v.node.at, flow: v.node.flow}
	for _, e := range v.node.entries {
		if !dropped[e.key] && !dropped[v.diagnostics.meant[e.at]] {
			rest.add(e)
		}
	}
	v.node = rest
	return v
}

// Over lays v over base: maps merge, anything else replaces, and null removes a key. A null that
// finds nothing to remove stays, for a later merge or for Decode.
func (v Value) Over(base Value) Value {
	if v.node == nil {
		v.node = base.node
	} else if base.node != nil {
		v.node = v.diagnostics.merge(base.node, v.node)
	}
	return v
}

func (d *Diagnostics) merge(base, over *node) *node {
	if base.kind != mapping || over.kind != mapping || base.isVariable() && over.isVariable() && over.entries[0].value.kind != null {
		return over
	}
	merged := &node{kind: mapping, at: over.at, flow: over.flow && base.flow}
	for _, e := range base.entries {
		if i := over.find(e.key); i >= 0 {
			newer := over.entries[i]
			if newer.value.kind == null && e.value.kind != null {
				if newer.value.text == "" {
					d.errorf(newer.at, "%s has no value, so it could keep or remove the one at %s; delete this line to keep that, or write null to remove it", e.key, e.at)
					merged.add(e)
				}
				continue
			}
			newer.value = d.merge(e.value, newer.value)
			e = newer
		}
		merged.add(e)
	}
	for _, e := range over.entries {
		if base.find(e.key) < 0 {
			merged.add(e)
		}
	}
	return merged
}

// Enough reports whether there are more errors than are shown, so that checking may stop.
func (v Value) Enough() bool { return v.diagnostics.full() }

// Share records that so many more objects will each be checked with all of v, and reports whether
// the config is still within the limit. Like an alias, sharing makes much work of little text.
func (v Value) Share(objects int) bool {
	d := v.diagnostics
	if d.shared > maxValues {
		return false
	}
	if d.shared += objects * v.node.weight(); d.shared > maxValues {
		v.Errorf("counted once for each object that uses it, this passes the limit of %d shared values; share less, or split the environment", maxValues)
	}
	return d.shared <= maxValues
}

// weight is size for any node: a map that a merge has made has none of its own.
func (n *node) weight() int {
	if n == nil {
		return 0
	}
	weight := n.size
	if weight == 0 {
		for _, e := range n.entries {
			weight += e.value.weight()
		}
	}
	return weight
}

// Resolve returns the file that name means here: a relative name starts at the file that holds it.
func (v Value) Resolve(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(filepath.Dir(v.at.File), name)
}

// Reads records that the config takes in a file of another format.
func (v Value) Reads(file string) { v.diagnostics.Files = append(v.diagnostics.Files, file) }

// Errorf reports an error here. Give the cause, a semicolon, and the remedy.
func (v Value) Errorf(format string, args ...any) { v.Report(fmt.Errorf(format, args...)) }

// Report reports err, unless it is nil. Each of its problems is shown where its path leads from here.
func (v Value) Report(err error) { v.report(&v.diagnostics.errors, err) }

// Warn is [Value.Report] for what is doubtful but allowed.
func (v Value) Warn(warnings ...error) {
	for _, warning := range warnings {
		v.report(&v.diagnostics.warnings, warning)
	}
}

func (v Value) report(to *[]finding, err error) {
	var problems problem.List
	problems.Nest(nil, err)
	for _, p := range problems {
		if p.Place.File != "" {
			v.diagnostics.add(to, Position(p.Place), nil, p.Message)
		} else if at := v.Get(p.Path...); !at.unread && !v.diagnostics.unread[at.node] {
			v.diagnostics.add(to, at.at, at.path, p.Message)
		}
	}
}

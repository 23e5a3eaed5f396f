// Package document reads YAML and JSON into a tree that remembers the text and the place of every
// value, and decodes that tree strictly. It knows nothing of what a config holds.
//
// The usual decoders lose what a firewall's config cannot: they fold the case of keys, read 0644
// as 420 and 1.10 as 1.1, wrap 70000 into a uint16, and skip unknown and repeated keys.
package document

import (
	"fmt"
	"slices"
)

// Limits, each well above real use: 10,000 rules are about 2 MiB and 100,000 values.
const (
	MaxBytes  = 8 << 20   // of a file
	maxValues = 1_000_000 // once aliases are expanded
	valueSize = 64        // bytes of text that count as one more value
	maxDepth  = 64
)

// A Position is a place in a file. Line and Column count from 1, and Column counts characters.
type Position struct {
	File         string
	Line, Column int
}

func (p Position) String() string { return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column) }

type kind int

const (
	null kind = iota
	scalar
	list
	mapping
)

func (k kind) String() string { return [...]string{"null", "a single value", "a list", "a map"}[k] }

// A node is never changed once built, so aliases and merged trees share their parts.
type node struct {
	kind    kind
	at      Position
	text    string // as typed, less quotes and escapes; "" for a null that was left blank
	quoted  bool
	flow    bool // written in braces or brackets
	items   []*node
	entries []entry
	index   map[string]int // into entries, for a map too large to scan
	size    int            // values here and below, with aliases expanded
	depth   int            // levels below, likewise
}

type entry struct {
	key      string
	at       Position
	value    *node
	borrowed bool // written elsewhere, and here through an alias or a merge key
}

func (n *node) find(key string) int {
	if n.index == nil {
		return slices.IndexFunc(n.entries, func(e entry) bool { return e.key == key })
	}
	if i, ok := n.index[key]; ok {
		return i
	}
	return -1
}

func (n *node) add(e entry) {
	const scannable = 16
	n.entries = append(n.entries, e)
	switch {
	case n.index != nil:
		n.index[e.key] = len(n.entries) - 1
	case len(n.entries) > scannable:
		n.index = make(map[string]int)
		for i, e := range n.entries {
			n.index[e.key] = i
		}
	}
}

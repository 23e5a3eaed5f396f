package document

import (
	"bytes"
	"encoding/json"
	"fmt"

	"go.yaml.in/yaml/v4"

	"github.com/standpat/standpat/internal/model/sensitive"
)

const hidden = "(hidden)"

// shown returns the value of e, unless that is a secret written in clear.
func (e entry) shown() *node {
	if e.value.kind == scalar && (sensitive.BootstrapKey(e.key) || sensitive.SetsBootstrapKey(e.value.text)) {
		return &node{kind: scalar, at: e.value.at, text: hidden}
	}
	return e.value
}

// YAML returns the value with its aliases expanded. With origins, a comment after each single
// value says where it was written.
func (v Value) YAML(origins bool) ([]byte, error) {
	return yaml.Dump(v.node.yaml(origins), yaml.WithIndent(2), yaml.WithCompactSeqIndent(false), yaml.WithLineWidth(-1))
}

func (n *node) yaml(origins bool) *yaml.Node {
	y := &yaml.Node{Kind: yaml.ScalarNode, Value: n.text}
	switch n.kind {
	case null:
		y.Value = "null"
	case scalar:
		if n.quoted {
			y.Tag = "!!str"
		}
	case list:
		y.Kind = yaml.SequenceNode
		for _, item := range n.items {
			y.Content = append(y.Content, item.yaml(origins))
		}
	case mapping:
		y.Kind = yaml.MappingNode
		for _, e := range n.entries {
			y.Content = append(y.Content, &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: e.key}, e.shown().yaml(origins))
		}
	}
	if n.kind != scalar && (len(y.Content) == 0 || n.flow && !origins) {
		y.Style = yaml.FlowStyle
	}
	if origins && len(y.Content) == 0 {
		y.LineComment = printable(fmt.Sprintf("%s:%d", n.at.File, n.at.Line))
	}
	return y
}

// JSON returns the value with its aliases expanded and its keys sorted.
func (v Value) JSON() ([]byte, error) {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(v.node.plain(entry.shown))
	return b.Bytes(), err
}

// plain returns n as maps, slices and scalars, taking each entry's value through valueOf.
func (n *node) plain(valueOf func(entry) *node) any {
	switch n.kind {
	case scalar:
		return n.typed()
	case list:
		items := make([]any, len(n.items))
		for i, item := range n.items {
			items[i] = item.plain(valueOf)
		}
		return items
	case mapping:
		entries := make(map[string]any, len(n.entries))
		for _, e := range n.entries {
			entries[e.key] = valueOf(e).plain(valueOf)
		}
		return entries
	default:
		return nil
	}
}

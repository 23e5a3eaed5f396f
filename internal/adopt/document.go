package adopt

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/standpat/standpat/internal/model/token"
)

// A Mapping is a part of a config, with its keys in order. A value is a mapping, a []any, a string,
// a bare, a bool, an int, a [json.Number] or nil.
type Mapping []Entry

// An Entry is one key of a Mapping.
type Entry struct {
	Key   string
	Value any
}

// A bare is text that is written without quotes although it looks like a number, such as a port.
type bare string

// Set adds props or a value under key, unless there is nothing to say.
func (m *Mapping) Set(key string, value any) {
	if inner, ok := value.(Mapping); !ok || len(inner) > 0 {
		*m = append(*m, Entry{key, valueOf(reflect.ValueOf(value))})
	}
}

func (m Mapping) index(key string) int {
	return slices.IndexFunc(m, func(e Entry) bool { return e.Key == key })
}

// MappingOf returns the fields of props that are set, under their config keys.
func MappingOf(props any) Mapping { return fieldsOf(reflect.ValueOf(props)) }

var digits = regexp.MustCompile(`^(0|[1-9]\d{0,8})$`)

func fieldsOf(props reflect.Value) Mapping {
	fields := Mapping{}
	for field, value := range props.Fields() {
		key, options, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		switch {
		case options == "inline":
			fields = append(fields, fieldsOf(value)...)
			continue
		case key == "" || key == "-" || value.IsZero() || value.Kind() == reflect.Map && value.Len() == 0:
			continue
		}
		written := valueOf(value)
		if value.Kind() == reflect.String {
			written = bareIfNumber(written)
		}
		fields = append(fields, Entry{key, written})
	}
	return fields
}

func bareIfNumber(value any) any {
	if text, ok := value.(string); ok && digits.MatchString(text) {
		return bare(text)
	}
	return value
}

// UnwrapLists writes each of m's lists that has one value as that value.
func (m Mapping) UnwrapLists() {
	for i, e := range m {
		if items, ok := e.Value.([]any); ok && len(items) == 1 {
			m[i].Value = bareIfNumber(items[0])
		}
	}
}

func valueOf(v reflect.Value) any {
	if !v.IsValid() {
		return nil
	}
	switch value := v.Interface().(type) {
	case Mapping, json.Number:
		return value
	}
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		return valueOf(v.Elem())
	case reflect.Struct:
		return fieldsOf(v)
	case reflect.String:
		return v.String()
	case reflect.Slice:
		items := make([]any, v.Len())
		for i := range items {
			items[i] = valueOf(v.Index(i))
		}
		return items
	case reflect.Map:
		values := map[string]any{}
		for key, value := range v.Seq2() {
			values[key.String()] = valueOf(value)
		}
		entries := Mapping{}
		for _, key := range slices.Sorted(maps.Keys(values)) {
			entries = append(entries, Entry{key, values[key]})
		}
		return entries
	}
	return v.Interface()
}

// ExtractShared takes out of the mappings what they all have, and returns it. It looks into nested mappings,
// since a config merges those.
func ExtractShared(all []Mapping, except ...string) Mapping {
	var shared Mapping
	for _, candidate := range slices.Clone(all[0]) {
		if slices.Contains(except, candidate.Key) || slices.ContainsFunc(all, func(m Mapping) bool { return m.index(candidate.Key) < 0 }) {
			continue
		}
		same, nested := true, make([]Mapping, len(all))
		for i, m := range all {
			value := m[m.index(candidate.Key)].Value
			same = same && reflect.DeepEqual(value, candidate.Value)
			nested[i], _ = value.(Mapping)
		}
		if same {
			shared = append(shared, candidate)
			clear(nested)
		} else if part := ExtractShared(nested); len(part) > 0 {
			shared.Set(candidate.Key, part)
		} else {
			continue
		}
		for i, m := range all {
			at := m.index(candidate.Key)
			if m[at].Value = nested[i]; len(nested[i]) == 0 {
				all[i] = slices.Delete(m, at, at+1)
			}
		}
	}
	return shared
}

// render returns the config as YAML, with a blank line before each section.
func render(header string, sections Mapping) ([]byte, error) {
	text := []byte(header)
	for _, section := range sections {
		written, err := yaml.Dump(nodeOf(Mapping{section}, false), yaml.WithIndent(2), yaml.WithCompactSeqIndent(false), yaml.WithLineWidth(-1))
		if err != nil {
			return nil, err
		}
		text = append(append(text, '\n'), written...)
	}
	return text, nil
}

// nodeOf writes a short list on one line, and a mapping too if it is compact and its values fit on one.
func nodeOf(value any, compact bool) *yaml.Node {
	switch value := value.(type) {
	case Mapping:
		node := &yaml.Node{Kind: yaml.MappingNode}
		for _, e := range value {
			node.Content = append(node.Content, textNode(e.Key), nodeOf(e.Value, e.Key == "import"))
		}
		if compact && !slices.ContainsFunc(node.Content, isBlock) || len(value) == 0 {
			node.Style = yaml.FlowStyle
		}
		return node
	case []any:
		const short = 80
		node := &yaml.Node{Kind: yaml.SequenceNode}
		for _, v := range value {
			node.Content = append(node.Content, nodeOf(v, true))
		}
		if len(fmt.Sprint(value)) <= short && !slices.ContainsFunc(node.Content, func(n *yaml.Node) bool { return n.Kind != yaml.ScalarNode }) {
			node.Style = yaml.FlowStyle
		}
		return node
	case string:
		if token.HasSecret(value) {
			return nodeOf(Mapping{{"secret", token.Split(value, false)[0].Secret}}, true)
		}
		return textNode(value)
	case nil:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: "null"}
	default:
		return &yaml.Node{Kind: yaml.ScalarNode, Value: fmt.Sprint(value)}
	}
}

func isBlock(n *yaml.Node) bool {
	return n.Style == yaml.LiteralStyle || n.Kind != yaml.ScalarNode && n.Style != yaml.FlowStyle
}

var (
	// Text that any YAML reader takes for text, wherever it stands.
	plainText = regexp.MustCompile(`^[A-Za-z]([\w./@ -]*[\w./])?$|^\d+(\.\d+){3}(/\d+)?$|^\d+-\d+$|^[\da-f]{8}(-[\da-f]+){4}$`)
	keyword   = regexp.MustCompile(`^(?i:null|true|false|yes|no|on|off)$`)

	// Lines that a literal block keeps as they are.
	plainLines = regexp.MustCompile(`^[!-~]([\t -~]*[!-~])?\n(([\t -~]*[!-~])?\n)*[\t -~]*[!-~]\n?$`)
)

func textNode(text string) *yaml.Node {
	node := &yaml.Node{Kind: yaml.ScalarNode, Value: text}
	switch {
	case plainLines.MatchString(text):
		node.Style = yaml.LiteralStyle
	case !plainText.MatchString(text) || keyword.MatchString(text):
		node.Style = yaml.DoubleQuotedStyle
	}
	return node
}

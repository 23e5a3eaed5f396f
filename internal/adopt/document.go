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

	"github.com/standpat/standpat/constructs/fwaas"
	"github.com/standpat/standpat/internal/model/token"
)

// A mapping is a part of a config, with its keys in order. A value is a mapping, a []any, a string,
// a bare, a bool, an int, a [json.Number] or nil.
type mapping []entry

type entry struct {
	key   string
	value any
}

// A bare is text that is written without quotes although it looks like a number, such as a port.
type bare string

// set adds props or a value under key, unless there is nothing to say.
func (m *mapping) set(key string, value any) {
	if inner, ok := value.(mapping); !ok || len(inner) > 0 {
		*m = append(*m, entry{key, valueOf(reflect.ValueOf(value))})
	}
}

func (m mapping) index(key string) int {
	return slices.IndexFunc(m, func(e entry) bool { return e.key == key })
}

// mappingOf returns the fields of props that are set, under their config keys.
func mappingOf(props any) mapping { return fieldsOf(reflect.ValueOf(props)) }

var digits = regexp.MustCompile(`^(0|[1-9]\d{0,8})$`)

func fieldsOf(props reflect.Value) mapping {
	fields := mapping{}
	for field, value := range props.Fields() {
		key, options, _ := strings.Cut(field.Tag.Get("yaml"), ",")
		switch {
		case options == "inline":
			fields = append(fields, fieldsOf(value)...)
			continue
		case key == "" || key == "-" || value.IsZero() || value.Kind() == reflect.Map && value.Len() == 0:
			continue
		case value.Kind() == reflect.Slice && props.Type() == reflect.TypeFor[fwaas.Rule]():
			value = value.Index(0) // a live rule has single values
		}
		written := valueOf(value)
		if value.Kind() == reflect.String && digits.MatchString(value.String()) {
			written = bare(value.String())
		}
		fields = append(fields, entry{key, written})
	}
	return fields
}

func valueOf(v reflect.Value) any {
	if !v.IsValid() {
		return nil
	}
	switch value := v.Interface().(type) {
	case mapping, json.Number:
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
		entries := mapping{}
		for _, key := range slices.Sorted(maps.Keys(values)) {
			entries = append(entries, entry{key, values[key]})
		}
		return entries
	}
	return v.Interface()
}

// hoist takes out of the mappings what they all have, and returns it. It looks into nested mappings,
// since a config merges those.
func hoist(all []mapping, except ...string) mapping {
	var shared mapping
	for _, candidate := range slices.Clone(all[0]) {
		if slices.Contains(except, candidate.key) || slices.ContainsFunc(all, func(m mapping) bool { return m.index(candidate.key) < 0 }) {
			continue
		}
		same, nested := true, make([]mapping, len(all))
		for i, m := range all {
			value := m[m.index(candidate.key)].value
			same = same && reflect.DeepEqual(value, candidate.value)
			nested[i], _ = value.(mapping)
		}
		if same {
			shared = append(shared, candidate)
			clear(nested)
		} else if part := hoist(nested); len(part) > 0 {
			shared.set(candidate.key, part)
		} else {
			continue
		}
		for i, m := range all {
			at := m.index(candidate.key)
			if m[at].value = nested[i]; len(nested[i]) == 0 {
				all[i] = slices.Delete(m, at, at+1)
			}
		}
	}
	return shared
}

// render returns the config as YAML, with a blank line before each section.
func render(header string, sections mapping) ([]byte, error) {
	text := []byte(header)
	for _, section := range sections {
		written, err := yaml.Dump(nodeOf(mapping{section}, false), yaml.WithIndent(2), yaml.WithCompactSeqIndent(false), yaml.WithLineWidth(-1))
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
	case mapping:
		node := &yaml.Node{Kind: yaml.MappingNode}
		for _, e := range value {
			node.Content = append(node.Content, textNode(e.key), nodeOf(e.value, e.key == "import"))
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
			return nodeOf(mapping{{"secret", token.Split(value, false)[0].Secret}}, true)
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

package reference

import (
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"github.com/standpat/standpat/config/internal/document"
)

const preamble = `# Config reference

Every key of an environment file. [Config files](config.md) says how they are read and merged.
This page is written by ` + "`go generate ./config`" + ` from the same comments as ` + "`standpat schema`" + `.
`

// Markdown returns the manual's page: a table for each map of keys, under its path.
func (r *Reference) Markdown() ([]byte, error) {
	p := page{Reference: r, shown: map[string]string{}}
	p.WriteString(preamble)
	p.section("", r.root, false)
	return []byte(p.String()), r.err
}

type page struct {
	*Reference
	strings.Builder
	shown map[string]string // the heading under which each field stands
}

var notInAnchor = strings.NewReplacer(".", "", "[]", "")

func (p *page) section(path string, t reflect.Type, secret bool) {
	heading := "`" + path + "`"
	if path == "" {
		heading = "Top level"
	}
	var (
		rows, shared []string
		below        []func()
	)
	for _, field := range document.Fields(t) {
		id := qualified(field.Owner) + "." + field.Name
		if earlier, ok := p.shown[id]; ok {
			shared = append(shared, earlier, "`"+field.Key+"`")
			continue
		}
		p.shown[id] = heading
		field.Secret = field.Secret || secret
		value := p.typeName(field.Type, field)
		meaning := cell(p.describe(field), value)
		if inner, suffix := structBelow(field.Type); inner != nil {
			path := strings.TrimPrefix(path+"."+field.Key+suffix, ".")
			value = fmt.Sprintf("[%s](#%s)", value, strings.ToLower(notInAnchor.Replace(path)))
			below = append(below, func() { p.section(path, inner, field.Secret) })
		}
		rows = append(rows, fmt.Sprintf("| `%s` | %s | %s |\n", field.Key, value, meaning))
	}
	fmt.Fprintf(p, "\n## %s\n", heading)
	if shared != nil {
		var keys []string
		for i := 1; i < len(shared); i += 2 {
			keys = append(keys, shared[i])
		}
		fmt.Fprintf(p, "\nAs under %s: %s.\n", shared[0], strings.Join(keys, ", "))
	}
	if rows != nil {
		p.WriteString("\n| Key | Value | Meaning |\n|---|---|---|\n" + strings.Join(rows, ""))
	}
	for _, section := range below {
		section()
	}
}

var opening = regexp.MustCompile("^`\\w+` (?:(?:is|are|has) )?([\\w-]+)")

// cell drops the key that starts a description, as the row has it already. It keeps it before a
// word that must not get a capital: another key, or one of the choices in the row's value.
func cell(description, value string) string {
	if match := opening.FindStringSubmatch(description); match != nil {
		if first := match[1]; !strings.Contains(first, "_") && !strings.Contains(value, "`"+first+"`") {
			description = strings.ToUpper(first[:1]) + first[1:] + description[len(match[0]):]
		}
	}
	return strings.NewReplacer("|", `\|`, "<", "&lt;", "*", `\*`).Replace(description)
}

// structBelow returns the struct that t is or holds, and the steps to it.
func structBelow(t reflect.Type) (inner reflect.Type, steps string) {
	switch t, kind := shape(t); kind {
	case reflect.Struct:
		return t, ""
	case reflect.Slice:
		inner, steps = structBelow(t.Elem())
		return inner, "[]" + steps
	case reflect.Map:
		inner, steps = structBelow(t.Elem())
		return inner, ".KEY" + steps
	default:
		return nil, ""
	}
}

func (p *page) typeName(t reflect.Type, field document.Field) string {
	switch t, kind := shape(t); kind {
	case reflect.String:
		if choices := p.choicesOf(t); choices != nil {
			return "`" + strings.Join(choices, "`, `") + "`"
		}
		if field.Secret {
			return "text or secret"
		}
		return "text"
	case reflect.Bool:
		return "boolean"
	case reflect.Int:
		return "number"
	case reflect.Slice:
		item := p.typeName(t.Elem(), document.Field{Secret: field.Secret})
		if field.One {
			return item + ", or a list"
		}
		return "list of " + item
	case reflect.Map:
		if field.One {
			return "map of text or lists"
		}
		return "map of " + p.typeName(t.Elem(), field)
	case reflect.Struct:
		return "keys"
	default:
		return "anything"
	}
}

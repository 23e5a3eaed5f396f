package guard

import (
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/standpat/standpat/internal/tf/jsontree"
)

// A value is a part of a resource's attributes, with the marks that plan JSON keeps beside them.
// Its String method is the only way from a plan to a report or an ID.
type value struct {
	data      any
	unknown   any // true, or a tree of marks shaped like data
	sensitive any
	other     any // the sensitive marks of the other side of the change: what is secret now was secret before
	secrets   *secrets
}

// at descends by keys and indexes. What is not there is null.
func (v value) at(steps ...any) value {
	for _, step := range steps {
		if number, ok := step.(json.Number); ok {
			index, _ := number.Int64()
			step = int(index)
		}
		v.data = jsontree.At(v.data, step)
		v.unknown, v.sensitive, v.other = mark(v.unknown, step), mark(v.sensitive, step), mark(v.other, step)
		if key, ok := step.(string); ok && privateKey(key) {
			v.sensitive = true
		}
	}
	return v
}

func mark(marks, step any) any {
	if marks == true {
		return true
	}
	return jsontree.At(marks, step)
}

func anyMarked(marks any) bool {
	switch marks := marks.(type) {
	case map[string]any:
		return slices.ContainsFunc(slices.Collect(maps.Values(marks)), anyMarked)
	case []any:
		return slices.ContainsFunc(marks, anyMarked)
	}
	return marks == true
}

// known reports whether all of v is known before the plan is applied.
func (v value) known() bool { return !anyMarked(v.unknown) }

// text returns a string for comparing. It may be a secret.
func (v value) text() string {
	switch data := v.data.(type) {
	case string:
		return data
	case json.Number, bool:
		return fmt.Sprint(data)
	}
	return ""
}

// empty reports whether v is unset, which state and plans spell in several ways.
func (v value) empty() bool { return v.known() && v.text() == "" && len(v.steps()) == 0 }

// steps returns the keys or indexes under v, those of unknown values too.
func (v value) steps() []any { return stepsOf(v.data, v.unknown) }

func stepsOf(trees ...any) []any {
	var keys []string
	length := 0
	for _, tree := range trees {
		switch tree := tree.(type) {
		case map[string]any:
			keys = slices.AppendSeq(keys, maps.Keys(tree))
		case []any:
			length = max(length, len(tree))
		}
	}
	slices.Sort(keys)
	var steps []any
	for _, key := range slices.Compact(keys) {
		steps = append(steps, key)
	}
	for i := range length {
		steps = append(steps, i)
	}
	return steps
}

func (v value) list() []value {
	var items []value
	for _, step := range v.steps() {
		items = append(items, v.at(step))
	}
	return items
}

// texts returns the known strings of a list, for comparing.
func (v value) texts() []string {
	var texts []string
	for _, item := range v.list() {
		if item.known() {
			texts = append(texts, item.text())
		}
	}
	return texts
}

func (v value) hidden() bool {
	return v.sensitive == true || v.other == true || v.secrets.foundIn(v.text()) || setsSecret(v.text())
}

// String returns v as it may be shown.
func (v value) String() string {
	switch {
	case v.unknown == true:
		return NotKnown
	case v.empty():
		return Absent
	case v.hidden():
		return Hidden
	case v.text() != "":
		return v.text()
	case !v.flat():
		return "{...}"
	}
	var items []string
	for _, item := range v.list() {
		items = append(items, item.short())
	}
	return "[" + strings.Join(items, ", ") + "]"
}

// flat reports whether v is a list of plain values.
func (v value) flat() bool {
	_, isList := v.data.([]any)
	return isList && !slices.ContainsFunc(v.list(), func(item value) bool { return len(item.steps()) > 0 })
}

// shown is String, but empty for an unset value.
func (v value) shown() string {
	if v.empty() {
		return ""
	}
	return v.String()
}

var googleLink = regexp.MustCompile(`^(?:https://[^/]+/compute/[^/]+/)?(projects/[^/]+/.+)$`)

// short is String, with a Google resource's link cut down to its name.
func (v value) short() string { return shortName(v.String()) }

func shortName(link string) string {
	if googleLink.MatchString(link) && !strings.Contains(link, "/images/family/") {
		return path.Base(link)
	}
	return link
}

// relative returns a Google resource's link from "projects/" on, and any other text as it is.
func relative(link string) string {
	if match := googleLink.FindStringSubmatch(link); match != nil {
		return match[1]
	}
	return link
}

// sameLink reports whether two links, of which either may be cut short, name one resource.
func sameLink(a, b string) bool {
	a, b = relative(a), relative(b)
	return a == b || strings.HasSuffix(a, "/"+b) || strings.HasSuffix(b, "/"+a)
}

// decoded returns the JSON document that v holds as text, or v itself.
func (v value) decoded() value {
	decoder := json.NewDecoder(strings.NewReader(v.text()))
	decoder.UseNumber()
	var document map[string]any
	if decoder.Decode(&document) == nil {
		v.data = document
	}
	return v
}

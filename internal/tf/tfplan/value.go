package tfplan

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/standpat/standpat/internal/model/sensitive"
	"github.com/standpat/standpat/internal/tf/jsontree"
)

// What is shown in place of a value. These go into refusal IDs, so they never change.
const (
	Absent   = "(none)"
	Hidden   = "(hidden)"
	NotKnown = "(unknown)"
)

// A Value is a part of a resource's attributes, with the marks that plan JSON keeps beside them.
// Its String method is the only way from a plan to a report or an ID.
type Value struct {
	Data      any
	unknown   any // true, or a tree of marks shaped like data
	sensitive any
	other     any // the sensitive marks of the other side of the change: what is secret now was secret before
	secrets   *secrets
}

// At descends by keys and indexes. What is not there is null.
func (v Value) At(steps ...any) Value {
	for _, step := range steps {
		if number, ok := step.(json.Number); ok {
			index, _ := number.Int64()
			step = int(index)
		}
		v.Data = jsontree.At(v.Data, step)
		v.unknown, v.sensitive, v.other = mark(v.unknown, step), mark(v.sensitive, step), mark(v.other, step)
		if key, ok := step.(string); ok && sensitive.Hidden(key, v.Text()) {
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

// Known reports whether all of v is known before the plan is applied.
func (v Value) Known() bool { return !anyMarked(v.unknown) }

// Text returns a string for comparing. It may be a secret.
func (v Value) Text() string {
	switch data := v.Data.(type) {
	case string:
		return data
	case json.Number, bool:
		return fmt.Sprint(data)
	}
	return ""
}

// Empty reports whether v is unset, which state and plans spell in several ways.
func (v Value) Empty() bool { return v.Known() && v.Text() == "" && len(v.Steps()) == 0 }

// Steps returns the keys or indexes under v, those of unknown values too.
func (v Value) Steps() []any { return stepsOf(v.Data, v.unknown) }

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

// List returns the items of a list, or the values of a map.
func (v Value) List() []Value {
	var items []Value
	for _, step := range v.Steps() {
		items = append(items, v.At(step))
	}
	return items
}

// Texts returns the known strings of a list, for comparing.
func (v Value) Texts() []string {
	var texts []string
	for _, item := range v.List() {
		if item.Known() {
			texts = append(texts, item.Text())
		}
	}
	return texts
}

// Hidden reports whether v is or holds a secret.
func (v Value) Hidden() bool {
	return v.sensitive == true || v.other == true || v.secrets.foundIn(v.Text()) || sensitive.Hidden("", v.Text())
}

// String returns v as it may be shown.
func (v Value) String() string {
	switch {
	case v.unknown == true:
		return NotKnown
	case v.Empty():
		return Absent
	case v.Hidden():
		return Hidden
	case v.Text() != "":
		return v.Text()
	case !v.Flat():
		return "{...}"
	}
	var items []string
	for _, item := range v.List() {
		items = append(items, item.Short())
	}
	return "[" + strings.Join(items, ", ") + "]"
}

// Flat reports whether v is a list of plain values.
func (v Value) Flat() bool {
	_, isList := v.Data.([]any)
	return isList && !slices.ContainsFunc(v.List(), func(item Value) bool { return len(item.Steps()) > 0 })
}

// Shown is String, but empty for an unset value.
func (v Value) Shown() string {
	if v.Empty() {
		return ""
	}
	return v.String()
}

// Decoded returns the JSON document that v holds as text, or v itself.
func (v Value) Decoded() Value {
	var document map[string]any
	if jsontree.Decode([]byte(v.Text()), &document) == nil {
		v.Data = document
	}
	return v
}

// Document returns the JSON document that stands as text under key. Unlike [Value.Decoded], it lets
// a word such as password hide only its own field. What the plan marks as sensitive stays hidden.
func (v Value) Document(key string) Value {
	document := v.At(key).Decoded()
	if _, decoded := document.Data.(map[string]any); decoded && !sensitive.Hidden(key, "") {
		document.sensitive = mark(v.sensitive, key)
	}
	return document
}

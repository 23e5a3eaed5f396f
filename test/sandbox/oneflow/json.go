package oneflow

import (
	"encoding/json"
	"io"
	"maps"
	"slices"
)

// An object is a JSON object. OneFlow keeps keys that it does not know, at every
// level, so a body cannot be a struct. Numbers are json.Number as decoded, and
// int once validated.
type object = map[string]any

func decode(r io.Reader, into any) error {
	d := json.NewDecoder(r)
	d.UseNumber()
	if err := d.Decode(into); err != nil {
		return invalid("the request is not the JSON expected: %v", err)
	}
	return nil
}

// absent is OneFlow's notion, which is Ruby's.
func absent(v any) bool { return v == nil || v == false }

// as returns v as a T, or the zero T.
func as[T any](v any) T {
	t, _ := v.(T)
	return t
}

// objects returns the objects in an array.
func objects(v any) (found []object) {
	for _, item := range as[[]any](v) {
		if o, ok := item.(object); ok {
			found = append(found, o)
		}
	}
	return found
}

func named(in []object, name any) object {
	if i := slices.IndexFunc(in, func(o object) bool { return as[string](o["name"]) == name }); i >= 0 {
		return in[i]
	}
	return nil
}

func sortedKeys(o object) []string { return slices.Sorted(maps.Keys(o)) }

func clone[T any](v T) T {
	var copied any = v
	switch v := copied.(type) {
	case object:
		o := make(object, len(v))
		for key, value := range v {
			o[key] = clone(value)
		}
		copied = o
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = clone(item)
		}
		copied = items
	}
	return as[T](copied)
}

// rename moves a key's value, if it has one.
func rename(o object, from, to string) {
	if v, ok := o[from]; ok {
		delete(o, from)
		o[to] = v
	}
}

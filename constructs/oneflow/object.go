package oneflow

import (
	"encoding/json"
	"iter"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/standpat/standpat/internal/text/problem"
	"github.com/standpat/standpat/internal/tf/jsontree"
)

// The config keys of a body are OneFlow's own, so the struct tags also give its JSON. This file
// turns the model into JSON values, and parse.go turns them back.

// An object is decoded JSON whose values are string, bool, int, [json.Number], nil, []any or object.
type object = map[string]any

const extraKey = "extra"

// fields yields the fields of a Body, a Role or a policy by their keys, all but Extra.
func fields(model reflect.Value) iter.Seq2[string, reflect.Value] {
	return func(yield func(string, reflect.Value) bool) {
		for field, value := range model.Fields() {
			if key := field.Tag.Get("yaml"); key != extraKey && !yield(key, value) {
				return
			}
		}
	}
}

// toObject returns the fields of model that are set, with its extra keys beside them.
func toObject(model any) object {
	v := reflect.ValueOf(model)
	o := plainObject(v.FieldByName("Extra").Interface().(object))
	for key, field := range fields(v) {
		if field.Kind() == reflect.Slice && field.Type().Elem().Kind() == reflect.Struct {
			if field.Len() > 0 {
				items := make([]any, field.Len())
				for i := range items {
					items[i] = toObject(field.Index(i).Interface())
				}
				o[key] = items
			}
		} else if value := plain(field.Interface()); !blank(value) {
			o[key] = value
		}
	}
	return o
}

// blank reports whether OneFlow takes value to mean the same as no value. Zero is a value.
func blank(value any) bool {
	switch v := value.(type) {
	case []any:
		return len(v) == 0
	case object:
		return len(v) == 0
	default:
		return v == nil || v == false || v == ""
	}
}

// blankOfType reports whether value is blank, and either null or of the JSON type of field.
func blankOfType(value any, field reflect.Value) bool {
	return value == nil || blank(value) && reflect.TypeOf(value).Kind() == field.Kind()
}

// plain returns a copy of value in the types of an [object]. What is no JSON stays, for checkJSON to find.
func plain(value any) any {
	text, err := json.Marshal(value)
	if err != nil {
		return value
	}
	decoded, _ := decodeJSON(text) // it was just encoded
	return decoded
}

func plainObject(o object) object {
	copied := make(object, len(o))
	for key, value := range o {
		copied[key] = plain(value)
	}
	return copied
}

func decodeJSON(text []byte) (value any, err error) {
	if err := jsontree.Decode(text, &value); err != nil {
		return nil, err
	}
	return withPlainNumbers(value), nil
}

// The provider passes every number through a float64.
const maxExact = 1<<53 - 1

// withPlainNumbers gives each number the one spelling that it will have after the provider.
func withPlainNumbers(value any) any {
	switch v := value.(type) {
	case json.Number:
		switch f, err := v.Float64(); {
		case err != nil || math.Abs(f) > maxExact:
			return v
		case f == math.Trunc(f):
			return int(f)
		default:
			return json.Number(strconv.FormatFloat(f, 'f', -1, 64))
		}
	case []any:
		for i, item := range v {
			v[i] = withPlainNumbers(item)
		}
	case object:
		for key, item := range v {
			v[key] = withPlainNumbers(item)
		}
	}
	return value
}

// checkJSON finds what cannot reach OpenNebula intact, wherever in value it is.
func checkJSON(value any, at problem.Path, problems *problem.List) {
	switch v := value.(type) {
	case nil, bool, int:
	case string:
		if strings.Contains(v, "]]>") {
			problems.Add(at, "OneFlow stores a body inside XML, which ]]> would cut short; put a space before the >, or use base64")
		}
	case json.Number:
		if f, err := v.Float64(); err != nil || math.Abs(f) > maxExact {
			problems.Add(at, "the provider would round a number this large; write it as text, in quotes")
		}
	case []any:
		for i, item := range v {
			checkJSON(item, at.At(i), problems)
		}
	case object:
		for _, key := range sortedKeys(v) {
			checkJSON(key, at.At(key), problems)
			checkJSON(v[key], at.At(key), problems)
		}
	default:
		problems.Add(at, "this %T cannot be written as JSON; use strings, numbers, booleans, slices and maps", v)
	}
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

// objects returns the items of a list that holds nothing but objects.
func objects(list any) []object {
	items, _ := list.([]any)
	all := make([]object, len(items))
	for i, item := range items {
		all[i], _ = item.(object)
	}
	return all
}

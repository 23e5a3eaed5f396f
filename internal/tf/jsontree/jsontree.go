// Package jsontree decodes JSON into maps and slices, and walks them.
package jsontree

import (
	"bytes"
	"encoding/json"
)

// Decode reads the first JSON value in data, and keeps its numbers as they were written.
func Decode(data []byte, value any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return decoder.Decode(value)
}

// At returns the part of tree under the given keys (strings) and positions (ints), or nil.
func At(tree any, path ...any) any {
	for _, step := range path {
		object, _ := tree.(map[string]any)
		items, _ := tree.([]any)
		tree = nil
		switch step := step.(type) {
		case string:
			tree = object[step]
		case int:
			if step >= 0 && step < len(items) {
				tree = items[step]
			}
		}
	}
	return tree
}

// MapTexts returns a copy of a JSON value in which each string and each key has passed through change.
func MapTexts(value any, change func(string) string) any {
	switch v := value.(type) {
	case string:
		return change(v)
	case []any:
		items := make([]any, len(v))
		for i, item := range v {
			items[i] = MapTexts(item, change)
		}
		return items
	case map[string]any:
		object := make(map[string]any, len(v))
		for key, item := range v {
			object[change(key)] = MapTexts(item, change)
		}
		return object
	}
	return value
}

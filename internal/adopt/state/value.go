package state

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
)

// IsSet reports whether the value at path is anything but absent, null, false, zero or empty.
// The step "*" stands for any position of a list.
func (r *Resource) IsSet(path ...string) bool {
	var values any
	_ = json.Unmarshal(r.Values, &values) // values that are missing are not set
	return isSet(values, path)
}

// Marks reports whether Terraform marks the value at exactly this path as sensitive.
func (r *Resource) Marks(path ...string) bool {
	return slices.ContainsFunc(r.Sensitive, func(marked []string) bool { return slices.Equal(marked, path) })
}

func isSet(value any, path []string) bool {
	var children []any
	switch value := value.(type) {
	case map[string]any:
		if len(path) > 0 {
			return isSet(value[path[0]], path[1:])
		}
		children = slices.Collect(maps.Values(value))
	case []any:
		children = value
		if len(path) > 0 {
			// A set is stored as a list, and a path names its element by value: take any.
			if i, err := strconv.Atoi(path[0]); err == nil {
				return i >= 0 && i < len(value) && isSet(value[i], path[1:])
			}
			path = path[1:]
		}
	default:
		return len(path) == 0 && value != nil && value != false && value != "" && value != 0.0
	}
	return slices.ContainsFunc(children, func(child any) bool { return isSet(child, path) })
}

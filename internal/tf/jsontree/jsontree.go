// Package jsontree reads JSON that was decoded into maps and slices.
package jsontree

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

package stacks_test

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/standpat/standpat/config"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/model/effect"
	"github.com/standpat/standpat/stacks"
)

// attributePaths returns the path of every value in a resource's body.
func attributePaths(path string, value any) (paths []string) {
	switch value := value.(type) {
	case map[string]any:
		for key, inner := range value {
			paths = append(paths, attributePaths(strings.TrimPrefix(path+"."+key, "."), inner)...)
		}
	case []any:
		for _, item := range value {
			paths = append(paths, attributePaths(path, item)...)
		}
	default:
		paths = []string{path}
	}
	return paths
}

func TestEveryEmittedAttributeHasAClass(t *testing.T) {
	dir := t.TempDir()
	must(stacks.Synth(dir, must(config.Load("../test/e2e/testdata/schema/every.yaml"))(t)))(t)

	emitted := map[string][]string{}
	for _, stack := range must(filepath.Glob(filepath.Join(dir, "stacks", "*")))(t) {
		types, _ := read(t, dir, filepath.Base(stack))["resource"].(map[string]any)
		for resourceType, resources := range types {
			for _, body := range resources.(map[string]any) {
				attributes := body.(map[string]any)
				maps.DeleteFunc(attributes, func(key string, _ any) bool {
					return slices.Contains([]string{"count", "depends_on", "for_each", "lifecycle", "provider"}, key)
				})
				emitted[resourceType] = append(emitted[resourceType], attributePaths("", attributes)...)
			}
		}
	}
	delete(emitted, address.TypeData) // it exists only in the state

	for _, kind := range address.Kinds() {
		if len(emitted[kind.Main]) == 0 {
			t.Errorf("the config has no %s, so its attributes are not checked", kind.Kind)
		}
	}
	for resourceType, paths := range emitted {
		for _, path := range slices.Compact(slices.Sorted(slices.Values(paths))) {
			if _, listed := effect.Of(resourceType, path); !listed {
				t.Errorf("%s of %s has no class; read the provider's update code, and list it in package effect", path, resourceType)
			}
		}
	}
}

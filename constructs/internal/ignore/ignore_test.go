package ignore

import (
	"fmt"
	"strings"
	"testing"
)

func TestPaths(t *testing.T) {
	schema := Schema{
		"name":      {Refuse: "it carries the suffix"},
		"tags":      {},
		"metadata":  {Map: true},
		"boot_disk": {Count: 1, Fields: Schema{"initialize_params": {Count: 1, Fields: Schema{"image": {}}}}},
	}
	for path, want := range map[string]string{
		"boot_disk.0.initialize_params.0.image": "[boot_disk[0].initialize_params[0].image]",
		"boot_disk":                             "[boot_disk]",
		"metadata.ssh-keys":                     `[metadata["ssh-keys"]]`,
		`metadata["a.b"]`:                       `[metadata["a.b"]]`,
		"boot_disk[1]":                          "boot_disk has 1 entry",
		"boot_disk.initialize_params":           "write boot_disk[0]",
		"image":                                 `did you mean "boot_disk[0].initialize_params[0].image"?`,
		"boot_disk.0.image":                     `did you mean "boot_disk[0].initialize_params[0].image"?`,
		"tag":                                   `did you mean "tags"?`,
		"tags[0]":                               "tags has no part 0",
		"name":                                  "it carries the suffix",
		"a b":                                   "not a path",
		"":                                      "not a path",
	} {
		paths, err := schema.Paths([]string{path, path})
		if got := fmt.Sprint(paths, err); !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", path, got, want)
		}
	}
}

package config

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/standpat/standpat/config/internal/document"
	"github.com/standpat/standpat/internal/text/problem"
)

const maxExtends = 16

// extend lays top over the files that it extends. Chain has the files that led to it. Without all
// of them the config is not whole, and checking it would report faults that are none.
func extend(top document.Value, diagnostics *document.Diagnostics, chain []string) (merged document.Value, whole bool) {
	at := top.Get("extends")
	merged = top.Without(editorKeys(top)...)
	if !at.Exists() {
		return merged, top.Exists()
	}
	merged = merged.Without("extends")
	var name string
	if at.Decode(&name); name == "" {
		at.Errorf("this names no file; name one, or remove the key")
		return merged, false
	}
	file := at.Resolve(name)
	chain = append(chain, top.Position().File)
	if slices.ContainsFunc(chain, func(earlier string) bool { return sameFile(earlier, file) }) {
		at.Errorf("these files extend each other in a circle: %s, %s; remove one extends", strings.Join(chain, ", "), file)
		return merged, false
	}
	if len(chain) > maxExtends {
		at.Errorf("the chain of files is longer than the limit of %d; merge some of them", maxExtends)
		return merged, false
	}
	data, err := document.ReadFile(file)
	if err != nil {
		at.Errorf("%v; %s", err, suggestFile(name, top.Position().File, file))
		return merged, false
	}
	base, whole := extend(diagnostics.Parse(file, data), diagnostics, chain)
	return merged.Over(base.Without("environment")), whole // two environments of one name would share their state
}

// suggestFile returns the remedy for a name, written in from, that leads to a file which cannot be read.
func suggestFile(name, from, file string) string {
	folder := filepath.Dir(file)
	entries, _ := os.ReadDir(folder) // without them there is no suggestion
	var stems []string
	names := map[string]string{}
	for _, entry := range entries {
		if other := filepath.Join(folder, entry.Name()); !entry.IsDir() && other != file && !sameFile(other, from) {
			stems = append(stems, stem(other))
			names[stem(other)] = entry.Name()
		}
	}
	if nearest := problem.Nearest(stem(file), stems); nearest != "" {
		return fmt.Sprintf("did you mean %q?", filepath.Join(filepath.Dir(name), names[nearest]))
	}
	return "name a file relative to this one"
}

// stem returns a file's name without its folder and extension.
func stem(file string) string { return strings.TrimSuffix(filepath.Base(file), filepath.Ext(file)) }

// editorKeys returns the top-level keys that are for people and editors: $schema, and those that
// start with x- and only hold anchors.
func editorKeys(top document.Value) []string {
	return slices.DeleteFunc(top.Keys(), func(key string) bool { return key != "$schema" && !strings.HasPrefix(key, "x-") })
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

package config

import (
	"os"
	"slices"
	"strings"

	"github.com/standpat/standpat/config/internal/document"
)

const maxExtends = 16

// extend lays top over the files that it extends. Chain has the files that led to it. Without all
// of them the config is not whole, and checking it would report faults that are none.
func extend(top document.Value, diagnostics *document.Diagnostics, chain []string) (merged document.Value, whole bool) {
	at := top.Get("extends")
	merged = top.Without(append(editorKeys(top), "extends")...)
	if !at.Exists() {
		return merged, top.Exists()
	}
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
		at.Errorf("%v; name a file relative to this one", err)
		return merged, false
	}
	base, whole := extend(diagnostics.Parse(file, data), diagnostics, chain)
	return merged.Over(base), whole
}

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

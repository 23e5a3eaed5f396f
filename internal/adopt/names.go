package adopt

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/standpat/standpat/internal/adopt/state"
	"github.com/standpat/standpat/internal/model/address"
)

// names hands out names that differ.
type names map[string]bool

// claim returns wanted, or else wanted with a number after it.
func (taken names) claim(wanted string) string {
	name := wanted
	for n := 2; taken[name]; n++ {
		name = fmt.Sprintf("%s-%d", cut(wanted), n)
	}
	taken[name] = true
	return name
}

// key returns a free key for an object: its live name if that can be one, or else something like it.
func (taken names) key(kind address.Kind, liveName string, r *state.Resource) string {
	for _, wanted := range []string{liveName, slug(liveName), slug(label(r))} {
		if kind.Named(wanted).Validate() == nil {
			return taken.claim(wanted)
		}
	}
	return taken.claim(string(kind))
}

// label returns what the old root calls a resource.
func label(r *state.Resource) string {
	switch key := r.Key.(type) {
	case string:
		return key
	case float64:
		return fmt.Sprintf("%s-%.0f", r.Name, key)
	}
	return r.Name
}

var separators = regexp.MustCompile(`[^a-z0-9]+`)

func slug(text string) string {
	return cut(strings.TrimLeft(separators.ReplaceAllString(strings.ToLower(text), "-"), "-"))
}

// cut leaves room for a number in a key.
func cut(name string) string {
	const room = 56
	runes := []rune(name)
	return strings.TrimRight(string(runes[:min(len(runes), room)]), "-")
}

// unlessEqual returns nil if the name is the one that applies without it.
func unlessEqual(name, implied string) *string {
	if name == implied {
		return nil
	}
	return &name
}

// unlessDefault returns the zero value if value is the one that applies without it.
func unlessDefault[T comparable](value, implied T) (written T) {
	if value == implied {
		return written
	}
	return value
}

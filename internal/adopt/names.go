package adopt

import (
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/standpat/standpat/internal/model/address"
)

// Names hands out names that differ.
type Names map[string]bool

// Claim returns wanted, or else wanted with a number after it.
func (taken Names) Claim(wanted string) string {
	name := wanted
	for n := 2; taken[name]; n++ {
		name = fmt.Sprintf("%s-%d", shorten(wanted), n)
	}
	taken[name] = true
	return name
}

// Key returns a free key for an object: its live name if that can be one, or else something like it.
func (taken Names) Key(kind address.Kind, liveName string, r *Resource) string {
	for _, wanted := range []string{liveName, Slug(liveName), Slug(r.Label())} {
		if kind.Named(wanted).Validate() == nil {
			return taken.Claim(wanted)
		}
	}
	return taken.Claim(string(kind))
}

// Label returns what the old root calls a resource.
func (r *Resource) Label() string {
	switch key := r.Key.(type) {
	case string:
		return key
	case json.Number:
		return fmt.Sprintf("%s-%s", r.Name, key)
	}
	return r.Name
}

var separators = regexp.MustCompile(`[^a-z0-9]+`)

// Slug returns text in lower-case letters, digits and -.
func Slug(text string) string {
	return shorten(strings.TrimLeft(separators.ReplaceAllString(strings.ToLower(text), "-"), "-"))
}

// shorten leaves room for a number in a key.
func shorten(name string) string {
	const room = 56
	runes := []rune(name)
	return strings.TrimRight(string(runes[:min(len(runes), room)]), "-")
}

// UnlessEqual returns nil if value is the one that applies without it.
func UnlessEqual[T comparable](value, implied T) *T {
	if value == implied {
		return nil
	}
	return &value
}

// UnlessDefault returns the zero value if value is the one that applies without it.
func UnlessDefault[T comparable](value, implied T) (written T) {
	if value == implied {
		return written
	}
	return value
}

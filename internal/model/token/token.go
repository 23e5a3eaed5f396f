// Package token recognises the strings that stand for a value which only Terraform will know:
// a secret, or a CDKTF reference to another resource. It never starts Node, so props can use it
// to check themselves.
package token

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/standpat/standpat/internal/model/sensitive"
)

// LiteralContext is the CDKTF context key of an app whose strings all come from files. Such an
// app holds no references, so text that looks like one stays text, and it has no Aspects.
const LiteralContext = "standpat:literal"

// A secret is fenced by NUL, which no config file may hold, so text cannot forge one.
const (
	secretOpen  = "\x00secret "
	secretClose = "\x00"
)

var (
	secrets    = regexp.MustCompile(secretOpen + "([^\x00]*)" + secretClose)
	references = regexp.MustCompile(`[$#&]\{TfToken\[[\w:.-]+\]\}`)
	variable   = regexp.MustCompile(`^[A-Za-z][\w-]*$`)
)

// Secret returns the string that stands for the sensitive Terraform variable name.
func Secret(name string) string { return secretOpen + name + secretClose }

// CheckSecretName reports why name cannot be a secret's Terraform variable.
func CheckSecretName(name string) error {
	if !variable.MatchString(name) {
		return fmt.Errorf("%q cannot name a secret; start with a letter and use letters, digits, _ and -", name)
	}
	switch name {
	case "source", "version", "providers", "count", "for_each", "lifecycle", "depends_on", "locals", "provider":
		return fmt.Errorf("%q cannot name a secret, as Terraform reserves it; choose another name", name)
	}
	if strings.HasPrefix(name, "standpat_") || Inherited(name) {
		return fmt.Errorf("%q cannot name a secret, as it is reserved; choose another name", name)
	}
	return nil
}

// Inherited reports whether every JavaScript object has a property called name. CDKTF keeps
// names as properties, and fails on these.
func Inherited(name string) bool {
	switch name {
	case "constructor", "hasOwnProperty", "isPrototypeOf", "propertyIsEnumerable", "toLocaleString", "toString", "valueOf":
		return true
	}
	return strings.HasPrefix(name, "__")
}

// HasSecret reports whether s holds a secret.
func HasSecret(s string) bool { return strings.Contains(s, secretOpen) }

// HasReference reports whether s holds a CDKTF string, list or map token.
func HasReference(s string) bool {
	return strings.Contains(s, "{TfToken[") && references.MatchString(s)
}

// Known reports whether s is plain text, whose form can be checked before Terraform runs.
func Known(s string) bool { return !HasSecret(s) && !HasReference(s) }

// A Part is a piece of a string. Exactly one of its fields is set, unless a secret has no name.
type Part struct {
	Text      string
	Secret    string // the variable's name
	Reference string // the token, whole
}

// Split cuts s into text, secrets and, if withReferences is set, references.
func Split(s string, withReferences bool) []Part {
	var parts []Part
	text := func(s string) {
		for withReferences && HasReference(s) {
			at := references.FindStringIndex(s)
			if at[0] > 0 {
				parts = append(parts, Part{Text: s[:at[0]]})
			}
			parts = append(parts, Part{Reference: s[at[0]:at[1]]})
			s = s[at[1]:]
		}
		if s != "" {
			parts = append(parts, Part{Text: s})
		}
	}
	for HasSecret(s) {
		at := secrets.FindStringSubmatchIndex(s)
		if at == nil {
			break
		}
		text(s[:at[0]])
		parts = append(parts, Part{Secret: s[at[2]:at[3]]})
		s = s[at[1]:]
	}
	text(s)
	return parts
}

// SecretKey is sensitive.BootstrapKey, for the guard.
func SecretKey(key string) bool { return sensitive.BootstrapKey(key) }

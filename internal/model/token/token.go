// Package token recognises the strings that stand for a value which only Terraform will know:
// a secret, a CDKTF reference to another resource, or a config's reference to one of its objects.
// It never starts Node, so props can use it to check themselves.
package token

import (
	"fmt"
	"regexp"
	"strings"
)

// LiteralContext is the CDKTF context key of an app whose strings all come from files. Such an
// app holds no references, so text that looks like one stays text, and it has no Aspects.
const LiteralContext = "standpat:literal"

// FilesContext is the context key of a scope whose strings come from files, in an app that may
// have others. Under it too, text that looks like a reference stays text.
const FilesContext = "standpat:files"

// PinContext, followed by a provider's name, is the context key of the versions of it that a stack allows.
const PinContext = "standpat:provider:"

// TerraformContext is the context key of the program that fetches modules.
const TerraformContext = "standpat:terraform"

// Secrets and expressions are fenced by NUL, which no config file may hold, so text cannot forge one.
const (
	fence          = "\x00"
	secretOpen     = fence + "secret "
	variableOpen   = fence + "variable "
	expressionOpen = fence + "expression "
)

var (
	fenced     = regexp.MustCompile("\x00(secret|variable|expression) ([^\x00]*)\x00")
	references = regexp.MustCompile(`[$#&]\{TfToken\[[\w:.-]+\]\}`)
	variable   = regexp.MustCompile(`^[A-Za-z][\w-]*$`)
)

// Secret returns the string that stands for the sensitive Terraform variable name.
func Secret(name string) string { return secretOpen + name + fence }

// Variable is [Secret] for a value that plans and reports may show. Until it is declared to
// Terraform it is handled as a secret is.
func Variable(name string) string { return variableOpen + name + fence }

// Expression returns the string that stands for a Terraform expression, such as
// google_compute_network.trust.self_link. It is how one object of a config refers to another in
// the same stack. It must hold no text of a user's, other than keys that have been checked.
func Expression(expression string) string { return expressionOpen + expression + fence }

// SecretName returns the name in s if s is one [Secret] and nothing else, and otherwise "".
func SecretName(s string) string {
	if match := fenced.FindStringSubmatch(s); match != nil && s == Secret(match[2]) {
		return match[2]
	}
	return ""
}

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

// HasSecret reports whether s holds a [Secret] or a [Variable].
func HasSecret(s string) bool { return Hidden(s) || strings.Contains(s, variableOpen) }

// Hidden reports whether s holds a [Secret].
func Hidden(s string) bool { return strings.Contains(s, secretOpen) }

// HasExpression reports whether s holds an [Expression].
func HasExpression(s string) bool { return strings.Contains(s, expressionOpen) }

// HasReference reports whether s holds a CDKTF string, list or map token.
func HasReference(s string) bool {
	return strings.Contains(s, "{TfToken[") && references.MatchString(s)
}

// Known reports whether s is plain text, whose form can be checked before Terraform runs.
func Known(s string) bool { return !HasSecret(s) && !HasExpression(s) && !HasReference(s) }

// A Part is a piece of a string. Exactly one of its strings is set, unless a secret has no name.
type Part struct {
	Text       string
	Secret     string // the variable's name
	Shown      bool   // the Secret is only a [Variable]
	Reference  string // the token, whole
	Expression string
}

// Split cuts s into text, secrets, expressions and, if withReferences is set, references.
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
	for strings.Contains(s, fence) {
		at := fenced.FindStringSubmatchIndex(s)
		if at == nil {
			break
		}
		text(s[:at[0]])
		if content := s[at[4]:at[5]]; strings.HasPrefix(s[at[0]:], expressionOpen) {
			parts = append(parts, Part{Expression: content})
		} else {
			parts = append(parts, Part{Secret: content, Shown: strings.HasPrefix(s[at[0]:], variableOpen)})
		}
		s = s[at[1]:]
	}
	text(s)
	return parts
}

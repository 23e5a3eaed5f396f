// Package contents converts a role's VM attributes between the two forms that OneFlow has for
// them: an object in 7.x, and text in OpenNebula's template syntax in 6.10.
//
// It works on decoded JSON, and knows nothing of services or of Terraform.
package contents

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/standpat/standpat/internal/text/problem"
)

// An Attribute is NAME = "value", or NAME = [ ... ] if it is a vector.
type Attribute struct {
	Name   string
	Value  string
	Vector []Attribute  // not nil for a vector
	Path   problem.Path // where in the object it was; nil if it comes from text
}

// Attributes are in order, and may repeat a name.
type Attributes []Attribute

var name = regexp.MustCompile(`^\w+$`)

// FromObject reads the 7.x form, in which an object is a vector and a list repeats the attribute.
// Its error is a [problem.List].
func FromObject(object map[string]any) (Attributes, error) {
	var problems problem.List
	attributes := fromObject(object, nil, &problems)
	return attributes, problems.Err()
}

func fromObject(object map[string]any, at problem.Path, problems *problem.List) Attributes {
	attributes := Attributes{}
	for _, key := range slices.Sorted(maps.Keys(object)) {
		if !name.MatchString(key) {
			problems.Add(at.At(key), "%q cannot name a VM attribute; use letters, digits and _", key)
		}
		values, repeated := object[key].([]any)
		if !repeated {
			values = []any{object[key]}
		}
		for i, value := range values {
			attribute := Attribute{Name: key, Path: at.At(key)}
			if repeated {
				attribute.Path = at.At(key, i)
			}
			vector, isVector := value.(map[string]any)
			text, isScalar := Scalar(value)
			switch {
			case isVector && at == nil:
				attribute.Vector = fromObject(vector, attribute.Path, problems)
			case value == nil:
				problems.Add(attribute.Path, `a VM attribute cannot be null; remove it, or write "" for an empty one`)
			case !isScalar:
				problems.Add(attribute.Path, "a VM template does not nest this deep; write a single value")
			case strings.HasSuffix(text, `\`):
				problems.Add(attribute.Path, "OpenNebula takes a backslash at the end for an escaped quote; remove it, or add a space")
			}
			attribute.Value = text
			attributes = append(attributes, attribute)
		}
	}
	return attributes
}

// Scalar returns the text that OpenNebula makes of a JSON string, number or boolean.
func Scalar(value any) (text string, ok bool) {
	switch value.(type) {
	case nil, []any, map[string]any:
		return "", false
	default:
		return fmt.Sprint(value), true
	}
}

// Object returns the 7.x form. Attributes that mean the same give equal objects.
func (a Attributes) Object() map[string]any {
	grouped := map[string][]any{}
	for _, attribute := range a {
		var value any = attribute.Value
		if attribute.Vector != nil {
			value = Attributes(attribute.Vector).Object()
		}
		grouped[attribute.Name] = append(grouped[attribute.Name], value)
	}
	object := map[string]any{}
	for name, values := range grouped {
		if object[name] = values; len(values) == 1 {
			object[name] = values[0]
		}
	}
	return object
}

// Text returns the 6.10 form. The values pass through escape, which is [Escape] for plain text.
func (a Attributes) Text(escape func(string) string) string {
	var b strings.Builder
	for _, attribute := range a {
		b.WriteString(attribute.text(escape))
		b.WriteByte('\n')
	}
	return b.String()
}

func (a Attribute) text(escape func(string) string) string {
	if len(a.Vector) == 0 {
		return a.Name + ` = "` + escape(a.Value) + `"`
	}
	members := make([]string, len(a.Vector))
	for i, member := range a.Vector {
		members[i] = member.text(escape)
	}
	return a.Name + " = [ " + strings.Join(members, ", ") + " ]"
}

// Escape returns value as it stands between quotes. A quote is all that OpenNebula escapes.
func Escape(value string) string { return strings.ReplaceAll(value, `"`, `\"`) }

// Walk calls visit with every single attribute, and the name of the vector that it is in, if any.
func (a Attributes) Walk(visit func(vector string, single Attribute)) {
	for _, attribute := range a {
		if attribute.Vector == nil {
			visit("", attribute)
		}
		for _, member := range attribute.Vector {
			visit(attribute.Name, member)
		}
	}
}

package oneflow

import (
	"regexp"
	"slices"
	"strings"

	"github.com/standpat/standpat/constructs/oneflow/internal/contents"
	"github.com/standpat/standpat/internal/problem"
)

// A spec declares an input or a network: "M|type|description|options|default", with O in place of
// M if it is optional. Parts at the end may be missing.
type spec string

func (s spec) part(i int) string {
	if parts := strings.SplitN(string(s), "|", 5); i < len(parts) {
		return parts[i]
	}
	return ""
}

func (s spec) optional() bool   { return strings.TrimSpace(s.part(0)) == "O" }
func (s spec) password() bool   { return strings.TrimSpace(s.part(1)) == "password" }
func (s spec) fallback() string { return strings.TrimSpace(s.part(4)) }

func checkInputs(specs map[string]string, stored object) error {
	var problems problem.List
	for _, name := range inputNames(specs, stored) {
		at := problem.At("user_inputs", name)
		if value, ok := stored[name]; ok {
			at = problem.At("user_inputs_values", name)
			if _, ok := contents.Scalar(plain(value)); !ok && value != nil {
				problems.Add(at, "an input takes a single value; write it as text")
			}
		}
		if !word.MatchString(name) {
			problems.Add(at, "%q cannot name an input, which becomes a VM attribute; use letters, digits and _", name)
		}
	}
	return problems.Err()
}

// inputNames has the inputs that are declared, or just given a value in the template.
func inputNames(specs map[string]string, stored object) []string {
	return sortedSet(sortedKeys(specs), sortedKeys(stored))
}

// inputsOf has the inputs that reach a role's VMs.
func (b Body) inputsOf(r Role) []string {
	return sortedSet(inputNames(b.UserInputs, b.UserInputsValues), inputNames(r.UserInputs, r.UserInputsValues))
}

func (b Body) isPassword(input string) bool {
	return spec(b.UserInputs[input]).password() ||
		slices.ContainsFunc(b.Roles, func(r Role) bool { return spec(r.UserInputs[input]).password() })
}

func sortedSet(lists ...[]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}

// inputValues gives each input of a template or a role its value: the first among given, the
// template's own, and inherited. It also returns the mandatory inputs that have none.
//
// The server wants every value in the request, and uses neither defaults nor what the template stores.
func inputValues(specs map[string]string, stored object, given, inherited map[string]string) (values map[string]string, missing []string) {
	values = map[string]string{}
	for _, name := range inputNames(specs, stored) {
		declaration, declared := specs[name]
		value, ok := given[name]
		if !ok {
			value, ok = contents.Scalar(plain(stored[name]))
		}
		if !ok {
			value = spec(declaration).fallback()
			ok = value != ""
		}
		if !ok {
			value, ok = inherited[name]
		}
		if !ok && declared && !spec(declaration).optional() {
			missing = append(missing, name)
		}
		values[name] = value
	}
	return values, missing
}

// breaksQuotes matches a value that cannot stand between quotes as it is.
var breaksQuotes = regexp.MustCompile(`(^|[^\\])"|\\$`)

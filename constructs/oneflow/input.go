package oneflow

import (
	"fmt"
	"slices"
	"strings"

	"github.com/standpat/standpat/constructs/oneflow/internal/contents"
	"github.com/standpat/standpat/internal/model/token"
	"github.com/standpat/standpat/internal/text/problem"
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

func (s spec) optional() bool       { return strings.TrimSpace(s.part(0)) == "O" }
func (s spec) password() bool       { return strings.TrimSpace(s.part(1)) == "password" }
func (s spec) defaultValue() string { return strings.TrimSpace(s.part(4)) }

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
			value = spec(declaration).defaultValue()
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

// readsInput reports whether OneFlow puts an input between quotes in the role's VM template: 7.x
// always does, and 6.10 where the contents name it.
func (p TemplateProps) readsInput(role Role, name string) bool {
	return p.Version.is7() || role.hasPlaceholder(name)
}

// 6.10 pastes an input into the contents with Ruby's gsub, which takes \1 and the like for
// back-references, and leaves the value's quotes to end the attribute. 7.x takes it as text.
var escapeFor6 = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// escapeInputs rewrites the inputs of a 6.10 request that are pasted, so that VMs get them as written.
func escapeInputs(request object, pasted func(name string) bool, declare local) {
	for i, holder := range append([]object{request}, objects(request["roles"])...) {
		inputs, _ := holder["custom_attrs_values"].(object) // a request for 7.x has none
		for j, name := range sortedKeys(inputs) {
			switch value := inputs[name].(string); {
			case !pasted(name):
			case token.Known(value):
				inputs[name] = escapeFor6.Replace(value)
			default:
				inputs[name] = `replace(replace(` + declare(fmt.Sprintf("input%d-%d", i, j), value) + `, "\\", "\\\\"), "\"", "\\\"")`
			}
		}
	}
}

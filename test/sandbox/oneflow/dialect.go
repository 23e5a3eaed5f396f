package oneflow

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"
)

// A dialect is what differs between OpenNebula 6.10 and 7.x.
type dialect struct {
	v7                  bool
	vmTemplate          string // these three are keys of a body
	inputs, inputValues string
	merge               func(body, request object) object
	substitute          func(body, role object) error
}

var (
	dialect6 = dialect{
		vmTemplate: "vm_template", inputs: "custom_attrs", inputValues: "custom_attrs_values",
		merge: mergeByPosition, substitute: substitute6,
	}
	dialect7 = dialect{
		v7:         true,
		vmTemplate: "template_id", inputs: "user_inputs", inputValues: "user_inputs_values",
		merge: mergeByName, substitute: substitute7,
	}
)

const (
	contents6 = "vm_template_contents"
	contents7 = "template_contents"
)

// accept turns a template's body, in place, into what the server stores.
func (d dialect) accept(body object) error {
	roles := objects(body["roles"])
	modern := func(role object) bool { return absent(role["vm_template"]) && absent(role[contents6]) }
	if d.v7 && body != nil && !slices.ContainsFunc(roles, modern) {
		upgrade(body)
	}
	return d.validate(body)
}

func upgrade(body object) {
	rename(body, "custom_attrs", "user_inputs")
	rename(body, "custom_attrs_values", "user_inputs_values")
	for _, role := range objects(body["roles"]) {
		role["type"], role["template_id"] = "vm", 0
		rename(role, "vm_template", "template_id")
		rename(role, "custom_attrs", "user_inputs")
		delete(role, "custom_attrs_values")
		if text, ok := role[contents6].(string); ok {
			role[contents7] = parseContents(text)
		}
		delete(role, contents6)
	}
}

var attributePattern = regexp.MustCompile(`(\w+)\s*=\s*(?:\[([^\]]*)\]|([^\n]*))`)

// parseContents splits a vector at every comma, quoted or not, as the server does.
func parseContents(text string) object {
	unquote := func(s string) string { return strings.Trim(strings.TrimSpace(s), `"`) }
	contents := object{}
	for _, m := range attributePattern.FindAllStringSubmatch(text, -1) {
		key, vector, scalar := m[1], m[2], m[3]
		if vector == "" {
			contents[key] = unquote(scalar)
			continue
		}
		fields := object{}
		for pair := range strings.SplitSeq(vector, ",") {
			name, value, _ := strings.Cut(pair, "=")
			fields[strings.TrimSpace(name)] = unquote(value)
		}
		contents[key] = append(as[[]any](contents[key]), fields)
	}
	return contents
}

// deepMerge merges objects key by key, and leaves two arrays to the dialect.
func deepMerge(base, over object, arrays func(base, over []any) []any) object {
	merged := maps.Clone(base)
	for key, value := range over {
		merged[key] = value
		switch value := value.(type) {
		case object:
			if old, ok := base[key].(object); ok {
				merged[key] = deepMerge(old, value, arrays)
			}
		case []any:
			if old, ok := base[key].([]any); ok {
				merged[key] = arrays(old, value)
			}
		}
	}
	return merged
}

func mergeByPosition(body, request object) object { return deepMerge(body, request, zip) }

// zip pairs objects by position whatever their names. Anything that cannot be paired replaces the whole array.
func zip(base, over []any) []any {
	if len(over) > len(base) {
		return over
	}
	merged := slices.Clone(base)
	for i := range over {
		old, oldIsObject := base[i].(object)
		update, isObject := over[i].(object)
		if !oldIsObject || !isObject {
			return over
		}
		merged[i] = mergeByPosition(old, update)
	}
	return merged
}

func mergeByName(body, request object) object {
	rest := maps.Clone(request)
	delete(rest, "roles")
	delete(rest, "networks_values")
	merged := deepMerge(body, rest, concatenate)

	roles := []any{}
	for _, role := range objects(body["roles"]) {
		roles = append(roles, deepMerge(role, named(objects(request["roles"]), role["name"]), concatenate))
	}
	merged["roles"] = roles

	if sent, ok := request["networks_values"].([]any); ok {
		kept := slices.DeleteFunc(slices.Clone(as[[]any](body["networks_values"])), func(entry any) bool {
			return slices.ContainsFunc(sortedKeys(as[object](entry)), func(name string) bool { return network(request, name) != nil })
		})
		merged["networks_values"] = append(kept, sent...)
	}
	return merged
}

// concatenate drops repeats only from arrays of objects, so a repeated parent doubles.
func concatenate(base, over []any) []any {
	all := slices.Concat(base, over)
	if len(objects(all)) < len(all) {
		return all
	}
	distinct := []any{}
	for _, item := range all {
		if !slices.ContainsFunc(distinct, func(seen any) bool { return reflect.DeepEqual(seen, item) }) {
			distinct = append(distinct, item)
		}
	}
	return distinct
}

// network returns the value that networks_values gives a network, or nil.
func network(body object, name string) object {
	for _, entry := range objects(body["networks_values"]) {
		if value, ok := entry[name].(object); ok {
			return value
		}
	}
	return nil
}

var variablePattern = regexp.MustCompile(`\$\w+`)

var backReference = regexp.MustCompile(`\\[\\\d&]`)

// asReplacement reads a value as the server's gsub does, where a backslash can refer to the match.
func asReplacement(value, match string) string {
	return backReference.ReplaceAllStringFunc(value, func(escape string) string {
		return map[string]string{`\\`: `\`, `\0`: match, `\&`: match}[escape]
	})
}

// substitute6 replaces $NAME anywhere in a role's contents.
func substitute6(body, role object) (err error) {
	text, ok := role[contents6].(string)
	if !ok {
		return nil
	}
	role[contents6] = variablePattern.ReplaceAllStringFunc(text, func(variable string) string {
		for _, scope := range []object{role, body} {
			if value, ok := as[object](scope["custom_attrs_values"])[variable[1:]]; ok {
				if _, isText := value.(string); !isText {
					err = errors.New("no implicit conversion of an input's value into String")
				}
				return asReplacement(as[string](value), variable)
			}
		}
		if net := network(body, variable[1:]); net != nil {
			return fmt.Sprint(net["id"])
		}
		return variable
	})
	return err
}

// substitute7 replaces $NAME only in a NIC's network, and adds the inputs as attributes.
func substitute7(body, role object) error {
	contents := as[object](role[contents7])
	if contents == nil {
		contents = object{}
	}
	for _, nic := range objects(contents["NIC"]) {
		if variable := variablePattern.FindString(as[string](nic["NETWORK_ID"])); variable != "" && network(body, variable[1:]) != nil {
			nic["NETWORK_ID"] = network(body, variable[1:])["id"]
		}
	}
	for _, scope := range []object{body, role} {
		for name, value := range as[object](scope["user_inputs_values"]) {
			contents = deepMerge(contents, object{name: value, "CONTEXT": object{name: "$" + name}}, concatenate)
		}
	}
	role[contents7] = contents
	return nil
}

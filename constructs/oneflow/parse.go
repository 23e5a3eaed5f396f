package oneflow

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/tailscale/hujson"

	"github.com/standpat/standpat/constructs/oneflow/internal/contents"
	"github.com/standpat/standpat/internal/text"
	"github.com/standpat/standpat/internal/text/problem"
)

// ParseBody reads the JSON of an existing service template: in either dialect, with or without
// comments, bare or wrapped in DOCUMENT, TEMPLATE and BODY. It also returns the dialect, which is
// empty if no role names a VM template.
//
// The body means what OneFlow takes the JSON to mean, so a role without a cardinality has no VMs.
// Keys that are unknown or empty go to Extra: what was read from a server is sent back unchanged.
// The body is not validated.
func ParseBody(text []byte) (Body, Version, error) {
	o, err := unwrap(text)
	if err != nil {
		return Body{}, "", err
	}
	delete(o, "registration_time") // with any but its own, the server silently discards every edit

	var (
		body     Body
		problems problem.List
	)
	version := toDialect7(o, &problems)
	fromObject(o, reflect.ValueOf(&body).Elem(), nil, &problems)
	if problems != nil {
		return Body{}, "", problems
	}
	for i := range body.Roles {
		body.Roles[i].simplify()
	}
	if body.Deployment == AllAtOnce {
		body.Deployment = ""
	}
	return body, version, nil
}

// unwrap returns the BODY of a JSON document.
func unwrap(data []byte) (object, error) {
	if data = text.Decode(data); !utf8.Valid(data) {
		return nil, errors.New("it is not UTF-8 text; save it in that encoding")
	}
	// A line comment must end in a line break, and Standardize works in place.
	data, err := hujson.Standardize(slices.Concat(data, []byte("\n")))
	var value any
	if err == nil {
		value, err = decodeJSON(data)
	}
	if err != nil {
		return nil, fmt.Errorf("it is not JSON (%s); correct it there", strings.TrimPrefix(err.Error(), "hujson: "))
	}
	if hasNUL(value) {
		return nil, errors.New(`OpenNebula cannot store the character \u0000; remove it`)
	}
	o, _ := value.(object)
	for _, wrapper := range []string{"DOCUMENT", "TEMPLATE", "BODY"} {
		if o["roles"] != nil {
			break
		}
		if o["TYPE"] == "100" {
			return nil, errors.New("it describes a running service; use the output of oneflow-template show --json")
		}
		switch inner := o[wrapper].(type) {
		case object:
			o = inner
		case string: // as the core daemon gives a BODY
			return unwrap([]byte(inner))
		}
	}
	if o["roles"] == nil {
		return nil, errors.New("it has no roles; give a service template, bare or wrapped in DOCUMENT, TEMPLATE and BODY")
	}
	return o, nil
}

// hasNUL also keeps a file from spelling a secret, which is fenced by that character.
func hasNUL(value any) bool { return strings.ContainsRune(fmt.Sprint(value), 0) }

// toDialect7 gives a body the key names of 7.x, fills in or drops what the server has defaults
// for, and returns the dialect that its roles were in.
func toDialect7(body object, problems *problem.List) Version {
	rename := func(o object, keys6 map[string]string, at problem.Path) {
		for _, key7 := range sortedKeys(keys6) {
			if key6 := keys6[key7]; o[key6] != nil && o[key7] != nil {
				problems.Add(at.At(key6), "%s and %s are the same key in two dialects; remove one", key6, key7)
			}
			renameKey(o, keys6[key7], key7)
		}
	}
	rename(body, bodyKeys6, nil)
	for _, key := range []string{"name", "description", "deployment", "roles"} {
		if blank(body[key]) {
			delete(body, key)
		}
	}

	var version Version
	for i, role := range objects(body["roles"]) {
		if role == nil {
			continue // fromObject reports it
		}
		at, dialect := problem.At("roles", i), V7
		if role["vm_template"] != nil {
			dialect = V6
		}
		switch {
		case role["vm_template"] == nil && role["template_id"] == nil:
			// A published template leaves that to each cloud.
		case version == "":
			version = dialect
		case version != dialect:
			problems.Add(at, "some roles have vm_template and some have template_id; write them all in one dialect")
		}
		if dialect == V6 && !blank(role["user_inputs_values"]) {
			problems.Add(at.At("user_inputs_values"), "in 6.10 these are not the role's inputs, but more VM attributes; move them to vm_template_contents")
		}
		rename(role, roleKeys6, at)
		if id, isNumber := role["template_id"].(int); isNumber {
			role["template_id"] = strconv.Itoa(id)
		}
		if role["cardinality"] == nil {
			role["cardinality"] = 0
		}
	}
	return version
}

// simplify leaves out defaults, and types the contents where that loses nothing.
func (r *Role) simplify() {
	if r.Type == VM {
		r.Type = ""
	}
	if *r.Cardinality == 1 {
		r.Cardinality = nil
	}
	parsed, err := contents.FromText(r.VMTemplateContents)
	if err != nil || len(parsed) == 0 || r.TemplateContents != nil {
		return
	}
	if typed, err := contents.FromObject(parsed.Object()); err == nil && typed.Text(contents.Escape) == r.VMTemplateContents {
		r.TemplateContents, r.VMTemplateContents = parsed.Object(), ""
	}
}

// fromObject is the inverse of toObject.
func fromObject(o object, model reflect.Value, at problem.Path, problems *problem.List) {
	extra := maps.Clone(o)
	for key, field := range fields(model) {
		if value := o[key]; !blankOfType(value, field) {
			delete(extra, key)
			fromValue(value, field, at.At(key), problems)
		}
	}
	if len(extra) > 0 {
		model.FieldByName("Extra").Set(reflect.ValueOf(extra))
	}
}

var jsonKinds = map[reflect.Kind]string{
	reflect.String: "text in quotes", reflect.Bool: "true or false", reflect.Int: "a whole number",
	reflect.Slice: "an array", reflect.Map: "an object", reflect.Struct: "an object",
}

func fromValue(value any, out reflect.Value, at problem.Path, problems *problem.List) {
	if out.Kind() == reflect.Pointer {
		out.Set(reflect.New(out.Type().Elem()))
		out = out.Elem()
	}
	if text, isText := value.(string); isText && out.Kind() == reflect.Int {
		if number, err := strconv.Atoi(text); err == nil {
			value = number // as the server stores it
		}
	}
	in := reflect.ValueOf(value)
	switch kind := out.Kind(); {
	case kind == reflect.Interface:
		out.Set(reflect.ValueOf(&value).Elem())
	case kind == reflect.Struct && in.Kind() == reflect.Map:
		fromObject(value.(object), out, at, problems)
	case kind != in.Kind() || kind == reflect.String && in.Type() != reflect.TypeFor[string]():
		problems.Add(at, "this has the wrong type; write %s", jsonKinds[kind])
	case kind == reflect.Slice:
		out.Set(reflect.MakeSlice(out.Type(), in.Len(), in.Len()))
		for i, item := range value.([]any) {
			fromValue(item, out.Index(i), at.At(i), problems)
		}
	case kind == reflect.Map:
		out.Set(reflect.MakeMap(out.Type()))
		for _, key := range sortedKeys(value.(object)) {
			item := reflect.New(out.Type().Elem()).Elem()
			fromValue(value.(object)[key], item, at.At(key), problems)
			out.SetMapIndex(reflect.ValueOf(key), item)
		}
	default:
		out.Set(in.Convert(out.Type()))
	}
}

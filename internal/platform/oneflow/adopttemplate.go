package oneflow

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/standpat/standpat/constructs/oneflow"
	"github.com/standpat/standpat/internal/adopt"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/model/sensitive"
	"github.com/standpat/standpat/internal/model/token"
	"github.com/standpat/standpat/internal/text/problem"
)

// storedDocument has what templates and services share.
type storedDocument struct {
	ID, Name, Permissions string
	Uname, Gname          string
	UID, GID              int
}

// access leaves out what an administrator's new document has anyway.
func (d storedDocument) access() oneflow.Access {
	nameOrID := func(name string, id int) string {
		if id == 0 {
			return ""
		}
		if _, err := strconv.Atoi(name); err == nil || name == "" {
			return strconv.Itoa(id)
		}
		return name
	}
	return oneflow.Access{Owner: nameOrID(d.Uname, d.UID), Group: nameOrID(d.Gname, d.GID), Permissions: adopt.UnlessDefault(d.Permissions, "600")}
}

type storedTemplate struct {
	storedDocument
	Template string
}

// An oldTemplate is one that is taken over.
type oldTemplate struct {
	key   string
	props oneflow.TemplateProps
}

// adoptTemplates returns the templates by their IDs, and their part of the config.
func adoptTemplates(a *adopt.Adoption, version *oneflow.Version) (map[string]oldTemplate, adopt.Mapping) {
	var section adopt.Mapping
	byID, keys := map[string]oldTemplate{}, adopt.Names{}
	for _, r := range a.OfType(address.TypeTemplate) {
		props, err := readTemplate(r, version)
		if err != nil {
			a.Refuse(r.Address(), err, r)
			continue
		}
		key := keys.Key(address.Template, adopt.Peek[storedDocument](r).Name, r)
		props.Name = adopt.UnlessDefault(props.Name, key)
		if !a.Try(r, func() error {
			hideInBody(a, &props.Body, key, "the template of "+r.Address())
			return checkNoClearSecret(nil, "", adopt.MappingOf(props.Body))
		}) {
			continue
		}
		byID[props.Import.ID] = oldTemplate{key: key, props: props}
		section.Set(key, props)
		a.Take(address.Template.Named(key), r.Address(), r)
	}
	return byID, section
}

// readTemplate sets version to the template's dialect, unless it is set.
func readTemplate(r *adopt.Resource, version *oneflow.Version) (props oneflow.TemplateProps, err error) {
	live, err := adopt.Read[storedTemplate](r)
	if err != nil {
		return props, err
	}
	body, dialect, err := oneflow.ParseBody([]byte(live.Template))
	switch {
	case err != nil:
		return props, fmt.Errorf("its body cannot be read: %w", err)
	case dialect != "" && *version != "" && dialect != *version:
		return props, fmt.Errorf("it is in the dialect of OpenNebula %s and others are in that of %s; refresh the old root, or adopt it from a state of its own", dialect, *version)
	case body.Name == "":
		return props, errors.New("its body has no name, and a config always gives it one; name it, and apply the old root")
	}
	if body.Roles == nil {
		body.Roles = []oneflow.Role{}
	}
	props = oneflow.TemplateProps{Version: cmp.Or(dialect, *version, oneflow.V7), Body: body, Access: live.access(), Import: &oneflow.TemplateImport{ID: live.ID}}
	if live.Name != body.Name || props.Validate() != nil {
		// A template has two names, and the one in OpenNebula's lists is to stay as it is.
		props.Lifecycle.IgnoreChanges = []string{"name"}
	}
	if err := props.Validate(); err != nil {
		return props, fmt.Errorf("its body needs mending in the old root first:\n%w", err)
	}
	if err := checkUnchanged(props, live.Template); err != nil {
		return props, err
	}
	*version = cmp.Or(*version, dialect)
	return props, nil
}

// checkUnchanged refuses a body that a config would send back in another form.
func checkUnchanged(props oneflow.TemplateProps, stored string) error {
	var (
		live struct{ Template struct{ Body map[string]any } }
		sent map[string]any
	)
	text, err := props.JSON()
	if err == nil {
		err = errors.Join(json.Unmarshal(text, &sent), json.Unmarshal([]byte(stored), &live))
	}
	if err != nil || live.Template.Body == nil {
		return errors.New("its body is not as OneFlow stores one; refresh the old root")
	}
	// The provider overlooks these two.
	delete(live.Template.Body, "registration_time")
	live.Template.Body["description"] = cmp.Or[any](live.Template.Body["description"], "")

	if at, differs := firstDifference("BODY", live.Template.Body, sent); differs {
		return fmt.Errorf("a config would spell %q differently, and so update the template; refresh the old root, "+
			"and there write a NIC as a list and remove keys that are null or of the other dialect", at)
	}
	return nil
}

// firstDifference returns the first place where two JSON values differ.
func firstDifference(at string, x, y any) (place string, differs bool) {
	switch x := x.(type) {
	case map[string]any:
		if y, ok := y.(map[string]any); ok {
			for _, key := range slices.Concat(slices.Sorted(maps.Keys(x)), slices.Sorted(maps.Keys(y))) {
				_, inX := x[key]
				_, inY := y[key]
				if place, differs := firstDifference(at+"."+key, x[key], y[key]); differs || inX != inY {
					return place, true
				}
			}
		}
	case []any:
		if y, ok := y.([]any); ok && len(x) == len(y) {
			for i := range x {
				if place, differs := firstDifference(fmt.Sprintf("%s[%d]", at, i), x[i], y[i]); differs {
					return place, true
				}
			}
		}
	}
	return at, !reflect.DeepEqual(x, y)
}

// An input or a network is declared as M|type|description|options|default, or with O for optional.
var inputDeclaration = regexp.MustCompile(`^\s*[MO]\s*\|`)

// specPart returns a part of a declaration.
func specPart(spec string, i int) string {
	if parts := strings.SplitN(spec, "|", 5); i < len(parts) {
		return strings.TrimSpace(parts[i])
	}
	return ""
}

func isPassword(spec string) bool { return specPart(spec, 1) == "password" }

// checkNoClearSecret refuses a secret that is left in a part of a config, under key, because it
// stands where a config cannot hold one.
func checkNoClearSecret(at problem.Path, key string, value any) error {
	var faults []error
	switch value := value.(type) {
	case adopt.Mapping:
		for _, e := range value {
			faults = append(faults, checkNoClearSecret(at.At(e.Key), e.Key, e.Value))
		}
	case []any:
		for i, item := range value {
			faults = append(faults, checkNoClearSecret(at.At(i), key, item))
		}
	case string:
		password := isPassword(value)
		if inputDeclaration.MatchString(value) {
			value = specPart(value, 4)
		}
		if token.Known(value) && (password && value != "" || sensitive.Secret(key, value)) {
			if name, found := sensitive.Assigned(value); found && key == "vm_template_contents" {
				at = at.At(name)
			}
			return fmt.Errorf("%s seems to hold a secret, which a config would have in clear; make it an input without a default, and apply the old root", at)
		}
	}
	return errors.Join(faults...)
}

// hideInBody turns the passwords among a body's values into secrets.
func hideInBody(a *adopt.Adoption, body *oneflow.Body, owner, source string) {
	var hide func(key string, value any, specs map[string]string) any
	hide = func(key string, value any, specs map[string]string) any {
		switch value := value.(type) {
		case string:
			if value != "" && isPassword(specs[key]) || a.MustHide(key, value) {
				return a.SecretFor(owner, key, value, fmt.Sprintf("%q in %s", key, source))
			}
		case []any:
			for i, item := range value {
				value[i] = hide(key, item, specs)
			}
		case map[string]any:
			for _, key := range slices.Sorted(maps.Keys(value)) {
				value[key] = hide(key, value[key], specs)
			}
		}
		return value
	}
	hide("", body.UserInputsValues, body.UserInputs)
	for _, role := range body.Roles {
		hide("", role.UserInputsValues, role.UserInputs)
		hide("", role.TemplateContents, nil)
	}
}

package oneflow

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/standpat/standpat/constructs/oneflow"
	"github.com/standpat/standpat/internal/adopt"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/tf/jsontree"
)

type storedService struct {
	storedDocument
	TemplateID *int   `json:"template_id"`
	Request    string `json:"extra_template"`
	Timeouts   oneflow.Timeouts
	Roles      []struct {
		Name        string
		Cardinality int
	}
}

// Adopt takes over templates and services.
var Adopt = adopt.Platform{Name: address.OneFlow, Section: adoptServices}

func adoptServices(a *adopt.Adoption) adopt.Mapping {
	var version oneflow.Version
	templates, templateSection := adoptTemplates(a, &version)
	resources := a.OfType(address.TypeService)
	guessed := version == ""
	if guessed && slices.ContainsFunc(resources, func(r *adopt.Resource) bool {
		return strings.Contains(adopt.Peek[storedService](r).Request, `"custom_attrs_values"`)
	}) {
		version = oneflow.V6
	}
	version = cmp.Or(version, oneflow.V7)

	var section, services adopt.Mapping
	keys := adopt.Names{}
	for _, r := range resources {
		s := &oldService{Adoption: a, resource: r, key: keys.Key(address.Service, adopt.Peek[storedDocument](r).Name, r)}
		if !a.Try(r, func() error { return s.read(templates, version) }) {
			continue
		}
		var written adopt.Mapping
		if s.template != nil {
			written.Set("template", s.template.key)
		}
		services.Set(s.key, append(written, adopt.MappingOf(s.props)...))
		a.Take(address.Service.Named(s.key), r.Address(), r)
	}
	if len(templateSection)+len(services) == 0 {
		return nil
	}
	if guessed {
		a.Note("Check oneflow.version. The state does not show the dialect, and %s is a guess.", version)
	}
	section.Set("version", version)
	section.Set("templates", templateSection)
	section.Set("services", services)
	return section
}

// An oldService is one that is being read. Nothing in its props reaches the running service: they
// are what its next redeploy starts from.
type oldService struct {
	*adopt.Adoption
	resource *adopt.Resource
	key      string

	template *oldTemplate // nil if it is not taken over
	props    oneflow.ServiceProps
	dropped  []string // parts of extra_template that the props cannot hold
}

func (s *oldService) read(templates map[string]oldTemplate, version oneflow.Version) error {
	live, err := adopt.Read[storedService](s.resource, "extra_template")
	if err != nil {
		return err
	}
	if live.TemplateID == nil {
		return errors.New("it was imported, so the state does not say what its template is; write it into the config yourself, with import: {id: " + live.ID + "}")
	}
	s.props = oneflow.ServiceProps{Version: version, Access: live.access(), Timeouts: live.Timeouts, Import: &oneflow.ServiceImport{ID: live.ID}}
	if named := (oneflow.ServiceProps{Version: version, TemplateID: "0", Name: live.Name}); named.Validate() == nil {
		s.props.Name = adopt.UnlessDefault(live.Name, s.key) // a service that has none is never renamed
	}
	id := strconv.Itoa(*live.TemplateID)
	if t, ok := templates[id]; ok {
		s.template = &t
	} else {
		s.props.TemplateID = id
	}

	if err := s.readRequest(live); err != nil {
		return err
	}
	if len(s.dropped) > 0 {
		s.Note("Before you redeploy service/%s: the config has no place for %q of its extra_template.\nMove what matters into its template.", s.key, s.dropped)
	}
	if s.template == nil {
		return s.props.Validate()
	}
	s.keepSizes(live)
	s.askForMissingInputs()
	return s.props.ValidateFor(s.template.props)
}

// readRequest reads extra_template, which is what the service was started with.
func (s *oldService) readRequest(live storedService) error {
	var request map[string]any
	if jsontree.Decode([]byte(cmp.Or(live.Request, "{}")), &request) != nil {
		return errors.New("its extra_template is not a JSON object; mend it in the old root")
	}
	for _, key := range slices.Sorted(maps.Keys(request)) {
		items, _ := request[key].([]any)
		switch key {
		case "name":
		case "user_inputs_values", "custom_attrs_values":
			s.props.Inputs = s.inputs(key, request[key], "")
		case "networks_values":
			for _, item := range items {
				s.readNetworks(objectOf(item))
			}
		case "roles":
			for i, item := range items {
				name, _ := objectOf(item)["name"].(string)
				if name == "" && i < len(live.Roles) {
					name = live.Roles[i].Name // 6.10 matches roles by position
				}
				s.readRole(name, objectOf(item))
			}
		default:
			s.dropped = append(s.dropped, key)
		}
	}
	return nil
}

func objectOf(value any) map[string]any {
	object, _ := value.(map[string]any)
	return object
}

func textOf(value any) string { return fmt.Sprint(cmp.Or[any](value, "")) }

// declaration finds an input in the template: in one role and above it, or anywhere if role is "".
func (s *oldService) declaration(name, role string) (spec string, known bool) {
	if s.template == nil {
		return "", true
	}
	look := func(specs map[string]string, values map[string]any) {
		_, declared := specs[name]
		_, stored := values[name]
		spec, known = cmp.Or(spec, specs[name]), known || declared || stored
	}
	look(s.template.props.UserInputs, s.template.props.UserInputsValues)
	for _, r := range s.template.props.Roles {
		if role == "" || r.Name == role {
			look(r.UserInputs, r.UserInputsValues)
		}
	}
	return spec, known
}

// A request to 6.10 has its inputs escaped, and a config has them as VMs get them.
var unescape6 = strings.NewReplacer(`\\`, `\`, `\"`, `"`)

func (s *oldService) inputs(at string, given any, role string) map[string]string {
	inputs := map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(objectOf(given))) {
		value := textOf(objectOf(given)[name])
		if s.props.Version == oneflow.V6 {
			value = unescape6.Replace(value)
		}
		switch spec, known := s.declaration(name, role); {
		case !known:
			s.dropped = append(s.dropped, at+"."+name)
		case value != "" && (isPassword(spec) || s.MustHide(name, value) || s.resource.Marks("extra_template")):
			inputs[name] = s.SecretFor(s.key, name, value, fmt.Sprintf("%q in the extra_template of %s", name, s.resource.Address()))
		default:
			inputs[name] = value
		}
	}
	return inputs
}

func (s *oldService) readNetworks(entry map[string]any) {
	if s.props.Networks == nil {
		s.props.Networks = map[string]oneflow.Network{}
	}
	for name, value := range entry {
		given := objectOf(value)
		s.props.Networks[name] = oneflow.Network{
			ID: textOf(given["id"]), TemplateID: textOf(given["template_id"]), ReserveFrom: textOf(given["reserve_from"]), Extra: textOf(given["extra"]),
		}
	}
}

func (s *oldService) readRole(name string, given map[string]any) {
	placeless := s.template == nil && s.props.Version == oneflow.V6
	if placeless || s.template != nil && !slices.ContainsFunc(s.template.props.Roles, func(r oneflow.Role) bool { return r.Name == name }) {
		s.dropped = append(s.dropped, "roles."+name)
		return
	}
	var role oneflow.ServiceRole
	for _, key := range slices.Sorted(maps.Keys(given)) {
		switch at := "roles." + name + "." + key; key {
		case "name":
		case "cardinality":
			if n, err := strconv.Atoi(textOf(given[key])); err == nil {
				role.Cardinality = &n
			}
		case "user_inputs_values", "custom_attrs_values":
			role.Inputs = s.inputs(at, given[key], name)
		default:
			s.dropped = append(s.dropped, at)
		}
	}
	s.setRole(name, role)
}

func (s *oldService) setRole(name string, role oneflow.ServiceRole) {
	if s.props.Roles == nil {
		s.props.Roles = map[string]oneflow.ServiceRole{}
	}
	if s.props.Roles[name] = role; role.Cardinality == nil && len(role.Inputs) == 0 {
		delete(s.props.Roles, name)
	}
}

// keepSizes has a redeploy start each role at the size that it has now, unless policies set that.
func (s *oldService) keepSizes(live storedService) {
	for _, planned := range s.template.props.Roles {
		role := s.props.Roles[planned.Name]
		for _, running := range live.Roles {
			n := running.Cardinality
			allowed := n >= *cmp.Or(planned.MinVMs, &n) && n <= *cmp.Or(planned.MaxVMs, &n)
			if running.Name == planned.Name && allowed && len(planned.ElasticityPolicies)+len(planned.ScheduledPolicies) == 0 {
				role.Cardinality = &n
			}
		}
		if role.Cardinality != nil && *role.Cardinality == *cmp.Or(planned.Cardinality, new(1)) {
			role.Cardinality = nil
		}
		s.setRole(planned.Name, role)
	}
}

// askForMissingInputs makes a secret of each mandatory input that the template got after the service started.
func (s *oldService) askForMissingInputs() {
	ask := func(specs map[string]string, stored map[string]any, own map[string]string) {
		for _, name := range slices.Sorted(maps.Keys(specs)) {
			_, given := s.props.Inputs[name]
			_, givenToRole := own[name]
			if given || givenToRole || stored[name] != nil || specPart(specs[name], 0) == "O" || specPart(specs[name], 4) != "" {
				continue
			}
			if s.props.Inputs == nil {
				s.props.Inputs = map[string]string{}
			}
			s.props.Inputs[name] = s.SecretFor(s.key, name, "", fmt.Sprintf("the input %q, which the old state lacks and a redeploy needs", name))
		}
	}
	ask(s.template.props.UserInputs, s.template.props.UserInputsValues, nil)
	for _, role := range s.template.props.Roles {
		own := maps.Clone(role.UserInputs)
		maps.DeleteFunc(own, func(name, _ string) bool { return s.template.props.UserInputs[name] != "" }) // those are inherited
		ask(own, role.UserInputsValues, s.props.Roles[role.Name].Inputs)
	}
}

package oneflow

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/aws/constructs-go/constructs/v10"
	"github.com/hashicorp/terraform-cdk-go/cdktf"

	"github.com/standpat/standpat/constructs/internal/emit"
	"github.com/standpat/standpat/constructs/internal/ignore"
	"github.com/standpat/standpat/constructs/lifecycle"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/model/intent"
	"github.com/standpat/standpat/internal/text/problem"
)

// TemplateProps describe a service template.
type TemplateProps struct {
	// Version is that of OpenNebula. It is required. In a config file it is oneflow.version.
	Version Version `yaml:"-"`

	Body   `yaml:",inline"`
	Access `yaml:",inline"`

	// TemplateIDs has the IDs of VM templates by role, over those in roles or body_file, so that a
	// published template serves any cloud unedited. Without it each role names its own.
	TemplateIDs map[string]string `yaml:"template_ids"`

	// Lifecycle takes ignore_changes and prevent_destroy. With name ignored, the template keeps the
	// name that it has in OpenNebula's lists. Without it every change is made in place.
	Lifecycle lifecycle.Options `yaml:"lifecycle"`

	// Import takes over a template that exists. Without it the template is created.
	Import *TemplateImport `yaml:"import"`
}

// A TemplateImport names an existing template.
type TemplateImport struct {
	// ID is the template's ID in OpenNebula. It is required.
	ID string `yaml:"id"`
}

// sharedAttributesWith returns the attributes of both resources, and those of one.
func sharedAttributesWith(own ignore.Schema) ignore.Schema {
	schema := ignore.Schema{"name": {}, "permissions": {}, "uid": {}, "uname": {}, "gid": {}, "gname": {}}
	maps.Copy(schema, own)
	return schema
}

var templateSchema = sharedAttributesWith(ignore.Schema{
	"template": {Refuse: "services would start from another body than the one they were checked against; " +
		"for a template that is managed elsewhere, give its services a template_id"},
})

// Validate reports every fault in the props.
func (p TemplateProps) Validate() error {
	var problems problem.List
	problems.Nest(problem.At("version"), p.Version.Validate())
	for _, role := range sortedKeys(p.TemplateIDs) {
		if names := p.roleNames(); !slices.Contains(names, role) {
			problems.Add(problem.At("template_ids", role), "the template has no role %q; %s", role, problem.Suggest(role, names))
		}
		problems.Nest(problem.At("template_ids", role), checkID(p.TemplateIDs[role]))
	}
	problems.Nest(nil, p.withTemplateIDs().Body.check(p.Version))
	problems.Nest(nil, p.Access.check())

	ignored, err := templateSchema.Paths(p.Lifecycle.IgnoreChanges)
	problems.Nest(nil, err)
	if err := checkName(p.Name, false); err != nil {
		problems.Nest(problem.At("name"), err)
	} else if err := checkName(p.Name, true); err != nil && !slices.Contains(ignored, "name") {
		problems.Add(problem.At("name"), "%v, or keep this name by adding name to lifecycle.ignore_changes", err)
	}
	problems.Nest(nil, p.Lifecycle.Validate())
	if p.Lifecycle.Redeploy != "" || p.Lifecycle.OnChange == lifecycle.Redeploy {
		problems.Add(problem.At("lifecycle"), "a template changes in place and is never redeployed; set redeploy and on_change on its services")
	}
	if p.Import != nil {
		problems.Nest(problem.At("import", "id"), checkImportID(p.Import.ID))
	}
	return problems.Err()
}

// withTemplateIDs returns the props with TemplateIDs written into a copy of the roles.
func (p TemplateProps) withTemplateIDs() TemplateProps {
	p.Roles = slices.Clone(p.Roles)
	for i, role := range p.Roles {
		if id, given := p.TemplateIDs[role.Name]; given {
			if checkID(id) != nil {
				id = "0" // Validate reports it where it is written
			}
			p.Roles[i].TemplateID = id
		}
	}
	return p
}

func checkImportID(id string) error {
	if !digits.MatchString(id) {
		return fmt.Errorf("an import needs the ID of what exists, and %q is none; write the number that OpenNebula shows", id)
	}
	return nil
}

// A Template is a service template.
type Template struct {
	constructs.Construct

	key      string
	props    TemplateProps
	stack    *emit.Stack
	template *emit.Emitted
}

// NewTemplate adds the template with the key id to scope. Its services read the maps and slices
// of props, so leave those unchanged until they have been made.
func NewTemplate(scope constructs.Construct, id string, props TemplateProps) (*Template, error) {
	object := address.Template.Named(id)
	if err := props.Validate(); err != nil {
		return nil, fmt.Errorf("%s: %w", object, err)
	}
	props.Name = cmp.Or(props.Name, id)
	t := &Template{key: id, props: props.withTemplateIDs()}
	err := emit.Object(t, scope, object, func(s *emit.Scope) error {
		t.build(s)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return t, nil
}

// ID returns a reference to the template's ID in OpenNebula.
func (t *Template) ID() string { return t.template.Reference().At("id").Token() }

// Resource returns the opennebula_service_template.
func (t *Template) Resource() cdktf.TerraformResource { return t.template.Node() }

// locals names an object's local values KIND_NAME_KEY, which no two objects can share.
func locals(s *emit.Scope) local {
	return func(name string, value any) emit.Expr {
		return s.Local(fmt.Sprintf("%s_%s_%s", s.Object.Kind, name, s.Object.Key), value)
	}
}

// storedBody is the body that a template has on the server, less what the provider sees no change
// in. A stricter test would fail for ever, as no update would be planned to satisfy it.
const storedBody = `merge({ description = "" }, { for key, value in jsondecode(self.template).TEMPLATE.BODY : key => value ` +
	`if key != "registration_time" && (key != "description" || value != null) })`

func (t *Template) build(s *emit.Scope) {
	p, declare := t.props, locals(s)
	body := declare("body", p.render(p.Version, declare))
	ignored, _ := templateSchema.Paths(p.Lifecycle.IgnoreChanges) // they were checked

	resource := emit.Resource{
		ID: "template", Type: address.TypeTemplate, Name: t.key,
		Attributes: emit.Block{"template": "jsonencode({ TEMPLATE = { BODY = " + body + " } })"},
		Lifecycle: emit.Lifecycle{
			PreventDestroy: p.Lifecycle.PreventDestroy,
			IgnoreChanges:  ignored,
			// OneFlow answers 204 to an update that fails. A redeploy in the same run would then
			// start from the old body and be spent, so the body that is read back must be ours.
			Postconditions: []emit.Condition{{
				Test: "jsonencode(" + storedBody + ") == jsonencode(" + body + ")",
				Message: fmt.Sprintf("OneFlow did not store the body of %s as it was sent, so no service was started from it. "+
					"Check that the server is OpenNebula %s and that this user may manage the template, then apply again.", s.Object, p.Version),
			}},
		},
	}
	if !slices.Contains(ignored, "name") {
		resource.Attributes["name"] = p.Name // an edit of the body's name does not rename the template
	}
	p.addTo(&resource, declare)
	t.stack, t.template = s.Stack, s.Resource(resource)

	s.Output(object{"id": t.template.Address().Dot("id")})
	s.Warn(p.Warnings()...)
	if p.Import != nil {
		s.Import(t.template.Address(), p.Import.ID)
	}
	s.Intent.Templates[t.key] = intent.Template{Version: string(p.Version)}
}

package oneflow

import (
	"cmp"
	"fmt"
	"maps"

	"github.com/aws/constructs-go/constructs/v10"

	"github.com/standpat/standpat/constructs/internal/emit"
	"github.com/standpat/standpat/constructs/lifecycle"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/model/intent"
	"github.com/standpat/standpat/internal/model/token"
)

// A Service is a running instance of a template.
type Service struct {
	constructs.Construct

	service, running *emit.Emitted
	outputs          emit.Computed
}

// NewService adds the service with the key id to scope. A service and a template may share a key
// if they are in different scopes.
func NewService(scope constructs.Construct, id string, props ServiceProps) (*Service, error) {
	object := address.Service.Named(id)
	named := props
	named.Name = cmp.Or(props.Name, id) // with the suffix it may be too long
	if err := cmp.Or(object.Validate(), named.Validate()); err != nil {
		return nil, fmt.Errorf("%s: %w", object, err)
	}
	service := &Service{}
	err := emit.Object(service, scope, object, func(s *emit.Scope) error {
		service.build(s, props)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return service, nil
}

// A source is what a new service is made from.
type source struct {
	templateID  any
	templateKey string // if it is in the service's stack
	request     object
	content     object // what the digest covers
	version     Version
}

func (p ServiceProps) source(stack *emit.Stack, declare local) source {
	if p.Template == nil {
		given := p.givenValues()
		from := source{
			templateID: numeric(p.TemplateID),
			request:    given.request(p.Version),
			content:    object{"template_id": p.TemplateID, "request": given.request(V7)},
			version:    p.Version,
		}
		if p.Version.is7() { // 6.10 matches roles by position, so there they are scaled once they run
			from.request = given.scaled(p.Scale).request(p.Version)
		}
		escapeInputs(from.request, func(string) bool { return true }, declare) // an input has no other use
		return from
	}
	template := p.Template.props
	values, _ := p.valuesFor(template) // they were checked
	from := source{request: values.scaled(p.Scale).request(template.Version), content: content(template.Body, values), version: template.Version}
	escapeInputs(from.request, template.hasPlaceholder, declare)
	if p.Template.stack == stack {
		from.templateID, from.templateKey = p.Template.template.Address().Dot("id"), p.Template.key
	} else {
		from.templateID = p.Template.ID()
	}
	return from
}

func (v *Service) build(s *emit.Scope, p ServiceProps) {
	declare := locals(s)
	from := p.source(s.Stack, declare)
	recorded, partial := intent.NewContent(from.content, !s.Literal())
	sum := recorded.Digest()
	wanted := intent.Service{
		Template:         from.templateKey,
		Version:          string(from.version),
		Name:             cmp.Or(p.Name, s.Object.Key),
		Suffix:           p.Lifecycle.Redeploy,
		Digest:           sum,
		PartialDigest:    partial,
		Content:          recorded,
		RedeployOnChange: p.Lifecycle.OnChange == lifecycle.Redeploy,
		Scale:            maps.Clone(p.Scale),
		MayBeEmpty:       p.mayBeEmpty(),
		DeleteFirst:      !p.overlaps(),
	}
	name := address.Suffixed(wanted.Name, wanted.Suffix)
	from.request["name"], from.request[intent.DigestKey] = name, sum
	from.request[intent.RecordKey] = emit.Text(intent.ServiceRecord{Suffix: wanted.Suffix, Content: recorded}.String())

	// The redeploy is in the address. A trigger would be spent by a run that fails before the
	// instantiate, and the retry would only rename the old service.
	key := address.ServiceKey(s.Object.Key, wanted.Suffix, "")
	if wanted.RedeployOnChange {
		key = address.ServiceKey(s.Object.Key, wanted.Suffix, sum)
	}
	resource := emit.Resource{
		ID: "service", Type: address.TypeService, Name: s.Object.Key,
		ForEach: object{key: true},
		Attributes: emit.Block{
			"name":           name,
			"template_id":    from.templateID,
			"extra_template": "jsonencode(" + declare("request", from.request) + ")",
		},
		Lifecycle: emit.Lifecycle{
			CreateBeforeDestroy: p.overlaps(),
			PreventDestroy:      p.Lifecycle.PreventDestroy,
			IgnoreChanges:       p.ignored(),
		},
	}
	if p.Timeouts != (Timeouts{}) {
		resource.Attributes["timeouts"] = emit.Block{"create": p.Timeouts.Create, "update": p.Timeouts.Update, "delete": p.Timeouts.Delete}
	}
	if !p.overlaps() {
		// Terraform deletes the old service before it replaces what that depended on, and the new one waits for the replacement.
		turn := s.Resource(emit.Resource{
			ID: "turn", Type: address.TypeData, Name: s.Object.TurnName(),
			Attributes: emit.Block{"triggers_replace": key},
		})
		resource.DependsOn = []string{string(turn.Address())}
	}
	p.addTo(&resource, declare)
	v.service = s.Resource(resource)
	instance := v.service.Address().Key(key)

	// Two instances of one resource are not ordered, even with create_before_destroy. But the old
	// one outlasts the update of whatever depended on it, and this update waits for the new one to run.
	v.running = s.Resource(emit.Resource{
		ID: "running", Type: address.TypeData, Name: s.Object.Name(),
		Attributes: emit.Block{"input": instance.Dot("id")},
	})

	s.Output(outputs(instance))
	v.outputs = s.Computed("service_outputs_"+s.Object.Key, outputs(instance))
	s.Warn(p.Warnings()...)
	if p.importApplies() {
		s.Import(instance, p.Import.ID)
	}
	if !token.Known(wanted.Name) {
		wanted.Name = ""
	}
	if p.Template != nil {
		wanted.FixedAddress = p.fixedAddress(p.Template.props)
	}
	s.Intent.Services[s.Object.Key] = wanted
}

func (p ServiceProps) ignored() []string {
	// A new template_id would replace the service, and an import has none. Any edit of
	// extra_template would scale its roles by position, and undo OneFlow's own scaling.
	always := []string{"template_id", "extra_template"}
	if p.Name == "" || p.importApplies() {
		always = append(always, "name")
	}
	paths, _ := serviceSchema.Paths(append(always, p.Lifecycle.IgnoreChanges...)) // they were checked
	return paths
}

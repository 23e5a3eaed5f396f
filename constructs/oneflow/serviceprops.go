package oneflow

import (
	"cmp"
	"slices"
	"time"

	"github.com/standpat/standpat/constructs/internal/ignore"
	"github.com/standpat/standpat/constructs/lifecycle"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/text/problem"
)

// ServiceProps describe a service. Its template, inputs, networks and roles are used when it is
// deployed; a later change to them waits for a redeploy.
type ServiceProps struct {
	// Template is what the service starts from. Without it TemplateID is required.
	Template *Template `yaml:"-"`

	// TemplateID is the ID of a service template that is managed elsewhere. Its body is not known,
	// so give every input and network. Without it template names the template.
	TemplateID string `yaml:"template_id"`

	// Version is that of OpenNebula. TemplateID needs it. Without it the template's applies.
	Version Version `yaml:"-"`

	// Name is the service's name before the redeploy suffix, and can change in place. Without it
	// the service is named by its key when it is deployed, and is never renamed.
	Name string `yaml:"name"`

	// Inputs has values for the user inputs of the template and of its roles. Without it each has
	// its default, and a mandatory one that has none is an error.
	Inputs map[string]string `yaml:"inputs" standpat:"secret"`

	// Networks has values for the template's networks. Without it each has its default, and one
	// that has none is an error.
	Networks map[string]Network `yaml:"networks"`

	// Roles has this service's own settings for roles of the template, by name. Without it each
	// role starts as the template has it.
	Roles map[string]ServiceRole `yaml:"roles"`

	// Scale has the number of VMs that a role is kept at, by its name. A new service starts at that
	// size, and standpat apply scales a running one. Without it a running role is never scaled.
	Scale map[string]int `yaml:"scale"`

	// Overlap is false for a service that cannot run twice, as with a fixed address. A redeploy then
	// deletes the old service first. Without it the old one runs until the new one does.
	Overlap *bool `yaml:"overlap"`

	Access `yaml:",inline"`

	// Timeouts limit the waits for OneFlow. Without them each wait ends after 20 minutes.
	Timeouts Timeouts `yaml:"timeouts"`

	// Lifecycle says what an edit may do to the running service. Without it nothing replaces the
	// service but a new redeploy suffix.
	Lifecycle lifecycle.Options `yaml:"lifecycle"`

	// Import takes over a service that is running, without replacing, scaling or renaming it.
	// Without it the service is created.
	Import *ServiceImport `yaml:"import"`
}

// A ServiceRole is what one service changes in a role of its template.
type ServiceRole struct {
	// Cardinality is the number of VMs that the role starts with. To resize a running
	// role, use scale. Without it the template's applies.
	Cardinality *int `yaml:"cardinality"`

	// Inputs has values for this role alone. Without it the service's inputs apply.
	Inputs map[string]string `yaml:"inputs" standpat:"secret"`
}

// Timeouts are durations such as 45m or 1h30m.
type Timeouts struct {
	// Create limits the wait for a new service to run. Without it that is 20m.
	Create string `yaml:"create"`

	// Update limits a change in place, and each wait for a role to scale. Without it that is 20m.
	Update string `yaml:"update"`

	// Delete limits the wait for a service to be gone. Without it that is 20m.
	Delete string `yaml:"delete"`
}

func (t Timeouts) byKey() map[string]string {
	return map[string]string{"create": t.Create, "update": t.Update, "delete": t.Delete}
}

// A ServiceImport names a running service.
type ServiceImport struct {
	// ID is the service's ID in OpenNebula. It is required.
	ID string `yaml:"id"`

	// Redeploy is the suffix that the service has while it is taken over. Under any other suffix
	// the import is not used. Without it, it is for the service with no suffix.
	Redeploy string `yaml:"redeploy"`
}

// importApplies reports whether the import is current. One that followed the suffix would import the
// running service and delete it in the same plan.
func (p ServiceProps) importApplies() bool {
	return p.Import != nil && p.Import.Redeploy == p.Lifecycle.Redeploy
}

var serviceSchema = sharedAttributesWith(ignore.Schema{"template_id": {}, "extra_template": {}})

// Validate reports every fault in the props.
func (p ServiceProps) Validate() error {
	if p.Template != nil {
		return p.ValidateFor(p.Template.props)
	}
	problems := p.check()
	if p.TemplateID == "" {
		problems.Add(nil, "a service needs a template; name one as template, or give the template_id of one that is managed elsewhere")
		return problems
	}
	problems.Nest(problem.At("template_id"), checkID(p.TemplateID))
	problems.Nest(problem.At("version"), p.Version.Validate())
	if p.Version.is6() && len(p.Roles) > 0 {
		problems.Add(problem.At("roles"), "OpenNebula 6.10 matches roles by position, which is not known with template_id; "+
			"remove roles, or configure the template here")
	}
	return problems.Err()
}

// ValidateFor is Validate for a service whose template has not been made yet.
func (p ServiceProps) ValidateFor(template TemplateProps) error {
	problems := p.check()
	if p.TemplateID != "" {
		problems.Add(problem.At("template_id"), "template and template_id both name the template; remove one")
	}
	if p.Version != "" && p.Version.is6() != template.Version.is6() {
		problems.Add(problem.At("version"), "the service is for OpenNebula %s and its template for %s; leave the service's out", p.Version, template.Version)
	}
	_, more := p.valuesFor(template)
	return slices.Concat(problems, more, p.checkScale(template.Body)).Err()
}

// check reports the faults that do not depend on the template.
func (p ServiceProps) check() (problems problem.List) {
	problems.Nest(nil, p.Access.check())
	problems.Nest(nil, p.Lifecycle.Validate())
	_, err := serviceSchema.Paths(p.Lifecycle.IgnoreChanges)
	problems.Nest(nil, err)
	problems.Nest(problem.At("name"), checkName(address.Suffixed(p.Name, p.Lifecycle.Redeploy), true))

	checkJSON(plain(p.Inputs), problem.At("inputs"), &problems)
	for _, name := range sortedKeys(p.Networks) {
		problems.Nest(problem.At("networks", name), p.Networks[name].check())
	}
	for _, name := range sortedKeys(p.Roles) {
		problems.Nest(problem.At("roles", name, "cardinality"), checkAtLeast(p.Roles[name].Cardinality, 0))
		checkJSON(plain(p.Roles[name].Inputs), problem.At("roles", name, "inputs"), &problems)
	}
	for _, name := range sortedKeys(p.Scale) {
		problems.Nest(problem.At("scale", name), checkAtLeast(new(p.Scale[name]), 0))
		if !word.MatchString(name) {
			problems.Add(problem.At("scale", name), "%q cannot name a role; use letters, digits and _", name)
		}
	}
	timeouts := p.Timeouts.byKey()
	for _, key := range sortedKeys(timeouts) {
		if limit, err := time.ParseDuration(cmp.Or(timeouts[key], "20m")); err != nil || limit <= 0 {
			problems.Add(problem.At("timeouts", key), "%q is not a duration; write one such as 45m or 1h30m", timeouts[key])
		}
	}

	if p.Import != nil {
		problems.Nest(problem.At("import", "id"), checkImportID(p.Import.ID))
	}
	if p.importApplies() && p.Lifecycle.OnChange == lifecycle.Redeploy {
		problems.Add(problem.At("import"), "what an imported service was made from is not known, so on_change: redeploy cannot apply; "+
			"import it under hold, and switch when you next change redeploy")
	}
	return problems
}

package oneflow

import (
	"reflect"
	"strings"

	"github.com/standpat/standpat/constructs/oneflow/internal/contents"
	"github.com/standpat/standpat/internal/model/token"
	"github.com/standpat/standpat/internal/text/problem"
)

// Warnings reports what is allowed, but unlikely to do what was meant.
func (p TemplateProps) Warnings() []error {
	var warnings problem.List
	warnings.Nest(problem.At(extraKey), misspelt(p.Body, p.Extra))
	warnings.Nest(problem.At("user_inputs_values"), inputWarnings(p, p.UserInputsValues))
	for i, role := range p.Roles {
		at := problem.At("roles", i)
		warnings.Nest(at.At(extraKey), misspelt(role, role.Extra))
		for j, policy := range role.ElasticityPolicies {
			warnings.Nest(at.At("elasticity_policies", j, extraKey), misspelt(policy, policy.Extra))
		}
		for j, policy := range role.ScheduledPolicies {
			warnings.Nest(at.At("scheduled_policies", j, extraKey), misspelt(policy, policy.Extra))
		}
		if role.Type == VirtualRouter {
			warnings.Nest(at, role.ignoredInRouter("shutdown_action", "min_vms", "max_vms", "cooldown"))
		}
		warnings.Nest(at.At("user_inputs_values"), inputWarnings(p, role.UserInputsValues))
		warnings.Nest(at, p.placeholderWarnings(role, p.Version).Err())
	}
	return asErrors(warnings)
}

// Warnings reports what is allowed, but unlikely to do what was meant.
func (p ServiceProps) Warnings() []error {
	if p.Template != nil {
		return p.WarningsFor(p.Template.props)
	}
	return p.WarningsFor(TemplateProps{Version: p.Version})
}

// WarningsFor is Warnings for a service whose template has not been made yet.
func (p ServiceProps) WarningsFor(template TemplateProps) []error {
	var warnings problem.List
	if p.Import != nil && !p.importApplies() {
		warnings.Add(problem.At("import"), "this import is for another redeploy suffix and is not used; "+
			"remove it, or set import.redeploy to %q if the service is yet to be taken over", p.Lifecycle.Redeploy)
	}
	if fixed := p.fixedAddress(template); fixed != "" && p.Overlap == nil {
		warnings.Add(nil, "%s, so a redeploy could not start the new service beside the old one; set overlap: false", fixed)
	}
	warnings.Nest(problem.At("inputs"), inputWarnings(template, p.Inputs))
	for _, role := range sortedKeys(p.Roles) {
		warnings.Nest(problem.At("roles", role, "inputs"), inputWarnings(template, p.Roles[role].Inputs))
	}
	return asErrors(warnings)
}

func inputWarnings[V any](template TemplateProps, inputs map[string]V) error {
	var warnings problem.List
	for _, name := range sortedKeys(inputs) {
		value, _ := contents.Scalar(plain(inputs[name]))
		if value != "" && token.Known(value) && template.isPassword(name) {
			warnings.Add(problem.At(name), "this password will stand in the synthesized files; make it a secret, as in {secret: NAME}")
		}
		if template.Version.is6() && strings.Contains(value, `\"`) {
			warnings.Add(problem.At(name), "standpat escapes quotes for OpenNebula 6.10 itself, so VMs get this backslash too; remove it unless it is meant")
		}
	}
	return warnings.Err()
}

// misspelt reports the extra keys that are a slip away from a key of model. The server keeps them
// and says nothing, so a role with a "cardinalty" has no VMs.
func misspelt(model any, extra object) error {
	var warnings problem.List
	var known []string
	for key := range fields(reflect.ValueOf(model)) {
		known = append(known, key)
	}
	for _, key := range sortedKeys(extra) {
		if meant := problem.Misspelt(key, known); meant != "" {
			warnings.Add(problem.At(key), "OneFlow stores this key and does not use it; did you mean %q?", meant)
		}
	}
	return warnings.Err()
}

func asErrors(problems problem.List) (errs []error) {
	for _, p := range problems {
		errs = append(errs, p)
	}
	return errs
}

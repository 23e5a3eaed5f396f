package oneflow

import (
	"maps"
	"slices"
	"strings"

	"github.com/standpat/standpat/internal/text/problem"
)

// values is all that a service adds to its template when it starts.
type values struct {
	inputs   map[string]string
	networks []namedNetwork
	roles    []roleValues
}

type namedNetwork struct {
	name string
	Network
}

type roleValues struct {
	name string
	ServiceRole
}

// request returns the values as the merge_template of an instantiate.
//
// 6.10 merges arrays by position. 7.x merges roles and networks by name, and appends to other
// arrays. So every role and network is listed, by name, in the template's order, and no other array is sent.
func (v values) request(version Version) object {
	request := object{}
	if len(v.inputs) > 0 {
		request["user_inputs_values"] = plain(v.inputs)
	}
	var networks, roles []any
	for _, network := range v.networks {
		networks = append(networks, object{network.name: network.object()})
	}
	if networks != nil {
		request["networks_values"] = networks
	}
	for _, role := range v.roles {
		entry := object{"name": role.name}
		if role.Cardinality != nil {
			entry["cardinality"] = *role.Cardinality
		}
		if len(role.Inputs) > 0 {
			entry["user_inputs_values"] = plain(role.Inputs)
		}
		version.renameKeys(entry, roleKeys6)
		roles = append(roles, entry)
	}
	if roles != nil {
		request["roles"] = roles
	}
	version.renameKeys(request, bodyKeys6)
	return request
}

// givenValues serves a template whose body is not known.
func (p ServiceProps) givenValues() values {
	v := values{inputs: p.Inputs}
	for _, name := range sortedKeys(p.Networks) {
		v.networks = append(v.networks, namedNetwork{name, p.Networks[name]})
	}
	for _, name := range sortedKeys(p.Roles) {
		v.roles = append(v.roles, roleValues{name, p.Roles[name]})
	}
	return v
}

// valuesFor completes what the service gives with the template's defaults.
func (p ServiceProps) valuesFor(template TemplateProps) (v values, problems problem.List) {
	unknown := func(what string, given, known []string, at problem.Path) {
		for _, name := range given {
			if !slices.Contains(known, name) {
				problems.Add(at.At(name), "the template has no %s %q; %s", what, name, problem.Suggest(name, known))
			}
		}
	}

	var missing []string
	v.inputs, missing = inputValues(template.UserInputs, template.UserInputsValues, p.Inputs, nil)
	for _, name := range missing {
		problems.Add(problem.At("inputs"), "the template's input %s is mandatory and has no default; give it a value under inputs", name)
	}

	var reported []string
	allInputs := sortedKeys(v.inputs)
	for _, role := range template.Roles {
		at, given := problem.At("roles", role.Name), p.Roles[role.Name]
		if given.Cardinality == nil {
			given.Cardinality = new(role.cardinality())
		} else if *given.Cardinality >= 0 {
			problems.Nest(at.At("cardinality"), role.checkCardinality(*given.Cardinality))
		}

		inputs, missing := inputValues(role.UserInputs, role.UserInputsValues, overlay(p.Inputs, given.Inputs), v.inputs)
		for _, name := range missing {
			problems.Add(problem.At("inputs"), "the input %s of role %s is mandatory and has no default; give it a value under inputs", name, role.Name)
		}
		unknown("input", sortedKeys(given.Inputs), template.inputsOf(role), at.At("inputs"))
		allInputs = sortedSet(allInputs, sortedKeys(inputs))
		given.Inputs = overlay(inputs, given.Inputs)
		v.roles = append(v.roles, roleValues{role.Name, given})

		effective := overlay(v.inputs, given.Inputs)
		for _, name := range sortedKeys(effective) {
			if strings.HasSuffix(effective[name], `\`) && template.readsInput(role, name) && !slices.Contains(reported, name) {
				reported = append(reported, name)
				problems.Add(problem.At("inputs", name), "OpenNebula takes a backslash at the end for an escaped quote; remove it, or add a space")
			}
		}
	}

	networks := template.networkNames()
	for _, name := range networks {
		network, err := template.network(name, p.Networks, template.Version)
		problems.Nest(problem.At("networks", name), err)
		v.networks = append(v.networks, namedNetwork{name, network})
	}

	unknown("input", sortedKeys(p.Inputs), allInputs, problem.At("inputs"))
	unknown("network", sortedKeys(p.Networks), networks, problem.At("networks"))
	unknown("role", sortedKeys(p.Roles), template.roleNames(), problem.At("roles"))
	return v, problems
}

func overlay(base, over map[string]string) map[string]string {
	merged := map[string]string{}
	maps.Copy(merged, base)
	maps.Copy(merged, over)
	return merged
}

package oneflow

import (
	"cmp"
	"maps"
	"slices"

	"github.com/standpat/standpat/internal/text/problem"
)

// checkScale reports the sizes that a role of the template cannot be kept at.
func (p ServiceProps) checkScale(template Body) (problems problem.List) {
	names := template.roleNames()
	for _, name := range sortedKeys(p.Scale) {
		at, size, i := problem.At("scale", name), p.Scale[name], slices.Index(names, name)
		if i < 0 {
			problems.Add(at, "the template has no role %q; %s", name, problem.Suggest(name, names))
			continue
		}
		switch role := template.Roles[i]; {
		case size < 0: // it is reported without the template
		case role.Type == VirtualRouter:
			problems.Add(at, "OneFlow cannot scale a virtual router; set the role's cardinality, and redeploy")
		case role.scalesItself():
			problems.Add(at, "the elasticity or scheduled policies of role %s scale it too, and each would undo the other; "+
				"remove this, and bound the role with min_vms and max_vms", name)
		case role.MinVMs != nil && size < *role.MinVMs:
			problems.Add(at, "%d is below min_vms (%d) of role %s; raise it, or lower min_vms", size, *role.MinVMs, name)
		case role.MaxVMs != nil && size > *role.MaxVMs:
			problems.Add(at, "%d is above max_vms (%d) of role %s; lower it, or raise max_vms", size, *role.MaxVMs, name)
		}
	}
	return problems
}

func (r Role) scalesItself() bool { return len(r.ElasticityPolicies)+len(r.ScheduledPolicies) > 0 }

// scaled returns the values with each role at the size that it is kept at. These go into the
// request and not into the digest, as a new size is no change to what the service was started from.
func (v values) scaled(sizes map[string]int) values {
	v.roles = slices.Clone(v.roles)
	for _, name := range sortedKeys(sizes) {
		i := slices.IndexFunc(v.roles, func(role roleValues) bool { return role.name == name })
		if i < 0 {
			i, v.roles = len(v.roles), append(v.roles, roleValues{name: name})
		}
		v.roles[i].Cardinality = new(sizes[name])
	}
	return v
}

// mayBeEmpty reports whether the config allows the service to have no VMs at all.
func (p ServiceProps) mayBeEmpty() bool {
	if p.Template == nil {
		return len(p.Scale) > 0 && slices.Max(slices.Collect(maps.Values(p.Scale))) == 0
	}
	return !slices.ContainsFunc(p.Template.props.Roles, func(role Role) bool {
		if size, kept := p.Scale[role.Name]; kept {
			return size > 0
		}
		if role.scalesItself() {
			return *role.MinVMs > 0 // policies need it
		}
		return *cmp.Or(p.Roles[role.Name].Cardinality, new(role.cardinality())) > 0
	})
}

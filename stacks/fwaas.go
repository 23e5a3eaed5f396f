package stacks

import (
	"fmt"
	"maps"
	"slices"

	"github.com/aws/constructs-go/constructs/v10"

	"github.com/standpat/standpat/config"
	"github.com/standpat/standpat/constructs/fwaas"
)

func (e *Environment) addFWaaS(parent constructs.Construct, section *config.FWaaS) (err error) {
	if section.ExplicitDeny {
		if section, err = withExplicitDeny(*section); err != nil {
			return err
		}
	}
	if e.Policies, err = addAll(parent, "policies", section.Policies, fwaas.NewPolicy); err != nil {
		return err
	}
	e.Groups, err = addAll(parent, "groups", section.Groups,
		func(scope constructs.Construct, key string, group config.FirewallGroup) (*fwaas.Group, error) {
			group.Props.Ingress, group.Props.Egress = e.Policies[group.Ingress], e.Policies[group.Egress]
			return fwaas.NewGroup(scope, key, group.Props)
		})
	return err
}

// explicitDeny is the name of the rule that explicit_deny adds, and the key of the policy that has only that rule.
const explicitDeny = "standpat-deny"

// withExplicitDeny returns the section with Neutron's default deny written out.
func withExplicitDeny(section config.FWaaS) (*config.FWaaS, error) {
	if _, taken := section.Policies[explicitDeny]; taken {
		return nil, fmt.Errorf("explicit_deny needs the key of policy/%s for a policy of its own; give that policy another key", explicitDeny)
	}
	policies, groups := map[string]fwaas.PolicyProps{}, map[string]config.FirewallGroup{}
	orDeny := func(key, id string) string {
		if key != "" || id != "" {
			return key
		}
		policies[explicitDeny] = fwaas.PolicyProps{Quota: section.Quota}
		return explicitDeny
	}
	for key, group := range section.Groups {
		group.Ingress, group.Egress = orDeny(group.Ingress, group.Props.IngressID), orDeny(group.Egress, group.Props.EgressID)
		groups[key] = group
	}
	maps.Copy(policies, section.Policies)
	for key, policy := range policies {
		policy.Rules = append(slices.Clip(policy.Rules), fwaas.Rule{Name: explicitDeny, Action: fwaas.Deny, IPVersion: fwaas.BothVersions})
		policies[key] = policy
	}
	section.Policies, section.Groups = policies, groups
	return &section, nil
}

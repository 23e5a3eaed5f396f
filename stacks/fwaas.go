package stacks

import (
	"github.com/aws/constructs-go/constructs/v10"

	"github.com/standpat/standpat/config"
	"github.com/standpat/standpat/constructs/fwaas"
)

func (e *Environment) addFWaaS(parent constructs.Construct, section *config.FWaaS) (err error) {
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

package stacks

import (
	"maps"
	"slices"

	"github.com/aws/constructs-go/constructs/v10"
	"github.com/aws/jsii-runtime-go"
	"github.com/hashicorp/terraform-cdk-go/cdktf"

	"github.com/standpat/standpat/config"
	"github.com/standpat/standpat/constructs/fwaas"
)

func addFWaaS(stack cdktf.TerraformStack, section *config.FWaaS) error {
	// A policy and a group may share a key, and siblings may not share an ID.
	policyScope := constructs.NewConstruct(stack, jsii.String("policies"))
	groupScope := constructs.NewConstruct(stack, jsii.String("groups"))

	policies := map[string]*fwaas.Policy{}
	for _, key := range slices.Sorted(maps.Keys(section.Policies)) {
		policy, err := fwaas.NewPolicy(policyScope, key, section.Policies[key])
		if err != nil {
			return err
		}
		policies[key] = policy
	}
	for _, key := range slices.Sorted(maps.Keys(section.Groups)) {
		group := section.Groups[key]
		group.Props.Ingress, group.Props.Egress = policies[group.Ingress], policies[group.Egress]
		if _, err := fwaas.NewGroup(groupScope, key, group.Props); err != nil {
			return err
		}
	}
	return nil
}

// Package fwaas makes OpenStack FWaaS v2 policies whose rules apply in the order written and change
// in one step, and the firewall groups that put them on ports.
//
// No rule is ever edited. Its Terraform address holds a hash of its content, so a change creates
// the new rules, switches the policy to the new list in one write, and only then deletes the old
// ones. The package knows nothing of config files, and leaves analysis to package policy.
package fwaas

import (
	"encoding/json"
	"fmt"

	"github.com/aws/constructs-go/constructs/v10"
	"github.com/hashicorp/terraform-cdk-go/cdktf"

	"github.com/standpat/standpat/constructs/internal/emit"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/model/intent"
	"github.com/standpat/standpat/internal/model/quota"
	"github.com/standpat/standpat/internal/model/token"
	"github.com/standpat/standpat/internal/text/problem"
)

// A Policy is a firewall policy with its rules.
type Policy struct {
	constructs.Construct

	key           string
	stack         *emit.Stack
	policy, rules *emit.Emitted
}

// NewPolicy adds the policy with the key id to scope.
func NewPolicy(scope constructs.Construct, id string, props PolicyProps) (*Policy, error) {
	object := address.Policy.Named(id)
	parsed, err := props.check()
	if err == nil {
		err = checkNoReferences(scope, parsed.written)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", object, err)
	}
	p := &Policy{key: id}
	err = emit.Object(p, scope, object, func(s *emit.Scope) error {
		p.build(s, props, props.expand(parsed.rules))
		return nil
	})
	if err != nil {
		return nil, err
	}
	return p, nil
}

// ID returns a reference to the policy's ID in Neutron.
func (p *Policy) ID() string { return p.policy.Reference().At("id").Token() }

// Resource returns the openstack_fw_policy_v2.
func (p *Policy) Resource() cdktf.TerraformResource { return p.policy.Node() }

// RuleResource returns the one openstack_fw_rule_v2, whose instances are the rules.
// See [PolicyProps.RuleKeys] for their keys.
func (p *Policy) RuleResource() cdktf.TerraformResource { return p.rules.Node() }

func (p *Policy) build(s *emit.Scope, props PolicyProps, rules []neutronRule) {
	keys := keysOf(rules)
	// CDKTF takes quadratic time over a map, so it gets a list of pairs. Terraform evaluates for_each
	// anew for each instance, so the map is a local, and of strings, which plan faster than objects.
	pairs := make([]any, len(rules))
	for i, rule := range rules {
		content, _ := json.Marshal(rule.attributes) // it is strings
		pairs[i] = []emit.Text{emit.Text(rule.key), emit.Text(content)}
	}
	ordered := s.Local("ordered_rules_"+p.key, pairs)
	byKey := s.Local("keyed_rules_"+p.key, "tomap({for rule in "+ordered+" : rule[0] => rule[1]})")

	attributes := emit.Block{}
	for name := range ruleDefaults {
		attributes[name] = emit.Expr(fmt.Sprintf("lookup(jsondecode(each.value), %q, null)", name))
	}

	p.stack = s.Stack
	p.rules = s.Resource(emit.Resource{
		ID: "rules", Type: address.TypeRule, Name: p.key,
		ForEach:    byKey,
		Attributes: attributes,
		// The provider detaches a rule as it deletes it, so the policy must switch to the new list first.
		Lifecycle: emit.Lifecycle{CreateBeforeDestroy: true},
	})
	p.policy = s.Resource(emit.Resource{
		ID: "policy", Type: address.TypePolicy, Name: p.key,
		Attributes: emit.Block{
			"name":        nameOr(props.Name, p.key),
			"description": props.Description,
			"shared":      trueOrUnset(props.Shared),
			"rules":       "[for rule in " + ordered + " : " + p.rules.Address() + "[rule[0]].id]",
		},
		Lifecycle: emit.Lifecycle{
			CreateBeforeDestroy: true,                // under a new key, its groups switch before it goes
			IgnoreChanges:       []string{"audited"}, // an auditor sets it, and Neutron clears it on every change
		},
	})
	s.Output(map[string]any{"id": p.policy.Address().Dot("id")})

	var leave []string
	if props.Import != nil {
		leave = props.Import.Leave
		s.Import(p.policy.Address(), props.Import.ID)
		// An import that followed a changed key would take the live rule in and delete it in one plan.
		for _, key := range keys {
			if id, current := props.Import.Rules[key]; current {
				s.Import(p.rules.Address().Key(key), id)
			}
		}
	}
	s.Warn(props.Warnings()...)

	s.Intent.Policies[p.key] = intent.Policy{
		Rules: keys, Leave: leave, Quota: props.Quota, Driver: string(props.Driver), Networks: props.Networks, Services: props.Services,
	}
	var sizes []int
	for _, policy := range s.Intent.Policies {
		sizes = append(sizes, len(policy.Rules))
	}
	if warning := quota.CheckRules(props.Quota, sizes); warning != nil {
		s.Warn(warning)
	}
}

// checkNoReferences refuses a reference in a rule's text, which the rule's hash could not cover.
// Only the stack knows whether text that looks like one is one.
func checkNoReferences(scope constructs.Construct, rules []writtenRule) error {
	return emit.InStack(scope, func(stack *emit.Stack) error {
		var problems problem.List
		for _, rule := range rules {
			if !stack.Literal() && token.HasReference(rule.Name+rule.Description+nameOr(rule.NeutronName, "")) {
				problems.Nest(nil, rule.locate(errUnknown))
			}
		}
		return problems.Err()
	})
}

func trueOrUnset(value bool) any {
	if !value {
		return nil
	}
	return true
}

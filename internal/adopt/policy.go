package adopt

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/standpat/standpat/config"
	"github.com/standpat/standpat/constructs/fwaas"
	"github.com/standpat/standpat/internal/adopt/state"
	"github.com/standpat/standpat/internal/model/address"
)

// neutronObject has what rules, policies and groups share.
type neutronObject struct {
	ID, Name, Description string
	Shared                bool
	neutronPlace
}

// A neutronPlace is where the provider's credentials must lead.
type neutronPlace struct {
	Project string `json:"tenant_id"`
	Region  string
}

type liveRule struct {
	neutronObject
	Action, Protocol string
	IPVersion        int    `json:"ip_version"`
	Source           string `json:"source_ip_address"`
	SourcePort       string `json:"source_port"`
	Destination      string `json:"destination_ip_address"`
	DestinationPort  string `json:"destination_port"`
	Enabled          *bool
}

type livePolicy struct {
	neutronObject
	Rules []string
}

type liveGroup struct {
	neutronObject
	Ingress string `json:"ingress_firewall_policy_id"`
	Egress  string `json:"egress_firewall_policy_id"`
	Up      *bool  `json:"admin_state_up"`
	Ports   []string
}

// A neutron is the FWaaS part of a state.
type neutron struct {
	rules      map[string]*state.Resource // by ID
	policiesOf map[string][]string        // a rule's ID, to the addresses of the policies that list it
	place      *neutronPlace              // of the first object taken over
}

// adoptPolicies returns the fwaas section.
func (a *Adoption) adoptPolicies() mapping {
	for _, r := range a.resources {
		if strings.HasPrefix(r.Type, "openstack_fw_") && strings.HasSuffix(r.Type, "_v1") {
			a.refuse(r.Address(), errors.New("this is FWaaS v1, which left OpenStack in Stein and the provider in 3.0.0; migrate it to FWaaS v2 first"), r)
		}
	}
	n := neutron{rules: map[string]*state.Resource{}, policiesOf: map[string][]string{}}
	for _, r := range a.ofType(address.TypeRule) {
		n.rules[peek[neutronObject](r).ID] = r
	}
	for _, r := range a.ofType(address.TypePolicy) {
		for _, id := range peek[livePolicy](r).Rules {
			n.policiesOf[id] = append(n.policiesOf[id], r.Address())
		}
	}

	var section, policies, groups mapping
	keys, keyOf := names{}, map[string]string{}
	for _, r := range a.ofType(address.TypePolicy) {
		props, rules, err := n.policy(r)
		if err != nil {
			a.refuse(r.Address(), err, append(rules, r)...)
			continue
		}
		key := keys.key(address.Policy, *props.Name, r)
		props.Name, keyOf[props.Import.ID] = unlessEqual(*props.Name, key), key
		policies.set(key, props)
		a.adopt(address.Policy.Named(key), r.Address(), append(rules, r)...)
	}
	keys = names{}
	for _, r := range a.ofType(address.TypeGroup) {
		group, err := n.group(r, keyOf)
		if err != nil {
			a.refuse(r.Address(), err, r)
			continue
		}
		key := keys.key(address.Group, *group.Props.Name, r)
		group.Props.Name = unlessEqual(*group.Props.Name, key)
		groups.set(key, group)
		a.adopt(address.Group.Named(key), r.Address(), r)
	}

	if n.place != nil && n.place.Project != "" {
		a.notes = append(a.notes, "Set the OS_* variables for "+n.place.String()+", where new rules will be created.")
	}
	section.set("policies", policies)
	section.set("groups", groups)
	return section
}

func (p neutronPlace) String() string {
	if p.Region == "" {
		return fmt.Sprintf("the project %q", p.Project)
	}
	return fmt.Sprintf("the project %q in the region %q", p.Project, p.Region)
}

// settle refuses an object that the credentials of those before it would not reach.
func (n *neutron) settle(place neutronPlace) error {
	if n.place == nil {
		n.place = &place
	}
	if place != *n.place {
		return fmt.Errorf("it is in %s and others are in %s, and an environment has one of each; adopt it from a state of its own", place, n.place)
	}
	return nil
}

// policy also returns the resources of the policy's rules.
func (n *neutron) policy(r *state.Resource) (fwaas.PolicyProps, []*state.Resource, error) {
	live, err := read[livePolicy](r)
	faults := []error{err}
	props := fwaas.PolicyProps{Name: &live.Name, Description: live.Description, Shared: live.Shared}

	var resources []*state.Resource
	for _, id := range live.Rules {
		resource, known := n.rules[id]
		if !known {
			faults = append(faults, fmt.Errorf("its rule %q is not in this state, so its content is unknown; import that rule into the old root", id))
			continue
		}
		rule, err := n.rule(resource, live)
		resources, props.Rules, faults = append(resources, resource), append(props.Rules, rule), append(faults, err)
	}
	if err := errors.Join(faults...); err != nil {
		return props, resources, err
	}
	nameRules(props.Rules, resources)

	normalised, _ := props.RuleKeys() // Validate reports the error
	props.VerbatimAddresses = true
	if err := props.Validate(); err != nil {
		return props, resources, err
	}
	keys, _ := props.RuleKeys()
	props.VerbatimAddresses = !slices.Equal(keys, normalised)

	props.Import = &fwaas.PolicyImport{ID: live.ID, Rules: map[string]string{}}
	for i, key := range keys { // a rule with single values has one key
		props.Import.Rules[key] = live.Rules[i]
	}
	return props, resources, n.settle(live.neutronPlace)
}

func (n *neutron) rule(r *state.Resource, in livePolicy) (fwaas.Rule, error) {
	live, err := read[liveRule](r)
	switch policies := n.policiesOf[live.ID]; {
	case err != nil:
	case len(policies) > 1:
		err = fmt.Errorf("the rule %s is shared by %s, and an edit to it in one would take it out of the other; give each policy a rule of its own, and apply the old root",
			r.Address(), strings.Join(policies, " and "))
	case live.Enabled != nil && !*live.Enabled:
		err = fmt.Errorf("the rule %s is disabled, and standpat keeps disabled rules out of Neutron because the provider creates them enabled; "+
			"take it out of the policy, which changes no verdict, and apply the old root", r.Address())
	case in.Shared && !live.Shared:
		err = fmt.Errorf("the policy is shared and its rule %s is not; share the rule, and apply the old root", r.Address())
	}
	rule := fwaas.Rule{
		Name:            live.Name,
		Description:     live.Description,
		Action:          cmp.Or(fwaas.Action(strings.ToLower(live.Action)), fwaas.Deny),
		Protocol:        unlessDefault(fwaas.Protocol(strings.ToLower(live.Protocol)), fwaas.AnyProtocol),
		Source:          listOf(live.Source),
		SourcePort:      listOf(strings.Replace(live.SourcePort, ":", "-", 1)),
		Destination:     listOf(live.Destination),
		DestinationPort: listOf(strings.Replace(live.DestinationPort, ":", "-", 1)),
		Shared:          live.Shared && !in.Shared,
	}
	if live.IPVersion == 6 && live.Source == "" && live.Destination == "" {
		rule.IPVersion = fwaas.IPv6
	}
	return rule, err
}

func listOf(value string) []string {
	if value == "" {
		return nil
	}
	return []string{value}
}

// nameRules renames the rules whose live names are repeated or unfit, and keeps those names for Neutron.
func nameRules(rules []fwaas.Rule, resources []*state.Resource) {
	fit := func(name string) bool {
		return strings.TrimSpace(name) != "" && !strings.ContainsFunc(name, unicode.IsControl)
	}
	taken := names{}
	var renamed []int
	for i, rule := range rules {
		if taken[rule.Name] || !fit(rule.Name) {
			renamed = append(renamed, i)
		}
		taken[rule.Name] = fit(rule.Name)
	}
	for _, i := range renamed {
		live, wanted := rules[i].Name, rules[i].Name
		if !fit(wanted) {
			wanted = cmp.Or(slug(live), slug(label(resources[i])), "rule")
		}
		rules[i].Name, rules[i].NeutronName = taken.claim(wanted), &live
	}
}

// group names the group's policies by their keys, or by their IDs if they are not taken over.
func (n *neutron) group(r *state.Resource, keyOf map[string]string) (config.FirewallGroup, error) {
	live, err := read[liveGroup](r)
	group := config.FirewallGroup{
		Ingress: keyOf[live.Ingress],
		Egress:  keyOf[live.Egress],
		Props:   fwaas.GroupProps{Name: &live.Name, Description: live.Description, Shared: live.Shared, Import: &fwaas.GroupImport{ID: live.ID}},
	}
	if group.Ingress == "" {
		group.Props.IngressID = live.Ingress
	}
	if group.Egress == "" {
		group.Props.EgressID = live.Egress
	}
	group.Props.Ports = slices.Sorted(slices.Values(live.Ports))

	if err == nil && live.Up != nil && !*live.Up {
		err = errors.New("its admin_state_up is false, which a config cannot keep; set it up, or leave it where it is")
	}
	if err := cmp.Or(err, group.Props.Validate()); err != nil {
		return group, err
	}
	return group, n.settle(live.neutronPlace)
}

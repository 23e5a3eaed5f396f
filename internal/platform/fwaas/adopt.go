package fwaas

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/standpat/standpat/config"
	"github.com/standpat/standpat/constructs/fwaas"
	"github.com/standpat/standpat/internal/adopt"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/text/prose"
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

type storedRule struct {
	neutronObject
	Action, Protocol string
	IPVersion        int    `json:"ip_version"`
	Source           string `json:"source_ip_address"`
	SourcePort       string `json:"source_port"`
	Destination      string `json:"destination_ip_address"`
	DestinationPort  string `json:"destination_port"`
	Enabled          *bool
	Policies         []string `json:"firewall_policy_id"` // not in a state
}

func (r storedRule) disabled() bool { return r.Enabled != nil && !*r.Enabled }

type storedPolicy struct {
	neutronObject
	Rules []string
}

type storedGroup struct {
	neutronObject
	Ingress string `json:"ingress_firewall_policy_id"`
	Egress  string `json:"egress_firewall_policy_id"`
	Up      *bool  `json:"admin_state_up"`
	Ports   []string
}

// An oldNeutron is what there is to adopt: the FWaaS part of a state, or what Neutron itself lists.
type oldNeutron struct {
	rules map[string]*adopt.Resource // by ID
	uses  map[string]int             // how many policies list each rule, by its ID
	place *neutronPlace              // of the first object taken over
}

// Adopt takes over policies, with their rules, and groups.
var Adopt = adopt.Platform{Name: address.FWaaS, Section: adoptPolicies, Live: readNeutron}

func adoptPolicies(a *adopt.Adoption) adopt.Mapping {
	for _, r := range a.Resources {
		if strings.HasPrefix(r.Type, "openstack_fw_") && strings.HasSuffix(r.Type, "_v1") {
			a.Refuse(r.Address(), errors.New("this is FWaaS v1, which left OpenStack in Stein and the provider in 3.0.0; migrate it to FWaaS v2 first"), r)
		}
	}
	a.ExplainLeft(address.TypeRule, "in no policy that is taken over")
	a.ExplainLeft(typeDefaultGroup, "Neutron keeps it and its default policies for the project")
	n := oldNeutron{rules: map[string]*adopt.Resource{}, uses: map[string]int{}}
	for _, r := range a.OfType(address.TypeRule) {
		n.rules[adopt.Peek[neutronObject](r).ID] = r
	}
	for _, r := range a.OfType(address.TypePolicy) {
		for _, id := range adopt.Peek[storedPolicy](r).Rules {
			n.uses[id]++
		}
	}

	var section, policies, groups adopt.Mapping
	keys, keyOf := adopt.Names{}, map[string]string{}
	for _, r := range a.OfType(address.TypePolicy) {
		props, rules, err := n.policy(r)
		if err != nil {
			a.Refuse(r.Address(), err, append(rules, r)...)
			continue
		}
		key := keys.Key(address.Policy, *props.Name, r)
		props.Name, keyOf[props.Import.ID] = adopt.UnlessEqual(*props.Name, key), key
		policies.Set(key, policySection(props))
		for _, id := range props.Import.Leave {
			a.ExplainUnneeded(n.rules[id], n.whyLeave(id, adopt.Peek[storedPolicy](r)))
			rules = slices.DeleteFunc(rules, func(rule *adopt.Resource) bool { return rule == n.rules[id] })
		}
		if left := len(props.Import.Leave); left > 0 {
			a.Note("Expect the import to write once to %s, as it leaves %s behind. No verdict changes, but open connections may be cut.",
				address.Policy.Named(key), prose.Count(left, "rule"))
		}
		a.Take(address.Policy.Named(key), r.Address(), append(rules, r)...)
	}
	keys = adopt.Names{}
	for _, r := range a.OfType(address.TypeGroup) {
		group, err := n.group(r, keyOf)
		if err != nil {
			a.Refuse(r.Address(), err, r)
			continue
		}
		key := keys.Key(address.Group, *group.Props.Name, r)
		group.Props.Name = adopt.UnlessEqual(*group.Props.Name, key)
		groups.Set(key, group)
		a.Take(address.Group.Named(key), r.Address(), r)
	}

	if n.place != nil && n.place.Project != "" {
		a.Note("Set the OS_* variables for %s, where new rules will be created.", n.place)
	}
	section.Set("policies", policies)
	section.Set("groups", groups)
	return section
}

// policySection writes a rule's addresses and ports without brackets, since a live rule has one of each.
func policySection(props fwaas.PolicyProps) adopt.Mapping {
	section := adopt.MappingOf(props)
	for _, e := range section {
		if rules, ok := e.Value.([]any); ok && e.Key == "rules" {
			for _, rule := range rules {
				rule.(adopt.Mapping).UnwrapLists()
			}
		}
	}
	return section
}

func (p neutronPlace) String() string {
	if p.Region == "" {
		return fmt.Sprintf("the project %q", p.Project)
	}
	return fmt.Sprintf("the project %q in the region %q", p.Project, p.Region)
}

// checkPlace refuses an object that the credentials of those before it would not reach.
func (n *oldNeutron) checkPlace(place neutronPlace) error {
	if n.place == nil {
		n.place = &place
	}
	if place != *n.place {
		return fmt.Errorf("it is in %s and others are in %s, and an environment has one of each; adopt it from a state of its own", place, n.place)
	}
	return nil
}

// policy also returns the resources of the policy's rules.
func (n *oldNeutron) policy(r *adopt.Resource) (fwaas.PolicyProps, []*adopt.Resource, error) {
	live, err := adopt.Read[storedPolicy](r)
	faults := []error{err}
	props := fwaas.PolicyProps{Name: &live.Name, Description: live.Description, Shared: live.Shared}

	var resources []*adopt.Resource
	for _, id := range live.Rules {
		resource, known := n.rules[id]
		if !known {
			faults = append(faults, unknownRule(r, id))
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
	for i, rule := range props.Rules {
		id := live.Rules[i]
		left := n.whyLeave(id, live) != ""
		if left {
			props.Import.Leave = append(props.Import.Leave, id)
		}
		if rule.Enabled != nil { // it is disabled, and has no key
			continue
		}
		// A rule with single values has one key, unless it repeats another.
		if len(keys) == 0 || !strings.HasPrefix(keys[0], rule.Name+"@") {
			return props, resources, fmt.Errorf("the rule %s repeats an earlier one, and of equal rules Neutron's iptables driver enforces only the last; "+
				"take one of them out of the policy, and apply the old root if there is one", resources[i].Address())
		}
		if !left {
			props.Import.Rules[keys[0]] = id
		}
		keys = keys[1:]
	}
	return props, resources, n.checkPlace(live.neutronPlace)
}

// whyLeave says why a policy cannot take over one of its rules, or returns "" if it can.
func (n *oldNeutron) whyLeave(id string, in storedPolicy) string {
	switch live := adopt.Peek[storedRule](n.rules[id]); {
	case live.disabled(): // the provider would create it enabled, if it ever had to create it again
		return "disabled, so the import takes it out of the policy, and the config keeps it with enabled: false"
	case n.uses[id] > 1 || len(live.Policies) > 1: // an edit in one policy would take it out of the others
		return "in several policies, so the import gives each that is taken over a copy in its place"
	case live.Project != in.Project:
		return "another project's, so the import gives the policy a copy in its place"
	}
	return ""
}

func unknownRule(policy *adopt.Resource, id string) error {
	if policy.Live != "" {
		return fmt.Errorf("its rule %q is hidden from this user, so its content is unknown; have its owner share it, or run adopt as an administrator", id)
	}
	return fmt.Errorf("its rule %q is not in this state, so its content is unknown; import that rule into the old root", id)
}

func (n *oldNeutron) rule(r *adopt.Resource, in storedPolicy) (fwaas.Rule, error) {
	live, err := adopt.Read[storedRule](r)
	switch {
	case err != nil:
	case r.IsSet("source_firewall_group_id") || r.IsSet("destination_firewall_group_id"):
		err = fmt.Errorf("%s matches the ports of a firewall group, which the provider cannot set; give it addresses in their place", r.Address())
	case in.Shared && !live.Shared:
		err = fmt.Errorf("the policy is shared and its rule %s is not; share the rule, and apply the old root", r.Address())
	}
	rule := fwaas.Rule{
		Name:            live.Name,
		Description:     live.Description,
		Action:          cmp.Or(fwaas.Action(strings.ToLower(live.Action)), fwaas.Deny),
		Protocol:        adopt.UnlessDefault(fwaas.Protocol(strings.ToLower(live.Protocol)), fwaas.AnyProtocol),
		Source:          listOf(live.Source),
		SourcePort:      listOf(strings.Replace(live.SourcePort, ":", "-", 1)),
		Destination:     listOf(live.Destination),
		DestinationPort: listOf(strings.Replace(live.DestinationPort, ":", "-", 1)),
		Shared:          live.Shared && !in.Shared && n.whyLeave(live.ID, in) == "", // only an administrator could share a copy
	}
	if live.disabled() {
		rule.Enabled = live.Enabled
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
func nameRules(rules []fwaas.Rule, resources []*adopt.Resource) {
	fit := func(name string) bool {
		return strings.TrimSpace(name) != "" && !strings.ContainsFunc(name, unicode.IsControl)
	}
	taken := adopt.Names{}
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
			wanted = cmp.Or(adopt.Slug(live), adopt.Slug(resources[i].Label()), "rule")
		}
		rules[i].Name, rules[i].NeutronName = taken.Claim(wanted), &live
	}
}

// group names the group's policies by their keys, or by their IDs if they are not taken over.
func (n *oldNeutron) group(r *adopt.Resource, keyOf map[string]string) (config.FirewallGroup, error) {
	live, err := adopt.Read[storedGroup](r)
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
	return group, n.checkPlace(live.neutronPlace)
}

package config

import (
	"errors"
	"maps"
	"slices"

	"github.com/standpat/standpat/config/internal/document"
	"github.com/standpat/standpat/constructs/fwaas"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/model/driver"
	"github.com/standpat/standpat/internal/text/problem"
)

// FWaaS has the firewall policies and groups of one OpenStack project.
type FWaaS struct {
	// Quota is the project's limit on firewall rules, or -1 if it has none. It only decides when to
	// warn. Without it the limit is Neutron's default, 100.
	Quota int `yaml:"quota"`

	// PolicyQuota is the project's limit on firewall policies, or -1 if it has none. It only decides
	// when to warn. Without it the limit is Neutron's default, 10.
	PolicyQuota int `yaml:"policy_quota"`

	// GroupQuota is the project's limit on firewall groups, or -1 if it has none. It only decides
	// when to warn. Without it the limit is Neutron's default, 10.
	GroupQuota int `yaml:"group_quota"`

	// Driver is the cloud's firewall driver. It decides what lint and plan warn of, and in which steps
	// a group is changed. Without it the driver is taken to be iptables.
	Driver fwaas.Driver `yaml:"driver"`

	// ExplicitDeny ends every policy with a rule that denies the rest, and gives a direction with no policy
	// one that denies everything. Groups can then share a router. Without it both are left to
	// Neutron's default deny.
	ExplicitDeny bool `yaml:"explicit_deny"`

	// Networks gives names to lists of addresses, CIDRs and other networks, for rules and flows to use.
	// Without it they use only addresses.
	Networks fwaas.Networks `yaml:"networks" standpat:"one"`

	// Services gives names to lists such as [tcp/80, udp/5000-5010, icmp], for rules and flows to use.
	// Without it they use only protocols and ports.
	Services fwaas.Services `yaml:"services" standpat:"one"`

	// RuleSets gives names to lists of rules, for policies to include. An environment can replace
	// one set and inherit the rest. Without it each policy lists its own rules.
	RuleSets fwaas.RuleSets `yaml:"rule_sets"`

	// Policies has each ordered list of rules, by its key. Without it there are none.
	Policies map[string]fwaas.PolicyProps `yaml:"policies" standpat:"later"`

	// Groups has each firewall group, by its key. Without it no policy is in force on any port.
	Groups map[string]FirewallGroup `yaml:"groups" standpat:"later"`
}

// A FirewallGroup puts policies on ports.
type FirewallGroup struct {
	// Ingress is the key of the policy for incoming connections. Without it or ingress_id they are all dropped,
	// as long as the other direction has a policy: a group with none filters nothing.
	Ingress string `yaml:"ingress"`

	// Egress is the key of the policy for outgoing connections. Without it or egress_id they are all dropped,
	// as long as the other direction has a policy.
	Egress string `yaml:"egress"`

	Props fwaas.GroupProps `yaml:",inline"`
}

func (g FirewallGroup) hasIngress() bool { return g.Ingress != "" || g.Props.IngressID != "" }
func (g FirewallGroup) hasEgress() bool  { return g.Egress != "" || g.Props.EgressID != "" }

func (f *FWaaS) check(at document.Value, withExpect bool) {
	if err := driver.CheckName(string(f.Driver)); err != nil {
		at.Get("driver").Report(err)
		f.Driver = "" // so that each policy and group is not blamed as well
	}
	sizes, withinLimits := f.checkPolicies(at, withExpect)
	if !withinLimits {
		return
	}
	f.checkOverrides(at)
	groupOf := map[string]string{}
	for _, key := range at.Get("groups").Keys() {
		if at.Enough() {
			return
		}
		f.checkGroup(at.Get("groups", key), key, groupOf)
	}
	f.checkQuotas(at, sizes)
}

// checkGroup decodes a group. It adds the group's ports to groupOf.
func (f *FWaaS) checkGroup(at document.Value, key string, groupOf map[string]string) {
	at.Report(address.Group.Named(key).Validate())
	if up := at.Get("admin_state_up"); up.Exists() {
		up.Errorf("the provider creates a group up whatever admin_state_up says; remove it, and give the group a policy with no rules to stop all traffic")
	}
	group := FirewallGroup{Props: fwaas.GroupProps{Driver: f.Driver}}
	at.Without("admin_state_up").Decode(&group)
	f.Groups[key] = group

	props := group.Props
	if props.Name == nil {
		props.Name = &key
	}
	at.Report(props.Validate())
	f.checkDirection(at, "ingress", group.Ingress, props.IngressID)
	f.checkDirection(at, "egress", group.Egress, props.EgressID)
	if len(props.Ports) > 0 && !group.hasIngress() && !group.hasEgress() && !f.ExplicitDeny {
		at.Get("ports").Warn(errors.New("this group has ports and no policy, so Neutron lets everything through; " +
			"give it an ingress or egress policy, or set explicit_deny: true under fwaas to drop everything"))
	}
	for i, port := range props.Ports {
		if other, taken := groupOf[port]; taken && other != key {
			at.Get("ports", i).Errorf("group/%s has this port too, and Neutron allows a port one group; remove it from one", other)
		}
		groupOf[port] = key
	}
}

func (f *FWaaS) checkDirection(group document.Value, direction, key, id string) {
	at := group.Get(direction)
	switch _, defined := f.Policies[key]; {
	case !at.Exists():
	case !defined:
		at.Errorf("there is no policy %q; %s", key, problem.Suggest(key, slices.Collect(maps.Keys(f.Policies))))
	case id != "":
		at.Errorf("%s and %[1]s_id both name the %[1]s policy; remove one", direction)
	}
}

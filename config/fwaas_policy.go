package config

import (
	"fmt"
	"slices"

	"github.com/standpat/standpat/config/internal/document"
	"github.com/standpat/standpat/constructs/fwaas"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/model/quota"
	"github.com/standpat/standpat/internal/text/problem"
)

// maxWritten limits the written rules of all policies together, disabled ones too. The limit on a
// file does not do that, because every policy can include every set.
const maxWritten = 4 * quota.MaxRules

// A policyChecker checks the policies of a section, and the sets that they share.
type policyChecker struct {
	*FWaaS
	at       document.Value
	included map[string]bool // the sets that some policy includes
	written  int             // the written rules so far, with those of sets and files
}

// checkPolicies decodes the policies, and returns how many Neutron rules each has.
func (f *FWaaS) checkPolicies(at document.Value, withExpect bool) (sizes []int, withinLimits bool) {
	at.Get("networks").Report(f.Networks.Validate())
	at.Get("services").Report(f.Services.Validate())
	shareNames := func(users int) bool { return at.Get("networks").Share(users) && at.Get("services").Share(users) }
	if !shareNames(len(f.Policies)) {
		return nil, false
	}
	for _, name := range at.Get("rule_sets").Keys() {
		prepareRules(at.Get("rule_sets", name), f.RuleSets[name])
	}

	c := policyChecker{FWaaS: f, at: at, included: map[string]bool{}}
	total := 0
	for _, key := range at.Get("policies").Keys() {
		size := c.checkPolicy(key, withExpect)
		sizes, total = append(sizes, size), total+size
		if total > quota.MaxRules {
			at.Get("policies", key).Errorf("with this policy the config expands to %d Neutron rules, and the limit is %d; split it over several environments",
				total, quota.MaxRules)
			return nil, false
		}
		if !c.mayGoOn(at.Get("policies", key)) {
			return nil, false
		}
	}
	for _, name := range at.Get("rule_sets").Keys() {
		if c.included[name] {
			continue
		}
		// This is the only sign of a misspelt override, which leaves the inherited set in force.
		set := at.Get("rule_sets", name)
		set.Warn(fmt.Errorf("no policy includes the rule set %q, so its rules are not in force; include it, or check its name", name))
		props := c.sectionProps()
		props.Rules = []fwaas.Rule{{Include: name}}
		c.checkRules(set, &props)
		if !c.mayGoOn(set) || !shareNames(1) {
			return nil, false
		}
	}
	return sizes, true
}

// mayGoOn reports whether checking can continue. Past the limit on written rules, it adds an error at this place.
func (c *policyChecker) mayGoOn(at document.Value) bool {
	if c.written > maxWritten {
		at.Errorf("with its includes the config has more than the limit of %d written rules; split it over several environments", maxWritten)
	}
	return c.written <= maxWritten && !at.Enough()
}

// sectionProps returns the props that every policy has from its section.
func (c *policyChecker) sectionProps() fwaas.PolicyProps {
	return fwaas.PolicyProps{Networks: c.Networks, Services: c.Services, RuleSets: c.RuleSets, Quota: c.Quota, Driver: c.Driver}
}

// checkPolicy decodes a policy, and returns how many Neutron rules it has.
func (c *policyChecker) checkPolicy(key string, withExpect bool) int {
	at := c.at.Get("policies", key)
	at.Report(address.Policy.Named(key).Validate())
	if audited := at.Get("audited"); audited.Exists() {
		audited.Errorf("Neutron clears audited on every change, so a config cannot keep it set; remove it, and set it by hand after an audit")
	}
	props := c.sectionProps()
	at.Without("audited").Decode(&props)
	prepareRules(at.Get("rules"), props.Rules)

	expect := props.Expect
	if !withExpect {
		props.Expect = nil
	}
	count := c.checkRules(at, &props)
	props.Expect = expect
	c.Policies[key] = props
	return count
}

// checkRules returns how many Neutron rules a policy has. It puts the rules of sets and files in
// their places, so that what is deployed is what was checked.
func (c *policyChecker) checkRules(at document.Value, props *fwaas.PolicyProps) int {
	c.markIncluded(props.Rules)
	count, err := props.RuleCount()
	c.locate(at, document.Value.Report, err)
	if err == nil {
		c.locate(at, func(v document.Value, warning error) { v.Warn(warning) }, props.Warnings()...)
	}
	if flat, err := props.FlatRules(); err == nil && props.Rules != nil {
		props.Rules, c.written = flat, c.written+len(flat)
	}
	return count
}

func (c *policyChecker) markIncluded(rules []fwaas.Rule) {
	for i := range rules {
		if name := rules[i].Include; name != "" && !c.included[name] {
			c.included[name] = true
			c.markIncluded(c.RuleSets[name])
		}
	}
}

// locate reports each problem of a policy where it is written. Networks, services and rule sets are
// written in the section, and all else in the policy.
func (c *policyChecker) locate(policy document.Value, report func(document.Value, error), errs ...error) {
	var problems problem.List
	for _, err := range errs {
		problems.Nest(nil, err)
	}
	for _, p := range problems {
		if slices.Contains([]any{"networks", "services", "rule_sets"}, p.Path[0]) {
			report(c.at, p)
		} else {
			report(policy, p)
		}
	}
}

// prepareRules does what the construct cannot, as it needs the file: it finds blank and null values,
// and resolves the paths of rule files.
func prepareRules(list document.Value, rules []fwaas.Rule) {
	for i := range rules {
		at, rule := list.Get(i), &rules[i]
		checkNotBlank(at, rule)
		for _, key := range [...]string{"protocol", "source", "source_port", "destination", "destination_port", "service"} {
			if value := at.Get(key); value.IsNull() {
				value.Warn(fmt.Errorf("null does not limit the rule, which matches any %s; give it a value, or remove the key if that is meant", key))
			}
		}
		if rule.File != "" {
			rule.File = at.Get("file").Resolve(rule.File)
			at.Reads(rule.File)
		}
	}
}

// checkNotBlank refuses "" for a choice. In Go that means the default, but in a file it is a value
// that got lost, and a lost protocol would open them all.
func checkNotBlank(at document.Value, rule *fwaas.Rule) {
	blank := func(key string, isBlank bool) bool {
		if isBlank = isBlank && at.Get(key).Exists(); isBlank {
			at.Get(key).Errorf("this is empty; give it a value, or remove the key")
		}
		return isBlank
	}
	blank("action", rule.Action == "")
	blank("ip_version", rule.IPVersion == "")
	blank("include", rule.Include == "")
	blank("file", rule.File == "")
	if blank("protocol", rule.Protocol == "") && rule.Service == nil {
		rule.Protocol = fwaas.TCP // so that the ports are not blamed as well
	}
}

package fwaas

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/standpat/standpat/internal/address"
	"github.com/standpat/standpat/policy"
)

// MaxRules is the most Neutron rules that a policy, or all the policies of a config, may expand to.
const MaxRules = 50_000

// A neutronRule is one instance of a policy's rule resource.
type neutronRule struct {
	key        string
	attributes attributes
}

// attributes holds those of a rule that differ from the provider's defaults.
type attributes map[string]string

// ruleDefaults has every attribute that a rule can set, with the provider's default.
var ruleDefaults = attributes{
	"name":                   "",
	"description":            "",
	"action":                 "deny",
	"protocol":               "any",
	"ip_version":             "4",
	"source_ip_address":      "",
	"source_port":            "",
	"destination_ip_address": "",
	"destination_port":       "",
	"shared":                 "false",
}

// hash is part of the rule's Terraform address, so it can never change: a new one would replace
// every rule that users have. Leaving out defaults lets a later release add an attribute.
func (a attributes) hash() string {
	var text []byte
	for _, name := range slices.Sorted(maps.Keys(a)) {
		text = fmt.Appendf(text, "%s=%d:%s\n", name, len(a[name]), a[name])
	}
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:8])
}

func (r parsedRule) families() []policy.Family {
	covered := r.match.Families()
	return slices.DeleteFunc([]policy.Family{policy.IPv4, policy.IPv6}, func(family policy.Family) bool { return covered&family == 0 })
}

// size returns how many combinations the rule's lists have. As a float it cannot overflow.
func (r parsedRule) size() float64 {
	var pairs float64
	for _, family := range r.families() {
		pairs += float64(len(r.sources.in(family))) * float64(len(r.destinations.in(family)))
	}
	return pairs * float64(max(len(r.match.SourcePorts), 1)) * float64(max(len(r.match.DestinationPorts), 1))
}

// expand returns the Neutron rules of the policy, in order.
func (p PolicyProps) expand(rules []parsedRule) []neutronRule {
	var (
		expanded []neutronRule
		seen     = map[string]bool{} // two spellings of one address give one rule
	)
	for _, rule := range rules {
		for _, set := range p.combinations(rule) {
			maps.DeleteFunc(set, func(name, value string) bool { return value == ruleDefaults[name] })
			if key := address.RuleKey(rule.Name, set.hash()); !seen[key] {
				seen[key], expanded = true, append(expanded, neutronRule{key: key, attributes: set})
			}
		}
	}
	return expanded
}

// combinations goes through IPv4 and then IPv6, and through each list in the order written.
func (p PolicyProps) combinations(r parsedRule) []attributes {
	var sets []attributes
	for _, family := range r.families() {
		version := IPv4
		if family == policy.IPv6 {
			version = IPv6
		}
		sets = append(sets, cross([]attributes{{
			"name":        nameOr(r.NeutronName, r.Name),
			"description": r.Description,
			"action":      r.verdict.String(),
			"protocol":    r.match.Protocol.String(),
			"ip_version":  string(version),
			"shared":      strconv.FormatBool(r.Shared || p.Shared),
		}},
			column{"source_ip_address", p.spellAddresses(r.sources.in(family))},
			column{"destination_ip_address", p.spellAddresses(r.destinations.in(family))},
			column{"source_port", spellPorts(r.match.SourcePorts)},
			column{"destination_port", spellPorts(r.match.DestinationPorts)},
		)...)
	}
	return sets
}

// A column is the values that one attribute takes in turn.
type column struct {
	name   string
	values []string
}

func cross(sets []attributes, columns ...column) []attributes {
	for _, column := range columns {
		var crossed []attributes
		for _, set := range sets {
			for _, value := range column.values {
				set := maps.Clone(set)
				set[column.name] = value
				crossed = append(crossed, set)
			}
		}
		sets = crossed
	}
	return sets
}

func (p PolicyProps) spellAddresses(addresses endpoints) []string {
	spelled := make([]string, len(addresses))
	for i, one := range addresses {
		switch {
		case p.VerbatimAddresses:
			spelled[i] = one.written
		case one.prefix.Bits() > 0: // /0 is the same as no address
			spelled[i] = one.prefix.String()
		}
	}
	return spelled
}

// spellPorts writes ports as Neutron gives them back. Any other spelling differs in every plan.
func spellPorts(ranges []policy.PortRange) []string {
	spelled := make([]string, max(len(ranges), 1))
	for i, ports := range ranges {
		spelled[i] = strconv.Itoa(int(ports.First))
		if ports.Last != ports.First {
			spelled[i] += ":" + strconv.Itoa(int(ports.Last))
		}
	}
	return spelled
}

func nameOr(name *string, fallback string) string {
	if name == nil {
		return fallback
	}
	return *name
}

package fwaas

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/policy"
)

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

// versions lists each IP family, in the order in which a rule expands.
var versions = [...]struct {
	family  policy.Family
	written IPVersion
}{{policy.IPv4, IPv4}, {policy.IPv6, IPv6}}

// size returns how many Neutron rules the rule expands to. As a float it cannot overflow.
func (r parsedRule) size() float64 {
	var pairs float64
	for _, v := range versions {
		if r.match.Families()&v.family != 0 {
			pairs += float64(len(r.sources.in(v.family))) * float64(len(r.destinations.in(v.family)))
		}
	}
	return pairs * float64(max(len(r.match.SourcePorts), 1)) * float64(max(len(r.match.DestinationPorts), 1))
}

// expand returns the Neutron rules of the policy, in order.
func (p PolicyProps) expand(rules []parsedRule) []neutronRule {
	expanded := make([]neutronRule, 0, len(rules))
	for _, r := range rules {
		for _, v := range versions {
			if r.match.Families()&v.family == 0 {
				continue
			}
			for _, set := range p.combinations(r, v.family, v.written) {
				expanded = append(expanded, neutronRule{key: address.RuleKey(r.Name, set.hash()), attributes: set})
			}
		}
	}
	return expanded
}

// combinations goes through each of a rule's lists in the order written, for one IP family.
func (p PolicyProps) combinations(r parsedRule, family policy.Family, version IPVersion) []attributes {
	common := attributes{}.
		with("name", nameOr(r.NeutronName, r.Name)).
		with("description", r.Description).
		with("action", r.verdict.String()).
		with("protocol", r.match.Protocol.String()).
		with("ip_version", string(version)).
		with("shared", strconv.FormatBool(r.Shared || p.Shared))
	return cross(common,
		column{"source_ip_address", p.spellAddresses(r.sources.in(family))},
		column{"destination_ip_address", p.spellAddresses(r.destinations.in(family))},
		column{"source_port", spellPorts(r.match.SourcePorts)},
		column{"destination_port", spellPorts(r.match.DestinationPorts)},
	)
}

// with sets an attribute that a lacks, unless value is its default, and returns a.
func (a attributes) with(name, value string) attributes {
	if value != ruleDefaults[name] {
		a[name] = value
	}
	return a
}

// A column is the values that one attribute takes in turn.
type column struct {
	name   string
	values []string
}

// cross returns base with each combination of the columns' values. The last column turns fastest.
func cross(base attributes, columns ...column) []attributes {
	if len(columns) == 0 {
		return []attributes{base}
	}
	first, rest := columns[0], columns[1:]
	if len(first.values) == 1 {
		return cross(base.with(first.name, first.values[0]), rest...)
	}
	var sets []attributes
	for _, value := range first.values {
		sets = append(sets, cross(maps.Clone(base).with(first.name, value), rest...)...)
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

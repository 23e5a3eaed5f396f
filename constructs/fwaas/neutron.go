package fwaas

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"net/netip"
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

// expand returns the Neutron rules of the policy, in order.
func (p PolicyProps) expand(rules []parsedRule) []neutronRule {
	expanded := make([]neutronRule, 0, len(rules))
	for one := range partsToSend(rules) {
		set := attributes{
			"name":                   nameOr(one.NeutronName, one.Name),
			"description":            one.Description,
			"action":                 one.verdict.String(),
			"protocol":               one.protocol.String(),
			"ip_version":             string(one.version),
			"source_ip_address":      p.spellAddress(one.from, one.source),
			"source_port":            spellPorts(one.fromPort),
			"destination_ip_address": p.spellAddress(one.to, one.destination),
			"destination_port":       spellPorts(one.toPort),
			"shared":                 strconv.FormatBool(one.Shared || p.Shared),
		}
		maps.DeleteFunc(set, func(name, value string) bool { return value == ruleDefaults[name] })
		expanded = append(expanded, neutronRule{key: address.RuleKey(one.Name, set.hash()), attributes: set})
	}
	return expanded
}

func (p PolicyProps) spellAddress(prefix netip.Prefix, written string) string {
	switch {
	case p.VerbatimAddresses:
		return written
	case prefix.IsValid():
		return prefix.String()
	}
	return ""
}

// spellPorts writes ports as Neutron gives them back. Any other spelling differs in every plan.
func spellPorts(ports policy.PortRange) string {
	switch ports.Last {
	case 0:
		return ""
	case ports.First:
		return strconv.Itoa(int(ports.First))
	}
	return fmt.Sprintf("%d:%d", ports.First, ports.Last)
}

func nameOr(name *string, fallback string) string {
	if name == nil {
		return fallback
	}
	return *name
}

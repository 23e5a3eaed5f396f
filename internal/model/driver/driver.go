// Package driver says where Neutron's firewall drivers depart from the verdicts of package policy,
// which are those of the iptables driver.
//
// What it says of OVS and OVN comes from the source of neutron-fwaas 24, and not from packets.
package driver

import (
	"fmt"
	"net/netip"
	"slices"

	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/policy"
)

// The drivers. Where none is named, it is iptables.
const (
	IPTables = "iptables"
	OVS      = "ovs"
	OVN      = "ovn"
)

// CheckName reports a name that is neither empty nor a driver's.
func CheckName(name string) error {
	switch name {
	case "", IPTables, OVS, OVN:
		return nil
	}
	return fmt.Errorf("%q is not a firewall driver; write iptables, ovs or ovn", name)
}

// The kinds of findings.
const (
	AddressIgnored policy.Kind = "address-ignored" // OVS matches every address, whatever the rule says
	RejectDrops    policy.Kind = "reject-drops"    // OVS does not tell the sender
	PastLimit      policy.Kind = "past-limit"      // OVN ranks this rule, and all later ones, no higher than its default deny
	ReplyBlocked   policy.Kind = "reply-blocked"   // OVN tracks no connections, and the other direction does not allow the reply
)

// Explain says what a finding of this package means for its rule, and what to do.
func Explain(f policy.Finding) string {
	switch f.Kind {
	case AddressIgnored:
		return f.Rule + " matches every address, as OVS ignores those of a rule; filter by address in a security group"
	case RejectDrops:
		return f.Rule + " drops in silence, as OVS cannot reject; write deny"
	case PastLimit:
		return fmt.Sprintf("%s and the rules after it may be ignored, as OVN has room for %d Neutron rules; merge addresses and ports", f.Rule, roomInOVN)
	}
	return fmt.Sprintf("%s gets no reply, as OVN tracks no connections; allow packets such as %s in the other direction", f.Rule, f.Packet)
}

// roomInOVN is how many Neutron rules of one policy OVN ranks above its default deny.
const roomInOVN = 999

// Lint returns the rules of one policy that the driver does not enforce as written. The keys are
// those of the policy's Neutron rules, in order; only OVN needs them.
func Lint(driver string, rules []policy.Rule, keys []string) []policy.Finding {
	var findings []policy.Finding
	reported := map[policy.Kind]string{} // the parts of a written rule follow each other
	add := func(rule string, kind policy.Kind) {
		if reported[kind] != rule {
			findings = append(findings, policy.Finding{Rule: rule, Kind: kind, By: []string{}})
		}
		reported[kind] = rule
	}
	narrow := func(p netip.Prefix) bool { return p.Bits() > 0 }
	switch {
	case driver == OVS:
		for _, r := range rules {
			if slices.ContainsFunc(r.Match.Sources, narrow) || slices.ContainsFunc(r.Match.Destinations, narrow) {
				add(r.Name, AddressIgnored)
			}
			if r.Verdict == policy.Reject {
				add(r.Name, RejectDrops)
			}
		}
	case driver == OVN && len(keys) > roomInOVN:
		name, _ := address.CutDigest(keys[roomInOVN])
		add(name, PastLimit)
	}
	return findings
}

// BlockedReplies returns the rules that allow a packet whose reply OVN would block, where opposite
// is the policy of the same group for the other direction. A finding's packet is such a reply.
func BlockedReplies(rules, opposite []policy.Rule, budget int64) ([]policy.Finding, error) {
	// With its ends swapped, the opposite policy gives each packet the verdict of its reply.
	swapped := slices.Clone(opposite)
	for i := range swapped {
		m := &swapped[i].Match
		m.Sources, m.Destinations = m.Destinations, m.Sources
		m.SourcePorts, m.DestinationPorts = m.DestinationPorts, m.SourcePorts
	}
	changes, err := policy.Diff(rules, swapped, budget)
	var findings []policy.Finding
	for _, c := range changes {
		if c.Before.Verdict != policy.Allow || len(findings) > 0 && findings[len(findings)-1].Rule == c.Before.Rule {
			continue
		}
		reply := c.Packet
		reply.Source, reply.Destination = reply.Destination, reply.Source
		reply.SourcePort, reply.DestinationPort = reply.DestinationPort, reply.SourcePort
		findings = append(findings, policy.Finding{Rule: c.Before.Rule, Kind: ReplyBlocked, By: []string{}, Packet: reply})
	}
	return findings, err
}

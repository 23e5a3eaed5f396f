package fwaas

import (
	"iter"
	"net/netip"
	"slices"

	"github.com/standpat/standpat/policy"
)

// A part is one combination of a rule's values, which is what one Neutron rule can hold.
type part struct {
	*Rule
	effect
	source, destination string // as written
}

// An effect is all that a driver knows of a Neutron rule. A zero prefix or range matches everything.
type effect struct {
	verdict          policy.Verdict
	protocol         policy.Protocol
	version          IPVersion
	from, to         netip.Prefix
	fromPort, toPort policy.PortRange
}

// parts yields a rule's combinations, going through each of its lists in the order written.
func (r parsedRule) parts(yield func(part) bool) {
	for _, v := range versions {
		if r.match.Families()&v.family == 0 {
			continue
		}
		destinations := r.destinations.in(v.family)
		for _, from := range r.sources.in(v.family) {
			for _, to := range destinations {
				for _, fromPort := range orEveryPort(r.match.SourcePorts) {
					for _, toPort := range orEveryPort(r.match.DestinationPorts) {
						e := effect{r.verdict, r.match.Protocol, v.written, from.prefixOrZero(), to.prefixOrZero(), fromPort, toPort}
						if !yield(part{r.Rule, e, from.written, to.written}) {
							return
						}
					}
				}
			}
		}
	}
}

var everyPort = []policy.PortRange{{}}

func orEveryPort(ports []policy.PortRange) []policy.PortRange {
	if len(ports) == 0 {
		return everyPort
	}
	return ports
}

// versions lists each IP family, in the order in which a rule expands.
var versions = [...]struct {
	family  policy.Family
	written IPVersion
}{{policy.IPv4, IPv4}, {policy.IPv6, IPv6}}

// size returns how many parts the rule has. As a float it cannot overflow.
func (r parsedRule) size() float64 {
	var pairs float64
	for _, v := range versions {
		if r.match.Families()&v.family != 0 {
			pairs += float64(len(r.sources.in(v.family))) * float64(len(r.destinations.in(v.family)))
		}
	}
	return pairs * float64(max(len(r.match.SourcePorts), 1)) * float64(max(len(r.match.DestinationPorts), 1))
}

// partsToSend yields the parts of the rules in order, without the repeats that would change a verdict.
//
// When rules are equal, the iptables driver keeps only the last, so the rules between them decide
// first. If none of those disagrees, the repeat is harmless and is still sent. It may already be
// live, and deleting a live rule cuts the connections that match it.
func partsToSend(rules []parsedRule) iter.Seq[part] {
	return func(yield func(part) bool) {
		sent := make([]effect, 0, len(rules))
		lastSent := make(map[effect]int, len(rules))
		for _, rule := range rules {
			for one := range rule.parts {
				if i, repeated := lastSent[one.effect]; repeated && slices.ContainsFunc(sent[i:], one.disagreesWith) {
					continue
				}
				lastSent[one.effect], sent = len(sent), append(sent, one.effect)
				if !yield(one) {
					return
				}
			}
		}
	}
}

// disagreesWith reports whether the two give some packet different verdicts.
func (e *effect) disagreesWith(other effect) bool {
	return e.verdict != other.verdict && e.version == other.version &&
		(e.protocol == other.protocol || e.protocol == policy.Any || other.protocol == policy.Any) &&
		portsMeet(e.toPort, other.toPort) && portsMeet(e.fromPort, other.fromPort) &&
		prefixesMeet(e.to, other.to) && prefixesMeet(e.from, other.from)
}

func portsMeet(a, b policy.PortRange) bool {
	return a.Last == 0 || b.Last == 0 || a.First <= b.Last && b.First <= a.Last
}

func prefixesMeet(a, b netip.Prefix) bool { return !a.IsValid() || !b.IsValid() || a.Overlaps(b) }

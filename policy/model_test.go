package policy_test

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"slices"
	"strings"

	"github.com/standpat/standpat/policy"
)

// The model is a packet space small enough to try in full. Random rules draw
// their values from the pools, and the universe has one packet for every class
// of packets that those values can tell apart, so its answers are the true ones.
// The pools touch both ends of each field, and the seam between the families.
var (
	prefixPool = parseAll(netip.MustParsePrefix, `0.0.0.0/0 0.0.0.0/1 128.0.0.0/1 10.0.0.1/30 10.0.0.0/31 10.0.0.2/31
		10.0.0.1/32 10.0.0.2/32 255.255.255.255/32 ::/0 ::/1 8000::/1 ::/128 2001:db8::/127 2001:db8::1/128`)
	protocolPool = []policy.Protocol{
		policy.Any, policy.Any, policy.Any, policy.TCP, policy.TCP, policy.TCP, policy.TCP, policy.TCP, policy.UDP, policy.ICMP,
		policy.ProtocolNumber(0), policy.ProtocolNumber(1), policy.ProtocolNumber(58), policy.ProtocolNumber(255),
	}
	sourcePortPool      = []policy.PortRange{{0, 0}, {1, 1023}, {1024, 65535}}
	destinationPortPool = []policy.PortRange{{0, 0}, {1, 79}, {80, 80}, {81, 65534}, {65535, 65535}}

	universe = func() (packets []policy.Packet) {
		for _, family := range []string{
			"9.0.0.0 10.0.0.0 10.0.0.1 10.0.0.2 10.0.0.3 200.0.0.0 255.255.255.255",
			":: 1:: 2001:db8:: 2001:db8::1 9000::",
		} {
			addrs := parseAll(netip.MustParseAddr, family)
			for _, source := range addrs {
				for _, destination := range addrs {
					for _, protocol := range []uint8{0, 1, 58, 99, 255} {
						packets = append(packets, policy.Packet{Protocol: protocol, Source: source, Destination: destination})
					}
					for _, from := range sourcePortPool {
						for _, to := range destinationPortPool {
							packets = append(packets,
								policy.Packet{Protocol: 6, Source: source, SourcePort: from.Last, Destination: destination, DestinationPort: to.First},
								policy.Packet{Protocol: 17, Source: source, SourcePort: from.First, Destination: destination, DestinationPort: to.Last})
						}
					}
				}
			}
		}
		return packets
	}()
)

func parseAll[T any](parse func(string) T, words string) (values []T) {
	for word := range strings.FieldsSeq(words) {
		values = append(values, parse(word))
	}
	return values
}

// matches is the definition of a Flow, written without the package's help.
func matches(f *policy.Flow, p *policy.Packet) bool {
	family, icmp := policy.IPv4, uint8(1)
	if p.Source.Is6() {
		family, icmp = policy.IPv6, 58
	}
	if f.Protocol != policy.Any && f.Protocol != policy.ProtocolNumber(p.Protocol) && (f.Protocol != policy.ICMP || p.Protocol != icmp) {
		return false
	}
	if f.Family != 0 && f.Family&family == 0 || f.Family == 0 && len(f.Sources)+len(f.Destinations) == 0 && family != policy.IPv4 {
		return false
	}
	hasAddr := func(list []netip.Prefix, a netip.Addr) bool {
		return len(list) == 0 || slices.ContainsFunc(list, func(p netip.Prefix) bool { return p.Contains(a) })
	}
	hasPort := func(list []policy.PortRange, n uint16) bool {
		return len(list) == 0 || slices.ContainsFunc(list, func(r policy.PortRange) bool { return r.First <= n && n <= r.Last })
	}
	return hasAddr(f.Sources, p.Source) && hasAddr(f.Destinations, p.Destination) &&
		hasPort(f.SourcePorts, p.SourcePort) && hasPort(f.DestinationPorts, p.DestinationPort)
}

func decide(rules []policy.Rule, p *policy.Packet) policy.Decision {
	for i := range rules {
		if matches(&rules[i].Match, p) {
			return policy.Decision{Rule: rules[i].Name, Verdict: rules[i].Verdict}
		}
	}
	return policy.Decision{}
}

func everyPacket(holds func(*policy.Packet) bool) bool {
	for i := range universe {
		if !holds(&universe[i]) {
			return false
		}
	}
	return true
}

type generator struct{ *rand.Rand }

func newGenerator(seed uint64) generator { return generator{rand.New(rand.NewPCG(seed, 0))} }

func (g generator) flow() policy.Flow {
	for {
		f := policy.Flow{
			Protocol:     protocolPool[g.IntN(len(protocolPool))],
			Family:       policy.Family(max(g.IntN(8)-4, 0)),
			Sources:      g.prefixes(),
			Destinations: g.prefixes(),
		}
		if f.Protocol == policy.TCP || f.Protocol == policy.UDP {
			f.SourcePorts, f.DestinationPorts = g.ports(sourcePortPool), g.ports(destinationPortPool)
		}
		if f.Validate() == nil {
			return f
		}
	}
}

func (g generator) prefixes() (list []netip.Prefix) {
	for range g.IntN(6) - 2 {
		list = append(list, prefixPool[g.IntN(len(prefixPool))])
	}
	return list
}

func (g generator) ports(pool []policy.PortRange) (list []policy.PortRange) {
	for range g.IntN(4) - 1 {
		i, j := g.IntN(len(pool)), g.IntN(len(pool))
		list = append(list, policy.PortRange{First: pool[min(i, j)].First, Last: pool[max(i, j)].Last})
	}
	return list
}

func (g generator) rule(name string) policy.Rule {
	return policy.Rule{Name: name, Verdict: policy.Verdict(g.IntN(3)), Match: g.flow()}
}

// rules returns mostly short lists, and now and then one that fills several words of a bitset.
func (g generator) rules() []policy.Rule {
	rules := make([]policy.Rule, g.IntN(12))
	if g.IntN(40) == 0 {
		rules = make([]policy.Rule, 80)
	}
	for i := range rules {
		rules[i] = g.rule(fmt.Sprint("r", i))
		// Wide rules early in a long list would hide the rest.
		for len(rules)-i > 12 && (len(rules[i].Match.Sources) != 1 || len(rules[i].Match.Destinations) != 1) {
			rules[i].Match = g.flow()
		}
	}
	return rules
}

// edit returns rules after a few moves, insertions, removals and edits.
func (g generator) edit(rules []policy.Rule) []policy.Rule {
	rules = slices.Clone(rules)
	for n := range 1 + g.IntN(4) {
		name := fmt.Sprint("new", n)
		if len(rules) == 0 || g.IntN(6) == 0 {
			rules = slices.Insert(rules, g.IntN(len(rules)+1), g.rule(name))
			continue
		}
		i := g.IntN(len(rules))
		switch moved := rules[i]; g.IntN(8) {
		case 0:
			rules = slices.Delete(rules, i, i+1)
		case 1:
			rules[i].Match = g.flow()
		case 2:
			rules[i].Verdict = policy.Verdict(g.IntN(3))
		case 3:
			rules[i].Name = name
		default:
			rules = slices.Insert(slices.Delete(rules, i, i+1), g.IntN(len(rules)), moved)
		}
	}
	return rules
}

// expand splits each rule into one for each source and destination port, under the same name.
func expand(rules []policy.Rule) (expanded []policy.Rule) {
	for _, r := range rules {
		for i := range max(len(r.Match.Sources), 1) {
			for j := range max(len(r.Match.DestinationPorts), 1) {
				part := r
				if len(r.Match.Sources) > 0 {
					part.Match.Sources = r.Match.Sources[i : i+1]
				}
				if len(r.Match.DestinationPorts) > 0 {
					part.Match.DestinationPorts = r.Match.DestinationPorts[j : j+1]
				}
				if part.Match.Validate() == nil {
					expanded = append(expanded, part)
				}
			}
		}
	}
	return expanded
}

func named(rules []policy.Rule, names ...string) []policy.Rule {
	return slices.DeleteFunc(slices.Clone(rules), func(r policy.Rule) bool { return !slices.Contains(names, r.Name) })
}

func show(rules []policy.Rule) string {
	var b strings.Builder
	for _, r := range rules {
		fmt.Fprintf(&b, "\t%s: %v %v\n", r.Name, r.Verdict, r.Match)
	}
	return b.String()
}

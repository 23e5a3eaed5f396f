package policy

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strings"
)

// A Family limits a flow to IP versions. The zero value takes them from the
// flow's addresses, and means IPv4 when it has none.
type Family uint8

// The families that a flow can be limited to.
const (
	IPv4 Family = 1 << iota
	IPv6
	BothFamilies = IPv4 | IPv6
)

// A Flow is a set of packets: every combination of its values in which the
// source and the destination are of one IP family. An empty list matches
// everything, so the zero Flow is every IPv4 packet.
type Flow struct {
	Protocol         Protocol
	Family           Family
	Sources          []netip.Prefix // host bits are ignored
	SourcePorts      []PortRange    // only with TCP or UDP
	Destinations     []netip.Prefix
	DestinationPorts []PortRange
}

// Families returns the IP families in which f has packets.
func (f Flow) Families() Family {
	limit := f.Family
	if limit == 0 {
		if len(f.Sources)+len(f.Destinations) == 0 {
			return IPv4
		}
		limit = BothFamilies
	}
	return limit & familiesOf(f.Sources) & familiesOf(f.Destinations)
}

func familiesOf(prefixes []netip.Prefix) Family {
	if len(prefixes) == 0 {
		return BothFamilies
	}
	var found Family
	for _, p := range prefixes {
		found |= familyOf(p.Addr())
	}
	return found
}

func familyOf(a netip.Addr) Family {
	if a.Is4() {
		return IPv4
	}
	return IPv6
}

// Validate returns an error if f is malformed or holds no packet.
func (f Flow) Validate() error {
	if !f.Protocol.valid() {
		return fmt.Errorf("%v is not a protocol: use a constant or ProtocolNumber", f.Protocol)
	}
	if f.Family > BothFamilies {
		return fmt.Errorf("%d is not a family: use IPv4, IPv6 or BothFamilies", f.Family)
	}
	for _, prefixes := range [...][]netip.Prefix{f.Sources, f.Destinations} {
		if slices.ContainsFunc(prefixes, func(p netip.Prefix) bool { return !p.IsValid() }) {
			return errors.New("an address is not a valid prefix: make it with ParsePrefix")
		}
	}
	for _, ports := range [...][]PortRange{f.SourcePorts, f.DestinationPorts} {
		for _, r := range ports {
			if !f.Protocol.hasPorts() {
				return fmt.Errorf("protocol %v has no ports: use tcp or udp, or remove the port", f.Protocol)
			}
			if r.First > r.Last {
				return fmt.Errorf("port range %v runs backwards: write %d-%d", r, r.Last, r.First)
			}
		}
	}
	if familiesOf(f.Sources)&familiesOf(f.Destinations) == 0 {
		return errors.New("the source and the destination share no IP family, so no packet matches: give both an IPv4 address, or both an IPv6 address")
	}
	if f.Families() == 0 {
		return errors.New("the addresses are not of the IP version asked for, so no packet matches: change the version or the addresses")
	}
	return nil
}

// String returns the flow in the form that [ParseFlow] reads.
func (f Flow) String() string {
	from, to := f.ends()
	return f.format(from, to, join(f.DestinationPorts))
}

// ends returns the text of the sources and of the destinations.
func (f Flow) ends() (from, to string) {
	families := f.Families()
	sources, destinations := hosts(f.Sources, families), hosts(f.Destinations, families)
	from, to = join(sources), join(destinations)
	// The word any means both families, unless the other end rules one out.
	if isEverything(destinations, families) {
		to = "any"
	}
	if isEverything(sources, families) && (to != "any" || families == BothFamilies) {
		from = "any"
	}
	return from, to
}

func (f Flow) format(from, to, destinationPorts string) string {
	return fmt.Sprintf("%v %s -> %s", f.Protocol, f.endpoint(from, join(f.SourcePorts)), f.endpoint(to, destinationPorts))
}

func (f Flow) endpoint(hosts, ports string) string {
	if f.Protocol.hasPorts() && strings.Contains(hosts, ":") || ports != "" && strings.Contains(hosts, ",") {
		hosts = "[" + hosts + "]"
	}
	if ports == "" {
		return hosts
	}
	return hosts + ":" + ports
}

// hosts returns the prefixes of one end of a flow that are in families,
// spelling out what an empty list stands for.
func hosts(prefixes []netip.Prefix, families Family) []host {
	if len(prefixes) == 0 {
		prefixes = []netip.Prefix{allIPv4, allIPv6}
	}
	var kept []host
	for _, p := range prefixes {
		if familyOf(p.Addr())&families != 0 {
			kept = append(kept, host{p.Masked()})
		}
	}
	return kept
}

// A host is a prefix that prints without its length when it is one address.
type host struct{ netip.Prefix }

func (h host) String() string {
	if h.IsSingleIP() {
		return h.Addr().String()
	}
	return h.Prefix.String()
}

func isEverything(hosts []host, families Family) bool {
	for _, h := range hosts {
		if h.Bits() == 0 {
			families &^= familyOf(h.Addr())
		}
	}
	return families == 0
}

func join[T fmt.Stringer](values []T) string {
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = v.String()
	}
	return strings.Join(texts, ",")
}

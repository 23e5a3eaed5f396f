package policy

import (
	"net/netip"
	"slices"
)

// Any packet of a set is a true example of it, but one that a reader might
// really send is a better one, and one that no router forwards is the worst.
const (
	likelySourcePort      = 49152
	likelyDestinationPort = 443
)

// likelyAddrs are a source and a destination from the ranges kept for documentation.
func likelyAddrs(is6 bool) (source, destination netip.Addr) {
	if is6 {
		return likelySource6, likelyDestination6
	}
	return likelySource4, likelyDestination4
}

var (
	likelySource4      = netip.MustParseAddr("198.51.100.1")
	likelyDestination4 = netip.MustParseAddr("192.0.2.1")
	likelySource6      = netip.MustParseAddr("2001:db8:a::1")
	likelyDestination6 = netip.MustParseAddr("2001:db8:b::1")
)

// An addrRange is the addresses from first to last, both included.
type addrRange struct{ first, last netip.Addr }

func between(first, last string) addrRange {
	return addrRange{netip.MustParseAddr(first), netip.MustParseAddr(last)}
}

func (r addrRange) has(a netip.Addr) bool { return !a.Less(r.first) && !r.last.Less(a) }

// forwarded has the addresses that routers forward. It leaves out the
// loopback, link-local, multicast and reserved addresses.
var forwarded = []addrRange{
	between("1.0.0.0", "126.255.255.255"),
	between("128.0.0.0", "169.253.255.255"),
	between("169.255.0.0", "223.255.255.255"),
	between("2000::", "3fff:ffff:ffff:ffff:ffff:ffff:ffff:ffff"),
	between("fc00::", "fdff:ffff:ffff:ffff:ffff:ffff:ffff:ffff"),
}

func (p Packet) isForwarded() bool {
	within := func(a netip.Addr) bool {
		return slices.ContainsFunc(forwarded, func(r addrRange) bool { return r.has(a) })
	}
	return within(p.Source) && within(p.Destination)
}

// example returns a packet of b outside the solver's blockers, given that p is
// one. It is one that routers forward, if there is any.
func (s *solver) example(b *box, p point) Packet {
	packet := s.likelyPacket(b, p)
	if packet.isForwarded() {
		return packet
	}
	blockers := slices.Clone(s.blockers) // a search reorders them
	for _, from := range forwarded {
		for _, to := range forwarded {
			within := *b
			within[dimSource] = span{s.cell(from.first), s.cell(from.last)}
			within[dimDestination] = span{s.cell(to.first), s.cell(to.last)}
			if !within.overlaps(b) {
				continue
			}
			within = within.meet(b)
			if p, ok := s.escape(within, s.narrow(blockers, &within), nil); ok {
				return s.likelyPacket(&within, p)
			}
		}
	}
	return packet
}

// likelyPacket moves each field of p to a likely value, where it stays in b and outside the blockers.
func (s *solver) likelyPacket(b *box, p point) Packet {
	is6 := s.is6(p[dimSource])
	source, destination := likelyAddrs(is6)
	likely := [dims][]uint32{
		dimProtocol:        {TCP.numbers(is6).lo, UDP.numbers(is6).lo, ICMP.numbers(is6).lo},
		dimSource:          {s.cell(source)},
		dimDestination:     {s.cell(destination)},
		dimSourcePort:      {likelySourcePort, max(b[dimSourcePort].lo, 1)},
		dimDestinationPort: {likelyDestinationPort, max(b[dimDestinationPort].lo, 1)},
	}
	for d, values := range likely {
		for _, v := range values {
			moved := p
			moved[d] = v
			if b.has(&moved) && s.spend(len(s.blockers)) && !blocked(&moved, s.blockers) {
				p = moved
				break
			}
		}
	}

	from, to := s.hostsIn(p[dimSource]), s.hostsIn(p[dimDestination])
	packet := Packet{Protocol: uint8(p[dimProtocol]), Source: from.pick(source), Destination: to.pick(destination)}
	if next := packet.Destination.Next(); packet.Source == packet.Destination && to.has(next) {
		packet.Destination = next // a packet that a host sends to itself meets no router
	}
	if packet.hasPorts() {
		packet.SourcePort, packet.DestinationPort = uint16(p[dimSourcePort]), uint16(p[dimDestinationPort])
	}
	return packet
}

// hostsIn returns addresses of a cell that routers forward, or else all of them.
// Of several such ranges it takes the one with the likely addresses.
func (s *space) hostsIn(cell uint32) addrRange {
	first, last := s.addresses(span{cell, cell})
	source, destination := likelyAddrs(s.is6(cell))
	hosts, found := addrRange{first, last}, false
	for _, r := range forwarded {
		if r.has(first) {
			r.first = first
		}
		if r.has(last) {
			r.last = last
		}
		if inCell := !r.first.Less(first) && !last.Less(r.last); inCell && (!found || r.has(source) || r.has(destination)) {
			hosts, found = r, true
		}
	}
	return hosts
}

// pick returns likely if it is in r, and if possible not the first address, which usually names a network.
func (r addrRange) pick(likely netip.Addr) netip.Addr {
	switch {
	case r.has(likely):
		return likely
	case r.first == r.last:
		return r.first
	}
	return r.first.Next()
}

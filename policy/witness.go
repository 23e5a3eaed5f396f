package policy

import "net/netip"

// Any packet of a set is a true example of it, but one that a reader might
// really send is a better one.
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

// example returns a packet of b outside the solver's blockers, given that p is
// one. It moves each field to a likely value where the packet stays so.
func (s *solver) example(b *box, p point) Packet {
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

	packet := Packet{
		Protocol:    uint8(p[dimProtocol]),
		Source:      s.hostIn(p[dimSource], source),
		Destination: s.hostIn(p[dimDestination], destination),
	}
	if packet.hasPorts() {
		packet.SourcePort, packet.DestinationPort = uint16(p[dimSourcePort]), uint16(p[dimDestinationPort])
	}
	return packet
}

// hostIn returns an address of a cell: likely if it is there, and if possible
// not the first, which usually names a network.
func (s *space) hostIn(cell uint32, likely netip.Addr) netip.Addr {
	first, last := s.addresses(span{cell, cell})
	switch {
	case !likely.Less(first) && !last.Less(likely):
		return likely
	case first == last:
		return first
	}
	return first.Next()
}

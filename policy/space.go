package policy

import (
	"net/netip"
	"slices"
)

// A space numbers the addresses of one analysis. It cuts them wherever a
// prefix starts or ends, and gives the cells between the cuts consecutive
// numbers, IPv4 first. No rule tells two addresses of a cell apart, so 32 bits
// stand exactly for the addresses of both families.
//
//	prefixes      |---------------|
//	                   |-----|
//	cells     | 0 | 1  |  2  | 3  | 4 |
type space struct {
	cuts  []netip.Addr // the first address of each cell, sorted
	first uint32       // the first IPv6 cell
}

// newSpace returns a space in which each of the rules, which must be valid, is a union of boxes.
func newSpace(lists ...[]Rule) *space {
	seen := map[netip.Prefix]bool{}
	cuts := []netip.Addr{allIPv4.Addr(), allIPv6.Addr()}
	add := func(prefixes []netip.Prefix) {
		for _, p := range prefixes {
			if seen[p] {
				continue
			}
			seen[p] = true
			cuts = append(cuts, p.Masked().Addr())
			if next := lastAddr(p).Next(); next.IsValid() {
				cuts = append(cuts, next)
			}
		}
	}
	for _, rules := range lists {
		for i := range rules {
			add(rules[i].Match.Sources)
			add(rules[i].Match.Destinations)
		}
	}
	slices.SortFunc(cuts, netip.Addr.Compare)
	s := &space{cuts: slices.Compact(cuts)}
	s.first = s.cell(allIPv6.Addr())
	return s
}

func (s *space) cell(a netip.Addr) uint32 {
	i, found := slices.BinarySearchFunc(s.cuts, a, netip.Addr.Compare)
	if !found {
		i--
	}
	return uint32(i)
}

func (s *space) is6(cell uint32) bool { return cell >= s.first }

// family returns all the cells of IPv4 or of IPv6.
func (s *space) family(f Family) span {
	if f == IPv4 {
		return span{0, s.first - 1}
	}
	return span{s.first, uint32(len(s.cuts) - 1)}
}

// addresses returns the first and the last address of some cells of one family.
func (s *space) addresses(cells span) (first, last netip.Addr) {
	switch cells.hi {
	case s.family(IPv4).hi:
		last = lastAddr(allIPv4)
	case s.family(IPv6).hi:
		last = lastAddr(allIPv6)
	default:
		last = s.cuts[cells.hi+1].Prev()
	}
	return s.cuts[cells.lo], last
}

func (s *space) prefixes(cells ...span) (prefixes []netip.Prefix) {
	for _, c := range cells {
		first, last := s.addresses(c)
		prefixes = appendPrefixes(prefixes, first, last)
	}
	return prefixes
}

// A product is the boxes that take one span from each dimension's list.
type product [dims][]span

// product returns the packets of f in one of its families. It reuses the memory of p.
func (s *space) product(p *product, f *Flow, family Family) {
	p[dimProtocol] = append(p[dimProtocol][:0], f.Protocol.numbers(family == IPv6))
	p[dimSource] = s.appendCells(p[dimSource][:0], f.Sources, family)
	p[dimDestination] = s.appendCells(p[dimDestination][:0], f.Destinations, family)
	p[dimSourcePort] = appendPorts(p[dimSourcePort][:0], f.SourcePorts)
	p[dimDestinationPort] = appendPorts(p[dimDestinationPort][:0], f.DestinationPorts)
}

func (s *space) appendCells(dst []span, prefixes []netip.Prefix, family Family) []span {
	if len(prefixes) == 0 {
		return append(dst, s.family(family))
	}
	for _, p := range prefixes {
		if familyOf(p.Addr()) == family {
			dst = append(dst, span{s.cell(p.Masked().Addr()), s.cell(lastAddr(p))})
		}
	}
	return coalesce(dst)
}

func appendPorts(dst []span, ports []PortRange) []span {
	if len(ports) == 0 {
		return append(dst, allPorts)
	}
	for _, r := range ports {
		dst = append(dst, span{uint32(r.First), uint32(r.Last)})
	}
	return coalesce(dst)
}

// size is a float so that it cannot overflow.
func (p *product) size() float64 {
	n := 1.0
	for _, spans := range p {
		n *= float64(len(spans))
	}
	return n
}

func (p *product) appendBoxes(dst []box) []box {
	for n := range int(p.size()) {
		var b box
		for d := dims - 1; d >= 0; d-- {
			b[d], n = p[d][n%len(p[d])], n/len(p[d])
		}
		dst = append(dst, b)
	}
	return dst
}

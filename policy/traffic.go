package policy

import (
	"encoding/binary"
	"slices"
	"strings"
)

// Traffic describes a set of packets to a reader. Unless it is Partial, the set
// is exactly the packets of Flows that are in none of Except.
type Traffic struct {
	Flows  []Flow
	Except []Flow
	// Partial means that earlier rules take some packets of Flows, in more ways
	// than are worth reading. Except is then empty.
	Partial bool
}

// String returns text such as "tcp any -> 10.0.1.0/24:80,443".
func (t Traffic) String() string { return t.format(Flow.String) }

func (t Traffic) format(flow func(Flow) string) string {
	list := func(flows []Flow) string {
		texts := make([]string, len(flows))
		for i, f := range flows {
			texts[i] = flow(f)
		}
		return strings.Join(texts, " and ")
	}
	switch {
	case t.Partial:
		return "part of " + list(t.Flows)
	case len(t.Except) > 0:
		return list(t.Flows) + ", except " + list(t.Except)
	}
	return list(t.Flows)
}

// MarshalText returns the text of String.
func (t Traffic) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// Past these limits an exact description is harder to read than a partial one.
const (
	maxBlockers     = 32 // that overlap one box
	maxExceptions   = 3  // flows
	maxLeftPrefixes = 2  // that remain when addresses are cut out of a box
)

// The steps charged for what an answer keeps, so that the budget bounds its memory too.
const (
	boxCost  = 4000
	holeCost = 200
)

// A region gathers the packets that one answer is about: those in its boxes
// and not in its holes.
type region struct {
	example      Packet
	boxes, holes []box
	partial      bool
}

// add gives r the packets of b outside the solver's blockers, of which p is one.
// Nothing in a blocker may belong to r.
func (s *solver) add(r *region, b box, p point) {
	s.spend(boxCost)
	if len(r.boxes) == 0 {
		r.example = s.example(&b, p)
	} else if !r.example.isForwarded() {
		if better := s.example(&b, p); better.isForwarded() {
			r.example = better
		}
	}
	if len(s.blockers) > maxBlockers {
		r.boxes, r.partial = append(r.boxes, b), true
		return
	}
	pieces := []box{b}
	for _, c := range s.blockers {
		var left []box
		for _, piece := range pieces {
			left = s.appendTrimmed(left, piece, c.box)
		}
		if len(left) <= maxBlockers {
			pieces = left
		}
	}
	r.boxes = append(r.boxes, pieces...)
	for _, piece := range pieces {
		for _, c := range s.blockers {
			if c.overlaps(&piece) && s.spend(holeCost) {
				r.holes = append(r.holes, piece.meet(c.box))
			}
		}
	}
}

// appendTrimmed appends b without c where that is simple to write, and else all of b.
func (s *solver) appendTrimmed(dst []box, b box, c *box) []box {
	if !c.overlaps(&b) {
		return append(dst, b)
	}
	var cut []int
	for d := range dims {
		if !c[d].contains(b[d]) {
			cut = append(cut, d)
		}
	}
	if len(cut) == 0 {
		return dst
	}
	d := cut[0]
	if len(cut) > 1 || d == dimProtocol {
		return append(dst, b)
	}
	left := b[d].appendWithout(nil, c[d])
	if (d == dimSource || d == dimDestination) && len(s.prefixes(left...)) > maxLeftPrefixes {
		return append(dst, b)
	}
	for _, b[d] = range left {
		dst = append(dst, b)
	}
	return dst
}

func (s *solver) traffic(r *region) Traffic {
	t := Traffic{Flows: s.flows(r.boxes), Partial: r.partial}
	if !r.partial {
		t.Except = s.flows(outermost(r.holes))
	}
	if len(t.Except) > maxExceptions {
		t.Except, t.Partial = nil, true
	}
	return t
}

// outermost drops the boxes that lie within another, unless there are too many to compare.
func outermost(boxes []box) []box {
	if len(boxes) > 2*maxBlockers {
		return boxes
	}
	var kept []box
	for _, b := range boxes {
		if !slices.ContainsFunc(kept, func(k box) bool { return k.contains(&b) }) {
			kept = append(slices.DeleteFunc(kept, func(k box) bool { return b.contains(&k) }), b)
		}
	}
	return kept
}

// flows returns a few flows that hold exactly the packets of boxes.
func (s *space) flows(boxes []box) []Flow {
	products := make([]product, len(boxes))
	for i, b := range boxes {
		for d := range dims {
			products[i][d] = b[d : d+1 : d+1]
		}
	}
	for d := dims - 1; d > dimProtocol && len(products) > 1; d-- {
		products = joinAlong(products, d)
	}

	var flows []Flow
	for i := range products {
		f := s.flow(&products[i])
		// A flow pairs addresses by family, so one of IPv4 and one of IPv6 can share a line.
		if n := len(flows) - 1; n >= 0 && flows[n].Families()&f.Families() == 0 && flows[n].Protocol == f.Protocol &&
			slices.Equal(flows[n].SourcePorts, f.SourcePorts) && slices.Equal(flows[n].DestinationPorts, f.DestinationPorts) {
			flows[n].Sources = append(flows[n].Sources, f.Sources...)
			flows[n].Destinations = append(flows[n].Destinations, f.Destinations...)
			continue
		}
		flows = append(flows, f)
	}
	return flows
}

// joinAlong joins the products that differ only in dimension d. Those of two
// families differ in both addresses, so they stay apart.
func joinAlong(products []product, d int) []product {
	var joined []product
	var key []byte
	position := map[string]int{}
	for _, p := range products {
		key = key[:0]
		for other, spans := range p {
			if other == d {
				continue
			}
			key = binary.AppendUvarint(key, uint64(len(spans)))
			for _, s := range spans {
				key = binary.AppendUvarint(key, uint64(s.lo)<<32|uint64(s.hi))
			}
		}
		if i, ok := position[string(key)]; ok {
			joined[i][d] = append(joined[i][d], p[d]...)
		} else {
			position[string(key)] = len(joined)
			joined = append(joined, p)
		}
	}
	for i := range joined {
		joined[i][d] = coalesce(joined[i][d])
	}
	return joined
}

// flow converts p, whose protocol is one number or all of them.
func (s *space) flow(p *product) Flow {
	f := Flow{
		Sources:          s.prefixes(p[dimSource]...),
		SourcePorts:      portRanges(p[dimSourcePort]),
		Destinations:     s.prefixes(p[dimDestination]...),
		DestinationPorts: portRanges(p[dimDestinationPort]),
	}
	if numbers := p[dimProtocol][0]; numbers.lo == numbers.hi {
		f.Protocol = protocolIn(uint8(numbers.lo), s.is6(p[dimSource][0].lo))
	}
	return f
}

func portRanges(spans []span) (ports []PortRange) {
	if spans[0] == allPorts {
		return nil
	}
	for _, s := range spans {
		ports = append(ports, PortRange{uint16(s.lo), uint16(s.hi)})
	}
	return ports
}

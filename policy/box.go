package policy

import (
	"cmp"
	"slices"
)

// The dimensions of a packet.
const (
	dimProtocol = iota
	dimSource
	dimDestination
	dimSourcePort
	dimDestinationPort
	dims
)

// A span is the values from lo to hi, both included. It is never empty.
type span struct{ lo, hi uint32 }

var allPorts = span{0, maxPort}

func (s span) has(v uint32) bool    { return v-s.lo <= s.hi-s.lo }
func (s span) contains(t span) bool { return s.lo <= t.lo && t.hi <= s.hi }
func (s span) overlaps(t span) bool { return s.lo <= t.hi && t.lo <= s.hi }
func (s span) meet(t span) span     { return span{max(s.lo, t.lo), min(s.hi, t.hi)} }

// appendWithout appends what is left of s when t, which overlaps it, is removed.
//
//	s     |-----------------|
//	t          |------|
//	left  |---|        |----|
func (s span) appendWithout(dst []span, t span) []span {
	if s.lo < t.lo {
		dst = append(dst, span{s.lo, t.lo - 1})
	}
	if t.hi < s.hi {
		dst = append(dst, span{t.hi + 1, s.hi})
	}
	return dst
}

// coalesce sorts spans in place and joins those that overlap or touch.
func coalesce(spans []span) []span {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.lo, b.lo) })
	out := spans[:0]
	for _, s := range spans {
		if n := len(out) - 1; n >= 0 && s.lo <= out[n].hi+1 {
			out[n].hi = max(out[n].hi, s.hi)
		} else {
			out = append(out, s)
		}
	}
	return out
}

// A box is the packets whose every field lies in a span. Addresses are the
// numbers that a [space] gives them, and a box holds those of one family.
//
// A packet that is neither TCP nor UDP has no ports, yet is given some here.
// That changes no answer, as a rule that matches it matches all of them.
type box [dims]span

// A point is a packet, or several that no rule tells apart.
type point [dims]uint32

func (b *box) has(p *point) bool {
	return b[dimSource].has(p[dimSource]) && b[dimDestination].has(p[dimDestination]) &&
		b[dimDestinationPort].has(p[dimDestinationPort]) && b[dimSourcePort].has(p[dimSourcePort]) &&
		b[dimProtocol].has(p[dimProtocol])
}

func (b *box) contains(c *box) bool {
	for d := range dims {
		if !b[d].contains(c[d]) {
			return false
		}
	}
	return true
}

func (b *box) overlaps(c *box) bool {
	for d := range dims {
		if !b[d].overlaps(c[d]) {
			return false
		}
	}
	return true
}

// meet returns the packets in both b and c, which must overlap.
func (b *box) meet(c *box) (both box) {
	for d := range dims {
		both[d] = b[d].meet(c[d])
	}
	return both
}

// shared returns the number of points in both b and c, which must overlap.
func (b *box) shared(c *box) float64 {
	volume := 1.0
	for d := range dims {
		s := b[d].meet(c[d])
		volume *= float64(s.hi - s.lo + 1)
	}
	return volume
}

func (b *box) middle() (p point) {
	for d := range dims {
		p[d] = b[d].lo + (b[d].hi-b[d].lo)/2
	}
	return p
}

func (p *point) box() (b box) {
	for d := range dims {
		b[d] = span{p[d], p[d]}
	}
	return b
}

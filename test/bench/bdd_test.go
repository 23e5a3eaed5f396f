package bench

import (
	"encoding/binary"
	"net/netip"
	"slices"

	"github.com/dalzilio/rudd"

	"github.com/standpat/standpat/policy"
)

// A bdd answers the policy package's questions the usual way, with binary
// decision diagrams over the 104 bits of an IPv4 packet. It takes rules with
// single values that allow or deny, which is all that ClassBench needs.
type bdd struct {
	*rudd.BDD
	ports map[[3]int]rudd.Node
}

// The first variable of each field. Of six orders tried, this one did best over the sets.
const (
	protocolBits        = 0
	sourceBits          = 8
	destinationBits     = 40
	sourcePortBits      = 72
	destinationPortBits = 88
)

func newBDD() (*bdd, error) {
	b, err := rudd.New(104, rudd.Nodesize(1<<20), rudd.Cachesize(1<<18), rudd.Cacheratio(25), rudd.Maxnodeincrease(0))
	return &bdd{b, map[[3]int]rudd.Node{}}, err
}

// leading returns the packets whose field starts with the first n bits of value.
func (b *bdd) leading(field int, value uint32, n int) rudd.Node {
	set := b.True()
	for i := n - 1; i >= 0; i-- {
		if value>>(31-i)&1 == 1 {
			set = b.And(b.Ithvar(field+i), set)
		} else {
			set = b.And(b.NIthvar(field+i), set)
		}
	}
	return set
}

func (b *bdd) prefix(field int, p netip.Prefix) rudd.Node {
	return b.leading(field, binary.BigEndian.Uint32(p.Addr().AsSlice()), p.Bits())
}

func (b *bdd) portRange(field int, list []policy.PortRange) rudd.Node {
	if len(list) == 0 {
		return b.True()
	}
	r := list[0]
	key := [3]int{field, int(r.First), int(r.Last)}
	if b.ports[key] == nil {
		atLeast, atMost := b.True(), b.True()
		for i := range 16 {
			bit := b.Ithvar(field + 15 - i)
			atLeast = b.Ite(bit, b.Or(b.From(r.First>>i&1 == 0), atLeast), b.And(b.From(r.First>>i&1 == 0), atLeast))
			atMost = b.Ite(bit, b.And(b.From(r.Last>>i&1 == 1), atMost), b.Or(b.From(r.Last>>i&1 == 1), atMost))
		}
		b.ports[key] = b.And(atLeast, atMost)
	}
	return b.ports[key]
}

func (b *bdd) match(f policy.Flow) rudd.Node {
	protocol := b.True()
	if f.Protocol != policy.Any {
		protocol = b.leading(protocolBits, uint32(f.Protocol-policy.ProtocolNumber(0))<<24, 8)
	}
	return b.And(protocol, b.prefix(sourceBits, f.Sources[0]), b.prefix(destinationBits, f.Destinations[0]),
		b.portRange(sourcePortBits, f.SourcePorts), b.portRange(destinationPortBits, f.DestinationPorts))
}

func (b *bdd) empty(set rudd.Node) bool { return b.Equal(set, b.False()) }

// shadowed needs one union for each rule, which is the least that a BDD can do.
func (b *bdd) shadowed(rules []policy.Rule) (names []string) {
	matched := b.False()
	for _, r := range rules {
		before := matched
		if matched = b.Or(matched, b.match(r.Match)); b.Equal(matched, before) {
			names = append(names, r.Name)
		}
	}
	return names
}

// decided returns the packets that each rule decides, and last those left to the default.
func (b *bdd) decided(rules []policy.Rule) (sets []rudd.Node) {
	left := b.True()
	for _, r := range rules {
		match := b.match(r.Match)
		sets = append(sets, b.And(match, left))
		left = b.Ite(match, b.False(), left)
	}
	return append(sets, left)
}

func (b *bdd) redundant(rules []policy.Rule) (names []string) {
	decided := b.decided(rules)
	allowedLater := b.False()
	for i, r := range slices.Backward(rules) {
		allows := r.Verdict == policy.Allow
		wouldAllow := b.And(decided[i], allowedLater)
		if !b.empty(decided[i]) && b.Equal(wouldAllow, b.And(decided[i], b.From(allows))) {
			names = append(names, r.Name)
		}
		allowedLater = b.Ite(b.match(r.Match), b.From(allows), allowedLater)
	}
	slices.Reverse(names)
	return names
}

// changes returns the pairs of deciding rules whose verdicts differ.
func (b *bdd) changes(before, after []policy.Rule) (pairs []string) {
	type part struct {
		policy.Decision
		set rudd.Node
	}
	var sides [2][]part
	allowed := [2]rudd.Node{b.False(), b.False()}
	for side, rules := range [2][]policy.Rule{before, after} {
		for i, set := range b.decided(rules) {
			p := part{set: set}
			if i < len(rules) {
				p.Rule, p.Verdict = rules[i].Name, rules[i].Verdict
			}
			if p.Verdict == policy.Allow {
				allowed[side] = b.Or(allowed[side], set)
			}
			sides[side] = append(sides[side], p)
		}
	}
	changed := b.Not(b.Equiv(allowed[0], allowed[1]))
	for side := range sides {
		sides[side] = slices.DeleteFunc(sides[side], func(p part) bool { return b.empty(b.And(p.set, changed)) })
	}
	for _, was := range sides[0] {
		for _, is := range sides[1] {
			if was.Verdict != is.Verdict && !b.empty(b.And(was.set, is.set)) {
				pairs = append(pairs, was.Rule+">"+is.Rule)
			}
		}
	}
	return pairs
}

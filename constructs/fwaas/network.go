package fwaas

import (
	"fmt"
	"iter"
	"maps"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/standpat/standpat/internal/model/quota"
	"github.com/standpat/standpat/internal/text/problem"
	"github.com/standpat/standpat/policy"
)

// Networks gives names to lists of addresses, CIDRs and other networks, of either IP family or both.
// Rules and expectations use a name in place of an address. An empty network matches no packet.
type Networks map[string][]string

// nameSyntax is what may name a network or a service. No address matches it, so a word is never both.
var nameSyntax = regexp.MustCompile(`^[A-Za-z][\w-]*$`)

// Validate reports every fault in the networks.
func (n Networks) Validate() error {
	_, err := n.parse()
	return err
}

// Prefixes returns the networks as [policy.ParseFlow] takes them.
func (n Networks) Prefixes() (map[string][]netip.Prefix, error) {
	networks, err := n.parse()
	if err != nil {
		return nil, err
	}
	return prefixesOf(networks), nil
}

// maxNested limits how many addresses networks may take from each other. A chain of n networks makes about n² copies.
const maxNested = 4 * quota.MaxRules

// parse returns every name even when it fails, so that the rules which use one can still be checked.
func (n Networks) parse() (map[string]endpoints, error) {
	p := networkParser{written: n, parsed: make(map[string]endpoints, len(n))}
	for _, name := range slices.Sorted(maps.Keys(n)) {
		if !nameSyntax.MatchString(name) || strings.EqualFold(name, "any") {
			p.problems.Add(problem.At(name), "%q cannot name a network; start with a letter, use letters, digits, _ and -, and avoid the word any", name)
		}
		p.network(name)
	}
	return p.parsed, p.problems.Err()
}

type networkParser struct {
	written  Networks
	parsed   map[string]endpoints
	open     nesting // the networks that are being parsed
	nested   int     // how many addresses networks have taken from each other so far
	problems problem.List
}

func (p *networkParser) network(name string) endpoints {
	if network, done := p.parsed[name]; done {
		return network
	}
	p.parsed[name] = nil
	if len(p.written[name]) == 0 || len(p.problems) > problem.Enough {
		return nil
	}
	p.open.enter(name)
	network, err := parseList(p.written[name], p.member)
	p.open.leave(name)
	p.problems.Nest(problem.At(name), err)
	if err == nil {
		p.parsed[name] = network
	}
	return p.parsed[name]
}

func (p *networkParser) member(text string) ([]endpoint, error) {
	if !nameSyntax.MatchString(text) {
		return parseAddress(text)
	}
	if _, named := p.written[text]; !named {
		return nil, unknownNetwork(text, maps.Keys(p.written))
	}
	if circle := p.open.circle(text); circle != "" {
		return nil, fmt.Errorf("these networks hold each other in a circle: %s; remove one from another", circle)
	}
	network := p.network(text)
	if p.nested > maxNested {
		return nil, nil // it has been reported
	}
	if p.nested += len(network); p.nested > maxNested {
		return nil, fmt.Errorf("with this, networks take more than the limit of %d addresses from each other; nest fewer of them", maxNested)
	}
	return network, nil
}

func unknownNetwork(text string, known iter.Seq[string]) error {
	return fmt.Errorf("%q is neither an address nor a network; %s", text, problem.Suggest(text, slices.Collect(known)))
}

func prefixesOf(networks map[string]endpoints) map[string][]netip.Prefix {
	prefixes := make(map[string][]netip.Prefix, len(networks))
	for name, network := range networks {
		prefixes[name] = network.prefixes()
	}
	return prefixes
}

// hostBitWarnings warns of each CIDR in a list that has host bits. That is the only sign of a mistyped length, as in 10.0.0.5/2.
func hostBitWarnings(written []string) error {
	var warnings problem.List
	for i, text := range written {
		if prefix, err := netip.ParsePrefix(strings.TrimSpace(text)); err == nil && prefix != prefix.Masked() {
			warnings.Add(problem.At(i), "%s has host bits, so it matches all of %s; write that if it is meant, or %s for the one address",
				prefix, prefix.Masked(), prefix.Addr())
		}
	}
	return warnings.Err()
}

// An endpoint is one address or CIDR.
type endpoint struct {
	prefix  netip.Prefix
	written string
}

// prefixOrZero returns the endpoint's prefix, or the zero one for /0, which is the same as no address.
func (e endpoint) prefixOrZero() netip.Prefix {
	if e.prefix.Bits() == 0 {
		return netip.Prefix{}
	}
	return e.prefix
}

// endpoints is one end of a rule. Empty, it matches every address.
type endpoints []endpoint

func parseAddress(text string) ([]endpoint, error) {
	prefix, err := policy.ParsePrefix(text)
	if err != nil {
		return nil, err
	}
	return []endpoint{{prefix: prefix, written: strings.TrimSpace(text)}}, nil
}

func parseEndpoints(written []string, networks map[string]endpoints) (endpoints, error) {
	return parseList(written, func(text string) ([]endpoint, error) {
		network, named := networks[text]
		switch {
		case named:
			return network, nil
		case strings.EqualFold(text, "any"):
			return nil, fmt.Errorf("%q does not say which IP families it means; remove the key, and set ip_version if the rule has no other address", text)
		case nameSyntax.MatchString(text):
			return nil, unknownNetwork(text, maps.Keys(networks))
		}
		return parseAddress(text)
	})
}

func (e endpoints) prefixes() []netip.Prefix {
	var prefixes []netip.Prefix
	for _, one := range e {
		prefixes = append(prefixes, one.prefix)
	}
	return prefixes
}

// distinct leaves out each endpoint that is another spelling of an earlier one.
func (e endpoints) distinct() endpoints {
	if len(e) < 2 {
		return e
	}
	seen := map[netip.Prefix]bool{}
	return slices.DeleteFunc(slices.Clone(e), func(one endpoint) bool {
		repeated := seen[one.prefix]
		seen[one.prefix] = true
		return repeated
	})
}

// everywhere holds the zero endpoint, which stands for every address.
var everywhere = endpoints{{}}

// in returns the endpoints of one IP family.
func (e endpoints) in(family policy.Family) endpoints {
	foreign := func(one endpoint) bool { return one.prefix.Addr().Is4() != (family == policy.IPv4) }
	switch {
	case len(e) == 0:
		return everywhere
	case slices.ContainsFunc(e, foreign):
		return slices.DeleteFunc(slices.Clone(e), foreign)
	}
	return e
}

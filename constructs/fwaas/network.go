package fwaas

import (
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/standpat/standpat/internal/text/problem"
	"github.com/standpat/standpat/policy"
)

// Networks gives names to lists of addresses and CIDRs, of either IP family or both.
// Rules and expectations use a name in place of an address.
type Networks map[string][]string

// No address matches this, so a word is never both.
var networkName = regexp.MustCompile(`^[A-Za-z][\w-]*$`)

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

// parse returns every name even when it fails, so that the rules which use one can still be checked.
func (n Networks) parse() (map[string]endpoints, error) {
	var problems problem.List
	networks := make(map[string]endpoints, len(n))
	for _, name := range slices.Sorted(maps.Keys(n)) {
		if !networkName.MatchString(name) || strings.EqualFold(name, "any") {
			problems.Add(problem.At(name), "%q cannot name a network; start with a letter, use letters, digits, _ and -, and avoid the word any", name)
		}
		var err error
		if len(n[name]) == 0 {
			err = errors.New("the network is empty; add an address, or remove it")
		} else {
			networks[name], err = parseList(n[name], n.parseMember)
		}
		if err != nil {
			networks[name] = nil
			problems.Nest(problem.At(name), err)
		}
	}
	return networks, problems.Err()
}

func (n Networks) parseMember(text string) ([]endpoint, error) {
	if _, named := n[text]; named && networkName.MatchString(text) {
		return nil, fmt.Errorf("%q is a network, and one cannot hold another; repeat its addresses here, or list both in the rule", text)
	}
	return parseAddress(text)
}

func prefixesOf(networks map[string]endpoints) map[string][]netip.Prefix {
	prefixes := make(map[string][]netip.Prefix, len(networks))
	for name, network := range networks {
		prefixes[name] = network.prefixes()
	}
	return prefixes
}

// An endpoint is one address or CIDR.
type endpoint struct {
	prefix  netip.Prefix
	written string
}

// limit returns the endpoint's prefix, or the zero one for /0, which is the same as no address.
func (e endpoint) limit() netip.Prefix {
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
		case networkName.MatchString(text):
			return nil, fmt.Errorf("%q is neither an address nor a network; %s", text, problem.Suggest(text, slices.Collect(maps.Keys(networks))))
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

// distinct drops, in place, each endpoint that is another spelling of an earlier one.
func (e endpoints) distinct() endpoints {
	seen := map[netip.Prefix]bool{}
	return slices.DeleteFunc(e, func(one endpoint) bool {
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

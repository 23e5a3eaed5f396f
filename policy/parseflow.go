package policy

import (
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
	"unicode"
)

var errFlowSyntax = errors.New(`write PROTOCOL SOURCE -> DESTINATION, such as "tcp 203.0.113.9 -> 10.0.1.5:443"`)

// ParseFlow parses text of the form PROTOCOL SOURCE[:PORTS] -> DESTINATION[:PORTS]:
//
//	tcp 203.0.113.9 -> 10.0.1.5:443
//	tcp office -> 10.0.1.0/24:80,8000-8100
//	udp [2001:db8::9]:53 -> [2001:db8:1::/48]
//	icmp any -> 10.0.1.5,10.0.1.6
//
// Each end is a list of addresses, CIDRs and keys of networks, or the word any,
// which covers both IP families. An end without ports means every port.
func ParseFlow(s string, networks map[string][]netip.Prefix) (Flow, error) {
	f, _, err := Names{Networks: networks}.parseFlow(s)
	if err == nil {
		err = f.Validate()
	}
	if err != nil {
		return Flow{}, fmt.Errorf("flow %q: %w", s, err)
	}
	return f, nil
}

// parseFlow also returns the services among the destination's ports.
func (n Names) parseFlow(s string) (f Flow, services []string, err error) {
	left, to, _ := strings.Cut(s, "->")
	left, to = strings.TrimSpace(left), strings.TrimSpace(to)
	gap := strings.IndexFunc(left, unicode.IsSpace)
	if gap < 0 || to == "" || strings.Contains(to, "->") {
		return f, nil, errFlowSyntax
	}
	if f.Protocol, err = ParseProtocol(left[:gap]); err != nil {
		return f, nil, err
	}
	source, err := Names{Networks: n.Networks}.parseEndpoint(strings.TrimSpace(left[gap:]))
	if err != nil {
		return f, nil, err
	}
	if f.Protocol.hasPorts() && !strings.HasPrefix(to, "[") {
		for item := range strings.SplitSeq(to, ",") {
			item = strings.TrimSpace(item)
			if addr, port, ok := hidesPort(item); ok {
				return f, nil, fmt.Errorf("%s may end in a port, so it needs brackets: write [%s]:%s, or [%s] for an address alone", item, addr, port, item)
			}
		}
	}
	destination, err := n.parseEndpoint(to)
	if err != nil {
		return f, nil, err
	}
	for _, end := range [...]endpoint{source, destination} {
		if len(end.prefixes) == 0 {
			return f, nil, emptyNetwork(end.hosts)
		}
	}
	f.Sources, f.SourcePorts = source.prefixes, source.ports
	f.Destinations, f.DestinationPorts = destination.prefixes, destination.ports
	return f, destination.services, nil
}

// An emptyNetwork leaves an end without addresses, which in a Flow would mean every address.
type emptyNetwork string

func (name emptyNetwork) Error() string {
	return fmt.Sprintf("network %q is empty: give it an address", string(name))
}

// hidesPort reports whether s is an IPv6 address that also reads as a shorter
// one and a port, as 2001:db8::1:443 does.
func hidesPort(s string) (addr, port string, ok bool) {
	i := strings.LastIndexByte(s, ':')
	if i < 0 || !isDigits(s[i+1:]) {
		return "", "", false
	}
	a, err := netip.ParseAddr(s[:i])
	return s[:i], s[i+1:], err == nil && a.Is6()
}

// An endpoint is one end of a flow.
type endpoint struct {
	hosts    string // as written
	prefixes []netip.Prefix
	ports    []PortRange
	services []string
}

func (n Names) parseEndpoint(s string) (endpoint, error) {
	hostList, portList, hasPorts, err := splitEndpoint(s, n.Networks)
	end := endpoint{hosts: hostList}
	if err != nil {
		return end, err
	}
	for name := range strings.SplitSeq(hostList, ",") {
		found, err := resolve(strings.TrimSpace(name), n.Networks)
		if err != nil {
			return end, err
		}
		end.prefixes = append(end.prefixes, found...)
	}
	if !hasPorts || strings.EqualFold(portList, "any") {
		return end, nil
	}
	for text := range strings.SplitSeq(portList, ",") {
		if _, named := n.Services[strings.TrimSpace(text)]; named {
			end.services = append(end.services, strings.TrimSpace(text))
			continue
		}
		r, err := ParsePortRange(text)
		if err != nil {
			return end, err
		}
		end.ports = append(end.ports, r)
	}
	return end, nil
}

// splitEndpoint finds the colon, if any, that parts the hosts from the ports.
func splitEndpoint(s string, networks map[string][]netip.Prefix) (hosts, ports string, hasPorts bool, err error) {
	if inner, ok := strings.CutPrefix(s, "["); ok {
		hosts, rest, closed := strings.Cut(inner, "]")
		ports, hasPorts = strings.CutPrefix(rest, ":")
		if !closed || rest != "" && !hasPorts {
			return "", "", false, fmt.Errorf("%q has misplaced brackets: write [ADDRESS]:PORT or [CIDR]:PORT", s)
		}
		return hosts, ports, hasPorts, nil
	}
	start := 0
	for item := range strings.SplitSeq(s, ",") {
		if i := portColon(item, networks); i >= 0 {
			return s[:start+i], s[start+i+1:], true, nil
		}
		start += len(item) + 1
	}
	return s, "", false, nil
}

// portColon returns the index of the colon that ends the host in item, or -1.
func portColon(item string, networks map[string][]netip.Prefix) int {
	if _, ok := networks[strings.TrimSpace(item)]; ok {
		return -1
	}
	start := strings.IndexByte(item, '/') + 1
	i := strings.IndexByte(item[start:], ':')
	if i < 0 {
		return -1
	}
	if start == 0 && strings.Count(item, ":") > 1 {
		// Only an IPv6 address or a range such as 80:90 has a second colon.
		first := strings.TrimSpace(item[:i])
		if _, named := networks[first]; !named && strings.Trim(first, "0123456789abcdefABCDEF") == "" {
			return -1
		}
	}
	return start + i
}

func resolve(name string, networks map[string][]netip.Prefix) ([]netip.Prefix, error) {
	if prefixes, ok := networks[name]; ok {
		return prefixes, nil
	}
	if strings.EqualFold(name, "any") {
		return []netip.Prefix{allIPv4, allIPv6}, nil
	}
	p, err := ParsePrefix(name)
	if err == nil {
		return []netip.Prefix{p}, nil
	}
	if addr, port, ok := hidesPort(name); ok {
		return nil, fmt.Errorf("an IPv6 address with a port needs brackets: write %q", "["+addr+"]:"+port)
	}
	if name == "" || !unicode.IsLetter(rune(name[0])) || strings.ContainsAny(name, ":/") {
		return nil, err
	}
	if len(networks) == 0 {
		return nil, fmt.Errorf("%q is not an address, and no networks are defined: write an address, a CIDR or any", name)
	}
	const shown = 10
	known := slices.Sorted(maps.Keys(networks))
	if len(known) > shown {
		known = append(known[:shown], "...")
	}
	return nil, fmt.Errorf("%q is neither an address nor a network: the networks are %s", name, strings.Join(known, ", "))
}

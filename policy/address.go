package policy

import (
	"errors"
	"fmt"
	"net/netip"
	"strconv"
	"strings"
)

var (
	allIPv4 = netip.PrefixFrom(netip.IPv4Unspecified(), 0)
	allIPv6 = netip.PrefixFrom(netip.IPv6Unspecified(), 0)
)

// ParsePrefix parses an IPv4 or IPv6 address or CIDR. An address becomes a /32
// or /128, and host bits are cleared, as a firewall does when it matches.
//
// It refuses the forms that programs disagree on: zones, IPv4-mapped IPv6
// addresses and numbers with a leading zero.
func ParsePrefix(s string) (netip.Prefix, error) {
	p, err := parsePrefix(strings.TrimSpace(s))
	if err != nil {
		return netip.Prefix{}, fmt.Errorf("%q %w", s, err)
	}
	return p, nil
}

func parsePrefix(s string) (netip.Prefix, error) {
	host, length, hasLength := strings.Cut(s, "/")
	addr, err := netip.ParseAddr(host)
	switch {
	case err != nil:
		return netip.Prefix{}, whyNoAddress(s, host)
	case addr.Zone() != "":
		return netip.Prefix{}, errors.New("has a zone, which packets do not carry: remove the % and the name after it")
	case addr.Is4In6():
		return netip.Prefix{}, fmt.Errorf("is an IPv4-mapped IPv6 address, which no IPv4 packet matches: write it as IPv4 (%v)", addr.Unmap())
	case !hasLength:
		return netip.PrefixFrom(addr, addr.BitLen()), nil
	}
	bits, err := strconv.ParseUint(length, 10, 8)
	if err != nil || int(bits) > addr.BitLen() {
		return netip.Prefix{}, fmt.Errorf("has a bad prefix length: after the slash, write a number from 0 to %d", addr.BitLen())
	}
	if len(length) > 1 && length[0] == '0' {
		return netip.Prefix{}, fmt.Errorf("has a leading zero in its prefix length, which some programs refuse: write /%d", bits)
	}
	return netip.PrefixFrom(addr, int(bits)).Masked(), nil
}

// whyNoAddress recognises the usual mistakes in s, whose part before any slash is host.
func whyNoAddress(s, host string) error {
	if from, _, ok := strings.Cut(s, "-"); ok {
		if _, err := netip.ParseAddr(strings.TrimSpace(from)); err == nil {
			return errors.New("is a range of addresses: write it as one or more CIDRs, such as 10.0.1.0/24")
		}
	}
	if _, err := netip.ParseAddrPort(host); err == nil {
		return errors.New("is an address with a port: give the port apart from the address")
	}
	if strings.Contains(s, ",") {
		return errors.New("holds several addresses: write them as a list")
	}
	for octet := range strings.SplitSeq(host, ".") {
		if strings.Count(host, ".") == 3 && isDigits(octet) && len(octet) > 1 && octet[0] == '0' {
			return errors.New("has a leading zero, which some programs read as octal: remove it")
		}
	}
	return errors.New("is not an IP address or CIDR: write one such as 10.0.1.5, 10.0.1.0/24 or 2001:db8::/48")
}

// lastAddr returns the highest address of p.
func lastAddr(p netip.Prefix) netip.Addr {
	bytes := p.Addr().As16()
	for i, hostBits := 15, p.Addr().BitLen()-p.Bits(); hostBits > 0; i, hostBits = i-1, hostBits-8 {
		bytes[i] |= 0xff >> max(8-hostBits, 0)
	}
	if p.Addr().Is4() {
		return netip.AddrFrom16(bytes).Unmap()
	}
	return netip.AddrFrom16(bytes)
}

// appendPrefixes appends the fewest prefixes that hold exactly the addresses
// from first to last, which are of one family.
func appendPrefixes(dst []netip.Prefix, first, last netip.Addr) []netip.Prefix {
	for {
		p := netip.PrefixFrom(first, first.BitLen())
		// A prefix that starts at first and ends by last still does so when it is made longer.
		for lo, hi := 0, first.BitLen(); lo < hi; {
			wider := netip.PrefixFrom(first, (lo+hi)/2)
			if wider.Masked() == wider && !last.Less(lastAddr(wider)) {
				p, hi = wider, wider.Bits()
			} else {
				lo = wider.Bits() + 1
			}
		}
		dst = append(dst, p)
		end := lastAddr(p)
		if end == last {
			return dst
		}
		first = end.Next()
	}
}

package neutron

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

// A Packet is the first of a new connection. Its ports count only for TCP and UDP.
type Packet struct {
	Protocol    uint8          `json:"protocol"`
	Source      netip.AddrPort `json:"source"`
	Destination netip.AddrPort `json:"destination"`
}

// The protocols that a rule can name.
const (
	ICMP   = 1
	TCP    = 6
	UDP    = 17
	ICMPv6 = 58
)

// NewPacket returns a packet between two ends such as 192.0.2.1:80 and [2001:db8::1]:80. It panics at any other text.
func NewPacket(protocol uint8, source, destination string) Packet {
	return Packet{protocol, netip.MustParseAddrPort(source), netip.MustParseAddrPort(destination)}
}

func (p Packet) String() string {
	return fmt.Sprintf("protocol %d %s -> %s", p.Protocol, p.Source, p.Destination)
}

// A Verdict is what becomes of a packet.
type Verdict string

// The verdicts.
const (
	Allow  Verdict = "allow"  // it arrived
	Reject Verdict = "reject" // the sender got an ICMP error
	Deny   Verdict = "deny"   // neither
)

// Verdict returns that of the first rule that matches, and false if none does.
func (rs Rules) Verdict(p Packet) (Verdict, bool) {
	i := slices.IndexFunc(rs, func(r Rule) bool { return r.matches(p) })
	if i < 0 {
		return "", false
	}
	return Verdict(rs[i].Action), true
}

func (r Rule) matches(p Packet) bool {
	version, icmp := 4, uint8(ICMP)
	if p.Source.Addr().Is6() {
		version, icmp = 6, ICMPv6
	}
	number, named := map[string]uint8{"tcp": TCP, "udp": UDP, "icmp": icmp, "ipv6-icmp": ICMPv6}[r.Protocol]
	return r.Enabled && r.IPVersion == version && (r.Protocol == "" || named && number == p.Protocol) &&
		endMatches(r.Source, r.SourcePort, p.Source) && endMatches(r.Destination, r.DestinationPort, p.Destination)
}

func endMatches(address, ports string, end netip.AddrPort) bool {
	if address != "" && !netip.MustParsePrefix(cidr(address)).Contains(end.Addr()) {
		return false
	}
	first, last, _ := strings.Cut(cmp.Or(ports, "0:65535"), ":")
	low, _ := strconv.Atoi(first) // Neutron has checked them.
	high, _ := strconv.Atoi(cmp.Or(last, first))
	return low <= int(end.Port()) && int(end.Port()) <= high
}

// cidr spells an address as the driver does: with a length, and with its host bits.
func cidr(address string) string {
	if addr, err := netip.ParseAddr(address); err == nil {
		return netip.PrefixFrom(addr, addr.BitLen()).String()
	}
	if prefix, err := netip.ParsePrefix(address); err == nil {
		return prefix.String()
	}
	return address
}

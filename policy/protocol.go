package policy

import (
	"fmt"
	"strconv"
	"strings"
)

// A Protocol is the IP protocols that a flow matches: one of the constants, or
// a [ProtocolNumber]. The zero value is Any.
type Protocol uint16

// The protocols that have a name.
const (
	Any  Protocol = 0 // every protocol
	ICMP Protocol = 1 // number 1 in IPv4 and number 58 in IPv6
	TCP  Protocol = numbered + 6
	UDP  Protocol = numbered + 17
)

const (
	numbered = 0x100 // keeps protocols 0 and 1 apart from Any and ICMP
	icmpV4   = 1
	icmpV6   = 58
)

// ProtocolNumber returns the protocol with number n in both IP families.
// Number 6 is TCP and number 17 is UDP.
func ProtocolNumber(n uint8) Protocol { return numbered + Protocol(n) }

// ParseProtocol parses tcp, udp, icmp or any, in any case, or a number from 0 to 255.
func ParseProtocol(s string) (Protocol, error) {
	name := strings.ToLower(strings.TrimSpace(s))
	switch name {
	case "any":
		return Any, nil
	case "icmp":
		return ICMP, nil
	case "tcp":
		return TCP, nil
	case "udp":
		return UDP, nil
	case "icmpv6", "icmp6", "ipv6-icmp":
		return Any, fmt.Errorf("%q is not a protocol: write icmp, which means ICMPv6 in IPv6", s)
	}
	n, err := strconv.ParseUint(name, 10, 8)
	if err == nil {
		return ProtocolNumber(uint8(n)), nil
	}
	if isDigits(name) {
		return Any, fmt.Errorf("protocol %s is out of range: protocol numbers end at 255", name)
	}
	return Any, fmt.Errorf("%q is not a protocol: write tcp, udp, icmp or any", s)
}

// String returns the protocol's name, or else its number.
func (p Protocol) String() string {
	switch p {
	case Any:
		return "any"
	case ICMP:
		return "icmp"
	case TCP:
		return "tcp"
	case UDP:
		return "udp"
	}
	if !p.valid() {
		return fmt.Sprintf("Protocol(%d)", uint16(p))
	}
	return strconv.Itoa(int(p - numbered))
}

func (p Protocol) valid() bool { return p <= ICMP || numbered <= p && p <= numbered+255 }

func (p Protocol) hasPorts() bool { return p == TCP || p == UDP }

// numbers returns the protocol numbers that p stands for in one family.
func (p Protocol) numbers(is6 bool) span {
	switch {
	case p == Any:
		return span{0, 255}
	case p == ICMP && is6:
		return span{icmpV6, icmpV6}
	case p == ICMP:
		return span{icmpV4, icmpV4}
	}
	return span{uint32(p - numbered), uint32(p - numbered)}
}

// protocolIn returns the usual way to write protocol number n in one family.
func protocolIn(n uint8, is6 bool) Protocol {
	if uint32(n) == ICMP.numbers(is6).lo {
		return ICMP
	}
	return ProtocolNumber(n)
}

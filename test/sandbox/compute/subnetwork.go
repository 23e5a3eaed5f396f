package compute

import (
	"encoding/binary"
	"hash/fnv"
	"net/netip"
	"path"
)

// publicRange is reserved for documentation, so no address in it belongs to anybody.
var publicRange = netip.MustParsePrefix("192.0.2.0/24")

// exampleRanges are those that the example environments take their addresses from.
var exampleRanges = map[string]string{"untrust": "10.10.0.0/24", "mgmt": "10.10.1.0/24", "trust": "10.10.2.0/24"}

type subnetwork struct {
	link, network string
	ipv4          netip.Prefix
	pool          netip.Prefix // the part of it that addresses are picked from
	secondary     map[string]netip.Prefix
	dualStack     bool
	assumed       bool // nobody created it, so its network is not enforced
	absent        bool
}

func (s *Sim) subnetwork(link string) subnetwork {
	if doc, ok := s.documents[link]; ok {
		ipv4, _ := netip.ParsePrefix(doc.text("ipCidrRange")) // An invalid range holds no address.
		secondary := map[string]netip.Prefix{}
		for _, r := range doc.objects("secondaryIpRanges") {
			secondary[r.text("rangeName")], _ = netip.ParsePrefix(r.text("ipCidrRange"))
		}
		return subnetwork{link: link, network: doc.text("network"), ipv4: ipv4, pool: ipv4, secondary: secondary, dualStack: doc.text("stackType") == "IPV4_IPV6"}
	}
	name, h := path.Base(link), hash(link)
	n := subnetwork{
		link: link, network: projectLink(link) + "/global/networks/" + name, dualStack: true, assumed: true, absent: !s.assumes(link),
		ipv4:      netip.MustParsePrefix("10.0.0.0/8"),
		pool:      netip.PrefixFrom(netip.AddrFrom4([4]byte{10, 128 | byte(h>>8), byte(h), 0}), 24),
		secondary: map[string]netip.Prefix{"pods": netip.MustParsePrefix("10.20.0.0/16")},
	}
	if cidr, ok := exampleRanges[name]; ok {
		n.ipv4 = netip.MustParsePrefix(cidr)
		n.pool = n.ipv4
	}
	return n
}

func (n subnetwork) document() document {
	var secondary []document
	for name, prefix := range n.secondary {
		secondary = append(secondary, document{"rangeName": name, "ipCidrRange": prefix.String()})
	}
	return document{
		"id": "1", "name": path.Base(n.link), "selfLink": n.link, "region": regionOf(n.link), "network": n.network,
		"ipCidrRange": n.ipv4.String(), "gatewayAddress": n.ipv4.Addr().Next().String(), "stackType": "IPV4_IPV6", "secondaryIpRanges": secondary,
	}
}

// check refuses the subnetwork for a resource in scope that wants the IPv4 address ip, if any, or IPv6.
func (n subnetwork) check(scope, ip string, ipv6 bool) error {
	addr, err := netip.ParseAddr(ip)
	switch {
	case n.absent:
		return notFound(n.link)
	case segment(n.link, "regions") != path.Base(regionOf(scope)):
		return invalid("Subnetwork '%s' must be in region '%s'", relative(n.link), path.Base(regionOf(scope)))
	case ip != "" && (err != nil || !n.ipv4.Contains(addr)):
		return invalid("Requested internal IP address '%s' is outside the range of subnetwork '%s'", ip, relative(n.link))
	case ip != "" && n.keptByGoogle(addr):
		return invalid("Requested internal IP address '%s' is reserved in subnetwork '%s'", ip, relative(n.link))
	case ipv6 && !n.dualStack:
		return invalid("Subnetwork '%s' does not support IPv6", relative(n.link))
	}
	return nil
}

// keptByGoogle reports whether an address is among the first two or the last two of the range.
func (n subnetwork) keptByGoogle(addr netip.Addr) bool {
	return !n.ipv4.Contains(addr.Prev().Prev()) || !n.ipv4.Contains(addr.Next().Next())
}

// allocateIPv4 picks an address of the range that is not taken. The search starts
// at a hash of the owner, so the order of parallel calls rarely matters, and in the
// upper half, away from the addresses that people choose. A released address is
// reused last, so that losing one shows.
func (s *Sim) allocateIPv4(within netip.Prefix, owner string, taken func(ip string) bool) (string, error) {
	if !within.Addr().Is4() || within.Bits() < 1 || within.Bits() > 29 {
		return "", invalid("Invalid IPv4 range '%s'", within)
	}
	// Google keeps the first two and the last two addresses of a range.
	first, size := binary.BigEndian.Uint32(within.Masked().Addr().AsSlice())+2, uint32(1)<<(32-within.Bits())-4
	start := size/2 + hash(owner)%(size/2)
	for _, reuse := range []bool{false, true} {
		for i := range size {
			addr := addrOf(first + (start+i)%size)
			if (reuse || !s.allocated[addr]) && !taken(addr.String()) {
				s.allocated[addr] = true
				return addr.String(), nil
			}
		}
	}
	return "", invalid("IP space of '%s' is exhausted", within)
}

func addrOf(n uint32) netip.Addr {
	return netip.AddrFrom4([4]byte(binary.BigEndian.AppendUint32(nil, n)))
}

// ipv6PrefixLength is the size of the range that an interface or an address gets.
const ipv6PrefixLength = 96

// allocateIPv6 picks the start of a range that was never handed out.
func (s *Sim) allocateIPv6(n subnetwork, owner string, public bool) string {
	bytes := [16]byte{0xfd, 0x20}
	if public {
		bytes = [16]byte{0x20, 0x01, 0x0d, 0xb8}
	}
	binary.BigEndian.PutUint32(bytes[4:], hash(n.link))
	for h := hash(owner); ; h++ {
		binary.BigEndian.PutUint32(bytes[8:], h)
		if addr := netip.AddrFrom16(bytes); !s.allocated[addr] {
			s.allocated[addr] = true
			return addr.String()
		}
	}
}

func hash(s string) uint32 {
	h := fnv.New32a()
	h.Write([]byte(s))
	return h.Sum32()
}

package compute

import (
	"encoding/binary"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

// An AliasRange is a range of further addresses on an interface.
type AliasRange struct {
	CIDR      string `json:"ipCidrRange"`
	RangeName string `json:"subnetworkRangeName,omitempty"`
}

// assignAliases checks an interface's ranges against its subnetwork and its neighbours, and picks those given by size.
func (s *Sim) assignAliases(vm *instance, n *nic, subnet subnetwork) error {
	taken := s.aliasesBeside(vm, n)
	free := func(p netip.Prefix) bool { return !slices.ContainsFunc(taken, p.Overlaps) }
	for i, alias := range n.AliasIPRanges {
		within, ok := subnet.ipv4, true
		if alias.RangeName != "" {
			within, ok = subnet.secondary[alias.RangeName]
		}
		if !ok {
			return invalid("Subnetwork '%s' has no secondary range named '%s'", relative(subnet.link), alias.RangeName)
		}
		wanted := parseAlias(alias.CIDR, within, free)
		switch {
		case !wanted.IsValid() || wanted.Bits() < within.Bits() || !within.Contains(wanted.Addr()):
			return invalid("Alias IP range '%s' is not within the range '%s' of subnetwork '%s'", alias.CIDR, within, relative(subnet.link))
		case !free(wanted):
			return invalid("Alias IP range '%s' is already being used by another resource", alias.CIDR)
		}
		n.AliasIPRanges[i].CIDR, taken = wanted.String(), append(taken, wanted)
	}
	return nil
}

// aliasesBeside returns the ranges that other VMs have in the interface's subnetwork.
func (s *Sim) aliasesBeside(vm *instance, n *nic) (ranges []netip.Prefix) {
	for link, other := range s.instances {
		for _, neighbour := range other.NetworkInterfaces {
			if link == vm.SelfLink || neighbour.Subnetwork != n.Subnetwork {
				continue
			}
			for _, alias := range neighbour.AliasIPRanges {
				ranges = append(ranges, netip.MustParsePrefix(alias.CIDR))
			}
		}
	}
	return ranges
}

// parseAlias reads a range, one address, or a size such as /28. It returns the zero Prefix for anything else.
func parseAlias(text string, within netip.Prefix, free func(netip.Prefix) bool) netip.Prefix {
	if addr, err := netip.ParseAddr(text); err == nil {
		return netip.PrefixFrom(addr, addr.BitLen())
	}
	size, bySize := strings.CutPrefix(text, "/")
	bits, err := strconv.Atoi(size)
	if !bySize || err != nil || bits <= within.Bits() || bits > 32 || !within.Addr().Is4() {
		prefix, _ := netip.ParsePrefix(text)
		return prefix
	}
	// The first block is left out, as it has the gateway.
	step := uint32(1) << (32 - bits)
	for first := binary.BigEndian.Uint32(within.Masked().Addr().AsSlice()) + step; ; first += step {
		block := netip.PrefixFrom(addrOf(first), bits)
		if free(block) || !within.Contains(block.Addr()) {
			return block
		}
	}
}

// checkAliasUpdate refuses one call that both adds and removes, which is why the provider makes two.
func checkAliasUpdate(old, next []AliasRange) error {
	hasOther := func(these, those []AliasRange) bool {
		return slices.ContainsFunc(these, func(a AliasRange) bool { return !slices.Contains(those, a) })
	}
	if hasOther(old, next) && hasOther(next, old) {
		return invalid("Cannot simultaneously add and remove alias IP ranges.")
	}
	return nil
}

package vmseries

import (
	"fmt"
	"net/netip"
	"slices"

	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

const dualStack = "IPV4_IPV6"

// checkSubnetwork makes sure that an interface's subnetwork can give it what it does not have yet.
func (n *successor) checkSubnetwork(nic tfplan.Value) {
	subnetwork := nic.At("subnetwork")
	var old tfplan.Value
	for _, other := range n.vm.Before().At("network_interface").List() {
		if tfplan.SameLink(other.At("subnetwork").Text(), subnetwork.Text()) {
			old = other
		}
	}
	gains := func(attribute string) bool {
		return nic.At(attribute).Text() != "" && nic.At(attribute).Text() != old.At(attribute).Text()
	}
	newRanges := rangesNotIn(nic, old)
	if !old.Empty() && !gains("network_ip") && !gains("stack_type") && len(newRanges) == 0 || n.writes(address.TypeSubnetwork, subnetwork.Text()) {
		return
	}

	name := subnetwork.Short()
	refuse := func(why, key string, value tfplan.Value) {
		n.refuse(why, fmt.Sprintf("Correct that interface's %s.", key), tfplan.Relative(subnetwork.String()), key, value.String())
	}
	found, outcome := n.find(regional(address.TypeSubnetwork, plain(subnetwork)))
	for _, declared := range n.all(address.TypeSubnetwork) {
		if sameLink(declared.After().At("self_link"), subnetwork) {
			found, outcome = declared.After(), answered
		}
	}
	switch {
	case outcome == failed && old.Empty():
		refuse(fmt.Sprintf("the subnetwork %s does not exist or cannot be read", name), "subnetwork", subnetwork)
		return
	case outcome != answered:
		n.unchecked = append(n.unchecked, "the subnetwork "+name)
		return
	}

	primary := found.At("ip_cidr_range")
	if ip := nic.At("network_ip"); gains("network_ip") && !isUsable(ip.Text(), primary.Text()) {
		refuse(fmt.Sprintf("%s is no usable address of the subnetwork %s (%s)", ip, name, primary), "private_ip", ip)
	}
	if has := found.At("stack_type").Text(); gains("stack_type") && nic.At("stack_type").Text() == dualStack && has != "" && has != dualStack {
		refuse(fmt.Sprintf("the subnetwork %s has no IPv6", name), "stack_type", nic.At("stack_type"))
	}
	for _, alias := range newRanges {
		if cidr := alias.At("ip_cidr_range"); alias.Known() && !liesWithin(cidr.Text(), rangeNamed(found, alias.At("subnetwork_range_name").Text())) {
			refuse(fmt.Sprintf("the alias range %s is outside the range that it names in the subnetwork %s", cidr, name), "alias_ip_ranges", cidr)
		}
	}
}

// rangesNotIn returns the alias ranges of an interface that another is not known to have.
func rangesNotIn(nic, other tfplan.Value) []tfplan.Value {
	return slices.DeleteFunc(nic.At("alias_ip_range").List(), func(alias tfplan.Value) bool {
		return alias.Known() && slices.ContainsFunc(other.At("alias_ip_range").List(), func(has tfplan.Value) bool {
			return len(tfplan.Differences("", alias, has)) == 0
		})
	})
}

// rangeNamed returns a subnetwork's secondary range, its primary one for no name, or "".
func rangeNamed(subnetwork tfplan.Value, name string) string {
	if name == "" {
		return subnetwork.At("ip_cidr_range").Text()
	}
	for _, secondary := range subnetwork.At("secondary_ip_range").List() {
		if secondary.At("range_name").Text() == name {
			return secondary.At("ip_cidr_range").Text()
		}
	}
	return ""
}

// isUsable reports whether ip is in a range, and is not among the first two or last two, which Google keeps.
func isUsable(ip, cidr string) bool {
	addr, _ := netip.ParseAddr(ip) // no range contains an invalid one
	prefix, _ := netip.ParsePrefix(cidr)
	return prefix.Contains(addr.Prev().Prev()) && prefix.Contains(addr.Next().Next())
}

// liesWithin takes an alias range, one address, or a size such as /28.
func liesWithin(alias, cidr string) bool {
	outer, err := netip.ParsePrefix(cidr)
	if err != nil || alias == "" {
		return false
	}
	if alias[0] == '/' {
		alias = outer.Addr().String() + alias
	}
	if addr, err := netip.ParseAddr(alias); err == nil {
		return outer.Contains(addr)
	}
	inner, _ := netip.ParsePrefix(alias)
	return outer.Contains(inner.Addr()) && inner.Bits() >= outer.Bits()
}

package watch

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"github.com/standpat/standpat/test/sandbox/compute"
)

// Fleets requires each fleet to keep a firewall that runs, has booted, is in its instance group,
// and holds every address and range that it should.
//
// A firewall should hold what it has both before and after a run. A run that fails shows nothing
// of what was meant, so then it should hold all that it had after the last one that succeeded.
func (w *Watch) Fleets(cloud *compute.Sim) {
	settled := map[firewall]holdings{}
	Add(w, compute.Service, cloud.Guests, func(states [][]compute.Guest, succeeded bool) []Outage {
		last := holdingsByFirewall(states[len(states)-1])
		duties := holdingsByFirewall(states[0])
		maps.Copy(duties, settled)
		for fw, now := range last {
			if had, known := duties[fw]; !known {
				duties[fw] = now
			} else if succeeded {
				duties[fw] = had.common(now)
			}
		}
		if settled = duties; succeeded {
			settled = last
		}

		fleets := make([]map[string]string, len(states))
		for i, vms := range states {
			fleets[i] = w.fleetTroubles(vms, duties)
		}
		return StaysUp(fleets, succeeded)
	})
}

// fleetTroubles says of each fleet what is wrong with every one of its firewalls, or "" if one is sound.
func (w *Watch) fleetTroubles(vms []compute.Guest, duties map[firewall]holdings) map[string]string {
	troubles, sound := map[string]string{}, map[string]string{}
	for _, vm := range vms {
		fleet := w.names.fleetOf(vm.Name)
		if trouble := cmp.Or(vm.Trouble, holdingsOf(vm).lacks(duties[firewallOf(vm)])); trouble != "" {
			troubles[fleet] = strings.TrimPrefix(troubles[fleet]+", "+vm.Name+" "+trouble, ", ")
		} else {
			sound[fleet] = ""
		}
	}
	maps.Copy(troubles, sound)
	return troubles
}

// A firewall is known by its first address, which each of its VMs has in turn.
type firewall struct{ project, subnetwork, ip string }

func firewallOf(vm compute.Guest) firewall {
	return firewall{vm.Project, vm.Interfaces[0].Subnetwork, vm.Interfaces[0].PrivateIP}
}

// holdings are the ways by which traffic reaches a firewall.
type holdings struct {
	inGroup bool
	ranges  []netip.Prefix // an address is a range of one
}

func holdingsByFirewall(vms []compute.Guest) map[firewall]holdings {
	all := map[firewall]holdings{}
	for _, vm := range vms {
		all[firewallOf(vm)] = holdingsOf(vm)
	}
	return all
}

func holdingsOf(vm compute.Guest) holdings {
	h := holdings{inGroup: len(vm.Groups) > 0}
	for _, nic := range vm.Interfaces {
		for _, ip := range []string{nic.PrivateIP, nic.PrivateIPv6, nic.PublicIP, nic.PublicIPv6} {
			if addr, err := netip.ParseAddr(ip); err == nil {
				h.ranges = append(h.ranges, netip.PrefixFrom(addr, addr.BitLen()))
			}
		}
		for _, alias := range nic.AliasRanges {
			h.ranges = append(h.ranges, netip.MustParsePrefix(alias.CIDR))
		}
	}
	return h
}

// common keeps the narrower of two ranges that overlap, so a range that is resized must stay served.
func (h holdings) common(other holdings) holdings {
	both := holdings{inGroup: h.inGroup && other.inGroup}
	for _, a := range h.ranges {
		for _, b := range other.ranges {
			if a.Overlaps(b) {
				both.ranges = append(both.ranges, slices.MaxFunc([]netip.Prefix{a, b}, func(p, q netip.Prefix) int { return p.Bits() - q.Bits() }))
			}
		}
	}
	return both
}

// lacks names a duty that h does not meet, or returns "".
func (h holdings) lacks(duties holdings) string {
	if duties.inGroup && !h.inGroup {
		return "is out of its instance group"
	}
	for _, duty := range duties.ranges {
		if !slices.ContainsFunc(h.ranges, func(p netip.Prefix) bool { return p.Bits() <= duty.Bits() && p.Contains(duty.Addr()) }) {
			return "lacks " + duty.String()
		}
	}
	return ""
}

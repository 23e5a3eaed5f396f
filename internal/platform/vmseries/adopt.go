package vmseries

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/standpat/standpat/internal/adopt"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/text/prose"
)

// Adopt takes over the firewalls that the vendor's module made.
var Adopt = adopt.Platform{Name: address.VMSeries, Section: adoptFirewalls}

func adoptFirewalls(a *adopt.Adoption) adopt.Mapping {
	a.ExplainLeft(address.TypeInstance, "not made by the vendor's vmseries module")
	var firewalls []*oldFirewall
	keys := adopt.Names{}
	for _, f := range findFirewalls(a) {
		from := cmp.Or(f.vm.Module, f.vm.Address())
		if err := f.read(); err != nil {
			a.Refuse(from, err, f.module...)
			continue
		}
		f.key = keys.Key(address.Firewall, f.props.Name, f.vm)
		f.props.Name = adopt.UnlessDefault(f.props.Name, f.key)
		a.Take(address.Firewall.Named(f.key), from, f.parts...)
		a.ForgetModule(f.vm.Call, isVendorPart)
		firewalls = append(firewalls, f)
	}
	if len(firewalls) == 0 {
		return nil
	}
	sortMetadata(a, firewalls)
	warnOfFollowers(a)

	var section, fleets adopt.Mapping
	if project := firewalls[0].props.Project; !slices.ContainsFunc(firewalls, func(f *oldFirewall) bool { return f.props.Project != project }) {
		section.Set("project", project)
		for _, f := range firewalls {
			f.props.Project = ""
		}
	}
	keys = adopt.Names{}
	for _, peers := range groupIntoFleets(firewalls) {
		call := peers[0].vm.Call
		fleets.Set(keys.Claim(cmp.Or(adopt.Slug(call[strings.LastIndexByte(call, '.')+1:]), "fleet")), fleetSection(peers))
	}
	section.Set("fleets", fleets)
	return section
}

// warnOfFollowers tells of what finds a VM by its name, which a redeploy changes.
func warnOfFollowers(a *adopt.Adoption) {
	var found []string
	for _, resourceType := range slices.Sorted(maps.Keys(followers)) {
		for _, r := range a.OfType(resourceType) {
			if r.IsSet(followers[resourceType]) {
				found = append(found, r.Address())
			}
		}
	}
	note := "Before the first redeploy, look for routes with next_hop_instance and for target instances.\n" +
		"They follow a VM by its name, which a redeploy changes. Point them at its IP or at a load balancer."
	if len(found) > 0 {
		note += "\nThis state has " + prose.Some(found) + "."
	}
	a.Note("%s", note)
}

// followers has the attribute by which each of these resource types names a VM.
var followers = map[string]string{
	"google_compute_route":           "next_hop_instance",
	"google_compute_target_instance": "instance",
	"google_compute_target_pool":     "instances",
}

// groupIntoFleets puts firewalls together that come from one module block or share a network. A state does
// not say who backs whom up, and too large a fleet only makes upgrades slower.
func groupIntoFleets(firewalls []*oldFirewall) [][]*oldFirewall {
	var fleets [][]*oldFirewall
	for left := slices.Clone(firewalls); len(left) > 0; {
		peers := []*oldFirewall{left[0]}
		left = left[1:]
		for i := 0; i < len(peers); i++ {
			left = slices.DeleteFunc(left, func(f *oldFirewall) bool {
				related := f.vm.Call == peers[i].vm.Call ||
					slices.ContainsFunc(f.networks, func(network string) bool { return slices.Contains(peers[i].networks, network) })
				if related {
					peers = append(peers, f)
				}
				return related
			})
		}
		fleets = append(fleets, peers)
	}
	return fleets
}

// fleetSection returns the settings that the peers share, and below them what is each one's own.
func fleetSection(peers []*oldFirewall) adopt.Mapping {
	own := make([]adopt.Mapping, len(peers))
	for i, f := range peers {
		own[i] = adopt.MappingOf(f.props)
	}
	// A firewall that is added later must not inherit these.
	shared := adopt.ExtractShared(own, "name", "zone", "private_ips", "import")

	var firewalls adopt.Mapping
	for i, f := range peers {
		firewalls.Set(f.key, own[i])
	}
	shared.Set("firewalls", firewalls)
	return shared
}

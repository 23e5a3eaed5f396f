package vmseries

import (
	"cmp"
	"slices"
	"strings"

	"github.com/standpat/standpat/config"
	"github.com/standpat/standpat/constructs/vmseries"
	"github.com/standpat/standpat/internal/adopt"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/model/panos"
	"github.com/standpat/standpat/internal/text/prose"
)

// Adopt takes over the firewalls that the vendor's module made, and what stands around them.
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
		a.Take(address.Firewall.Named(f.key), from, f.parts...)
		a.ForgetModule(f.vm.Call, isVendorPart)
		for _, r := range f.unused {
			a.ExplainUnneeded(r, "the VM has another address, so release this one ("+adopt.Peek[storedAddress](r).Name+") afterwards")
		}
		firewalls = append(firewalls, f)
	}
	if len(firewalls) == 0 {
		return nil
	}
	sortMetadata(a, firewalls)
	warnOfFollowers(a, firewalls)
	explainGivenIPs(a, firewalls)
	explainBuckets(a, firewalls)

	fleets := nameFleets(groupIntoFleets(firewalls, backendGroups(a)))
	props := adoptHub(a, firewalls)
	section := adopt.MappingOf(config.VMSeries{
		Project: props.Project, Region: props.Region,
		Networks: props.Networks, LoadBalancers: props.LoadBalancers, ServiceAccounts: props.ServiceAccounts,
	})
	var written adopt.Mapping
	for _, peers := range fleets {
		written.Set(peers[0].props.Fleet, fleetSection(peers, props.Firewalls))
	}
	section.Set("fleets", written)
	return section
}

// nameFleets gives each firewall its fleet, which is named after their module block.
func nameFleets(fleets [][]*oldFirewall) [][]*oldFirewall {
	names := adopt.Names{}
	for _, peers := range fleets {
		call := peers[0].vm.Call
		name := names.Claim(cmp.Or(adopt.Slug(call[strings.LastIndexByte(call, '.')+1:]), "fleet"))
		for _, f := range peers {
			f.props.Fleet = name
		}
	}
	return fleets
}

// explainBuckets tells of the files that the firewalls boot from. A state does not hold all their content.
func explainBuckets(a *adopt.Adoption, firewalls []*oldFirewall) {
	if !slices.ContainsFunc(firewalls, func(f *oldFirewall) bool { return f.props.BootstrapOptions[panos.Bucket] != "" }) {
		return
	}
	for _, resourceType := range []string{address.TypeBucket, address.TypeReader, address.TypeFile} {
		a.ExplainLeft(resourceType, "bootstrap files stay in the old root")
	}
	a.Note("Keep the bootstrap bucket. A redeployed firewall boots from its files, so first put into them\n" +
		"whatever was changed on the firewalls by hand, such as the address of an external load balancer.")
}

// warnOfFollowers tells of what finds a VM by its name, which a redeploy changes.
func warnOfFollowers(a *adopt.Adoption, firewalls []*oldFirewall) {
	var found []string
	for _, r := range a.Resources {
		attribute, follows := followers[r.Type]
		if follows && r.IsSet(attribute) && !slices.ContainsFunc(firewalls, func(f *oldFirewall) bool { return slices.Contains(f.parts, r) }) {
			found = append(found, r.Address())
		}
	}
	note := "Before the first redeploy, look for what follows a VM by its name, which a redeploy changes:\n" +
		"routes with next_hop_instance, target instances, target pools, endpoint groups, and instance groups made outside the module.\n" +
		"Each would lose the firewall for good. Send that traffic to its IP, or through a load balancer in this config."
	if len(found) > 0 {
		note += "\nThis state has " + prose.Some(found) + "."
	}
	a.Note("%s", note)
}

// followers has the attribute by which each of these resource types names a VM.
var followers = map[string]string{
	address.TypeRoute:                  "next_hop_instance",
	address.TypeInstanceGroup:          "instances",
	address.TypeMembership:             "instance",
	"google_compute_network_endpoint":  "instance",
	"google_compute_network_endpoints": "network_endpoints",
	"google_compute_target_instance":   "instance",
	"google_compute_target_pool":       "instances",
}

// explainGivenIPs tells of the public addresses that a config names as reserved elsewhere.
func explainGivenIPs(a *adopt.Adoption, firewalls []*oldFirewall) {
	var found []string
	for _, f := range firewalls {
		for _, nic := range f.props.NetworkInterfaces {
			ipv6, _, _ := strings.Cut(nic.PublicIPv6, "/")
			for _, ip := range []string{nic.PublicIP, ipv6} {
				if r := f.reservationOf(ip); r != nil {
					a.ExplainOneLeft(r, address.Firewall.Named(f.key).String()+" has this address, so keep it")
				} else if ip != "" {
					found = append(found, ip)
				}
			}
		}
	}
	if len(found) > 0 {
		a.Note("Make sure that each of these public addresses is reserved, as this state does not show it: %s.\n"+
			"An ephemeral one goes with its VM, and the next VM could then not be made.", strings.Join(found, ", "))
	}
}

// groupIntoFleets puts firewalls together that come from one module block or share a network, unless the
// load balancers show that each has other peers. Too large a fleet only makes upgrades slower.
func groupIntoFleets(firewalls []*oldFirewall, balanced [][]link) [][]*oldFirewall {
	// shareBalancer reports whether some load balancer with several backends has all of these.
	shareBalancer := func(some ...*oldFirewall) bool {
		return slices.ContainsFunc(balanced, func(groups []link) bool {
			return len(groups) > 1 && !slices.ContainsFunc(some, func(f *oldFirewall) bool { return !slices.Contains(groups, f.group) })
		})
	}
	var fleets [][]*oldFirewall
	for left := slices.Clone(firewalls); len(left) > 0; {
		peers := []*oldFirewall{left[0]}
		left = left[1:]
		for i := 0; i < len(peers); i++ {
			left = slices.DeleteFunc(left, func(f *oldFirewall) bool {
				related := f.vm.Call == peers[i].vm.Call ||
					slices.ContainsFunc(f.networks, func(network link) bool { return slices.Contains(peers[i].networks, network) })
				if shareBalancer(f) && shareBalancer(peers[i]) {
					related = shareBalancer(f, peers[i])
				}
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
func fleetSection(peers []*oldFirewall, props map[string]vmseries.Props) adopt.Mapping {
	own := make([]adopt.Mapping, len(peers))
	for i, f := range peers {
		p := props[f.key]
		p.Name = adopt.UnlessDefault(p.Name, f.key)
		own[i] = adopt.MappingOf(p)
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

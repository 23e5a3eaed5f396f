package vmseries

import (
	"cmp"
	"maps"
	"net/netip"
	"slices"

	"github.com/standpat/standpat/internal/model/token"
	"github.com/standpat/standpat/internal/text/problem"
)

// Conflicts reports the names and IP addresses that are used twice among firewalls, which are given
// by their keys. Each problem's path starts with a key. [New] makes the same check in its stack.
func Conflicts(firewalls map[string]Props) error {
	var problems problem.List
	taken := claims{}
	for _, key := range slices.Sorted(maps.Keys(firewalls)) {
		props := firewalls[key]
		props.Name = cmp.Or(props.Name, key)
		problems.Nest(problem.At(key), taken.add(key, props))
	}
	return problems.Err()
}

// A claim is something that can be had only once within a project, a region, a zone or a subnetwork.
type claim struct{ what, value, within string }

// claims has the firewall that made each claim.
type claims map[claim]claimant

type claimant struct{ key, name string }

// add records the claims of a firewall, unless one of them is taken.
func (c claims) add(key string, p Props) error {
	var problems problem.List
	own := claims{}
	take := func(path problem.Path, wanted claim, remedy string) bool {
		if wanted.value == "" || !token.Known(wanted.value) {
			return true
		}
		if holder := cmp.Or(c[wanted], own[wanted]); holder.key != "" {
			problems.Add(path, "the %s %s is already used by firewall/%s; %s", wanted.what, wanted.value, holder.key, remedy)
			return false
		}
		own[wanted] = claimant{key, p.Name}
		return true
	}

	// Firewalls in different zones may be given one name, but a suffix must not make them meet in any.
	takeName := func(path problem.Path, name, remedy string) bool {
		wanted := claim{"name", name, p.Project}
		return c[wanted].name == p.Name || take(path, wanted, remedy)
	}
	const rename = "choose another name or suffix for one of them"
	// The plain name stays taken under a suffix: the VM had it before, and may have it until this apply.
	ownName := take(problem.At("name"), claim{"name", p.Name, p.Project + "/" + p.Zone}, rename) && takeName(problem.At("name"), p.Name, rename)
	if ownName && p.Lifecycle.Redeploy != "" {
		takeName(problem.At("redeploy"), p.vmName(), "choose another suffix")
	}
	for _, r := range p.reservations() {
		if ownName || !r.derived {
			take(problem.At("network_interfaces", r.nic, r.nameKey), claim{"address name", r.name, p.Project + "/" + p.region()}, "give each address its own")
		}
	}

	const remedy = "give each interface its own"
	for i, nic := range p.NetworkInterfaces {
		// Two VPCs may use one range, but no VM can be in both.
		ip, path := p.privateIP(i)
		subnetwork, _ := p.subnetwork(i)
		if take(path, claim{"address", ip, key}, remedy) {
			take(path, claim{"address", ip, subnetwork}, remedy)
		}
		for j, alias := range nic.AliasIPRanges {
			at := problem.At("network_interfaces", i, "alias_ip_ranges", j, "ip_cidr_range")
			if prefix := alias.prefix(); prefix.IsSingleIP() {
				take(at, claim{"address", prefix.Addr().String(), subnetwork}, remedy)
			} else if prefix.IsValid() {
				take(at, claim{"range", prefix.String(), subnetwork}, remedy)
			}
		}
		take(problem.At("network_interfaces", i, "public_ip"), claim{"public address", nic.PublicIP, ""}, remedy)
		if prefix, err := netip.ParsePrefix(nic.PublicIPv6); err == nil {
			take(problem.At("network_interfaces", i, "public_ipv6"), claim{"public range", prefix.String(), ""}, remedy)
		}
	}

	if problems == nil {
		maps.Copy(c, own)
	}
	return problems.Err()
}

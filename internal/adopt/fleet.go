package adopt

import (
	"cmp"
	"slices"
	"strings"

	"github.com/standpat/standpat/internal/model/address"
)

// adoptFirewalls returns the vmseries section.
func (a *Adoption) adoptFirewalls() mapping {
	var firewalls []*firewall
	keys := names{}
	for _, f := range a.findFirewalls() {
		from := cmp.Or(f.vm.Module, f.vm.Address())
		if err := f.read(); err != nil {
			a.refuse(from, err, f.module...)
			continue
		}
		f.key = keys.key(address.Firewall, f.props.Name, f.vm)
		f.props.Name = unlessDefault(f.props.Name, f.key)
		a.adopt(address.Firewall.Named(f.key), from, f.parts...)
		a.modules, firewalls = append(a.modules, f.vm.Call), append(firewalls, f)
	}
	if len(firewalls) == 0 {
		return nil
	}
	a.sortMetadata(firewalls)

	var section, fleets mapping
	if project := firewalls[0].props.Project; !slices.ContainsFunc(firewalls, func(f *firewall) bool { return f.props.Project != project }) {
		section.set("project", project)
		for _, f := range firewalls {
			f.props.Project = ""
		}
	}
	keys = names{}
	for _, peers := range fleetsOf(firewalls) {
		call := peers[0].vm.Call
		fleets.set(keys.claim(cmp.Or(slug(call[strings.LastIndexByte(call, '.')+1:]), "fleet")), fleet(peers))
	}
	section.set("fleets", fleets)
	return section
}

// fleetsOf puts firewalls together that come from one module block or share a network. A state does
// not say who backs whom up, and too large a fleet only makes upgrades slower.
func fleetsOf(firewalls []*firewall) [][]*firewall {
	var fleets [][]*firewall
	for left := slices.Clone(firewalls); len(left) > 0; {
		peers := []*firewall{left[0]}
		left = left[1:]
		for i := 0; i < len(peers); i++ {
			left = slices.DeleteFunc(left, func(f *firewall) bool {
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

// fleet returns the settings that the peers share, and below them what is each one's own.
func fleet(peers []*firewall) mapping {
	own := make([]mapping, len(peers))
	for i, f := range peers {
		own[i] = mappingOf(f.props)
	}
	// A firewall that is added later must not inherit these.
	shared := hoist(own, "name", "zone", "private_ips", "import")

	var firewalls mapping
	for i, f := range peers {
		firewalls.set(f.key, own[i])
	}
	shared.set("firewalls", firewalls)
	return shared
}

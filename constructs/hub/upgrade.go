package hub

import (
	"cmp"
	"time"

	"github.com/standpat/standpat/constructs/internal/emit"
	"github.com/standpat/standpat/constructs/vmseries"
	"github.com/standpat/standpat/internal/text/prose"
)

const defaultDrain = vmseries.Drain(5 * time.Minute)

// upgrade returns the firewall's settings, with a drain if it is behind a load balancer.
func (f *firewall) upgrade() *vmseries.Upgrade {
	if !f.balanced {
		return f.Upgrade
	}
	upgrade := *cmp.Or(f.Upgrade, &vmseries.Upgrade{})
	upgrade.Drain = cmp.Or(upgrade.Drain, new(defaultDrain))
	return &upgrade
}

// addUpgradeSettings gives a backend service what its fleet's upgrades rely on.
func (b *balancer) addUpgradeSettings(service emit.Block) {
	f := b.firewalls[0] // the checks require its peers to have the same drain and ha
	service["connection_draining_timeout_sec"] = int(time.Duration(*f.upgrade().Drain) / time.Second)
	if f.HA { // or connections would stay with the member that has become passive
		service["connection_tracking_policy"] = emit.Block{
			"tracking_mode": "PER_SESSION", "connection_persistence_on_unhealthy_backends": "NEVER_PERSIST",
		}
	}
}

// upgrades checks the settings that the firewalls of a fleet must share.
func (c *checker) upgrades() {
	fleets := map[string][]*firewall{}
	for _, f := range inOrder(c.firewalls) {
		fleets[f.Fleet] = append(fleets[f.Fleet], f)
	}
	for _, fleet := range inOrder(fleets) {
		first := fleet[0]
		if first.HA && len(fleet) != 2 {
			c.errors.Add(first.at().At("ha"), "an active/passive pair has two firewalls, and this fleet has %s; give each pair a fleet of its own, or remove ha",
				prose.Count(len(fleet), "firewall"))
		}
		for _, f := range fleet[1:] {
			if f.HA != first.HA {
				c.errors.Add(f.at().At("ha"), "firewall/%s and firewall/%s are peers, and only one has ha; set it on their fleet", first.key, f.key)
			}
			if f.balanced && *f.upgrade().Drain != *first.upgrade().Drain {
				c.errors.Add(f.at().At("upgrade", "drain"), "a load balancer has one draining timeout, and firewall/%s drains for %s where firewall/%s drains for %s; set it on their fleet",
					first.key, first.upgrade().Drain, f.key, f.upgrade().Drain)
			}
		}
	}
}

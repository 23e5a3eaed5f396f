package history

import (
	"fmt"

	"github.com/standpat/standpat/test/sandbox/panos"
	"github.com/standpat/standpat/test/sandbox/watch"
	"github.com/standpat/standpat/test/story"
)

// panosFaults are by the names of the steps that start them.
var panosFaults = map[string]panos.Fault{
	"wrong password":       panos.WrongPassword,
	"expired auth key":     panos.ExpiredAuthKey,
	"failed commit":        panos.FailedCommit,
	"never boots":          panos.NeverBoots,
	"unclear deactivation": panos.UnclearDeactivation,
	"lost deactivation":    panos.LostDeactivation,
	"refused deactivation": panos.RefusedDeactivation,
}

// hub is a fleet behind load balancers, with an upgrade block and the simulated PAN-OS. It always has fw-a and fw-b.
var hub = platform{
	name: "hub",
	requests: changes{
		"bump fw-a":    firewalls.requests["bump fw-a"],
		"bump fw-b":    firewalls.requests["bump fw-b"],
		"bump all":     firewalls.requests["bump all"],
		"machine type": firewalls.requests["machine type"],
	},
	edits: changes{
		"image":  cycle(fleet+"image", story.FirstImage, story.NextImage),
		"labels": firewalls.edits["labels"],
		"drain":  cycle(fleet+"upgrade.drain", "1s", "2s"),
		"after":  toggle(fleet+"upgrade.after", `["true"]`),
		"fw-c":   object("firewall/fw-c", members+"fw-c", "{zone: us-east1-d, private_ips: [10.40.1.4, 127.0.1.4, 10.40.2.4]}"),
	},
	byHand: changes{
		"stop fw-a":    firewalls.byHand["stop fw-a"],
		"delete fw-b":  firewalls.byHand["delete fw-b"],
		"ungroup fw-a": firewalls.byHand["ungroup fw-a"],
		"ungroup fw-b": firewalls.byHand["ungroup fw-b"],
	},
	troubles:     hubTroubles(),
	onlyStandpat: true,
	otherRun:     "roll",
	writes:       12,

	prepare: func(s *site) {
		s.Write(configFile, s.Read(story.NewUpgrade(s.owner, s.Sandbox, story.UpgradeOptions{}).File))
		s.put(fleet+"lifecycle", s.decode("{allow_restart: true}"))
		s.put(fleet+"health.timeout", "8s")
	},
	mend: func(s *site) {
		firewalls.mend(s)
		for _, fault := range panosFaults {
			s.PANOS.SetFault(fault, false)
		}
	},
	observe: observeHub,
	amiss:   hubAmiss,
}

func hubTroubles() changes {
	troubles := changes{"sicken fw-a": firewalls.troubles["sicken fw-a"], "stockout": firewalls.troubles["stockout"]}
	for name, fault := range panosFaults {
		troubles[name] = func(s *site) { s.PANOS.SetFault(fault, true) }
	}
	return troubles
}

// observeHub checks that no run costs a connection, nor a credit unless the operator has accepted a refusal.
func observeHub(s *site, r run) (allowed []string, check func() string) {
	_, keptVMs := observeFirewalls(s, r)
	traffic, lostBefore := watch.Connections(s.Compute, story.Drain), s.PANOS.Credits().Lost
	s.owner.Cleanup(func() { traffic.Stop() })
	return nil, func() string {
		if counts := traffic.Stop(); counts.Failed+counts.Cut > 0 {
			return fmt.Sprintf("the connections were %+v: %q", counts, traffic.Troubles())
		}
		if s.PANOS.Credits().Lost > lostBefore && len(r.accepted) == 0 {
			return "a VM was deleted with its licence"
		}
		return keptVMs()
	}
}

func hubAmiss(s *site) string {
	for _, key := range s.keys(members) {
		if name := s.fullName(members, key); !s.PANOS.Firewall(name).Ready {
			return "PAN-OS is not ready on " + name
		}
	}
	return firewallsAmiss(s)
}

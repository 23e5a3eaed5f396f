package panos

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// The states of a member of a pair.
const (
	initial   = "initial"
	passive   = "passive"
	active    = "active"
	suspended = "suspended"
)

// Pair makes two firewalls an active/passive pair. A firewall is the name of a VM without its suffix. If both
// are ready at once, the first becomes active. A failover takes no time here, where real probes need seconds to follow it.
func (s *Sim) Pair(first, second string) {
	s.locked(func() {
		s.pairs = append(s.pairs, [2]string{first, second})
		s.elect()
	})
}

// members returns those of a pair that have a VM.
func (s *Sim) members(pair [2]string) (members []*firewall) {
	for _, name := range pair {
		for vm, f := range s.firewalls {
			if strings.HasPrefix(vm+"-", name+"-") {
				members = append(members, f)
			}
		}
	}
	return members
}

// peerOf returns nil unless the other member runs far enough to be heard.
func (s *Sim) peerOf(f *firewall) *firewall {
	for _, pair := range s.pairs {
		members := s.members(pair)
		if i := slices.Index(members, f); i >= 0 && len(members) == 2 && members[1-i].stage() >= up {
			return members[1-i]
		}
	}
	return nil
}

// elect gives the members of each pair their states after a change.
func (s *Sim) elect() {
	for _, pair := range s.pairs {
		members := s.members(pair)
		for _, f := range members {
			switch {
			case f.ha == suspended:
			case !f.ready():
				f.ha = initial
			case f.ha == "" || f.ha == initial:
				f.ha, f.syncAsks, f.succeeds = passive, 2, ""
			}
		}
		leader := slices.IndexFunc(members, func(f *firewall) bool { return f.ha == active })
		if next := slices.IndexFunc(members, func(f *firewall) bool { return f.ha == passive }); leader < 0 && next >= 0 {
			s.promote(members[next], pair)
		} else if leader >= 0 {
			s.leaders[pair] = members[leader].name
		}
	}
}

func (s *Sim) promote(f *firewall, pair [2]string) {
	if s.synced(f) {
		f.succeeds = s.leaders[pair]
	}
	f.ha, f.syncAsks, s.leaders[pair] = active, 0, f.name
	s.event(f, active)
}

func (s *Sim) synced(f *firewall) bool {
	return (f.ha == active || f.ha == passive) && f.syncAsks == 0 && !s.faults[BrokenSync]
}

func (s *Sim) showHA(f *firewall) reply {
	if f.ha == "" {
		return result("<enabled>no</enabled>")
	}
	peer := s.peerOf(f)
	connection, peerState, stateSync, configSync := "down", "unknown", "Unknown", "not synchronized"
	if peer != nil {
		connection, peerState = "up", peer.ha
		if s.synced(f) && s.synced(peer) {
			stateSync = "Complete"
		}
		if peer.version == f.version {
			configSync = "synchronized"
		}
	}
	for _, member := range []*firewall{f, cmp.Or(peer, f)} {
		member.syncAsks = max(0, member.syncAsks-1)
	}
	return result(fmt.Sprintf(`<enabled>yes</enabled>
<group><mode>Active-Passive</mode>
<local-info><version>1</version><state>%s</state><mode>Active-Passive</mode><priority>100</priority><preemptive>%s</preemptive>
<state-sync>%s</state-sync><state-sync-type>ip</state-sync-type><build-rel>%s</build-rel></local-info>
<peer-info><conn-ha1><conn-status>%[5]s</conn-status></conn-ha1><conn-status>%[5]s</conn-status><state>%s</state><priority>100</priority></peer-info>
<running-sync>%s</running-sync><running-sync-enabled>yes</running-sync-enabled></group>`,
		f.ha, yesNo(s.faults[Preemption]), stateSync, f.version, connection, peerState, configSync))
}

// setHA suspends a member whatever its peer can do, as PAN-OS does.
func (s *Sim) setHA(f *firewall, wanted string) reply {
	switch {
	case f.ha == "":
		return failure("HA not enabled")
	case wanted == suspended:
		f.ha = suspended
	case f.ha == suspended:
		f.ha = initial
	}
	s.elect()
	return result("Successfully changed HA state to " + wanted)
}

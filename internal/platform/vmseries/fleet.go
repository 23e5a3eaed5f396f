package vmseries

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/text/prose"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

func running(vm *tfplan.Resource) bool {
	status := vm.Before().At("current_status").Text()
	return vm.Exists() && (status == "RUNNING" || status == "")
}

// outage says why a firewall carries no traffic now, or returns "".
func (j *judge) outage(s *guard.Subject) string {
	vm := s.Main()
	switch {
	case vm == nil && s.Configured:
		return "" // the plan is partial
	case !vm.Exists():
		return "has no VM"
	case !running(vm):
		return "is not running"
	case j.isOutOfGroup(s):
		return "is out of its instance group"
	case j.lacksPublicIP(s):
		return "lacks its public IP"
	default:
		return ""
	}
}

// lacksPublicIP reports whether the plan gives a VM back an address that the last apply left it with.
func (j *judge) lacksPublicIP(s *guard.Subject) bool {
	return slices.ContainsFunc(applied(j.Plan, j.Intent, s.Report.Object).At("public_ips").Texts(), func(ip string) bool {
		isIt := func(other tfplan.Value) bool { return ip != "" && other.Text() == ip }
		return slices.ContainsFunc(publicIPsOf(s.Main().After()), isIt) && !slices.ContainsFunc(publicIPsOf(s.Main().Before()), isIt)
	})
}

// isOutOfGroup reports whether a firewall's instance group exists, and the VM has yet to join it.
func (j *judge) isOutOfGroup(s *guard.Subject) bool {
	group := s.One(address.TypeInstanceGroup)
	joins := s.One(address.TypeMembership).Is(tfplan.Create) || j.isInTurn(s)
	return group.Exists() && joins && !hasMember(group.Before(), s.Main().Before())
}

func hasMember(group, vm tfplan.Value) bool {
	return slices.ContainsFunc(group.At("instances").Texts(), func(link string) bool { return tfplan.SameLink(link, vm.At("self_link").Text()) })
}

// isNew reports whether nothing of a firewall has ever been made.
func (j *judge) isNew(s *guard.Subject) bool {
	return s.Main().Is(tfplan.Create) && !j.Plan.Vanished(s.Main()) && !slices.ContainsFunc(s.Resources, (*tfplan.Resource).Exists)
}

// mayServe reports whether a firewall may be carrying traffic. One that is out of its group may
// still be the next hop of a route, unless it is a failed create.
func mayServe(s *guard.Subject) bool {
	return running(s.Main()) && (!s.Report.Down || !s.Main().Tainted)
}

// fleetsOf returns the fleet that a firewall is to be in, and the one that the state has it in.
// Until the apply is over, it still backs up a fleet that it is leaving. The name may be "".
func (j *judge) fleetsOf(s *guard.Subject) []string {
	var fleets []string
	if s.Configured {
		fleets = append(fleets, s.Report.Fleet)
	}
	if former, ok := appliedFleet(j.Plan, j.Intent, s.Report.Object); ok {
		fleets = append(fleets, former)
	}
	return slices.Compact(fleets)
}

// changeOfFleet shows a move to another fleet, which changes no resource but does change whose peer a firewall is.
func (j *judge) changeOfFleet(s *guard.Subject) {
	former, recorded := appliedFleet(j.Plan, j.Intent, s.Report.Object)
	if !recorded || former == s.Report.Fleet {
		return
	}
	s.Report.Changes = append(s.Report.Changes, guard.Change{Attribute: "fleet", Before: cmp.Or(former, tfplan.Absent), After: cmp.Or(s.Report.Fleet, tfplan.Absent)})
	if s.Report.Action == guard.None {
		s.Report.Action = guard.Move
	}
}

// fleets keeps a peer up for each firewall that goes down.
func (j *judge) fleets() {
	fleets := map[string][]*guard.Subject{}
	var staying, leaving []*guard.Subject
	for _, s := range j.Subjects {
		switch {
		case s.Report.Object.Kind != address.Firewall:
		case s.Main().Is(tfplan.Delete):
			leaving = append(leaving, s)
		case s.Configured && s.Main().Stays():
			staying = append(staying, s)
			for _, fleet := range j.fleetsOf(s) {
				fleets[fleet] = append(fleets[fleet], s)
			}
		}
	}
	for _, fleet := range slices.Sorted(maps.Keys(fleets)) {
		j.fleet(fleet, fleets[fleet])
	}
	for _, s := range slices.Concat(staying, leaving) {
		var peers []*guard.Subject
		for _, fleet := range j.fleetsOf(s) {
			peers = append(peers, guard.Where(fleets[fleet], func(other *guard.Subject) bool { return other != s && !slices.Contains(peers, other) })...)
		}
		if len(j.fleetsOf(s)) == 0 {
			peers = staying // the state does not say which fleet it served, so it may be any
		}
		for _, peer := range peers {
			s.Report.Peers = append(s.Report.Peers, peer.Report.Object)
		}
		if s.Main().Is(tfplan.Delete) {
			j.retirement(s, staying)
			j.lastOneUp(s, peers)
		}
	}
}

// lastOneUp keeps a retirement from leaving a fleet with nothing but firewalls that are down.
func (j *judge) lastOneUp(old *guard.Subject, peers []*guard.Subject) {
	var outages []string
	for _, peer := range peers {
		if !peer.Report.Down {
			return
		}
		outages = append(outages, peer.String()+" "+peer.Report.Outage)
	}
	if len(peers) > 0 && mayServe(old) {
		j.Refuse(lastOfItsFleet(j.Result, old.String(), prose.Some(outages)), old.Main().Identity())
	}
}

func lastOfItsFleet(result *guard.Result, firewall, outages string) guard.Refusal {
	return guard.Refusal{
		Kind:    lastFirewall,
		Objects: []string{firewall},
		Cause:   fmt.Sprintf("%s would be deleted while %s, so nothing would carry its fleet's traffic.", firewall, outages),
		Remedy:  fmt.Sprintf("Keep %s in the %s until a peer is up and healthy, and retire it then.", firewall, result.Source()),
	}
}

// takesTooManyDown reports whether two firewalls go down at once, or one that is up goes while another is down.
func takesTooManyDown(going, down []*guard.Subject) bool {
	return len(going) > 1 || len(going) == 1 && !going[0].Report.Down && len(down) > 0
}

func (j *judge) fleet(name string, members []*guard.Subject) {
	going := guard.Where(members, func(s *guard.Subject) bool { return s.Report.GoesDown && mayServe(s) })
	down := guard.Where(members, func(s *guard.Subject) bool { return s.Report.Down && !slices.Contains(going, s) })
	if len(going)+len(down) < len(members) {
		// A fleet that grows has lost nothing, as long as one of its firewalls stays up.
		down = slices.DeleteFunc(down, j.isNew)
	}
	if !takesTooManyDown(going, down) {
		return
	}

	refusal := guard.Refusal{Kind: fleetOutage, Objects: guard.Names(slices.Concat(going, down)), Stageable: true}
	refusal.Cause = fmt.Sprintf("%s of the fleet %s would go down", prose.Some(guard.Names(going)), cmp.Or(name, "with no name"))
	if len(going) > 1 {
		refusal.Cause += " at the same time"
	}
	var outages, stuck []string
	for _, s := range down {
		outages = append(outages, s.String()+" "+s.Report.Outage)
		if !s.Main().Made() && !running(s.Main()) {
			stuck = append(stuck, s.String())
		}
	}
	if len(down) > 0 {
		refusal.Cause += " while " + prose.Some(outages)
	}
	refusal.Cause += "."
	refusal.Remedy, refusal.Command = "To take them one at a time, run:", rollCommand
	if len(stuck) > 0 {
		refusal.Stageable, refusal.Command = false, ""
		refusal.Remedy = fmt.Sprintf("First start %s, or redeploy what is down.", prose.Some(stuck))
	}
	j.Refuse(refusal, identities(going)...)
}

// retirement keeps the deletion of a firewall apart from all else that takes one down, since the
// config no longer says whose peer it was.
func (j *judge) retirement(old *guard.Subject, staying []*guard.Subject) {
	busy := guard.Where(staying, func(s *guard.Subject) bool {
		return s.Report.GoesDown || s.Main().Is(tfplan.Create) && !j.isNew(s) && mayServe(old)
	})
	if len(busy) > 0 {
		j.Refuse(guard.Refusal{
			Kind:    retireDuringOutage,
			Objects: guard.Names(append([]*guard.Subject{old}, busy...)),
			Cause:   fmt.Sprintf("%s would be deleted in the apply that rebuilds or restarts %s, and may be the peer that carries the traffic meanwhile.", old, prose.Some(guard.Names(busy))),
			Remedy:  fmt.Sprintf("Make two applies of it: keep %s in the %s for one, and retire it in the other.", old, j.Result.Source()),
		}, identities(append(busy, old))...)
	}
	for _, s := range staying {
		if taken := takesOver(s, old); taken != "" {
			j.Refuse(guard.Refusal{
				Kind:    createFirst,
				Objects: []string{s.String(), old.String()},
				Cause:   fmt.Sprintf("%s would be created with the %s, which %s still has: Terraform does not wait for the one to go before it makes the other.", s, taken, old),
				Remedy:  fmt.Sprintf("If it is the same firewall, give it back the key %s. If not, retire %s in an apply of its own first.", old.Report.Object.Key, old),
			}, old.Main().Identity())
		}
	}
}

// takesOver returns a name or an IP that s would be given and that old has, or "".
func takesOver(s, old *guard.Subject) string {
	same := func(made, gone *tfplan.Resource, attributes ...string) bool {
		return !slices.ContainsFunc(attributes, func(name string) bool {
			text := made.After().At(name).Text()
			return text == "" || !tfplan.SameLink(text, gone.Before().At(name).Text())
		})
	}
	for _, made := range s.Resources {
		for _, gone := range old.All(made.Type) {
			switch {
			case !made.Made():
			case made.Type == address.TypeIP && same(made, gone, "address", "subnetwork"):
				return "IP " + made.After().At("address").String()
			case made.Type == address.TypeInstance && same(made, gone, "name", "zone", "project"):
				return "name " + made.After().At("name").String()
			}
		}
	}
	return ""
}

func identities(subjects []*guard.Subject) []string {
	var identities []string
	for _, s := range subjects {
		identities = append(identities, s.Main().Identity())
	}
	return identities
}

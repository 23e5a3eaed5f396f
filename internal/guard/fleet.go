package guard

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/text/prose"
)

func running(vm *resource) bool {
	status := vm.before().at("current_status").text()
	return vm.exists() && (status == "RUNNING" || status == "")
}

// outage says why a firewall carries no traffic now, or returns "".
func (j *judge) outage(s *subject) string {
	vm, group := s.main(), s.one(address.TypeInstanceGroup)
	switch {
	case vm == nil && s.configured:
		return "" // the plan is partial
	case !vm.exists():
		return "has no VM"
	case !running(vm):
		return "is not running"
	case group.exists() && s.one(address.TypeMembership).is(opCreate) && !slices.ContainsFunc(group.before().at("instances").texts(), func(link string) bool {
		return sameLink(link, vm.before().at("self_link").text())
	}):
		return "is out of its instance group"
	default:
		return ""
	}
}

// isNew reports whether nothing of a firewall has ever been made.
func (j *judge) isNew(s *subject) bool {
	return s.main().is(opCreate) && !j.plan.vanished(s.main()) && !slices.ContainsFunc(s.resources, (*resource).exists)
}

// mayServe reports whether a firewall may be carrying traffic. One that is out of its group may
// still be the next hop of a route, unless it is a failed create.
func (s *subject) mayServe() bool { return running(s.main()) && (!s.report.Down || !s.main().tainted) }

// fleets keeps a peer up for each firewall that goes down.
func (j *judge) fleets(subjects []*subject) {
	fleets := map[string][]*subject{}
	var staying, leaving []*subject
	for _, s := range subjects {
		switch {
		case s.report.Object.Kind != address.Firewall:
		case s.main().is(opDelete):
			leaving = append(leaving, s)
		case s.configured && s.main().stays():
			staying = append(staying, s)
			fleets[s.report.Fleet] = append(fleets[s.report.Fleet], s)
			// Until the apply is over, it still backs up the fleet that it is leaving.
			if former := s.report.Former; former != "" && former != s.report.Fleet {
				fleets[former] = append(fleets[former], s)
			}
		}
	}
	for _, fleet := range slices.Sorted(maps.Keys(fleets)) {
		j.fleet(fleet, fleets[fleet])
	}
	for _, s := range leaving {
		j.retirement(s, staying)
		if peers := fleets[s.report.Former]; len(peers) > 0 && s.mayServe() && !slices.ContainsFunc(peers, (*subject).mayServe) {
			s.note("It is the last firewall of the fleet %s that is up, so nothing carries the traffic until another is.", s.report.Former)
		}
	}
}

func (j *judge) fleet(name string, members []*subject) {
	going := where(members, func(s *subject) bool { return s.report.GoesDown && s.mayServe() })
	down := where(members, func(s *subject) bool { return s.report.Down && !slices.Contains(going, s) })
	if len(going)+len(down) < len(members) {
		// A fleet that grows has lost nothing, as long as one of its firewalls stays up.
		down = slices.DeleteFunc(down, j.isNew)
	}
	if len(going) < 2 && (len(going) == 0 || len(down) == 0 || going[0].report.Down) {
		return
	}

	refusal := Refusal{Kind: FleetOutage, Objects: names(slices.Concat(going, down)), Stageable: true}
	refusal.Cause = fmt.Sprintf("%s of the fleet %s would go down", prose.Some(names(going)), cmp.Or(name, "with no name"))
	if len(going) > 1 {
		refusal.Cause += " at the same time"
	}
	var outages, stuck []string
	for _, s := range down {
		outages = append(outages, s.String()+" "+s.report.Outage)
		if !s.main().made() && !running(s.main()) {
			stuck = append(stuck, s.String())
		}
	}
	if len(down) > 0 {
		refusal.Cause += " while " + prose.Some(outages)
	}
	refusal.Cause += "."
	refusal.Remedy = "To take them one at a time, run: standpat apply --rolling"
	if len(stuck) > 0 {
		refusal.Stageable, refusal.Remedy = false, fmt.Sprintf("First start %s, or redeploy what is down.", prose.Some(stuck))
	}
	j.refuse(refusal, identities(going)...)
}

// retirement keeps the deletion of a firewall apart from all else that takes one down, since the
// config no longer says whose peer it was.
func (j *judge) retirement(old *subject, staying []*subject) {
	busy := where(staying, func(s *subject) bool {
		return s.report.GoesDown || s.main().is(opCreate) && !j.isNew(s) && old.mayServe()
	})
	if len(busy) > 0 {
		j.refuse(Refusal{
			Kind:    RetireDuringOutage,
			Objects: names(append([]*subject{old}, busy...)),
			Cause:   fmt.Sprintf("%s would be deleted in the apply that rebuilds or restarts %s, and may be the peer that carries the traffic meanwhile.", old, prose.Some(names(busy))),
			Remedy:  fmt.Sprintf("Make two applies of it: keep %s in the config for one, and retire it in the other.", old),
		}, identities(append(busy, old))...)
	}
	for _, s := range staying {
		if taken := takesOver(s, old); taken != "" {
			j.refuse(Refusal{
				Kind:    CreateFirst,
				Objects: []string{s.String(), old.String()},
				Cause:   fmt.Sprintf("%s would be created with the %s, which %s still has: Terraform does not wait for the one to go before it makes the other.", s, taken, old),
				Remedy:  fmt.Sprintf("If it is the same firewall, give it back the key %s. If not, retire %s in an apply of its own first.", old.report.Object.Key, old),
			}, old.main().identity())
		}
	}
}

// takesOver returns a name or an IP that s would be given and that old has, or "".
func takesOver(s, old *subject) string {
	same := func(made, gone *resource, attributes ...string) bool {
		return !slices.ContainsFunc(attributes, func(name string) bool {
			text := made.after().at(name).text()
			return text == "" || !sameLink(text, gone.before().at(name).text())
		})
	}
	for _, made := range s.resources {
		for _, gone := range old.all(made.Type) {
			switch {
			case !made.made():
			case made.Type == address.TypeIP && same(made, gone, "address", "subnetwork"):
				return "IP " + made.after().at("address").String()
			case made.Type == address.TypeInstance && same(made, gone, "name", "zone", "project"):
				return "name " + made.after().at("name").String()
			}
		}
	}
	return ""
}

func where[T any](items []T, keep func(T) bool) []T {
	return slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !keep(item) })
}

func names(subjects []*subject) []string {
	var names []string
	for _, s := range subjects {
		names = append(names, s.String())
	}
	return names
}

func identities(subjects []*subject) []string {
	var identities []string
	for _, s := range subjects {
		identities = append(identities, s.main().identity())
	}
	return identities
}

package report

import (
	"fmt"
	"maps"
	"slices"

	"github.com/standpat/standpat/config"
	"github.com/standpat/standpat/internal/text/problem"
	"github.com/standpat/standpat/internal/text/prose"
)

// A use is one direction of a group, where a policy may be in force.
type use struct {
	Group     string   `json:"group"`
	Direction string   `json:"direction"`
	Ports     []string `json:"ports"` // nil if the config leaves them to others

	policy    string // its key, or ""
	elsewhere bool   // the policy is known only by its ID
}

func directionsOf(key string, group config.FirewallGroup) [2]use {
	return [2]use{
		{key, "ingress", group.Props.Ports, group.Ingress, group.Props.IngressID != ""},
		{key, "egress", group.Props.Ports, group.Egress, group.Props.EgressID != ""},
	}
}

// passesEverything reports whether a group has no policy at all, and so not even the default deny.
func passesEverything(s config.FWaaS, group config.FirewallGroup) bool {
	return group.Ingress+group.Egress+group.Props.IngressID+group.Props.EgressID == "" && !s.ExplicitDeny
}

// whyNoVerdicts says why the config's policies do not give the verdicts in a direction, or returns "".
func whyNoVerdicts(s config.FWaaS, u use) string {
	switch {
	case u.elsewhere:
		return "its policy is managed elsewhere"
	case passesEverything(s, s.Groups[u.Group]):
		return "the group has no policy in either direction, so everything passes"
	}
	return ""
}

// usesOf returns the uses of each policy, in the order of the groups.
func usesOf(s config.FWaaS) map[string][]use {
	uses := map[string][]use{}
	for _, key := range slices.Sorted(maps.Keys(s.Groups)) {
		for _, u := range directionsOf(key, s.Groups[key]) {
			uses[u.policy] = append(uses[u.policy], u)
		}
	}
	return uses
}

// directions returns the directions of the query's group. If the query names a policy, it returns only those that use it.
func (q Query) directions(s config.FWaaS) ([]use, error) {
	group, defined := s.Groups[q.Group]
	if !defined {
		return nil, fmt.Errorf("there is no group %q; %s", q.Group, problem.Suggest(q.Group, slices.Collect(maps.Keys(s.Groups))))
	}
	both := directionsOf(q.Group, group)
	picked := filter(both[:], func(u use) bool { return q.Policy == "" || u.policy == q.Policy })
	if len(picked) == 0 {
		return nil, fmt.Errorf("group/%s does not use policy/%s; leave out --policy or --group", q.Group, q.Policy)
	}
	return picked, nil
}

// inForce says where a policy is in force.
func (p *page) inForce(uses []use) {
	if len(uses) == 0 {
		p.note("In force nowhere: no group of this environment uses it.")
	}
	for _, u := range uses {
		ports := each(u.Ports, p.name)
		on := "the ports " + prose.Some(ports)
		switch {
		case u.Ports == nil:
			on = "the ports that others give it"
		case len(ports) == 0:
			on = "no port"
		case len(ports) == 1:
			on = "the port " + ports[0]
		case p.all:
			on = "the ports " + prose.And(ports)
		}
		p.note(fmt.Sprintf("In force as the %s of %s, on %s.", u.Direction, p.name("group/"+u.Group), on))
	}
}

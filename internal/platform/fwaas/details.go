package fwaas

import (
	"fmt"

	"github.com/standpat/standpat/internal/guard"
	"github.com/standpat/standpat/internal/model/address"
	"github.com/standpat/standpat/internal/tf/tfplan"
)

// This file says what a plan lists of a policy or a group that it creates or deletes.

func (j *judge) listPolicy(l guard.Listing) {
	if l.Main() == nil { // only some of its rules are left
		return
	}
	l.AddAttributes(l.Part(address.TypePolicy), "name", "shared")
	rules, known := j.liveRules(l.Main()), true
	if !l.Lost {
		rules, known = j.wantedRules(l.Subject)
	}
	if !known {
		l.Add("rules", tfplan.NotKnown)
		return
	}
	names, parts := byWrittenName(rules)
	for i, name := range names {
		l.Add(fmt.Sprint("rule ", i+1), fmt.Sprintf("%s (%s)", name, describe(parts[name])))
	}
	l.Add("other traffic", "denied")
}

func (j *judge) listGroup(l guard.Listing) {
	g := l.Part(address.TypeGroup)
	l.AddAttributes(g, "name")
	if g.At("admin_state_up").Data == false {
		l.Add("admin_state_up", "false")
	}
	l.Add("ports", g.At("ports").String())
	for _, direction := range directions {
		id := policyID(g, direction)
		used := j.livePolicy(id)
		if !l.Lost {
			used = j.wantedPolicy(l.Subject, direction)
		}
		switch {
		case used != nil:
			l.Add(direction, used.String())
		case !id.Empty():
			l.Add(direction, "the policy "+id.String()+", which is managed elsewhere")
		case hasPolicy(g) || j.dropsWithoutPolicy(l.Subject):
			l.Add(direction, "no policy, so all "+direction+" traffic is dropped")
		default:
			l.Add(direction, "no policy, and with none in either direction nothing is filtered")
		}
	}
}
